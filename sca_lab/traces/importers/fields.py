"""An array as a field: checked, and with one row for each trace."""

import math

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.settings import parse_hex
from sca_lab.traces.importers.arrays import LazyArray
from sca_lab.traces.importers.names import BYTE_FIELDS, INPUT_FIELDS

_MAX_VALUES = 1 << 16


def as_field(name: str, array: LazyArray, count: int, samples: int) -> LazyArray:
    if name in INPUT_FIELDS and array.dtype.kind in "SUO" and len(array.shape) == 1 and array.shape[0]:
        array = _from_hex(name, array)
    if len(array.shape) == 2 and array.shape[0] not in (1, count) and _is_sideways(name, array, count):
        array = array.transposed()
    if name not in BYTE_FIELDS and array.shape == (1, count) and count > 1:
        array = array.transposed()
    if array.dtype.kind not in "biuf" or not 0 < math.prod(array.shape[1:]) <= _MAX_VALUES:
        raise InputError(
            f"Field {name} is {array.dtype} {array.shape}, but must be numbers, at most 65,536 a trace."
        )
    if name in BYTE_FIELDS:
        return _as_bytes(name, array, count)
    if name in ("group", "length") and array.shape[1:] == (1,):
        array = array.by_rows((), array.dtype, np.asarray)
    if name == "length":
        message = f"Field length must hold one whole number from 0 to {samples} for each trace."
        return _whole_numbers(array, np.uint32, samples if len(array.shape) == 1 else -1, message)
    return array


def _is_sideways(name: str, array: LazyArray, count: int) -> bool:
    """As MATLAB users keep them: a column of bytes for each trace, or one column for all."""
    return array.shape[0] <= 64 and (array.shape[1] == count or (array.shape[1] == 1 and name == "key"))


def _whole_numbers(array: LazyArray, dtype: type, largest: int, message: str) -> LazyArray:
    def checked(values: np.ndarray) -> np.ndarray:
        if not np.all((values >= 0) & (values <= largest) & (values == values.round())):
            raise InputError(message)
        return values

    return array.converted(dtype, checked)


def _as_bytes(name: str, array: LazyArray, count: int) -> LazyArray:
    message = f"Field {name} must hold one byte in each column, but has values outside 0 to 255."
    is_bytes = array.dtype.itemsize == 1
    array = array.converted(np.uint8) if is_bytes else _whole_numbers(array, np.uint8, 255, message)
    if (len(array.shape) == 1 and array.shape[0] <= 64) or array.shape[0] == 1:  # one value for all traces
        return LazyArray.of(np.broadcast_to(array[:].ravel(), (count, math.prod(array.shape))))
    if len(array.shape) != 2:
        raise InputError(
            f"Field {name} has shape {array.shape}, but must have a row of bytes for each trace."
        )
    return array


def _from_hex(name: str, array: LazyArray) -> LazyArray:
    problem = InputError(f"Field {name} is text, so it must be hex, of the same length for every trace.")

    def parsed(rows: np.ndarray) -> np.ndarray:
        try:
            return np.array([list(parse_hex(text)) for text in rows.astype(str).tolist()], np.uint8)
        except ValueError:
            raise problem from None

    width = parsed(array[:1]).shape[1]

    def checked(rows: np.ndarray) -> np.ndarray:
        if (values := parsed(rows)).shape[1] != width:
            raise problem
        return values

    return array.by_rows((width,), np.uint8, checked)
