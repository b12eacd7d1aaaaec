"""Each file format as a set of named arrays that are read only when they are indexed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError, InvalidData


@dataclass(frozen=True)
class LazyArray:
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Any], np.ndarray]

    def __getitem__(self, index: Any) -> np.ndarray:
        return self.read(index)


def _mapped(open_map: Callable[[], np.ndarray]) -> LazyArray:
    """Mapped anew for each read, so that a long file's pages do not pile up in this process."""
    whole = open_map()
    return LazyArray(whole.shape, whole.dtype, lambda index: np.array(open_map()[index]))


def _npy(path: Path) -> dict[str, LazyArray]:
    return {"traces": _mapped(lambda: np.lib.format.open_memmap(path, "r"))}  # never unpickles


def _hdf5(path: Path) -> dict[str, LazyArray]:
    import h5py

    arrays = {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape and item.dtype.kind in "biuf":
            read = partial(_read_hdf5, path, item, _is_partly_unwritten(item))
            arrays[name] = LazyArray(item.shape, item.dtype, read)

    h5py.File(path, "r").visititems(collect)
    return arrays


def _is_partly_unwritten(dataset: Any) -> bool:
    """HDF5 reads space that was reserved but never written as zeros."""
    if dataset.is_virtual or not dataset.size:
        return False
    if dataset.chunks is None:
        return not dataset.id.get_storage_size()
    needed = np.prod([-(-size // chunk) for size, chunk in zip(dataset.shape, dataset.chunks, strict=True)])
    return bool(dataset.id.get_num_chunks() < needed)


def _read_hdf5(path: Path, dataset: Any, partly_unwritten: bool, index: Any) -> np.ndarray:
    if dataset.is_virtual or dataset.external:  # other files could change or vanish unnoticed
        raise InputError(f"{path}: {dataset.name} is kept in other files. Import those, or copy it into one.")
    if partly_unwritten:
        raise InvalidData(f"{path}: part of {dataset.name} was never written. Cut it to the traces captured.")
    try:
        return np.asarray(dataset[index])
    except OSError as error:
        raise InvalidData(f"{path}: cannot read {dataset.name} ({error}). Restore it from a copy.") from None


def _trs(path: Path) -> dict[str, LazyArray]:
    import trsfile
    from trsfile import Header

    # trsfile reads the header. Its reader goes trace by trace, so the records are mapped directly.
    with trsfile.open(str(path), "r", ignore_unknown_tags=True) as file:
        header, offset = dict(file.get_headers()), file.engine.traceblock_offset
    record = np.dtype(
        [
            ("title", np.uint8, (header.get(Header.TITLE_SPACE, 0),)),
            ("data", np.uint8, (header.get(Header.LENGTH_DATA, 0),)),
            (
                "traces",
                np.dtype(header[Header.SAMPLE_CODING].format).newbyteorder("<"),
                (header[Header.NUMBER_SAMPLES],),
            ),
        ]
    )

    def part(name: str, columns: slice = slice(None)) -> LazyArray:
        return _mapped(
            lambda: np.memmap(path, record, "r", offset, header[Header.NUMBER_TRACES])[name][:, columns]
        )

    arrays = {name: part(name) for name in ("traces", "data", "title") if record[name].itemsize}
    for name, parameter in (header.get(Header.TRACE_PARAMETER_DEFINITIONS) or {}).items():
        size = parameter.length * parameter.param_type.byte_size
        arrays.setdefault(name, part("data", slice(parameter.offset, parameter.offset + size)))
    return arrays


_READERS = {".npy": _npy, ".h5": _hdf5, ".hdf5": _hdf5, ".hdf": _hdf5, ".ets": _hdf5, ".trs": _trs}


def is_trace_file(path: Path) -> bool:
    return path.suffix.lower() in _READERS


def read_arrays(path: Path) -> dict[str, LazyArray]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if not is_trace_file(path):
        raise InputError(f"Cannot read {path}: its name must end in one of {', '.join(_READERS)}.")
    try:
        return _READERS[path.suffix.lower()](path)
    except Exception as error:  # the formats' libraries raise all sorts on a damaged file
        reason = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(
            f"Cannot read {path} as a {path.suffix.lower()} file of numbers: {reason}. Is it "
            "complete, and of that format?"
        ) from None
