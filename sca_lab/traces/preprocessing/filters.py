"""Linear steps. Each output is summed in one fixed order, so it does not depend on how traces are tiled."""

from typing import Any

import numpy as np

from sca_lab.support.buffers import aligned_empty
from sca_lab.support.jit import frozen, kernel
from sca_lab.traces.preprocessing.settings import FilterSettings

_STRIP = 1024  # outputs that stay in the first-level cache
_TOGETHER = 8  # taps in one sweep over a strip


def design(settings: FilterSettings) -> np.ndarray:
    """Symmetric taps, so that the filter delays nothing."""
    from scipy.signal import firwin

    return np.asarray(firwin(settings.taps, settings.cutoffs, pass_zero=not settings.highpass, fs=1))


@kernel
def _convolve(traces: Any, taps: Any, strip: Any, out: Any) -> None:
    for row in range(len(out)):
        for start in range(0, out.shape[1], _STRIP):
            target, source = out[row, start : start + _STRIP], traces[row, start:]
            width = np.uint64(len(target))
            for at in range(np.uint64(len(target) + len(taps) - 1)):
                strip[at] = source[at]
            target[:] = 0
            for first in range(0, len(taps) - _TOGETHER + 1, _TOGETHER):
                x = strip[first:]
                a, b, c, d = taps[first], taps[first + 1], taps[first + 2], taps[first + 3]
                e, f, g, h = taps[first + 4], taps[first + 5], taps[first + 6], taps[first + 7]
                for at in range(len(target)):
                    early = (a * x[at] + b * x[at + 1]) + (c * x[at + 2] + d * x[at + 3])
                    target[at] += early + ((e * x[at + 4] + f * x[at + 5]) + (g * x[at + 6] + h * x[at + 7]))
            for tap in range(len(taps) - len(taps) % _TOGETHER, len(taps)):
                x, a = strip[tap:], taps[tap]
                for at in range(width):
                    target[at] += a * x[at]


def filtered(traces: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """In the type of the taps, and shorter by one less than their count."""
    out = aligned_empty((len(traces), traces.shape[1] - len(taps) + 1), taps.dtype)
    _convolve(frozen(traces), frozen(taps), np.empty(_STRIP + len(taps), taps.dtype), out)
    return out


@kernel
def _average(blocks: Any, out: Any) -> None:
    for block in range(np.uint64(len(out))):
        total = 0.0
        for at in range(np.uint64(blocks.shape[1])):
            total += blocks[block, at]
        out[block] = total / blocks.shape[1]


def decimated(traces: np.ndarray, factor: int, dtype: np.dtype) -> np.ndarray:
    """The mean of each `factor` samples, so that every stored sample still counts.

    >>> decimated(np.array([[1, 2, 5, 7]]), 2, np.dtype("f4"))
    array([[1.5, 6. ]], dtype=float32)
    """
    out = aligned_empty((len(traces), traces.shape[1] // factor), dtype)
    _average(frozen(traces).reshape(-1, factor), out.reshape(-1))
    return out
