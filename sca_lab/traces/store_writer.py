"""Writing a store, so that an interruption at any moment leaves one that can be resumed.

Chunks are written first, then their checksums, and last the header that counts them. Only the
header decides what exists.
"""

import hashlib
import shutil
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from sca_lab import __version__
from sca_lab.support.errors import InputError
from sca_lab.support.files import fingerprint, replacing, require_free_disk, write_json
from sca_lab.support.progress import progress
from sca_lab.support.threads import ordered_map, split, thread_count
from sca_lab.traces.batch import TILE_SAMPLES, TraceSource
from sca_lab.traces.chunks import FORMAT, ChunkedArray
from sca_lab.traces.store import Store, arrays_of, group_metadata

_IDENTITY = ("planned", "origin", "arrays", "provenance")


def write_store(source: TraceSource, path: str | Path) -> Store:
    """Copy a source into a store. An unfinished copy of the same source is completed; nothing else is
    touched."""
    path = Path(path)
    header = _new_header(source, {} if source.hashes_files else source.provenance)
    if not (path.exists() and any(path.iterdir() if path.is_dir() else [path])):
        require_free_disk(path, source.nbytes, "Free some space, choose another folder, or use fewer traces.")
        source.read(range(1), range(1))  # a source that cannot be read leaves no empty store behind
        _create(path, header)
    if not (path / "zarr.json").exists():
        raise InputError(f"{path} already exists and is not a store. Choose another name.")
    if not _store_for(source, path, header).is_complete:
        with sole_writer(path / "traces" / ".lock", path):
            _Writer(_store_for(source, path, header), source).finish()
    return Store(path)


def _store_for(source: TraceSource, path: Path, header: dict[str, Any]) -> Store:
    store = Store(path)
    wanted = header | {"provenance": {} if _is_unclaimed(store.header) else source.provenance}
    if any(fingerprint(store.header[key]) != fingerprint(wanted[key]) for key in _IDENTITY):
        raise InputError(f"{path} already holds other traces, and is never overwritten. Choose another name.")
    return store


def _is_unclaimed(header: dict[str, Any]) -> bool:
    """Hashing a file takes as long as copying it, so both run at once. The first commit brings the hash."""
    return not header["provenance"] and not header["committed"]


@contextmanager
def sole_writer(lock_file: Path, what: Path) -> Iterator[None]:
    try:
        with filelock.FileLock(lock_file, blocking=False):
            yield
    except filelock.Timeout:
        raise InputError(
            f"Another sca-lab is writing to {what}. Wait for it, or choose another folder."
        ) from None


def _new_header(source: TraceSource, provenance: dict[str, Any]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "written_by": f"sca-lab {__version__}",
        "origin": source.origin,
        "provenance": provenance,
        "arrays": [["traces", source.dtype.name, [source.n_samples]]]
        + [[name, field.dtype, list(field.shape)] for name, field in source.fields.items()],
        "chunk_traces": min(source.batch_traces, source.n_traces),
        "planned": source.n_traces,
        "committed": 0,
        "digest": hashlib.sha256().hexdigest(),
        **({"scale": source.scale} if source.scale else {}),
    }


def _create(path: Path, header: dict[str, Any]) -> None:
    """An empty store, which appears whole or not at all."""
    scratch = path.with_name(f".{path.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    arrays = arrays_of(header)
    for array in (*arrays, ChunkedArray.checksum_table(arrays)):
        (scratch / array.name).mkdir(parents=True)
        write_json(scratch / array.name / "zarr.json", array.metadata(0))
    write_json(scratch / "zarr.json", group_metadata(header))
    scratch.replace(path)


class _Writer:
    def __init__(self, store: Store, source: TraceSource) -> None:
        self._path, self._source, self._header = store.path, source, store.header
        self._arrays = arrays_of(store.header)
        self._table = ChunkedArray.checksum_table(self._arrays)
        self._checksums = store.checksums.tolist()
        self._digest = hashlib.sha256(store.checksums.tobytes())

    def finish(self) -> None:
        source, rows = self._source, self._header["chunk_traces"]
        remaining = range(len(self._checksums), -(-source.n_traces // rows))
        task_bytes = 3 * rows * min(source.n_samples, TILE_SAMPLES) * source.dtype.itemsize
        try:
            with progress(
                f"Writing {self._path.name}", source.n_traces, self._header["committed"]
            ) as advance:
                for checksums in self._once_claimed(ordered_map(self._write_batch, remaining, task_bytes)):
                    self._commit(checksums)
                    advance(self._header["committed"])
        finally:
            if self._header["committed"] < source.n_traces:
                self._publish_shapes(self._header["committed"])

    def _once_claimed(self, written: Iterator[list[int]]) -> Iterator[list[int]]:
        """Holds the batches back until the header can say whose they are."""

        def work_out_provenance() -> None:
            with suppress(Exception):  # it is raised again below, in the caller's thread
                _ = self._source.provenance

        early = []
        if _is_unclaimed(self._header):
            hashing = threading.Thread(target=work_out_provenance, daemon=True)  # so Ctrl-C need not wait
            hashing.start()
            while thread_count() > 1 and hashing.is_alive() and (checksums := next(written, None)):
                early.append(checksums)
            hashing.join()
            self._header = self._header | {"provenance": self._source.provenance}
        yield from early
        yield from written

    def _write_batch(self, number: int) -> list[int]:
        source, (traces, *fields) = self._source, self._arrays
        rows = range(source.n_traces)[number * traces.rows : (number + 1) * traces.rows]
        values: dict[str, np.ndarray] = {}
        checksums = []
        for tile, samples in enumerate(split(range(source.n_samples), TILE_SAMPLES)):
            batch = source.read(rows, samples, {"clipped"} & set(values) if tile else None)
            checksums.append(self._write_chunk(self._path / traces.key(number, tile), traces, batch.traces))
            values = values or dict(batch.fields)
            if "clipped" in values:  # a scope's flag speaks only for the samples that were read
                values["clipped"] = np.maximum(values["clipped"], batch.fields["clipped"])
        return checksums + [
            self._write_chunk(self._path / field.key(number), field, values[field.name]) for field in fields
        ]

    @staticmethod
    def _write_chunk(path: Path, array: ChunkedArray, values: np.ndarray) -> int:
        content, checksum = array.encode(values)
        with path.open("wb") as file:
            file.writelines((content, checksum))
        return int(struct.unpack("<I", checksum)[0])

    def _commit(self, checksums: list[int]) -> None:
        self._checksums.append(checksums)
        self._digest.update(np.array(checksums, "<u4").tobytes())
        part = (len(self._checksums) - 1) // self._table.rows
        with replacing(self._path / self._table.key(part)) as scratch:
            self._write_chunk(
                scratch, self._table, np.array(self._checksums[part * self._table.rows :], np.uint32)
            )
        committed = min(len(self._checksums) * self._header["chunk_traces"], self._source.n_traces)
        if committed == self._source.n_traces:
            self._publish_shapes(committed)
        header = self._header | {"committed": committed, "digest": self._digest.hexdigest()}
        write_json(self._path / "zarr.json", group_metadata(header))
        self._header = header

    def _publish_shapes(self, committed: int) -> None:
        """Let plain zarr see the committed traces; it never sees a row that is not written."""
        batches = -(-committed // self._header["chunk_traces"])
        for array, count in ((self._table, batches), *((array, committed) for array in self._arrays)):
            write_json(self._path / array.name / "zarr.json", array.metadata(count))
