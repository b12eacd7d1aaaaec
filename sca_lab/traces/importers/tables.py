"""Delimited text as columns: where its data starts, and what each column holds."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.settings import parse_hex
from sca_lab.traces.importers.arrays import LazyArray, mapped, scratch_file
from sca_lab.traces.importers.names import INPUT_FIELDS, field_name, meaning
from sca_lab.traces.importers.text import Line, head_and_rest, line_error

_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity|∞|nan)", re.IGNORECASE)
_NEARLY_NUMBER = re.compile(r"[^\w#]{0,2}\d[\d.,]*+(e[-+]?\d+)? ?\D{0,3}", re.IGNORECASE)
_HEX = re.compile(r"(0x)?[0-9a-f]{2}([ :_-]?(0x)?[0-9a-f]{2}){3,}+", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[munµμp\ufffd]?[sva]|volts?|sec(onds?)?|sequence|a\.u\.|hex|-|", re.IGNORECASE
)
_SETTING = re.compile(r"[a-z][\w ().:/]{4,}", re.IGNORECASE)  # as in `Record Length,500`
_GROUP_WORDS = {"fixed": "0", "random": "1", "false": "0", "true": "1"}
_NAME_CHARACTERS = 100
_MAX_HEX_COLUMNS = 256
_BLOCK_CELLS = 1 << 17
VALUE, TEXT, EMPTY = "value", "text", "empty"


def _kind(cell: str) -> str:
    if _NUMBER.fullmatch(cell) or _HEX.fullmatch(cell) or cell.lower() in _GROUP_WORDS:
        return VALUE
    return TEXT if cell else EMPTY


def _is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def number(cell: str) -> float | None:
    cell = _GROUP_WORDS.get(cell.lower(), cell)
    if not _NUMBER.fullmatch(cell):
        return None
    return float(cell.replace(",", ".").replace("−", "-").replace("∞", "inf"))


def _is_spaced(text: str) -> bool:
    """As in `0,5 0,25`."""
    words = text.split()[:100]
    return (
        len(words) > 1
        and all(_NUMBER.fullmatch(word) and word.strip(",") == word for word in words[:-1])
        and not words[-1].startswith(",")
    )


def _separator(lines: list[Line]) -> str | None:
    """None for spaces. A comma comes last, because it may be the decimal mark."""
    texts = [re.sub(r'"[^"]*"', "", line.text[:10_000]).strip() for line in lines]
    for separator in ";\t|,":
        if 2 * sum(separator in text for text in texts) > len(texts):
            return None if separator == "," and all(map(_is_spaced, texts)) else separator
    return None if any(" " in text for text in texts) else ";"


class Table:
    """`numbers` has a column for each of `numeric`; `bytes` an array for each column of hex."""

    def __init__(self, path: Path, of_bytes: bool) -> None:
        self._path = path
        head, rest = head_and_rest(path)
        # Headers are of any length, so the layout is that of most of the last lines in view.
        last = [line for line in head if not line.is_comment][-9:]
        self._separator = _separator([line for line in last if re.search(r"\d", line.text)])
        layouts = Counter(tuple(map(_kind, self._cells(line))) for line in reversed(last))
        ranked = sorted(layouts, key=lambda kinds: (VALUE in kinds, layouts[kinds]), reverse=True)
        if not ranked or VALUE not in ranked[0]:
            seen = f" Line {last[-1].number} is '{last[-1].text[:40]}'." if last else ""
            raise InputError(f"{path} has no rows of plain numbers or hex.{seen} Is it the right file?")
        self._kinds = ranked[0]
        self._typical = next(row for row in map(self._cells, last) if tuple(map(_kind, row)) == self._kinds)
        self._values = [column for column, kind in enumerate(self._kinds) if kind == VALUE]
        first = self._first_row(head, of_bytes)
        self.preamble = [self._cells(line) for line in head[:first]]
        self.names, self.units = self._heading()
        rows = [self._cells(line) for line in head[first:] if not line.is_comment]
        rows = [cells for cells in rows if len(cells) == len(self._kinds)]
        hexes = [column for column in self._values if self._is_hex(column, rows)]
        if len(hexes) > _MAX_HEX_COLUMNS:
            raise ValueError(f"it has over {_MAX_HEX_COLUMNS} columns of hex. Write the samples in decimal")
        self._widths = {column: len(parse_hex(rows[0][column])) for column in hexes}
        self.numeric = [column for column in self._values if column not in self._widths]
        self.ignored = [column for column, kind in enumerate(self._kinds) if kind == TEXT]
        self._check_commas(head[first], rows)
        self._load(chain(head[first:], rest))

    def _cells(self, line: Line) -> list[str]:
        text = line.text[line.is_comment :]
        if text.startswith("[") and text.rstrip(", ").endswith("]"):  # a printed list
            text = text.strip("[], ")
        if '"' in text:
            cells = next(csv.reader([text], delimiter=self._separator or " ", skipinitialspace=True))
        else:
            cells = text.split(self._separator)
        cells = list(map(str.strip, cells))
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def _at_values(self, cells: list[str]) -> list[str]:
        return [cells[column] for column in self._values if column < len(cells)]

    def _first_row(self, head: list[Line], of_bytes: bool) -> int:
        """Damaged rows above the first sound one are data too, so that they are refused and not skipped."""

        def is_data(index: int, sound: bool) -> bool:
            found = self._at_values(self._cells(head[index]))
            count = sum(_kind(cell) == VALUE for cell in found)
            if head[index].is_comment or not count or self._is_numbering(head, index):
                return False
            is_setting = count < len(found) <= 2 and _SETTING.fullmatch(found[0])
            return count == len(self._values) if sound else 2 * count >= len(found) and not is_setting

        first = next((index for index in range(len(head)) if is_data(index, sound=True)), 0)
        while first and is_data(first - 1, sound=False):
            first -= 1
        above = head[max(first - 1, 0)]
        if of_bytes and first and all(map(_NUMBER.fullmatch, self._cells(above))) and not above.is_comment:
            raise line_error(
                self._path, above, "this could be a header or an input. Name the columns in words."
            )
        return first

    def _is_numbering(self, head: list[Line], index: int) -> bool:
        """Whether a line names the columns 0, 1, 2, as pandas does, or by their times."""

        def evenly_spaced(line: Line) -> bool:
            cells = self._cells(line)
            first = next((at for at, cell in enumerate(cells) if _NUMBER.fullmatch(cell)), len(cells))
            values = np.array([number(cell) for cell in cells[first:] if _NUMBER.fullmatch(cell)], float)
            labelled = len(values) < len(cells) and _kind(cells[0]) != self._kinds[0]
            counting = len(values) > 1 and values[0] in (0, 1) and step_of(values) == 1
            return (counting and (labelled or len(values) > 3)) or (len(values) > 7 and bool(step_of(values)))

        return index + 1 < len(head) and evenly_spaced(head[index]) and not evenly_spaced(head[index + 1])

    def _heading(self) -> tuple[list[str], list[str]]:
        """A name and a unit for each column; empty where the file gives none."""
        width = len(self._kinds)
        above, last = [list[str](), list[str](), *self.preamble][-2:]
        found, names, units = self._at_values(last), last, []
        if len(self._at_values(above)) == len(self._values) and 2 * sum(map(_is_unit, found)) >= len(found):
            names, units = above, last
        elif len(found) < len(self._values) or (len(found) == 2 and _kind(found[1]) == VALUE):
            names = []  # a title, or a setting
        names, units = ([cell[:_NAME_CHARACTERS] for cell in cells] for cells in (names, units))
        return names + [""] * (width - len(names)), units + [""] * (width - len(units))

    def _is_hex(self, column: int, rows: list[list[str]]) -> bool:
        if not (rows and _HEX.fullmatch(first := rows[0][column])):
            return False
        name = self.names[column]
        if (meaning(name) or field_name(name)) in INPUT_FIELDS or not _NUMBER.fullmatch(first):
            return True
        cells = [cells[column] for cells in rows]
        alike = all(len(cell) == len(first) and _HEX.fullmatch(cell) for cell in cells)
        return alike and (len(first) >= 16 or not all(map(_NUMBER.fullmatch, cells)))

    def _check_commas(self, line: Line, rows: list[list[str]]) -> None:
        with_comma = [cells[column] for cells in rows for column in self.numeric if "," in cells[column]]
        if with_comma and all(map(_GROUPED.fullmatch, with_comma)):
            problem = f"the comma in '{with_comma[0]}' could mark decimals or thousands."
            raise line_error(self._path, line, f"{problem} Save the file with plain numbers and a point.")

    def _load(self, lines: Iterator[Line]) -> None:
        numbers = 8 * len(self.numeric)
        record = numbers + sum(self._widths.values())
        file = scratch_file(self._records(lines))
        count = file.tell() // record
        self.numbers = mapped(file, 0, (count, len(self.numeric)), np.float64, record)
        self.bytes: dict[int, LazyArray] = {}
        for column, width in self._widths.items():
            self.bytes[column] = mapped(file, numbers, (count, width), np.uint8, record)
            numbers += width

    def _records(self, lines: Iterator[Line]) -> Iterator[bytes]:
        rows = (line for line in lines if not line.is_comment)
        while block := list(islice(rows, max(_BLOCK_CELLS // len(self._kinds), 1))):
            yield self._plain_numbers(block) or self._encoded(list(self._checked(block)))

    def _plain_numbers(self, block: list[Line]) -> bytes | None:
        """The fast way, for lines that hold nothing else."""
        if len(self.numeric) < len(self._kinds):
            return None
        texts = [line.text.rstrip(f" {self._separator or ''}") for line in block]
        try:
            values = np.loadtxt(texts, delimiter=self._separator, comments=None, ndmin=2)
        except ValueError:
            return None
        return values.tobytes() if values.shape == (len(block), len(self.numeric)) else None

    def _checked(self, block: list[Line]) -> Iterator[tuple[Line, list[str]]]:
        # Tektronix keeps its settings in the columns before the data.
        unused = [at for at, kind in enumerate(self._kinds) if kind == EMPTY and at > self._values[0]]
        for line in block:
            if len(cells := self._cells(line)) != len(self._kinds):
                raise line_error(
                    self._path,
                    line,
                    f"it has {len(cells):,} values, but most lines have {len(self._kinds):,}. "
                    "Correct or remove the line.",
                )
            for column in chain(unused, self.ignored):
                if _NEARLY_NUMBER.fullmatch(cells[column]):
                    problem = f"'{self._typical[column][:40]}' in column {column + 1} is not a plain number."
                    raise line_error(self._path, line, f"{problem} Correct it, or remove the column.")
            yield line, cells

    def _encoded(self, block: list[tuple[Line, list[str]]]) -> bytes:
        parts = []
        if self.numeric:
            try:
                values = np.array(list(map(itemgetter(*self.numeric), (row for _, row in block))), np.float64)
            except ValueError:
                values = np.array([[self._number(*row, column) for column in self.numeric] for row in block])
            parts.append(values.reshape(len(block), -1).view(np.uint8))
        for column in self._widths:
            joined = b"".join(self._hex(*row, column) for row in block)
            parts.append(np.frombuffer(joined, np.uint8).reshape(len(block), -1))
        return np.hstack(parts).tobytes()

    def _number(self, line: Line, cells: list[str], column: int) -> float:
        if (value := number(cells[column])) is None:
            problem = f"'{cells[column][:40]}' in column {column + 1} is not a number. Correct it."
            raise line_error(self._path, line, problem)
        return value

    def _hex(self, line: Line, cells: list[str], column: int) -> bytes:
        width = self._widths[column]
        if not _HEX.fullmatch(cells[column]) or len(value := parse_hex(cells[column])) != width:
            raise line_error(
                self._path, line, f"column {column + 1} is not {width} bytes in hex. Correct it."
            )
        return bytes(value)


def step_of(values: np.ndarray) -> float | None:
    """The step of values that rise evenly, but for how they were rounded."""
    if len(values) < 2 or not (np.abs(values) < 1e150).all() or values[-1] <= values[0]:
        return None
    step = float(values[-1] - values[0]) / (len(values) - 1)
    slack = 0.3 * step + 1e-5 * min(float(np.abs(values).max()), step * len(values))
    return step if np.abs(values - values[0] - step * np.arange(len(values))).max() <= slack else None
