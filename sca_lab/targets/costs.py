"""The `cost` command."""

from pathlib import Path
from typing import Any

from sca_lab import ciphers
from sca_lab.targets.answers import check_target
from sca_lab.targets.fpga.boards import board_named
from sca_lab.targets.platforms import build, named
from sca_lab.targets.target import Usage

MESSAGE_BYTES = 128


def cost_of(target: Any, on_ice40: bool = False) -> dict[str, Any]:
    if target.manifest.platform == "rtl":
        from sca_lab.targets.fpga.ice40 import Ice40Build
        from sca_lab.targets.rtl.cost import cost_of as of_circuit

        return of_circuit(target) | (Ice40Build(target).in_time().figures() if on_ice40 else {})
    from sca_lab.targets.firmware_cost import cost_of as of_firmware

    return of_firmware(target)


def cost(
    cipher: str | Path,
    platform: str | None = None,
    shares: int | None = None,
    variant: str | None = None,
    operation: str = "encrypt",
    message_bytes: int | None = None,
    board: str | None = None,
) -> dict[str, Any]:
    """Of a shipped cipher, or of the implementation in a manifest. `message_bytes` is for modes. With a
    `board`, the default variant is the first that fits it."""
    manifest = named(cipher, platform, bool(board))
    is_mode = isinstance(manifest.reference, ciphers.Mode)
    message_bytes = (MESSAGE_BYTES if message_bytes is None else message_bytes) if is_mode else None
    shares = manifest.default_shares if shares is None else shares
    variant = variant and variant.lower()
    target = build(manifest, shares, variant, usage=Usage(operation.lower(), message_bytes))
    if board:
        from sca_lab.targets.fpga.fitting import best_fit

        board_named(board, manifest.platform, ice40_only=True)
        target = best_fit(target.manifest, shares, variant).circuit
    check_target(target)
    return target.describe() | cost_of(target, bool(board))
