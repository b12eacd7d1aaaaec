"""Riscure trace sets, versions 1 and 2."""

from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.traces import description
from sca_lab.traces.batch import Layout
from sca_lab.traces.importers.arrays import Contents, LazyArray, mapped

SET_PARAMETER = description.NAME.upper()
# The types of samples and of parameters, each in the order in which an export tries them.
SAMPLE_TYPES = {"BYTE": "i1", "SHORT": "<i2", "INT": "<i4", "FLOAT": "<f4"}
PARAMETER_TYPES = {"BOOL": "?", **SAMPLE_TYPES, "BYTE": "u1", "LONG": "<i8", "DOUBLE": "<f8"}


def read_trs(path: Path) -> Contents:
    import trsfile

    _check_tags(path)
    # trsfile reads the header. Its reader goes trace by trace, so the records are mapped directly.
    with trsfile.open(str(path), "r", ignore_unknown_tags=True) as file:
        header = {getattr(tag, "name", ""): value for tag, value in file.get_headers().items()}
        offset, record = file.engine.traceblock_offset, file.engine.trace_length
    title, data = header.get("TITLE_SPACE", 0), header.get("LENGTH_DATA", 0)

    def part(start: int, count: int, dtype: str = "u1") -> LazyArray:
        return mapped(path, offset + start, (header["NUMBER_TRACES"], count), dtype, record)

    def of_data(start: int, count: int, dtype: str = "u1") -> LazyArray:
        return part(title + start, max(min(count, (data - start) // np.dtype(dtype).itemsize), 0), dtype)

    traces = part(title + data, header["NUMBER_SAMPLES"], SAMPLE_TYPES[header["SAMPLE_CODING"].name])
    contents = Contents({"traces": traces}, scales={"": _scale(header)})
    parameters = header.get("TRACE_PARAMETER_DEFINITIONS") or {}
    if SET_PARAMETER in header.get("TRACE_SET_PARAMETERS", {}):
        text = header["TRACE_SET_PARAMETERS"][SET_PARAMETER].value
        described = description.Description.model_validate_json(text)
        contents.places, contents.scales[""] = described.places, described.scale
        for name, parameter in parameters.items():
            stored = of_data(parameter.offset, parameter.length, PARAMETER_TYPES[parameter.param_type.name])
            contents.arrays[name] = _restored(stored, described.layouts[name])
        return contents
    for name, start, size in (("data", title, data), ("title", 0, title)):
        if size:
            contents.arrays[name] = part(start, size)
    for name, parameter in parameters.items():
        size = parameter.length * parameter.param_type.byte_size
        contents.arrays.setdefault(name, of_data(parameter.offset, size))
    for name in ("INPUT", "OUTPUT", "KEY"):
        if name not in contents.arrays and (size := header.get(f"{name}_LENGTH", 0)) > 0:
            contents.arrays[name] = of_data(max(header.get(f"{name}_OFFSET", 0), 0), size)
            contents.spare.add(name)
    return contents


def _check_tags(path: Path) -> None:
    """trsfile takes any bytes for tags, and would go through all of a long file of another kind."""
    with path.open("rb") as file:
        for _ in range(1000):
            tag, size = file.read(2).ljust(2, b"\0")
            if size & 0x80:
                size = int.from_bytes(file.read(size & 0x7F), "little")
            if size > 1 << 24:
                break
            if tag == 0x5F:
                return
            file.seek(size, 1)
    raise ValueError("its header has no end")


def _restored(stored: LazyArray, layout: Layout) -> LazyArray:
    if np.dtype(layout.dtype).kind not in "biuf" or np.prod(layout.shape) != stored.shape[1]:
        raise ValueError("its parameters are not those that it describes")
    return stored.by_rows(layout.shape, layout.dtype, lambda rows: rows.astype(layout.dtype))


def _scale(header: dict[str, Any]) -> dict[str, Any]:
    """A scale of 1 is what writers put where they know none."""
    scale: dict[str, Any] = {"unit": header.get("LABEL_Y")}
    if (interval := header.get("SCALE_X", 1)) not in (0, 1):
        scale |= {"sample_interval": interval, "time_unit": header.get("LABEL_X")}
        scale["start"] = header.get("OFFSET_X", 0) * interval
    if (gain := header.get("SCALE_Y", 1)) not in (0, 1):
        scale["gain"] = gain
    return scale
