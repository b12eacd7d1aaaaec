"""MATLAB files of levels 4, 5 and 7.3.

SciPy loads a variable whole, so levels 4 and 5 are only indexed here, and their data is mapped.
"""

import math
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from sca_lab.support.limits import DOCUMENT_NESTING
from sca_lab.traces.importers.arrays import Contents, LazyArray, mapped, scratch_file, time_base
from sca_lab.traces.importers.hdf5 import read_hdf5

Variables = Iterator[tuple[str, LazyArray | None]]  # None for one that is not an array of real numbers

_LEVEL_4_TYPES = ("f8", "f4", "i4", "i2", "u2", "u1")
_STORED = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_CLASSES = dict(enumerate(("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), 6))
_MATRIX, _COMPRESSED, _STRUCT, _COMPLEX = 14, 15, 2, 0x800
_MAX_VARIABLES = 100_000
_PICOSCOPE_SETTINGS = ("Tstart", "Tinterval", "ExtraSamples", "RequestedLength", "Length")


def read_mat(path: Path) -> Contents:
    import h5py

    contents = Contents({}, either_way=True)
    with path.open("rb") as file:
        head = file.read(128)
        if 0 in head[:4]:
            variables = _level_4(path, file)
        elif h5py.is_hdf5(path):  # MATLAB's columns are HDF5's rows
            found = read_hdf5(path).arrays
            variables = ((name, array.transposed()) for name, array in found.items() if name[0] != "#")
        elif head[126:] in (b"IM", b"MI"):
            variables = _Level5(path, file, "<" if head[126:] == b"IM" else ">").variables(len(head))
        else:
            raise ValueError("it has no MATLAB header")
        for count, (name, array) in enumerate(variables):
            if count == _MAX_VARIABLES:
                raise ValueError(f"it has more than {count:,} variables")
            if array:
                contents.arrays[name] = array
            elif name != "Version":
                contents.note(f"{name} is not an array of real numbers, so it is left out.")
    single = {name: array[:] for name, array in contents.arrays.items() if array.shape == (1, 1)}
    contents.scales[""] = time_base(single)
    if {"Tstart", "Tinterval"} <= single.keys():  # as PicoScope saves: a column of volts for each channel
        contents.scales[""] |= {"start": single["Tstart"].item(), "unit": "V"}
        channels = {name: array for name, array in contents.arrays.items() if name not in _PICOSCOPE_SETTINGS}
        contents.arrays = {name: array.transposed() for name, array in channels.items()}
        contents.channels, contents.either_way = list(channels), False
    return contents


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _bytes_at(file: IO[bytes], offset: int, count: int) -> bytes:
    file.seek(offset)
    if not 0 <= count <= 1 << 22 or len(content := file.read(count)) < count:
        raise ValueError("it is cut, or a size in it is wrong")
    return content


def _level_4(path: Path, file: IO[bytes]) -> Variables:
    offset = 0
    while offset < _size(file):
        header = _bytes_at(file, offset, 20)
        order = "<" if int.from_bytes(header[:4], "little") < 1000 else ">"
        code, rows, columns, imaginary, name_bytes = struct.unpack(f"{order}5I", header)
        precision, kind = divmod(code - 1000 * (order == ">"), 10)
        if not 0 <= precision < len(_LEVEL_4_TYPES) or imaginary > 1 or not name_bytes:
            raise ValueError("a variable's header is not of level 4")
        name = _bytes_at(file, offset + 20, name_bytes).rstrip(b"\0").decode("latin-1")
        offset += 20 + name_bytes
        array = mapped(path, offset, (columns, rows), order + _LEVEL_4_TYPES[precision]).transposed()
        yield name, None if kind or imaginary else array
        offset += rows * columns * array.dtype.itemsize * (1 + imaginary)


class _Element(NamedTuple):
    type: int
    start: int
    size: int


class _Level5(NamedTuple):
    source: Path | IO[bytes]  # what the arrays map, after `file` is closed
    file: IO[bytes]
    order: str

    def variables(self, start: int) -> Variables:
        for element in self._elements(start, _size(self.file)):
            if element.type == _COMPRESSED and isinstance(self.source, Path):
                unpacked = scratch_file(self._inflated(element))
                if _size(unpacked) < 1 << 16:  # many small variables must not each keep a file open
                    found = _Level5(unpacked, unpacked, self.order).variables(0)
                    yield from ((name, array and LazyArray.of(array[:])) for name, array in found)
                else:
                    yield from _Level5(unpacked, unpacked, self.order).variables(0)
            elif element.type == _MATRIX:
                yield from self._matrix(element, None)
            else:
                raise ValueError("it holds something other than variables")

    def _elements(self, offset: int, stop: int) -> Iterator[_Element]:
        while offset < stop:
            kind, size = struct.unpack(f"{self.order}2I", _bytes_at(self.file, offset, 8))
            if kind >> 16:  # up to four bytes share the tag
                yield _Element(kind & 0xFFFF, offset + 4, min(kind >> 16, 4))
                size = 0
            elif offset + 8 + size > stop:
                raise ValueError("it is cut, or a size in it is wrong")
            else:
                yield _Element(kind, offset + 8, size)
            offset += 8 + size + (-size % 8 if kind != _COMPRESSED else 0)

    def _inflated(self, element: _Element) -> Iterator[bytes]:
        inflater, stop = zlib.decompressobj(), element.start + element.size
        for offset in range(element.start, stop, 1 << 16):
            yield inflater.decompress(_bytes_at(self.file, offset, min(1 << 16, stop - offset)))
        if not inflater.eof:
            raise ValueError("a compressed variable is cut")

    def _matrix(self, matrix: _Element, name: str | None) -> Variables:
        """A member of a struct gets its name from outside."""
        if not matrix.size:
            return
        parts = self._elements(matrix.start, matrix.start + matrix.size)

        def next_part() -> _Element:
            if (part := next(parts, None)) is None:
                raise ValueError("a variable lacks some of its parts")
            return part

        def values(dtype: str) -> np.ndarray:
            return np.frombuffer(_bytes_at(self.file, *next_part()[1:]), self.order + dtype)

        flags = int(values("u4")[0])
        if flags & 0xFF > max(_CLASSES):  # objects, which have other parts
            yield name or "An object", None
            return
        shape, own_name = tuple(values("i4").tolist()), values("u1").tobytes().decode("latin-1")
        name = name or own_name
        if flags & 0xFF == _STRUCT and shape == (1, 1) and name.count("/") < DOCUMENT_NESTING:
            for member in values(f"S{values('i4')[0]}"):
                yield from self._matrix(next_part(), f"{name}/{member.decode('latin-1')}")
        elif flags & 0xFF in _CLASSES and not flags & _COMPLEX:
            data = next_part()
            stored = np.dtype(self.order + _STORED.get(data.type, "V1"))
            if (
                stored.kind == "V"
                or not 2 <= len(shape) <= 32
                or math.prod(shape) * stored.itemsize != data.size
            ):
                raise ValueError(f"the data of {name} does not fit its shape")
            # MATLAB stores whole numbers in the smallest type that holds them.
            array = mapped(self.source, data.start, shape[::-1], stored)
            yield name, array.transposed().converted(_CLASSES[flags & 0xFF])
        else:
            yield name, None
