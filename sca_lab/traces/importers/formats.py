"""Which reader a file gets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sca_lab.support.errors import InputError, LabError
from sca_lab.traces.importers.arrays import Contents
from sca_lab.traces.importers.chipwhisperer import read_cwp, read_zip
from sca_lab.traces.importers.csv_traces import read_text
from sca_lab.traces.importers.hdf5 import read_hdf5
from sca_lab.traces.importers.matlab import read_mat
from sca_lab.traces.importers.numpy_files import read_npy, read_npz
from sca_lab.traces.importers.scopes import read_lecroy, read_tektronix
from sca_lab.traces.importers.trs import read_trs

_READERS: dict[str, Callable[[Path], Contents]] = {
    ".npy": read_npy,
    ".npz": read_npz,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".ets"), read_hdf5),
    ".trs": read_trs,
    ".cwp": read_cwp,
    ".zip": read_zip,
    ".mat": read_mat,
    ".trc": read_lecroy,
    ".wfm": read_tektronix,
}
_TEXT = (".csv", ".tsv", ".txt", ".hex")


def has_reader(path: Path) -> bool:
    return path.suffix.lower() in (*_READERS, *_TEXT)


def is_trace_file(path: Path) -> bool:
    """Whether a field's place names a file, or a part of one such as `inputs.npy:0:16`."""
    whole = path.parent / path.name.partition(":")[0]
    return has_reader(path) or (has_reader(whole) and whole.is_file())


def read_file(path: Path, of_bytes: bool = False) -> Contents:
    """`of_bytes` says that inputs are expected, so that text may be hex."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if not has_reader(path):
        raise InputError(f"Cannot read {path}: its name must end in one of {', '.join((*_READERS, *_TEXT))}.")
    suffix = path.suffix.lower()
    with refusing_damage(path, f"a {suffix} file"):
        return read_text(path, of_bytes) if suffix in _TEXT else _READERS[suffix](path)


@contextmanager
def refusing_damage(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except LabError:
        raise
    except Exception as error:  # the formats' libraries raise all sorts on a damaged file
        reason = str(error).strip().rstrip(".")[:300] or type(error).__name__
        raise InputError(
            f"Cannot read {path} as {kind} of numbers: {reason}. Is it complete, and of that format?"
        ) from None
