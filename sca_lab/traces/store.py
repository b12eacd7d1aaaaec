"""Reading a store. Every chunk is checked against its checksum before it is used."""

import hashlib
import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError, InvalidData
from sca_lab.support.files import fingerprint
from sca_lab.support.progress import progress
from sca_lab.support.threads import ordered_map, split
from sca_lab.traces.batch import TILE_SAMPLES, Batch, Layout, TraceSource
from sca_lab.traces.chunks import ATTRIBUTE, CHECKSUMS, FORMAT, ChunkedArray, read_checked

_CURE = "Restore the store from a copy, or delete it and acquire or import it again."


def arrays_of(header: dict[str, Any]) -> list[ChunkedArray]:
    """In the order of the checksum table's columns."""
    return [
        ChunkedArray(name, Layout(dtype, tuple(shape)), header["chunk_traces"])
        for name, dtype, shape in header["arrays"]
    ]


def group_metadata(header: dict[str, Any]) -> dict[str, Any]:
    attributes = {ATTRIBUTE: header | {"seal": fingerprint(header)}}
    return {"zarr_format": 3, "node_type": "group", "attributes": attributes}


def is_store(path: Path) -> bool:
    """Also if it is damaged, so that it is never read without its checksums."""
    if (path / CHECKSUMS / "zarr.json").is_file() or (path / CHECKSUMS / "c.0.0").is_file():
        return True
    return (path / "zarr.json").is_file() and f'"{ATTRIBUTE}"'.encode() in (path / "zarr.json").read_bytes()


