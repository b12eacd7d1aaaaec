"""zarr arrays and groups, of version 2 or 3, that other programs wrote."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.support.errors import InvalidData
from sca_lab.traces.importers.arrays import Contents, Index, LazyArray, time_base
from sca_lab.traces.importers.numpy_files import members

_METADATA = ("zarr.json", ".zarray", ".zgroup")


def is_zarr(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _METADATA)


def read_zarr(root: Path) -> Contents:
    import zarr

    contents = Contents({})
    for place, subfolders, _ in os.walk(root):
        subfolders.sort()
        if not is_zarr(folder := Path(place)):
            continue
        name = "traces" if folder == root else folder.relative_to(root).as_posix()
        if _is_pickled(folder):
            contents.note(f"{name} is pickled, so it is left out.")
            subfolders.clear()
            continue
        node = zarr.open(str(folder), mode="r")
        settings = {key: value for key, value in node.attrs.items() if isinstance(value, int | float)}
        if isinstance(node, zarr.Group):
            contents.scales[""] = contents.scales.get("") or time_base(settings)
            continue
        subfolders.clear()
        if node.shape:
            found = members(name, LazyArray(node.shape, node.dtype, partial(_read, folder, node)))
            files = [file for file in folder.rglob("*") if file.is_file()]
            contents.arrays |= found
            contents.files |= dict.fromkeys(found, files)
            contents.scales[name] = time_base(settings)
            # zarr reads a missing chunk as the fill value, and by default stores none that holds only that.
            if node.nchunks_initialized < node.nchunks:
                contents.holes |= set(found)
    return contents


def _is_pickled(folder: Path) -> bool:
    """zarr would run whichever codec the metadata names."""
    documents = (json.loads((folder / name).read_bytes()) for name in _METADATA if (folder / name).is_file())
    codecs = [document.get(key) for document in documents for key in ("compressor", "filters", "codecs")]
    return "pickle" in json.dumps(codecs).lower()


def _read(folder: Path, array: Any, index: Index) -> np.ndarray:
    try:
        return np.asarray(array[index])
    except Exception as error:  # each codec has errors of its own
        raise InvalidData(f"Cannot read {folder} ({error}). Restore it from a copy.") from None
