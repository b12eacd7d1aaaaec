"""Where each bit of each share lies on a bus, and in which of its cycles."""

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.targets.rtl.manifest import Port


def unit_of(layout: str | None, size: int, word_bits: int) -> int:
    """How many bits of one share, out of its `size`, lie together before the next share's."""
    layout = layout or "share"
    unit = {"share": size, "bit": 1, "byte": word_bits, "word": 32}.get(layout) or int(layout)
    if size % unit:
        raise InputError(f"the layout takes {unit} bits of a share at a time, but a share has {size}.")
    return unit


def interleaved(shares: np.ndarray, unit: int) -> np.ndarray:
    """From shares × bits to the order on a bus."""
    return shares.reshape(len(shares), -1, unit).swapaxes(0, 1).ravel()


def separated(bus: np.ndarray, shares: int, unit: int) -> np.ndarray:
    """The reverse."""
    return bus.reshape(-1, shares, unit).swapaxes(0, 1).reshape(shares, -1)


def pieces(port: Port, widths: list[int], shape: tuple[int, int, int], in_sequence: bool) -> np.ndarray:
    """For each cycle and each bit of the ports, its position in a value shaped shares × words × bits."""
    (shares, words, word_bits), width = shape, sum(widths)
    size = port.bits or words * word_bits
    if size > words * word_bits:
        raise InputError(f"'bits' is {size}, but the value has only {words * word_bits}.")
    total = shares * size
    if total % width or (total > width and not in_sequence):
        parts = f"{size} bits" if port.bits else f"{words} words of {word_bits} bits"
        narrow = " A narrow port needs a 'sequence' that sends or reads it." * (total % width == 0)
        raise InputError(
            f"{' + '.join(port.port)} has {width} bits, but {shares} × {parts} make {total}. "
            f"Check target.shares, 'shared' and 'bits'.{narrow}"
        )
    port_per_share = port.layout is None and widths == widths[:1] * shares
    unit = widths[0] if port_per_share else unit_of(port.layout, size, word_bits)
    if unit % width == 0:
        at_once = width
    elif width % (unit * shares) == 0:
        at_once = width // shares
    elif width % unit == 0 and unit * shares % width == 0:
        at_once = unit
    else:
        raise InputError(f"{shares} shares in units of {unit} bits do not fill a port of {width} evenly.")
    big, positions = port.byte_order == "big", np.arange(np.prod(shape)).reshape(shape)
    positions = positions[:, :: -1 if big else 1].reshape(shares, -1)[:, :size]
    # In either byte order, the piece with byte 0 comes first.
    positions = positions.reshape(shares, -1, at_once)[:, :: -1 if big != port.last_first else 1]
    return interleaved(positions.reshape(shares, -1), unit).reshape(-1, width)
