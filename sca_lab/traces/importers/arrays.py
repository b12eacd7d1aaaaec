"""What every format is read into: named arrays that are read only when they are indexed."""

import math
import mmap
import os
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

import numpy as np

from sca_lab.support.files import cache_folder, require_free_disk
from sca_lab.support.threads import split
from sca_lab.traces.importers.names import meaning

Index = tuple[slice, ...]  # one for each axis, with its start and stop filled in

_MAPPED_BYTES = 1 << 26


@dataclass(frozen=True)
class LazyArray:
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Index], np.ndarray]

    @classmethod
    def of(cls, values: np.ndarray) -> "LazyArray":
        return cls(values.shape, values.dtype, values.__getitem__)

    def __getitem__(self, index: slice | Index) -> np.ndarray:
        given = (*(index if isinstance(index, tuple) else [index]), *[slice(None)] * len(self.shape))
        spans = [range(size)[part] for size, part in zip(self.shape, given, strict=False)]
        if not all(spans):
            return np.empty([len(span) for span in spans], self.dtype)
        return self.read(tuple(slice(span.start, span.stop) for span in spans))

    def transposed(self) -> "LazyArray":
        return LazyArray(self.shape[::-1], self.dtype, lambda index: self[index[::-1]].T)

    def first(self, count: int) -> "LazyArray":
        return LazyArray((count, *self.shape[1:]), self.dtype, self.read)

    def columns(self, start: int, stop: int) -> "LazyArray":
        def read(index: Index) -> np.ndarray:
            return self[index[0], slice(start + index[1].start, start + index[1].stop)]

        return LazyArray((self.shape[0], stop - start), self.dtype, read)

    def as_row(self) -> "LazyArray":
        return LazyArray((1, *self.shape), self.dtype, lambda index: self[index[1:]][None])

    def converted(self, dtype: Any, convert: Callable[[np.ndarray], np.ndarray] = np.asarray) -> "LazyArray":
        """`convert` works value by value."""
        return LazyArray(self.shape, np.dtype(dtype), lambda index: np.asarray(convert(self[index]), dtype))

    def by_rows(
        self, shape: tuple[int, ...], dtype: Any, convert: Callable[[np.ndarray], np.ndarray]
    ) -> "LazyArray":
        """`convert` turns whole rows into rows of another shape."""

        def read(index: Index) -> np.ndarray:
            return convert(self[index[0]]).reshape(-1, *shape)[(slice(None), *index[1:])]

        return LazyArray((self.shape[0], *shape), np.dtype(dtype), read)


@dataclass
class Contents:
    """The arrays of a file or folder, and what its format says about them."""

    arrays: dict[str, LazyArray]
    places: dict[str, str] = field(default_factory=dict)  # the arrays that the format itself gives a meaning
    meanings: dict[str, str] = field(default_factory=dict)  # by array, where its name here hides its field
    scales: dict[str, dict[str, Any]] = field(default_factory=dict)  # by array; "" speaks for all
    notes: dict[str, list[str]] = field(default_factory=dict)  # likewise; what the user should know
    files: dict[str, list[Path]] = field(default_factory=dict)  # likewise; those that hold the data
    spare: set[str] = field(default_factory=set)  # arrays that give way to a plain one of the same name
    either_way: bool = False  # a matrix may have its traces in its rows or in its columns
    channels: list[str] = field(default_factory=list)  # arrays that one acquisition recorded side by side
    counted: set[str] = field(default_factory=set)  # arrays whose rows are files numbered without a gap
    lengths: dict[str, LazyArray] = field(default_factory=dict)  # of the rows of arrays that are padded
    holes: set[str] = field(default_factory=set)  # arrays with parts that are not stored

    def meaning_of(self, array: str) -> str | None:
        return self.meanings.get(array) or meaning(array)

    def note(self, text: str, array: str = "") -> None:
        self.notes.setdefault(array, []).append(text)

    def scale_of(self, array: str) -> dict[str, Any]:
        scale = self.scales.get("", {}) | self.scales.get(array, {})
        return {
            key: value
            for key, value in scale.items()
            if (value if isinstance(value, str) else value is not None and math.isfinite(value))
        }

    def listing(self) -> str:
        listed = [f"{name} {array.dtype} {array.shape}" for name, array in self.arrays.items()]
        more = f"; and {len(listed) - 30} more" * (len(listed) > 30)
        return f"It holds: {'; '.join(listed[:30]) or 'no arrays of numbers'}{more}."


