"""A file or folder of any format as a dataset."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from sca_lab.support import limits
from sca_lab.support.errors import InputError, InvalidData
from sca_lab.support.files import fingerprint
from sca_lab.traces.batch import ArraySource, Origin
from sca_lab.traces.chunks import CHECKSUMS
from sca_lab.traces.importers import inference
from sca_lab.traces.importers.arrays import Contents, LazyArray
from sca_lab.traces.importers.fields import as_field
from sca_lab.traces.importers.formats import has_reader
from sca_lab.traces.importers.names import USUAL, meaning
from sca_lab.traces.importers.places import TRANSPOSED, Places, array_behind, is_hex

__all__ = ["FileSource", "is_hex"]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class FileSource(ArraySource):
    """`where` says, for each field, which array it came from; `notes`, what was inferred or left out."""

    hashes_files = True

    def __init__(self, path: Path, contents: Contents, places: Mapping[str, str], origin: Origin) -> None:
        self._path, self._contents, self._places = path, contents, Places(path, contents)
        given = {name.lower(): place for name, place in places.items()}
        if bad := [name for name in given if not inference.FIELD_NAME.fullmatch(name) or name == CHECKSUMS]:
            raise InputError(
                f"'{bad[0]}' cannot name a field. Use a letter, then letters, digits, '_' or '-'."
            )
        self.where = inference.infer(path, contents, given)
        self._array = array_behind(contents, self.where["traces"]) or ""
        self.notes = [note for key in {"": 0, self._array: 0} for note in contents.notes.get(key, [])]
        traces = self._places.find("traces", self.where["traces"])
        self._places.traces = self.where["traces"]
        traces = self._upright(traces, may_turn=contents.either_way and "traces" not in given)
        if len(traces.shape) == 2 and (traces.shape[0] > limits.TRACES or traces.shape[1] > limits.SAMPLES):
            raise InputError(f"{path} declares {traces.shape} traces × samples; the limits are 10¹¹ and 10⁸.")
        if not contents.places.keys() - {"traces"}:
            self.where |= inference.further_fields(contents, self.where, traces.shape[0])
        if bad := [
            name for name in self.where if not inference.FIELD_NAME.fullmatch(name) or name == CHECKSUMS
        ]:
            raise InputError(f"{path} calls a field '{bad[0]}', which cannot name one. Is it damaged?")
        self._check_holes()
        fields = {name: self._field(name, traces) for name in self.where if name != "traces"}
        if self._array in contents.lengths and "length" not in fields:
            if self.where["traces"] != self._array and ":" in self.where["traces"]:
                raise InputError(f"The traces of {path} differ in length, so take all of their samples.")
            fields["length"] = contents.lengths[self._array]
        super().__init__(traces, fields, str(path))
        self.origin, self.scale = origin, contents.scale_of(self._array)
        if ":" in self.where["traces"]:
            self.scale.pop("start", None)  # it is that of the first column
        if inferred := [f"{name} from {self.where[name]}" for name in USUAL if name in fields.keys() - given]:
            self.notes.append(f"Inferred: {', '.join(inferred)}.")

    def _upright(self, traces: LazyArray, may_turn: bool) -> LazyArray:
        """With a trace in each row."""
        if len(traces.shape) == 1:
            return traces.as_row()
        if not may_turn or len(traces.shape) != 2:
            return traces
        rows, columns = traces.shape
        counts = set[int]()
        for field, place in self.where.items():
            if field == "traces" or is_hex(place):
                continue
            shape = self._places.find(field, place).shape
            if array_behind(self._contents, place, self._array):
                counts.update(() if field == "key" and 1 in shape else shape)
            elif shape[0] <= rows:  # a list may be longer than the capture, and match the samples by chance
                counts.add(shape[0])
        if rows > 1 and rows not in counts and (columns == 1 or columns in counts):
            self.where["traces"] += TRANSPOSED
            self.notes.append("Inferred: one trace in each column.")
            return traces.transposed()
        if rows > 1:
            self.notes.append(
                f"Read as one trace in each row. If it is one in each column, add --field {self._turned}"
            )
        return traces

    @property
    def _turned(self) -> str:
        return f"traces={self._array}{TRANSPOSED}"

    def _check_holes(self) -> None:
        for field, place in self.where.items():
            if (name := array_behind(self._contents, place, self._array)) not in self._contents.holes:
                continue
            if field == "traces":
                raise InvalidData(
                    f"{self._path}: chunks of {name} are missing. Restore it, or cut it to the capture."
                )
            self.notes.append(f"Some chunks of {name} are not stored, and are read as its fill value.")

    def _field(self, name: str, traces: LazyArray) -> LazyArray:
        count, place = traces.shape[0], self.where[name]
        field = as_field(name, self._places.find(name, place), count, traces.shape[-1])
        rows = field.shape[0]
        if rows > count and self._array in self._contents.counted:
            self.notes.append(f"Field {name}: the first {count:,} of its {rows:,} rows go with the files.")
            return field.first(count)
        if rows != count and len(traces.shape) == 2:
            turned = f" If each column is a trace, add --field {self._turned}" * (rows == traces.shape[1])
            raise InputError(
                f"{self._path} has {count:,} traces, but its field '{name}' has shape {field.shape}. "
                f"Give one row for each trace.{turned}"
            )
        return field

    @cached_property
    def provenance(self) -> dict[str, Any]:
        files, places = [{"name": self._own_name, "sha256": self._digest()}], dict(sorted(self.where.items()))
        for field, place in places.items():
            for typed, path in self._places.side_files.items():
                # Its folder does not decide the data.
                if place in (typed, typed + TRANSPOSED) or place.startswith(f"{typed}:"):
                    places[field] = path.name + place.removeprefix(typed)
                    files.append({"name": path.name, "sha256": _sha256(path)})
        return {"files": files, "fields": places}

    @property
    def _own_name(self) -> str:
        return self._path.resolve().name if self._path.is_dir() else self._path.name

    def _digest(self) -> str:
        """Of the file, or of all the files that the traces and fields are read from."""
        used = ["", *(array_behind(self._contents, place, self._array) for place in self.where.values())]
        files = sorted({file for array in used for file in self._contents.files.get(array or "", [])})
        if not files:
            return _sha256(self._path)
        if self._path.is_file():
            files.append(self._path)
        root = self._path if self._path.is_dir() else self._path.parent
        return fingerprint({Path(os.path.relpath(file, root)).as_posix(): _sha256(file) for file in files})

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"provenance": {"fields": self.where}, "notes": self.remarks()}

    def remarks(self) -> list[str]:
        """The notes, and how to name the inputs that are missing."""
        return [*self.notes, *self._advice()]

    def _advice(self) -> Iterator[str]:
        if "plaintext" not in self.fields and "data" not in self.fields:
            inputs = [name for name, field in self.fields.items() if field.dtype == "uint8" and field.shape]
            if unnamed := [self.where[name] for name in inputs if name not in USUAL]:
                yield (
                    f"The file does not say which of {', '.join(unnamed)} is the plaintext, key or "
                    "ciphertext. Name each, as in --field plaintext=NAME"
                )
            elif options := list(self._files_beside()):
                yield f"Files beside it may hold the inputs. To take them, add {' '.join(options[:6])}"

    def _files_beside(self) -> Iterator[str]:
        """Those named like `run1_textin.npy` beside `run1_traces.npy`, or like `plaintexts.txt`."""
        for file in sorted(self._path.parent.iterdir()):
            field = meaning(file.stem.removeprefix(self._path.stem.rpartition("_")[0]))
            if field and field not in self.where and has_reader(file):
                yield f"--field {field}={file}"
