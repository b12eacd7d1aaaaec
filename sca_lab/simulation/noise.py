"""Gaussian noise that depends only on its stream, trace and sample."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.support import philox, simd
from sca_lab.support.jit import frozen, inlined, kernel

_COUNTERS = 8  # generator blocks side by side
RUN = 8 * _COUNTERS  # the samples that they serve, at 16 bits each
_LOOKUPS_A_ROUND = -(-RUN // philox.ROUNDS)


@cache
def quantiles() -> NDArray[np.float64]:
    """65,536 equally likely values with a standard deviation of 1. They end at ±4.4."""
    from scipy.special import ndtri

    values = ndtri((np.arange(1 << 16) + 0.5) / (1 << 16))
    return values / values.std()


def scratch(width: int, dtype: Any) -> tuple[np.ndarray, np.ndarray]:
    """The `draws` and `noise` of `draw_noise`, for rows of this width."""
    return np.zeros(2 * RUN, np.uint16), np.empty(width + 4 * RUN, dtype)


@inlined
def draw_noise(
    key: Any, trace: int, first_sample: int, stop: int, table: Any, draws: Any, noise: Any, row: Any
) -> None:
    """Fill `noise` up to `stop`, with `first_sample` at index RUN.

    Each round of the generator is interleaved with table look-ups for the run before. They use
    different parts of the processor, and so take little longer together than either alone.
    """
    traces = simd.splat(trace, np.uint64, _COUNTERS)
    for at in range(0, stop, RUN):
        state = philox.begin(
            key, simd.lane_numbers(np.uint64, _COUNTERS) + ((first_sample + at) >> 3), traces
        )
        for number in range(philox.ROUNDS):
            state = philox.next_round(state)
            for step in range(_LOOKUPS_A_ROUND):
                index = number * _LOOKUPS_A_ROUND + step
                noise[np.uint64(at + index)] = table[draws[np.uint64(index)]]
        simd.prefetch(row, at)
        simd.prefetch(row, at + RUN // 2)
        low, high = philox.output(state)
        simd.store(draws, 0, simd.reinterpret(low, np.uint16))
        simd.store(draws, RUN // 2, simd.reinterpret(high, np.uint16))


@kernel
def _add(traces: Any, corner: tuple[int, int], key: Any, table: Any, draws: Any, noise: Any) -> None:
    first_trace, first_sample = corner
    width, lead = traces.shape[1], RUN + first_sample % RUN
    for number in range(len(traces)):
        row, drawn = traces[number], noise[lead:]
        draw_noise(
            key, first_trace + number, first_sample + RUN - lead, lead + width, table, draws, noise, row
        )
        for at in range(np.uint64(width)):
            row[at] += drawn[at]


@cache
def _table(deviation: float) -> np.ndarray:
    return frozen((quantiles() * deviation).astype(np.float32))


def add_noise(
    traces: NDArray[np.float32], first_trace: int, first_sample: int, key: np.uint64, deviation: float
) -> None:
    if deviation:
        _add(
            traces, (first_trace, first_sample), key, _table(deviation), *scratch(traces.shape[1], np.float32)
        )
