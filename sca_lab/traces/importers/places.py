"""From the WHERE of `--field NAME=WHERE` to an array."""

import re
from pathlib import Path, PurePosixPath

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.settings import parse_hex
from sca_lab.traces.importers.arrays import Contents, LazyArray
from sca_lab.traces.importers.formats import has_reader, read_file
from sca_lab.traces.importers.names import BYTE_FIELDS, INPUT_FIELDS, field_name, meaning

TRANSPOSED = ".T"
_COLUMNS = re.compile(r"(.*?)(?:^|:)(\d{1,9})(?::(\d{1,9}))?")


def is_hex(place: str) -> bool:
    """Whether a field is given as its value, and not as a place."""
    return bool(re.fullmatch(r"(0x)?([0-9a-f]{2}){4,}", place.lower()))


def is_near(name: str, traces: str | None) -> bool:
    """In the same group as the traces, or below it."""
    return traces is None or PurePosixPath(name).is_relative_to(PurePosixPath(traces.strip("/")).parent)


def array_named(contents: Contents, name: str, traces: str | None = None) -> str | None:
    """The one array that a name means, in any letter case and with or without its groups."""
    if name in contents.arrays:
        return name
    wanted = name.strip("/").lower()
    matches = [key for key in contents.arrays if wanted in (key.lower(), field_name(key))]
    endings = [key for key in contents.arrays if f"/{key}".lower().endswith(f"/{wanted}")]
    for found in (
        [key for key in matches if key not in contents.spare],
        [key for key in dict.fromkeys(matches + endings) if is_near(key, traces)],
    ):
        if len(found) == 1:
            return found[0]
    return None


def array_behind(contents: Contents, place: str, traces: str | None = None) -> str | None:
    """The array of the file that a place takes all or part of."""
    columns = _COLUMNS.fullmatch(place)
    names = (place, place.removesuffix(TRANSPOSED), *([columns[1] or "data"] if columns else []))
    return next(filter(None, (array_named(contents, name, traces) for name in names)), None)


class Places:
    def __init__(self, path: Path, contents: Contents) -> None:
        self._path, self._contents = path, contents
        self.traces: str | None = None  # a name that several groups have means the array beside these
        self.side_files: dict[str, Path] = {}  # by the text that names them
        self._opened: dict[tuple[Path, bool], Contents] = {}

    def find(self, field: str, place: str) -> LazyArray:
        if (array := self._whole(field, place)) is not None:
            return array
        columns = _COLUMNS.fullmatch(place)
        if columns and (array := self._whole(field, columns[1] or "data")) is not None:
            start, stop = int(columns[2]), int(columns[3] or int(columns[2]) + 1)
            if len(array.shape) != 2 or not start < stop <= array.shape[1]:
                raise InputError(
                    f"Field {field}: there are no columns {start}:{stop} in an array shaped {array.shape}."
                )
            return array.columns(start, stop)
        if field in BYTE_FIELDS and is_hex(place):
            return LazyArray.of(np.frombuffer(parse_hex(place), np.uint8))
        raise InputError(
            f"Field {field}: '{place}' is neither a file of a known format nor an array or byte range of "
            f"{self._path}. {self._contents.listing()}"
        )

    def _whole(self, field: str, place: str) -> LazyArray | None:
        if (name := array_named(self._contents, place, self.traces)) is not None:
            return self._contents.arrays[name]
        if has_reader(Path(place)):
            return self._in_side_file(field, place, None)
        if place.endswith(TRANSPOSED):
            array = self._whole(field, place.removesuffix(TRANSPOSED))
            return array and array.transposed()
        file, _, inner = place.rpartition(":")
        if has_reader(Path(file)) and not inner.isdecimal():
            return self._in_side_file(field, file, inner)
        return None

    def _in_side_file(self, field: str, file: str, inner: str | None) -> LazyArray:
        key = path, _ = Path(file), field in INPUT_FIELDS
        if key not in self._opened:
            self._opened[key] = read_file(*key)
        contents, self.side_files[file] = self._opened[key], path
        if inner:
            found = list(filter(None, [array_named(contents, inner)]))
        else:
            plain = [name for name in contents.arrays if name not in contents.spare]
            named = [name for name in contents.arrays if field in (meaning(name), field_name(name))]
            found = named or plain
        if len(found) != 1:
            raise InputError(
                f"Cannot tell where {field} is in {path}. {contents.listing()} "
                f"Add --field {field}={path}:NAME."
            )
        return contents.arrays[found[0]]
