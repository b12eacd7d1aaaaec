"""How this project compiles with numba."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from sca_lab.support.files import cache_folder

# Kernels allocate nothing, so they can do without reference counting, which is slow to run and compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SHARED_SOURCES = [Path(__file__).with_name(name) for name in ("jit.py", "simd.py", "philox.py")]


@cache
def _cache_of(folder: Path) -> Path:
    # numba notices a change in a kernel's own file only, not in the helpers that it calls.
    digest = hashlib.sha256()
    for source in (*_SHARED_SOURCES, *sorted(folder.glob("*.py"))):
        digest.update(source.read_bytes())
    return cache_folder("kernels", digest.hexdigest()[:16])


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the result in the user's cache."""
    users_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_of(Path(inspect.getfile(function)).parent))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_setting


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper on a hot path, or one that takes or returns vectors."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view, so that one compiled kernel serves every caller's array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
