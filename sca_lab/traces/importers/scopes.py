"""Oscilloscopes' own files. Samples stay ADC codes; the scale says how they become volts.

The makers' and others' libraries load whole files, and Tektronix's needs numpy 2, so the few header
fields that matter are read here.
"""

import struct
from pathlib import Path
from typing import Any

from sca_lab.traces.importers.arrays import Contents, mapped

_LECROY_SAMPLED = (0, 1, 7, 8)  # record types: single sweep, interleaved, sequence, centred RIS
_TEKTRONIX_TYPES = ("i2", "i4", "u4", "u8", "f4", "f8", "u1", "i1")
_TEKTRONIX_VECTOR = 2


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _text(value: bytes) -> str:
    return value.partition(b"\0")[0].decode("latin-1").strip()


def read_lecroy(path: Path) -> Contents:
    """Offsets are those of the WAVEDESC block in the template LECROY_2_3."""
    head = _head(path)
    if (start := head.find(b"WAVEDESC", 0, 64)) < 0:
        raise ValueError("it has no WAVEDESC header, as a LeCroy waveform does")
    order = "<" if head[start + 34] else ">"

    def at(offset: int, layout: str) -> Any:
        values = struct.unpack_from(order + layout, head, start + offset)
        return values if len(values) > 1 else values[0]

    *blocks, data_bytes = at(36, "7i")  # descriptor, user text, reserved, trigger times, RIS times, reserved
    points, segments, size = at(116, "i"), max(at(144, "i"), 1), at(32, "h") + 1
    if at(316, "h") not in _LECROY_SAMPLED:
        raise ValueError("it holds a histogram, extrema or the like, and not plain samples")
    if min(blocks) < 0 or size not in (1, 2) or points * size != data_bytes or points % segments:
        raise ValueError("the sizes in its header do not agree")
    (gain, offset), (interval, first) = at(156, "2f"), at(176, "fd")
    scale = {"sample_interval": interval, "start": first, "time_unit": _text(at(244, "48s")).lower()}
    scale |= {"gain": gain, "offset": -offset, "unit": _text(at(196, "48s"))}
    arrays = {"traces": mapped(path, start + sum(blocks), (segments, points // segments), f"{order}i{size}")}
    if blocks[3] >= 16 * segments:
        for number, name in enumerate(("trigger_time", "trigger_offset")):
            arrays[name] = mapped(path, start + sum(blocks[:3]) + 8 * number, [segments], f"{order}f8", 16)
    return Contents(arrays, scales={"": scale})


def read_tektronix(path: Path) -> Contents:
    """Versions 1 to 3 of the reference waveform format. Each FastFrame frame is a trace."""
    head = _head(path)
    if head[2:9] != b":WFM#00" or head[9:10] not in (b"1", b"2", b"3"):
        raise ValueError("it is not a Tektronix waveform of version 1 to 3. Save other makers' files as CSV")
    version, order = int(head[9:10]), "<" if head[0] == 0x0F else ">"

    def at(offset: int, layout: str) -> Any:
        return struct.unpack_from(order + layout, head, offset)

    # Version 2 adds the kind of summary frame, and version 3 widens a field of each of the four axes.
    vertical, widened = 166 + 2 * (version > 1), 4 * (version > 2)
    horizontal = vertical + 2 * (156 + widened)
    curve = horizontal + 2 * (132 + widened) + 48
    (size, data), (more_frames,), (kind,) = at(15, "Bi"), at(72, "I"), at(122, "i")
    sample_type, storage = at(vertical + 72, "2i")
    if kind != _TEKTRONIX_VECTOR or storage or not 0 <= sample_type < (8 if version > 2 else 6):
        raise ValueError("it holds a digital, envelope or IQ waveform or the like, and not plain samples")
    # Points before and after the record are there only for interpolation.
    before, first, last, after = at(curve + 10, "4I")
    dtype = _TEKTRONIX_TYPES[sample_type]
    if size != int(dtype[1]) or not before <= first <= last <= after:
        raise ValueError("the sizes in its header do not agree")
    has_summary = bool(version > 1 and more_frames and at(154, "H")[0])
    shape = (more_frames + 1 - has_summary, (last - first) // size)
    gain, offset, unit = at(vertical, "2d4x20s")
    interval, start, time_unit = at(horizontal, "2d4x20s")
    scale = {"sample_interval": interval, "start": start, "time_unit": _text(time_unit)}
    scale |= {"gain": gain, "offset": offset, "unit": _text(unit)}
    traces = mapped(path, data + first - before, shape, order + dtype, after - before)
    contents = Contents({"traces": traces}, scales={"": scale})
    if has_summary:
        contents.note("The last frame sums up the others, so it is left out.")
    return contents
