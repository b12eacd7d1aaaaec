"""From an instruction's address to its function and source line, through DWARF."""

import bisect
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from sca_lab.support.errors import InputError
from sca_lab.targets.elf import Elf

_SOURCE_SUFFIXES = (".c", ".h", ".s", ".asm", ".inc", ".cc", ".cpp", ".hpp", ".rs")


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
        elf, self._folders = Elf(path), list(source_folders)
        self._functions = elf.functions
        self._starts = sorted((at.address, name) for name, at in (elf.untyped | elf.functions).items())
        self._lines: list[tuple[int, str | None, int | None]] = []
        self._scopes: list[_Scope] = []  # outer ones before those inside them
        with path.open("rb") as file:
            try:
                self._read(ELFFile(file).get_dwarf_info())
            except Exception as error:  # pyelftools raises all sorts on what it does not know
                raise InputError(
                    f"The firmware's debug information cannot be read ({error!r}). Build it with -gdwarf-4, "
                    "or without -g."
                ) from None
        self._lines.sort(key=lambda row: (row[0], row[1] is not None))

    def _read(self, dwarf: Any) -> None:
        for unit in dwarf.iter_CUs() if dwarf.has_debug_info else ():
            if program := dwarf.line_program_for_CU(unit):
                built_in = Path(
                    _text(getattr(unit.get_top_DIE().attributes.get("DW_AT_comp_dir"), "value", b"."))
                )
                self._folders += [built_in] * (built_in.is_absolute() and built_in not in self._folders)
                files = _file_names(program, built_in)
                self._lines += _line_rows(program, files)
                self._scopes += _scopes(dwarf, unit, files)

    def locate(self, address: int) -> list[SourceLine]:
        """The innermost place first, then each inlined call that leads to it."""
        row = bisect.bisect_right(self._lines, address, key=lambda row: row[0]) - 1
        _, file, line = self._lines[row] if row >= 0 else (0, None, None)
        chain = []
        for scope in reversed([s for s in self._scopes if any(address in span for span in s.ranges)]):
            chain.append(SourceLine(scope.function, file, line))
            file, line = scope.call_file, scope.call_line
        named = (name for name, (start, size) in self._functions.items() if start <= address < start + size)
        before = (name for start, name in reversed(self._starts) if start <= address)  # assembly has no sizes
        return chain or [SourceLine(next(named, None) or next(before, "unknown function"), file, line)]

    def text(self, place: SourceLine) -> str | None:
        """An ELF file can name any path, so only sources are quoted."""
        if not (place.file and place.line and Path(place.file).suffix.lower() in _SOURCE_SUFFIXES):
            return None
        path = next(filter(Path.is_file, (folder / place.file for folder in self._folders)), None)
        lines = path.read_text(encoding="utf-8", errors="replace").split("\n") if path else []
        return lines[place.line - 1].strip() if place.line <= len(lines) else None


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _file_names(program: Any, built_in: Path) -> dict[int, str]:
    first = 0 if program["version"] >= 5 else 1
    folders = dict(enumerate(program["include_directory"], first))
    paths = {
        number: PurePosixPath(_text(folders.get(entry.dir_index, b".")), _text(entry.name))
        for number, entry in enumerate(program["file_entry"], first)
    }
    # A library's paths climb out of the deep folder that it was built in.
    noise = re.compile(rf"^{re.escape(built_in.as_posix())}/|^(\.\./){{5,}}")
    return {number: noise.sub("", str(path)) for number, path in paths.items()}


def _line_rows(program: Any, files: dict[int, str]) -> Iterator[tuple[int, str | None, int | None]]:
    rows: list[tuple[int, str | None, int | None]] = []
    for state in filter(None, (entry.state for entry in program.get_entries())):
        if state.end_sequence:
            if rows and rows[0][0]:  # a linker moves the code that it dropped to address 0
                yield from (*rows, (state.address, None, None))
            rows = []
        elif state.line:  # line 0 marks the compiler's own code, which keeps the line before it
            rows.append((state.address, files.get(state.file), state.line))


def _scopes(dwarf: Any, unit: Any, files: dict[int, str]) -> Iterator[_Scope]:
    for entry in unit.iter_DIEs():
        if entry.tag in ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine"):
            values = {name: attribute.value for name, attribute in entry.attributes.items()}
            origin = entry
            for link in ("DW_AT_abstract_origin", "DW_AT_abstract_origin", "DW_AT_specification"):
                origin = origin.get_DIE_from_attribute(link) if link in origin.attributes else origin
            if name := origin.attributes.get("DW_AT_name"):
                call_file = files.get(values.get("DW_AT_call_file", -1))
                yield _Scope(
                    [span for span in _ranges(dwarf, unit, entry) if span.start > 1],
                    _text(name.value),
                    call_file,
                    values.get("DW_AT_call_line"),
                )


def _ranges(dwarf: Any, unit: Any, scope: Any) -> list[range]:
    values = scope.attributes
    if high := values.get("DW_AT_high_pc"):
        low = values["DW_AT_low_pc"].value & ~1
        return [range(low, high.value + (0 if high.form.startswith("DW_FORM_addr") else low))]
    if "DW_AT_ranges" not in values:
        return []
    base = getattr(unit.get_top_DIE().attributes.get("DW_AT_low_pc"), "value", 0)
    spans = []
    for entry in dwarf.range_lists().get_range_list_at_offset(values["DW_AT_ranges"].value, cu=unit):
        if hasattr(entry, "base_address"):
            base = entry.base_address
        else:
            offset = 0 if entry.is_absolute else base
            spans.append(range(offset + entry.begin_offset, offset + entry.end_offset))
    return spans