class Store(TraceSource):
    """The committed traces of a store."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.name = str(path)
        self.header = header = self._read_header()
        self._arrays = {array.name: array for array in arrays_of(header)}
        self._first_column = dict(
            zip(self._arrays, np.cumsum([0, *(a.tiles for a in self._arrays.values())]), strict=False)
        )
        self.origin, self.n_traces = header["origin"], header["committed"]
        self.scale = header.get("scale", {})
        self.fields = {name: array.layout for name, array in self._arrays.items()}
        traces = self.fields.pop("traces")
        self.dtype, self.n_samples = np.dtype(traces.dtype), traces.shape[0]
        self.checksums = self._read_checksums()
        # Growth curves stop many times within one chunk.
        self._decode_cached = lru_cache(2)(self._decode)

    @property
    def provenance(self) -> dict[str, Any]:
        return dict(self.header["provenance"])

    @property
    def batch_traces(self) -> int:
        return int(self.header["chunk_traces"])

    @property
    def is_complete(self) -> bool:
        return bool(self.n_traces == self.header["planned"])

    @property
    def cipher_name(self) -> str | None:
        return self.provenance.get("target", {}).get("cipher")

    def describe(self) -> dict[str, Any]:
        on_disk = sum(file.stat().st_size for file in self.path.rglob("*") if file.is_file())
        return (
            super().describe()
            | {key: self.header[key] for key in ("format", "planned", "provenance")}
            | {"bytes_on_disk": on_disk}
        )

    def _damaged(self, file: Path | str, problem: str) -> InvalidData:
        return InvalidData(f"{self.path / file} {problem}. {_CURE}")

    def _read_json(self, file: Path | str) -> Any:
        try:
            return json.loads((self.path / file).read_bytes())
        except FileNotFoundError:
            raise self._damaged(file, "is missing") from None
        except ValueError:
            raise self._damaged(file, "is cut or altered") from None

    def _read_header(self) -> dict[str, Any]:
        if not (self.path / "zarr.json").exists() and not (self.path / "traces" / "zarr.json").exists():
            problem = "is not a store" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {problem}. `sca-lab import` and `sca-lab acquire` make stores.")
        metadata = self._read_json("zarr.json")
        try:
            header = {key: value for key, value in metadata["attributes"][ATTRIBUTE].items() if key != "seal"}
        except (KeyError, TypeError, AttributeError):
            if (self.path / "checksums").exists():
                raise self._damaged("zarr.json", "is altered") from None
            raise InputError(f"{self.path} is a zarr folder, but not one that sca-lab wrote.") from None
        if metadata != group_metadata(header):
            raise self._damaged("zarr.json", "is altered")
        if header["format"] > FORMAT:
            raise InputError(
                f"{self.path} has format {header['format']}, from a newer sca-lab. Upgrade to read it."
            )
        return header

    def _read_checksums(self) -> np.ndarray:
        table = ChunkedArray.checksum_table(self._arrays.values())
        batches = -(-self.n_traces // self.batch_traces)
        for array, count in ((table, batches), *((array, self.n_traces) for array in self._arrays.values())):
            file = Path(array.name, "zarr.json")
            found = self._read_json(file)
            # While a store is being written, the shapes that plain zarr sees may lag behind.
            if found != array.metadata(count) and (self.is_complete or not _same_but_for_count(found, array)):
                raise self._damaged(file, "is altered")
        parts = [
            table.decode(self._content(table, part, 0, None)) for part in range(-(-batches // table.rows))
        ]
        checksums = np.concatenate([np.empty((0, *table.layout.shape), np.uint32), *parts])[:batches]
        if hashlib.sha256(checksums.tobytes()).hexdigest() != self.header["digest"]:
            raise self._damaged(table.name, "is not the table that was written")
        return checksums

    def _content(self, array: ChunkedArray, batch: int, tile: int, checksum: int | None) -> np.ndarray:
        try:
            return read_checked(self.path / array.key(batch, tile), checksum)
        except ValueError as problem:
            raise self._damaged(array.key(batch, tile), str(problem)) from None

    def _chunk(self, array: ChunkedArray, batch: int, tile: int) -> np.ndarray:
        return self._content(array, batch, tile, self.checksums[batch, self._first_column[array.name] + tile])

    def _decode(self, array: ChunkedArray, batch: int, tile: int) -> np.ndarray:
        values = array.decode(self._chunk(array, batch, tile))
        values.flags.writeable = False
        return values

    def _rows(self, array: ChunkedArray, traces: range, tile: int = 0) -> np.ndarray:
        pieces = []
        for part in split(traces, array.rows):
            batch, first = divmod(part.start, array.rows)
            whole = len(part) == array.rows or array.name != "traces"
            values = (self._decode if whole else self._decode_cached)(array, batch, tile)
            pieces.append(values[first : first + len(part)])
        return _joined(pieces, 0) if pieces else np.empty((0, *array.chunk_shape[1:]), array.layout.dtype)

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        pieces = []
        for part in split(samples, TILE_SAMPLES):
            tile, first = divmod(part.start, TILE_SAMPLES)
            pieces.append(self._rows(self._arrays["traces"], traces, tile)[:, first : first + len(part)])
        values = _joined(pieces, 1) if pieces else np.empty((len(traces), 0), self.dtype)
        return Batch(
            values,
            {name: self._rows(self._arrays[name], traces) for name in fields},
            traces.start,
            samples.start,
        )

    def damage(self) -> Iterator[InvalidData]:
        """Read every chunk, and yield an error for each that is not as it was written."""

        def check(batch: int) -> list[InvalidData]:
            found = []
            for array in self._arrays.values():
                for tile in range(array.tiles):
                    try:
                        self._chunk(array, batch, tile)
                    except InvalidData as error:
                        found.append(error)
            return found

        with progress(f"Verifying {self.path.name}", self.n_traces) as advance:
            for done, errors in enumerate(ordered_map(check, range(len(self.checksums))), 1):
                yield from errors
                advance(min(done * self.batch_traces, self.n_traces))

    def verify(self) -> None:
        for error in self.damage():
            raise error


def _same_but_for_count(found: Any, array: ChunkedArray) -> bool:
    return isinstance(found, dict) and found | {"shape": None} == array.metadata(0) | {"shape": None}


def _joined(pieces: list[np.ndarray], axis: int) -> np.ndarray:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis)
