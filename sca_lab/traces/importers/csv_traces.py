"""Traces in a table: one in each row, or as oscilloscopes save them, one sample in each row."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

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
_WHOLE_TRACE = re.compile(r"(trace|ch|channel)[ _]?(\d+|[a-h])", re.IGNORECASE)
_ONE_SAMPLE = re.compile(r"(s|sample|point)[ _]?\d+", re.IGNORECASE)
_NUMBERING = re.compile(r"[\s_\[(=-]*\d[\d.]*(e[-+]?\d+)?[\])]?")
_MAX_FIELDS = 256
_UNIT_IN_NAME = re.compile(r".*[(\[_] ?([^\s()\[\]_]{1,4}) ?[)\]]?")
_SECONDS = {"s": 1, "second": 1, "seconds": 1, "sec": 1, "ms": 1e-3, "ns": 1e-9, "ps": 1e-12}
_SECONDS |= dict.fromkeys(("us", "µs", "μs", "\ufffds"), 1e-6)
_VOLTS = {"volt": "V", "volts": "V", "v": "V"}


def read_text(path: Path, of_bytes: bool) -> Contents:
    if of_bytes and (listed := read_hex(path)):
        return listed
    table, contents = Table(path, of_bytes), Contents({})
    for column in table.ignored:
        contents.note(f"Column {column + 1} is text, so it is left out.")
    for column, array in table.bytes.items():
        _add(contents, table.names[column] or f"column{column + 1}", array)
    if not (columns := list(table.numeric)):
        return contents
    has_fields = bool(table.bytes) or any(meaning(name) not in (None, "traces") for name in table.names)
    is_by_traces = has_fields or sum(bool(_ONE_SAMPLE.fullmatch(name)) for name in table.names) > 1
    if axis := _axis(table, of_bytes):
        columns.remove(axis.column)
        if axis.is_time and not is_by_traces:
            _by_samples(table, contents, columns, _time_base(path, table, axis))
            return contents
        contents.note(f"Column {axis.column + 1} only orders the rows, so it is left out.")
    if not is_by_traces and all(_WHOLE_TRACE.fullmatch(table.names[column]) for column in columns):
        _by_samples(table, contents, columns, {})
    else:
        _by_traces(table, contents, columns)
    return contents


class _Axis(NamedTuple):
    """A column that holds no data: the time of each row, or its number."""

    column: int
    is_time: bool
    start: float
    step: float | None  # None if it is uneven

    @property
    def counts(self) -> bool:
        return self.step == 1 and self.start in (0, 1)


def _is_time(table: Table, column: int) -> bool:
    return bool(_TIME.fullmatch(table.names[column])) or _unit(table, column).lower() in _SECONDS


def _axis(table: Table, of_bytes: bool) -> _Axis | None:
    def measured(column: int, is_time: bool) -> _Axis:
        values = _taken(table, [column])
        return _Axis(column, is_time, values[:1].item(), _axis_step(values))

    if len(table.numeric) < 2:
        return None
    times = [column for column in table.numeric if _is_time(table, column)]
    if len(times) == 1:  # and not `sample_0`, `sample_1`
        return measured(times[0], is_time=True)
    first = measured(table.numeric[0], is_time=False)
    if table.names[first.column] or (first.counts and any(table.names)):
        return first if first.counts and _COUNTER.fullmatch(table.names[first.column]) else None
    # Without a name, a column is an axis only if it is long, and the next one is not like it.
    if (
        first.step
        and not of_bytes
        and table.numbers.shape[0] > 7
        and not measured(table.numeric[1], False).step
    ):
        return first._replace(is_time=not first.counts)
    return None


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
    if (np.diff(positions) == 1).all():
        return table.numbers.columns(int(positions[0]), int(positions[-1]) + 1)
    return table.numbers.by_rows((len(columns),), np.float64, lambda rows: rows[:, positions])


def _in_order(table: Table, columns: list[int]) -> list[int]:
    """By their numbers if they share a name, as `s0`, `s1`, `s10`, `s2` do."""
    names = {column: re.fullmatch(r"(\D+)([0-9]{1,9})\W?", table.names[column]) for column in columns}
    numbers = {column: int(name[2]) for column, name in names.items() if name}
    alike = len(numbers) == len(columns) and len({name[1] for name in names.values() if name}) == 1
    return sorted(columns, key=numbers.__getitem__) if alike else columns


def _setting(table: Table, *names: str) -> str:
    """From the lines above the data, which have a name and a value."""
    lines = (cells for cells in table.preamble if len(cells) > 1 and cells[0].lower() in names)
    return next((cells[1] for cells in lines), "")


def _unit(table: Table, column: int) -> str:
    named = _UNIT_IN_NAME.fullmatch(table.names[column])
    return table.units[column].strip("()[]") or (named[1] if named and not named[1].isdecimal() else "")


def _time_base(path: Path, table: Table, axis: _Axis) -> dict[str, Any]:
    if axis.step is None:
        raise InputError(
            f"{path}: the times in column '{table.names[axis.column]}' do not rise evenly. "
            "Correct them, or save each capture in its own file."
        )
    if axis.counts:  # Rigol has the time base beside the units
        given = dict(zip(map(str.lower, table.names), map(number, table.units), strict=False))
        if given.get("increment"):
            return {"sample_interval": given["increment"], "start": given.get("start"), "time_unit": "s"}
    unit = _unit(table, axis.column) or _setting(table, "horizontal units")
    if axis.counts and unit.lower() not in _SECONDS:
        return {}
    factor = _SECONDS.get(unit.lower(), 1)
    return {
        "sample_interval": number(_setting(table, "sample interval")) or float(f"{axis.step * factor:.9g}"),
        "start": axis.start * factor,
        "time_unit": "s" if unit.lower() in _SECONDS else unit,
    }


def _by_samples(table: Table, contents: Contents, columns: list[int], scale: dict[str, Any]) -> None:
    contents.scales[""], columns = scale, _in_order(table, columns)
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
        families["" if number(name) is not None else _NUMBERING.sub("", name)].append(column)
    if len(families) > _MAX_FIELDS:
        raise ValueError(f"its columns have over {_MAX_FIELDS} names. Number the samples, as s0, s1")
    for family in families.keys() - {""}:
        families[family] = _in_order(table, families[family])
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
