"""Finding the traces and their fields among the arrays of a file."""

import hashlib
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from sca_lab.support import limits
from sca_lab.support.errors import InputError
from sca_lab.support.settings import parse_hex
from sca_lab.traces.batch import ArraySource, Origin
from sca_lab.traces.chunks import CHECKSUMS
from sca_lab.traces.importers.formats import LazyArray, is_trace_file, read_arrays

_USUAL_NAMES = {
    "traces": ("traces", "trace", "samples", "waves", "waveforms"),
    "plaintext": ("plaintext", "plaintexts", "plain_text", "plain", "textin", "input", "inputs", "pt"),
    "ciphertext": ("ciphertext", "ciphertexts", "cipher_text", "textout", "output", "outputs", "ct"),
    "key": ("key", "keys", "keylist"),
    "group": ("group", "groups"),
}
_BYTE_FIELDS = ("plaintext", "ciphertext", "key")
_FIELD_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_COLUMNS = re.compile(r"(.*?)(?:^|:)(\d{1,9})(?::(\d{1,9}))?")
_MAX_FIELD_VALUES = 1 << 16


def _field_name(array_name: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "_", PurePosixPath(array_name).name.lower())


def _digest(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        return {"name": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def _checked_lengths(array: LazyArray, width: int) -> LazyArray:
    def read(rows: slice) -> np.ndarray:
        values = array[rows]
        if values.ndim != 1 or not np.all((values >= 0) & (values <= width) & (values == values.round())):
            raise InputError(f"Field length must hold one whole number from 0 to {width} for each trace.")
        return values.astype(np.uint32)

    return LazyArray(array.shape, np.dtype(np.uint32), read)


def is_hex(place: str) -> bool:
    """Whether a field is given as its value, and not as a place."""
    return bool(re.fullmatch(r"(0x)?([0-9a-f]{2}){4,}", place.lower()))


class FileSource(ArraySource):
    """`where` says, for each field, which array it came from."""

    def __init__(self, path: Path, places: Mapping[str, str], origin: Origin) -> None:
        self._path, self._arrays = path, read_arrays(path)
        self._side_files: dict[str, Path] = {}  # by the text that names them
        self.where = {name.lower(): place for name, place in places.items()}
        self._infer_places()
        if bad := [name for name in self.where if not _FIELD_NAME.fullmatch(name) or name == CHECKSUMS]:
            raise InputError(
                f"'{bad[0]}' cannot name a field. Use a letter, then letters, digits, '_' or '-'."
            )
        traces = self._find("traces")
        if len(traces.shape) == 2 and (traces.shape[0] > limits.TRACES or traces.shape[1] > limits.SAMPLES):
            raise InputError(f"{path} declares {traces.shape} traces × samples; the limits are 10¹¹ and 10⁸.")
        count = traces.shape[0] if traces.shape else 0
        fields = {
            name: self._as_field(name, self._find(name), count) for name in self.where if name != "traces"
        }
        if "length" in fields:
            fields["length"] = _checked_lengths(fields["length"], traces.shape[-1])
        super().__init__(traces, fields, str(path))
        self.origin = origin

    @cached_property
    def provenance(self) -> dict[str, Any]:
        files, places = [_digest(self._path)], dict(sorted(self.where.items()))
        for field, place in places.items():
            for typed, path in self._side_files.items():
                if place == typed or place.startswith(f"{typed}:"):  # its folder does not decide the data
                    places[field] = path.name + place.removeprefix(typed)
                    files.append(_digest(path))
        return {"files": files, "fields": places}

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"provenance": {"fields": self.where}}

    def _contents(self) -> str:
        listed = [f"{name} {array.dtype} {array.shape}" for name, array in self._arrays.items()]
        return f"It holds: {'; '.join(listed[:30]) or 'no arrays of numbers'}."

    def _infer_places(self) -> None:
        """Arrays under their usual names, and every other array beside them that has a row for each trace."""
        unused = [name for name in self._arrays if name not in self.where.values()]
        for field, usual in _USUAL_NAMES.items():
            found = [
                name
                for name in unused
                if _field_name(name) in usual and _near(name, self.where.get("traces"))
            ]
            if field not in self.where and len(found) == 1:
                self.where[field] = found[0]
                unused.remove(found[0])
        if "traces" not in self.where:
            raise InputError(
                f"Cannot tell where the traces are in {self._path}. {self._contents()} "
                "Add --field traces=NAME."
            )
        count = self._find("traces").shape[:1]
        for name in unused:
            field, shape = _field_name(name), self._arrays[name].shape
            small = shape[:1] == count and np.prod(shape[1:]) <= 1024 and _near(name, self.where["traces"])
            # Fields with a meaning of their own are taken only where the user, or a usual name, says so.
            if small and _FIELD_NAME.fullmatch(field) and field not in (*_USUAL_NAMES, CHECKSUMS, "length"):
                self.where.setdefault(field, name)

    def _find(self, field: str) -> LazyArray:
        place = self.where[field]
        if (array := self._named(place)) is not None:
            return array
        if (columns := _COLUMNS.fullmatch(place)) and (
            array := self._named(columns[1] or "data")
        ) is not None:
            return self._columns(field, array, int(columns[2]), int(columns[3] or int(columns[2]) + 1))
        if field in _BYTE_FIELDS and is_hex(place):
            value = np.frombuffer(parse_hex(place), np.uint8)
            return LazyArray(value.shape, value.dtype, value.__getitem__)
        raise InputError(
            f"Field {field}: '{place}' is neither a .npy file nor an array or byte range of "
            f"{self._path}. {self._contents()}"
        )

    def _named(self, name: str) -> LazyArray | None:
        matches = [key for key in self._arrays if name.strip("/").lower() in (key.lower(), _field_name(key))]
        if name in self._arrays or len(matches) == 1:
            return self._arrays[name if name in self._arrays else matches[0]]
        if not is_trace_file(path := Path(name)):
            return None
        if len(arrays := read_arrays(path)) != 1:
            raise InputError(
                f"{path} holds {len(arrays)} arrays, so it cannot be one field. Save that field as .npy."
            )
        self._side_files[name] = path
        return next(iter(arrays.values()))

    def _columns(self, field: str, array: LazyArray, start: int, stop: int) -> LazyArray:
        if len(array.shape) != 2 or not start < stop <= array.shape[1]:
            raise InputError(
                f"Field {field}: there are no columns {start}:{stop} in an array shaped {array.shape}."
            )

        def read(index: Any) -> np.ndarray:
            rows, columns = index if isinstance(index, tuple) else (index, slice(None))
            return array[rows, start:stop][:, columns]

        return LazyArray((array.shape[0], stop - start), array.dtype, read)

    def _as_field(self, name: str, array: LazyArray, count: int) -> LazyArray:
        if (
            array.dtype.kind not in "biuf"
            or not 0 < np.prod(array.shape[1:]) <= _MAX_FIELD_VALUES
            or not array.shape
        ):
            raise InputError(
                f"Field {name} is {array.dtype} {array.shape}, but must be numbers, at most 65,536 a trace."
            )
        if name not in _BYTE_FIELDS:
            if name in ("group", "length") and array.shape[1:] == (1,):
                return LazyArray(array.shape[:1], array.dtype, lambda rows: array[rows][:, 0])
            return array

        def as_bytes(rows: slice) -> np.ndarray:
            values = array[rows]
            if values.dtype.itemsize > 1 and not np.all(
                (values >= 0) & (values <= 255) & (values == values.round())
            ):
                raise InputError(
                    f"Field {name} must hold one byte in each column, but has values outside 0 to 255."
                )
            return values.astype(np.uint8)

        if (len(array.shape) == 1 and array.shape[0] <= 64) or array.shape[
            0
        ] == 1:  # one value for all traces
            every = np.broadcast_to(as_bytes(slice(None)).ravel(), (count, int(np.prod(array.shape))))
            return LazyArray(every.shape, every.dtype, every.__getitem__)
        if len(array.shape) != 2:
            raise InputError(
                f"Field {name} has shape {array.shape}, but must have a row of bytes for each trace."
            )
        return LazyArray(array.shape, np.dtype(np.uint8), as_bytes)


def _near(name: str, traces: str | None) -> bool:
    """In the same HDF5 group as the traces, or below it."""
    return traces is None or PurePosixPath(name).is_relative_to(PurePosixPath(traces.strip("/")).parent)