def time_base(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The sample interval, from attributes or variables with a usual name."""
    for name, value in settings.items():
        value, name = np.asarray(value), name.lower().replace("_", "").replace(" ", "")
        if value.size == 1 and value.dtype.kind in "iuf" and value.item() > 0:
            if name in ("samplerate", "samplingrate", "fs", "scopesamplerate"):
                return {"sample_interval": 1 / value.item(), "time_unit": "s"}
            if name in ("sampleinterval", "tinterval"):
                return {"sample_interval": float(value.item()), "time_unit": "s"}
    return {}


def mapped(
    file: Path | IO[bytes], offset: int, shape: Sequence[int], dtype: Any, row_bytes: int | None = None
) -> LazyArray:
    """Rows that start `row_bytes` apart in a file.

    A window at a time is mapped, so that a long file's pages do not pile up in this process.
    """
    dtype, shape = np.dtype(dtype), tuple(map(int, shape))
    if dtype.hasobject:
        raise ValueError("it holds pickled Python objects, which are never loaded")
    strides = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    filled, strides[0] = strides[0], row_bytes or strides[0]
    size = file.stat().st_size if isinstance(file, Path) else os.fstat(file.fileno()).st_size
    if min(offset, *shape) < 0 or (all(shape) and offset + (shape[0] - 1) * strides[0] + filled > size):
        raise ValueError(f"it is too short for the array of shape {shape} that it declares")

    def read(index: Index) -> np.ndarray:
        values, first = np.empty([part.stop - part.start for part in index], dtype), index[0].start
        with file.open("rb") if isinstance(file, Path) else nullcontext(file) as opened:
            for rows in split(range(len(values)), max(_MAPPED_BYTES // strides[0], 1)):
                start = offset + (first + rows.start) * strides[0]
                lead = start % mmap.ALLOCATIONGRANULARITY
                span = lead + (len(rows) - 1) * strides[0] + filled
                window = mmap.mmap(opened.fileno(), span, access=mmap.ACCESS_READ, offset=start - lead)
                view: np.ndarray = np.ndarray((len(rows), *shape[1:]), dtype, window, lead, strides)
                values[rows.start : rows.stop] = view[(slice(None), *index[1:])]
        return values

    return LazyArray(shape, dtype, read)


def scratch_file(blocks: Iterable[bytes]) -> IO[bytes]:
    """Text and compressed data cannot be read at random, so they are unpacked once, into a nameless file."""
    folder = cache_folder("scratch")  # the system's temporary folder may be in memory
    folder.mkdir(parents=True, exist_ok=True)
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lives as long as its arrays)
    for block in blocks:
        require_free_disk(folder, len(block), "Set SCA_LAB_CACHE to a folder with room to unpack the file.")
        file.write(block)
    file.flush()
    return file


def stacked(shapes: Sequence[tuple[int, ...]], dtype: Any, part: Callable[[int], LazyArray]) -> LazyArray:
    """Arrays below each other, each opened when it is needed. Short rows are padded with zeros."""
    starts = [0, *accumulate(shape[0] for shape in shapes)]

    def read(index: Index) -> np.ndarray:
        values, rows = np.zeros([axis.stop - axis.start for axis in index], dtype), index[0]
        for number in range(bisect_right(starts, rows.start) - 1, bisect_right(starts, rows.stop - 1)):
            first = max(rows.start, starts[number])
            piece = part(number)[(slice(first - starts[number], rows.stop - starts[number]), *index[1:])]
            values[first - rows.start :][tuple(map(slice, piece.shape))] = piece
        return values

    widest = [max(sizes) for sizes in zip(*shapes, strict=True)]
    return LazyArray((starts[-1], *widest[1:]), np.dtype(dtype), read)
