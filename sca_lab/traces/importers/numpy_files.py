"""`.npy` files, alone or in a zip archive. Nothing is ever unpickled."""

import io
import math
import struct
import threading
import zipfile
import zlib
from collections import deque
from functools import cache, partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from sca_lab.support.errors import InvalidData
from sca_lab.traces import description
from sca_lab.traces.importers.arrays import Contents, Index, LazyArray, mapped, scratch_file, time_base

_ZIP_HEADER = struct.Struct("<26xHH")  # ends in the lengths of the name and the extra field, which follow


class _Header(NamedTuple):
    shape: tuple[int, ...]
    by_columns: bool
    dtype: np.dtype
    size: int

    @classmethod
    def read(cls, file: IO[bytes]) -> "_Header":
        file = io.BytesIO(file.read(1 << 14))  # numpy would first read a header of any declared length
        major, _ = np.lib.format.read_magic(file)
        parse = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, by_columns, dtype = parse(file)
        return cls(shape or (1,), by_columns, dtype, file.tell())

    def array(self, file: Path | IO[bytes], start: int = 0) -> LazyArray:
        if self.by_columns:
            return mapped(file, start + self.size, self.shape[::-1], self.dtype).transposed()
        return mapped(file, start + self.size, self.shape, self.dtype)


def npy_array(path: Path) -> LazyArray | None:
    """None if it is pickled."""
    with path.open("rb") as file:
        header = _Header.read(file)
    return None if header.dtype.hasobject else header.array(path)


def zipped_array(archive: zipfile.ZipFile, name: str) -> LazyArray | None:
    """None if it is pickled. At the first read it is checked against its CRC, and unpacked if need be."""
    member, path, lock = archive.getinfo(name), Path(str(archive.filename)), threading.Lock()
    with archive.open(member) as file:
        header = _Header.read(file)
    if header.dtype.hasobject:
        return None
    if (
        min(header.shape) < 0
        or header.size + math.prod(header.shape) * header.dtype.itemsize > member.file_size
    ):
        raise ValueError(f"{name} is too short for the array of shape {header.shape} that it declares")

    @cache
    def unpacked() -> LazyArray:
        with archive.open(member) as file:
            blocks = iter(partial(file.read, 1 << 22), b"")
            if member.compress_type != zipfile.ZIP_STORED:
                return header.array(scratch_file(blocks))
            deque(blocks, maxlen=0)
        with path.open("rb") as whole:
            whole.seek(member.header_offset)
            skipped = _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack(whole.read(_ZIP_HEADER.size)))
        return header.array(path, member.header_offset + skipped)

    def read(index: Index) -> np.ndarray:
        try:
            with lock:
                array = unpacked()
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
            raise InvalidData(f"{path}: cannot unpack {name} ({error}). Restore it from a copy.") from None
        return array[index]

    return LazyArray(header.shape, header.dtype, read)


def members(name: str, array: LazyArray) -> dict[str, LazyArray]:
    """A table of records, as in ASCAD's metadata, gives an array for each of its members."""
    if not array.dtype.names:
        return {name: array}
    return {
        f"{name}/{member}".lstrip("/"): array.by_rows(
            array.shape[1:] + array.dtype[member].shape,
            array.dtype[member].base,
            partial(lambda member, rows: rows[member], member),
        )
        for member in array.dtype.names
        if array.dtype[member].base.kind in "biufS"
    }


def read_npy(path: Path) -> Contents:
    if (array := npy_array(path)) is None:
        raise ValueError("it holds pickled Python objects, which are never loaded")
    return Contents(members("", array)) if array.dtype.names else Contents({"traces": array})


def read_npz(path: Path) -> Contents:
    archive, contents = zipfile.ZipFile(path), Contents({})
    for file in archive.namelist():
        if (name := file.removesuffix(".npy")) == file:
            continue
        if (array := zipped_array(archive, file)) is None:
            contents.note(f"{name} is pickled, so it is left out.")
        else:
            contents.arrays |= members(name, array)
    single = {name: array[:] for name, array in contents.arrays.items() if array.shape == (1,)}
    contents.scales[""] = time_base(single)
    if description.NAME in single:
        del contents.arrays[description.NAME]
        described = description.Description.model_validate_json(single[description.NAME].item())
        contents.places, contents.scales[""] = described.places, described.scale
    return contents
