"""The bytes of a store: its zarr v3 metadata, and its chunks.

Chunks are coded here rather than through zarr, whose event loop is slower than the codecs and
which reads a missing chunk as zeros. docs/store.md describes the format.
"""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import google_crc32c
import numpy as np
from numcodecs import blosc

from sca_lab.support.buffers import aligned_empty
from sca_lab.traces.batch import TILE_SAMPLES, Layout

FORMAT = 1
ATTRIBUTE = "sca_lab"
CHECKSUMS = "checksums"
_CHECKSUM_ROWS = 256
_LEVEL = 1
_BLOCK_BYTES = 1 << 16  # fits the second-level cache, along with its shuffled copy

# As zarr does. Blosc's own threads would order its blocks by chance, and change the checksums.
blosc.use_threads = False


class ChunkedArray(NamedTuple):
    """One array of a store. All have the same number of traces in a chunk."""

    name: str
    layout: Layout
    rows: int

    @classmethod
    def checksum_table(cls, arrays: Iterable["ChunkedArray"]) -> "ChunkedArray":
        files_per_batch = sum(array.tiles for array in arrays)
        return cls(CHECKSUMS, Layout("uint32", (files_per_batch,)), _CHECKSUM_ROWS)

    @property
    def chunk_shape(self) -> tuple[int, ...]:
        if self.name == "traces":
            return self.rows, min(self.layout.shape[0], TILE_SAMPLES)
        return self.rows, *self.layout.shape

    @property
    def tiles(self) -> int:
        """Chunks side by side."""
        return -(-self.layout.shape[0] // TILE_SAMPLES) if self.name == "traces" else 1

    def key(self, batch: int, tile: int = 0) -> Path:
        return Path(self.name, ".".join(map(str, ("c", batch, tile, *[0] * 8)[: 1 + len(self.chunk_shape)])))

    def metadata(self, count: int) -> dict[str, Any]:
        size = np.dtype(self.layout.dtype).itemsize
        compression = {"cname": "lz4", "clevel": _LEVEL, "shuffle": "bitshuffle", "typesize": size}
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": [count, *self.layout.shape],
            "data_type": self.layout.dtype,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(self.chunk_shape)}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
            "fill_value": False if self.layout.dtype == "bool" else 0,
            "codecs": [
                {"name": "bytes", "configuration": {"endian": "little"}},
                {"name": "blosc", "configuration": compression | {"blocksize": _BLOCK_BYTES}},
                {"name": "crc32c"},
            ],
        }

    def encode(self, values: np.ndarray) -> tuple[bytes, bytes]:
        """A chunk's compressed content, and the checksum that follows it in its file."""
        if values.shape != self.chunk_shape:  # zarr chunks are always whole
            values = np.pad(
                values, [(0, whole - n) for whole, n in zip(self.chunk_shape, values.shape, strict=True)]
            )
        values = np.ascontiguousarray(values, self.layout.dtype)
        content = blosc.compress(
            values, b"lz4", _LEVEL, blosc.BITSHUFFLE, _BLOCK_BYTES, typesize=values.itemsize
        )
        return content, struct.pack("<I", google_crc32c.value(content))

    def decode(self, content: np.ndarray) -> np.ndarray:
        values = aligned_empty(self.chunk_shape, self.layout.dtype)
        blosc.decompress(content, values)
        return values


def read_checked(path: Path, expected: int | None) -> np.ndarray:
    """A chunk's compressed content. If it is damaged, the ValueError's text follows the file's name."""
    try:
        with path.open("rb") as file:
            whole = aligned_empty((path.stat().st_size,), np.uint8)
            whole = whole[: file.readinto(whole.data)]
            content, checksum = whole[:-4], whole[-4:]
    except FileNotFoundError:
        raise ValueError("is missing") from None
    actual = google_crc32c.value(content)
    if not len(content) or checksum.tobytes() != struct.pack("<I", actual):
        raise ValueError("is cut or altered")
    if expected is not None and actual != expected:
        raise ValueError("is not the chunk that was written there")
    return content
