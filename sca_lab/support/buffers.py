"""Large working arrays whose memory is used again.

The allocator hands big blocks back to the system at once, and faulting them in anew for every batch
costs as much as simulating it.
"""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np

_LINE = 64
_POOLED_SIZES = range(1 << 16, (1 << 25) + 1)
_KEPT_BYTES = 1 << 26  # of each size
_idle: dict[int, deque[np.ndarray]] = {}


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Like `numpy.empty`, but starting on a cache line, so that no vector straddles two."""
    size = int(math.prod(shape)) * np.dtype(dtype).itemsize
    if size not in _POOLED_SIZES:
        raw = np.empty(size + _LINE, np.uint8)
        return np.ndarray(shape, dtype, raw.data, -raw.ctypes.data % _LINE)
    capacity = 1 << (size - 1).bit_length()
    pool = _idle.setdefault(capacity, deque(maxlen=min(_KEPT_BYTES // capacity, 16)))
    try:
        raw = pool.pop()
    except IndexError:
        raw = np.empty(capacity + _LINE, np.uint8)
    # Going through a memoryview makes `lent` the base of all later views, so it dies after the last of them.
    lent = np.frombuffer(raw.data, np.uint8, size, -raw.ctypes.data % _LINE)
    weakref.finalize(lent, pool.append, raw)
    return lent.view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array
