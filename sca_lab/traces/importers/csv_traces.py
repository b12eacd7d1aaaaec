"""Traces in a table: one in each row, or as oscilloscopes save them, one sample in each row."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.threads import split
from sca_lab.traces.importers.arrays import Contents, LazyArray
from sca_lab.traces.importers.names import INPUT_FIELDS, field_name, meaning
from sca_lab.traces.importers.tables import Table, number, step_of
from sca_lab.traces.importers.text import read_hex

_TIME = re.compile(r"(time|t|x|x.?axis|s|seconds?|samples?|points?|sequence)( *[(\[_].*)?", re.IGNORECASE)
_COUNTER = re.compile(
    r"|#|i|id|n|no|nr|index|idx|number|(trace|row).?(id|no|nr|number|index)?", re.IGNORECASE
)
_CHANNEL = re.compile(r"(ch|chan|channel|c|ref|math) ?(\d|[a-h])\b.*|\d|ampl", re.IGNORECASE)
_UNIT_IN_NAME = re.compile(r".*[(\[_] ?([^\s()\[\]_]{1,4}) ?[)\]]?")
_SECONDS = {"s": 1, "second": 1, "seconds": 1, "sec": 1, "ms": 1e-3, "ns": 1e-9, "ps": 1e-12}
_SECONDS |= dict.fromkeys(("us", "µs", "μs", "\ufffds"), 1e-6)
_VOLTS = {"volt": "V", "volts": "V", "v": "V"}


def read_text(path: Path, of_bytes: bool) -> Contents:
    if of_bytes and (listed := read_hex(path)):
        return listed
    table = Table(path)
    contents = Contents({})
    for column in table.ignored:
        contents.note(f"Column {column + 1} is text, so it is left out.")
    for column, array in table.bytes.items():
        _add(contents, table.names[column] or f"column{column + 1}", array)
    if not table.numeric:
        return contents
    columns, name = list(table.numeric), table.names[table.numeric[0]]
    count, first_column = table.numbers.shape[0], table.numbers.columns(0, 1)
    step = _axis_step(first_column) if len(columns) > 1 else None
    counts = step == 1 and first_column[:1].item() in (0, 1)
    is_time = len(columns) > 1 and bool(_TIME.fullmatch(name)) and not table.bytes
    if is_time and step is None and not any(map(meaning, table.names[1:])):
        raise InputError(
            f"{path}: the times in column '{name}' do not rise evenly. Save each capture in its own file."
        )
    # Without a name, a column is an axis only if it is long, and the next one is not like it.
    is_axis = step and not name and count > 7 and not _axis_step(table.numbers.columns(1, 2))
    if step and not of_bytes and (is_time or (is_axis and not counts and not table.bytes)):
        _by_samples(table, contents, columns[1:], _time_base(table, step, counts))
        return contents
    if counts and (is_axis or (any(table.names) and _COUNTER.fullmatch(name))):
        contents.note(f"Column {columns.pop(0) + 1} only counts the rows, so it is left out.")
    names = [table.names[column] for column in columns]
    if not table.bytes and all(re.fullmatch(r"(trace|ch|channel)[ _]?(\d+|[a-h])", n.lower()) for n in names):
        _by_samples(table, contents, columns, {})
    else:
        _by_traces(table, contents, columns)
    return contents


def _add(contents: Contents, name: str, array: LazyArray) -> str:
    name = name.replace("/", "_")
    name = name if name not in contents.arrays else f"{name}_{len(contents.arrays) + 1}"
    contents.arrays[name] = array
    return name


def _axis_step(column: LazyArray) -> float | None:
    """Judged from rows spread over the whole column, so that memory stays bounded."""
    count = column.shape[0]
    stride = 1 << (count >> 20).bit_length()
    parts = [column[rows.start : rows.stop][::stride, 0].copy() for rows in split(range(count), 1 << 20)]
    step = step_of(np.concatenate(parts))
    return step and step / stride


def _taken(table: Table, columns: list[int]) -> LazyArray:
    positions = np.searchsorted(table.numeric, columns)
    if positions[-1] - positions[0] == len(positions) - 1:
        return table.numbers.columns(int(positions[0]), int(positions[-1]) + 1)
    return table.numbers.by_rows((len(columns),), np.float64, lambda rows: rows[:, positions])


def _setting(table: Table, *names: str) -> str:
    """From the lines above the data, which have a name and a value."""
    lines = (cells for cells in table.preamble if len(cells) > 1 and cells[0].lower() in names)
    return next((cells[1] for cells in lines), "")


def _unit(table: Table, column: int) -> str:
    named = _UNIT_IN_NAME.fullmatch(table.names[column])
    return table.units[column].strip("()[]") or (named[1] if named and not named[1].isdecimal() else "")


def _time_base(table: Table, step: float, counts: bool) -> dict[str, Any]:
    if counts:  # Rigol has the time base beside the units
        given = dict(zip(map(str.lower, table.names), map(number, table.units), strict=False))
        scale = {"sample_interval": given.get("increment"), "start": given.get("start"), "time_unit": "s"}
        return scale if scale["sample_interval"] else {}
    unit = _unit(table, table.numeric[0]) or _setting(table, "horizontal units")
    factor = _SECONDS.get(unit.lower(), 1)
    return {
        "sample_interval": number(_setting(table, "sample interval")) or float(f"{step * factor:.9g}"),
        "start": table.numbers[:1, :1].item() * factor,
        "time_unit": "s" if unit.lower() in _SECONDS else unit,
    }


def _by_samples(table: Table, contents: Contents, columns: list[int], scale: dict[str, Any]) -> None:
    contents.scales[""] = scale
    units = {_unit(table, column) or _setting(table, "vertical units") for column in columns}
    _add(contents, "traces", _taken(table, columns).transposed())
    contents.scales["traces"] = {"unit": _VOLTS.get((unit := min(units)).lower(), unit) * (len(units) == 1)}
    contents.places["traces"] = "traces"
    contents.note("Inferred: one sample in each row, and a trace in each column of values.", "traces")
    if 1 < len(columns) <= 8 and all(_CHANNEL.fullmatch(table.names[column]) for column in columns):
        for column in columns:
            name = table.names[column]
            name = _add(
                contents, f"CH{name}" if name.isdecimal() else name, _taken(table, [column]).transposed()
            )
            contents.scales[name] = {"unit": _VOLTS.get((unit := _unit(table, column)).lower(), unit)}
            contents.channels.append(name)
        names = contents.channels
        contents.note(
            f"These are channels {', '.join(names)}. For one, add --field traces={names[0]}", "traces"
        )


def _by_traces(table: Table, contents: Contents, columns: list[int]) -> None:
    """Numbered columns such as `pt0`, `pt1` make one array. The samples are the largest such family."""
    families = defaultdict(list)
    for column in columns:
        name = table.names[column]
        families["" if number(name) is not None else re.sub(r"[\s_\[(]*\d+[\])]?$", "", name)].append(column)
    unknown = {
        name: members
        for name, members in families.items()
        if meaning(name) in (None, "traces") and field_name(name) not in (*INPUT_FIELDS, "length")
    }
    samples = max(unknown.values(), key=len, default=[])
    if len(samples) > 1 or len(unknown) == len(families) == 1:
        contents.places["traces"] = _add(contents, "traces", _taken(table, samples))
        contents.either_way = len(families) == 1 and not table.bytes
    for name, members in families.items():
        if members is not samples or not contents.places:
            array = _taken(table, members)
            _add(
                contents,
                name or "values",
                array if len(members) > 1 else array.by_rows((), float, np.asarray),
            )
