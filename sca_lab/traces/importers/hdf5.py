"""HDF5 files of any layout, among them ETS, ASCAD and MATLAB 7.3."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError, InvalidData
from sca_lab.traces import description
from sca_lab.traces.importers.arrays import Contents, Index, LazyArray, time_base
from sca_lab.traces.importers.numpy_files import members


def read_hdf5(path: Path) -> Contents:
    import h5py

    file, contents = h5py.File(path, "r"), Contents({})

    def collect(link: str | bytes, item: Any) -> None:
        name = link if isinstance(link, str) else link.decode(errors="replace")  # bytes unless it is UTF-8
        if not (isinstance(item, h5py.Dataset) and item.shape):
            return
        if (
            item.dtype.kind not in "biufS"
            and not item.dtype.names
            and not h5py.check_string_dtype(item.dtype)
        ):
            return
        array = LazyArray(item.shape, item.dtype, partial(_read, path, item, _is_partly_unwritten(item)))
        found = members(name, array)
        contents.arrays |= found
        if item.dtype.kind not in "biuf":
            contents.spare |= set(found)
        elif _attributes(item).get("MATLAB_class") == b"char":
            del contents.arrays[name]
        else:
            contents.scales[name] = time_base(_attributes(item.parent) | _attributes(item))

    file.visititems(collect)
    attributes = _attributes(file)
    contents.scales[""] = time_base(attributes)
    if description.NAME in attributes:
        described = description.Description.model_validate_json(attributes[description.NAME])
        contents.places, contents.scales = described.places, {"": described.scale}
    return contents


def _attributes(item: Any) -> dict[str, Any]:
    """Those that are one number or one text of a fixed length."""
    found = {}
    for name in item.attrs:
        try:
            attribute = item.attrs.get_id(name)
            if attribute.shape in ((), (1,)) and attribute.dtype.kind in "iufS":
                found[str(name)] = item.attrs[name]
        except (OSError, TypeError):  # h5py cannot read every type, and the data does not depend on these
            continue
    return found


def _is_partly_unwritten(dataset: Any) -> bool:
    """HDF5 reads space that was reserved but never written as zeros."""
    if dataset.is_virtual or not dataset.size:
        return False
    if dataset.chunks is None:
        return not dataset.id.get_storage_size()
    needed = math.prod(-(-size // chunk) for size, chunk in zip(dataset.shape, dataset.chunks, strict=True))
    return bool(dataset.id.get_num_chunks() < needed)


def _read(path: Path, dataset: Any, partly_unwritten: bool, index: Index) -> np.ndarray:
    if dataset.is_virtual or dataset.external:  # other files could change or vanish unnoticed
        raise InputError(f"{path}: {dataset.name} is kept in other files. Import those, or copy it into one.")
    if partly_unwritten:
        raise InvalidData(f"{path}: part of {dataset.name} was never written. Cut it to the traces captured.")
    try:
        return np.asarray(dataset[index])
    except (OSError, TypeError, ValueError) as error:
        raise InvalidData(f"{path}: cannot read {dataset.name} ({error}). Restore it from a copy.") from None
