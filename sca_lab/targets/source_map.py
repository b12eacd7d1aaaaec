"""From an instruction's address to its function and source line, through DWARF."""

import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from sca_lab.targets.elf import Elf


class SourceLine(NamedTuple):
    function: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.function} ({self.file}:{self.line})" if self.file else self.function


class _Scope(NamedTuple):
    """A function, or an inlined call with the place that it was called from."""

    ranges: list[range]
    function: str
    call_file: str | None
    call_line: int | None


class SourceMap:
    def __init__(self, path: Path, source_folders: Sequence[Path]) -> None:
        self._folders = source_folders
        self._functions = Elf(path).functions
        self._lines: list[tuple[int, str | None, int | None]] = []
        self._scopes: list[_Scope] = []  # outer ones before those inside them
        with path.open("rb") as file:
            dwarf = ELFFile(file).get_dwarf_info()
            for unit in dwarf.iter_CUs():
                program = dwarf.line_program_for_CU(unit)
                files = _file_names(program)
                self._lines += _line_rows(program, files)
                self._scopes += _scopes(dwarf, unit, files)
        self._lines.sort(key=lambda row: (row[0], row[1] is not None))

    def locate(self, address: int) -> list[SourceLine]:
        """The innermost place first, then each inlined call that leads to it."""
        row = bisect.bisect_right(self._lines, address, key=lambda row: row[0]) - 1
        _, file, line = self._lines[row] if row >= 0 else (0, None, None)
        chain = []
        for scope in reversed([s for s in self._scopes if any(address in span for span in s.ranges)]):
            chain.append(SourceLine(scope.function, file, line))
            file, line = scope.call_file, scope.call_line
        named = (name for name, (start, size) in self._functions.items() if start <= address < start + size)
        return chain or [SourceLine(next(named, "unknown function"), file, line)]

    def text(self, place: SourceLine) -> str | None:
        if not (place.file and place.line):
            return None
        path = next(filter(Path.is_file, (folder / place.file for folder in self._folders)), None)
        lines = path.read_text(encoding="utf-8", errors="replace").split("\n") if path else []
        return lines[place.line - 1].strip() if place.line <= len(lines) else None


def _file_names(program: Any) -> dict[int, str]:
    first = 0 if program["version"] >= 5 else 1
    folders = dict(enumerate(program["include_directory"], first))
    return {
        number: str(PurePosixPath(folders.get(entry.dir_index, b".").decode(), entry.name.decode()))
        for number, entry in enumerate(program["file_entry"], first)
    }


def _line_rows(program: Any, files: dict[int, str]) -> Iterator[tuple[int, str | None, int | None]]:
    for entry in program.get_entries():
        if (state := entry.state) and state.end_sequence:
            yield state.address, None, None
        elif state and state.line:  # line 0 marks the compiler's own code, which keeps the line before it
            yield state.address, files.get(state.file), state.line


def _scopes(dwarf: Any, unit: Any, files: dict[int, str]) -> Iterator[_Scope]:
    for entry in unit.iter_DIEs():
        if entry.tag in ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine"):
            values = {name: attribute.value for name, attribute in entry.attributes.items()}
            origin = (
                entry.get_DIE_from_attribute("DW_AT_abstract_origin")
                if "DW_AT_abstract_origin" in values
                else entry
            )
            if name := origin.attributes.get("DW_AT_name"):
                call_file = files.get(values.get("DW_AT_call_file", -1))
                yield _Scope(
                    _ranges(dwarf, unit, values),
                    name.value.decode(),
                    call_file,
                    values.get("DW_AT_call_line"),
                )


def _ranges(dwarf: Any, unit: Any, values: dict[str, Any]) -> list[range]:
    if "DW_AT_high_pc" in values:
        return [range(values["DW_AT_low_pc"], values["DW_AT_low_pc"] + values["DW_AT_high_pc"])]
    if "DW_AT_ranges" not in values:
        return []
    base = getattr(unit.get_top_DIE().attributes.get("DW_AT_low_pc"), "value", 0)
    spans = []
    for entry in dwarf.range_lists().get_range_list_at_offset(values["DW_AT_ranges"], cu=unit):
        if hasattr(entry, "base_address"):
            base = entry.base_address
        else:
            offset = 0 if entry.is_absolute else base
            spans.append(range(offset + entry.begin_offset, offset + entry.end_offset))
    return spans
