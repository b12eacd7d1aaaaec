"""The `cost` command."""

from pathlib import Path
from typing import Any

from sca_lab import ciphers
from sca_lab.support.errors import InputError, suggest
from sca_lab.targets.answers import check_target
from sca_lab.targets.platforms import MANIFESTS, build, for_cipher, in_tree, read_manifest
from sca_lab.targets.target import Target, Usage

MESSAGE_BYTES = 128


def cost_of(target: Target[Any]) -> dict[str, Any]:
    if target.manifest.platform == "rtl":
        from sca_lab.targets.rtl.cost import cost_of as of_circuit

        return of_circuit(target)  # type: ignore[arg-type]
    from sca_lab.targets.firmware_cost import cost_of as of_firmware

    return of_firmware(target)  # type: ignore[arg-type]


def cost(
    cipher: str | Path,
    platform: str | None = None,
    shares: int | None = None,
    variant: str | None = None,
    operation: str = "encrypt",
    message_bytes: int | None = None,
) -> dict[str, Any]:
    """Of a shipped cipher, or of the implementation in a manifest. `message_bytes` is for modes."""
    platform = platform and platform.lower()
    if platform and platform not in MANIFESTS:
        raise InputError(f"There are no costs for the platform '{platform}'. {suggest(platform, MANIFESTS)}")
    if Path(cipher).suffix.lower() in (".yaml", ".yml"):
        manifest = read_manifest(Path(cipher))
        if platform not in (None, manifest.platform):
            raise InputError(f"{cipher} is for the platform {manifest.platform}. Leave --platform out.")
    else:
        name = ciphers.get(str(cipher)).name
        manifest = for_cipher(name, platform or next(each for each in MANIFESTS if name in in_tree(each)))
    is_mode = isinstance(ciphers.get(manifest.cipher), ciphers.Mode)
    message_bytes = (MESSAGE_BYTES if message_bytes is None else message_bytes) if is_mode else None
    shares = manifest.default_shares if shares is None else shares
    target = build(
        manifest, shares, variant and variant.lower(), usage=Usage(operation.lower(), message_bytes)
    )
    check_target(target)
    return target.describe() | cost_of(target)
