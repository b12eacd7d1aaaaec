"""The `cost` command."""

from pathlib import Path
from typing import Any

from sca_lab.support.errors import InputError
from sca_lab.targets.platforms import for_cipher, read_manifest
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.rtl.cost import cost_of
from sca_lab.targets.rtl.manifest import RtlManifest


def cost(
    cipher: str | Path, platform: str = "rtl", shares: int | None = None, variant: str | None = None
) -> dict[str, Any]:
    """Of a shipped cipher, or of the design in a manifest."""
    if platform.lower() != "rtl":
        raise InputError(f"Costs are known only for the platform rtl, not for '{platform}'.")
    is_file = Path(cipher).suffix.lower() in (".yaml", ".yml")
    manifest = read_manifest(Path(cipher)) if is_file else for_cipher(str(cipher), "rtl")
    if not isinstance(manifest, RtlManifest):
        raise InputError(f"{cipher} describes firmware, and costs are known only for the platform rtl.")
    circuit = Circuit(
        manifest, manifest.default_shares if shares is None else shares, variant and variant.lower()
    )
    return circuit.describe() | cost_of(circuit)
