"""The `build` command: a target's files, for use outside the lab."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from sca_lab.support.errors import InputError
from sca_lab.support.files import write_json
from sca_lab.targets import platforms
from sca_lab.targets.answers import check_target
from sca_lab.targets.fpga import fitting, sources, vivado
from sca_lab.targets.fpga.boards import CW305_PARTS, ICE40, board_named
from sca_lab.targets.fpga.reruns import check_reruns
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.rtl.tools import write_files

_RECORD = "build.json"


class _Record(BaseModel):
    written_by: Literal["sca-lab"]
    sha256: dict[str, str]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _earlier_files(folder: Path) -> dict[str, str]:
    if not (folder / _RECORD).exists():
        return {}
    try:
        listed = _Record.model_validate_json((folder / _RECORD).read_bytes()).sha256
    except ValidationError:
        raise InputError(f"{folder / _RECORD} is not sca-lab's. Choose another --out.") from None
    return {path.name: listed[path.name] for path in folder.iterdir() if path.name in listed}


def _replace_build(folder: Path, files: Mapping[str, bytes], described: dict[str, Any]) -> None:
    """An earlier build gives way whole, unless something in it was edited."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a folder with --out.")
    earlier, digests = _earlier_files(folder), {name: _digest(content) for name, content in files.items()}
    for name in earlier | digests:
        path = folder / name
        if path.exists() and _digest(path.read_bytes()) not in (earlier.get(name), digests.get(name)):
            raise InputError(f"{path} was edited, or is not from a build. Move it, or choose another --out.")
    if earlier != digests and (bitstream := folder / vivado.BITSTREAM).exists():
        raise InputError(f"{bitstream} is of another design. Delete it, or choose another --out.")
    for stale in earlier.keys() - files.keys():
        (folder / stale).unlink()
    write_files(files, folder)
    write_json(folder / _RECORD, described | _Record(written_by="sca-lab", sha256=digests).model_dump())


def _made(manifest: Any, shares: int, variant: str | None, board: str | None) -> tuple[dict[str, Any], Any]:
    """A description, and the files by name."""
    if manifest.platform != "rtl":
        firmware: Any = platforms.build(manifest, shares, variant)
        check_target(firmware)
        return firmware.describe(), {"firmware.elf": firmware.build.elf.read_bytes()}
    if board == ICE40:
        built = fitting.fitting(manifest, shares, variant)
        check_target(circuit := built.circuit)
        figures = fitting.checked(built)
        files = built.sources | {"bitstream.bin": bytes.fromhex(built.placed["bitstream"])}
    else:
        check_target(circuit := Circuit(manifest, shares, variant))
        figures, files = {"board": board}, vivado.project(circuit, board or "cw305")
        if not board:
            return circuit.describe(), {name: files[name] for name in ("screened_core.v", "kept_register.v")}
        check_reruns(circuit)
    return circuit.describe() | figures | sources.host_facts(circuit), files


def build(
    cipher: str | Path,
    platform: str | None = None,
    shares: int | None = None,
    variant: str | None = None,
    board: str | None = None,
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Write the ELF file, netlist or bitstream of a shipped cipher or a manifest to `out`, by default a
    folder in `builds`. On the iCE40, the default variant is the first that fits."""
    manifest = platforms.named(cipher, platform, bool(board))
    board = board_named(board, manifest.platform) if board else None
    shares = manifest.default_shares if shares is None else shares
    described, files = _made(manifest, shares, variant and variant.lower(), board)
    parts = described["name"][:80], described["variant"], str(shares), board or manifest.platform
    folder = Path(out or Path("builds", re.sub(r"\W+", "-", "-".join(filter(None, parts))).strip("-")))
    _replace_build(folder, files, described)
    product = next(
        (name for name in ("firmware.elf", "bitstream.bin", "screened_core.v") if name in files), ""
    )
    if board in CW305_PARTS:
        product = vivado.BITSTREAM if vivado.run_if_installed(folder) else ""
    return described | {"folder": str(folder), "file": str(folder / product) if product else None}
