"""The inner loop of moments and class sums: adding powers of (sample − origin) over chosen traces.

A *block* has the origin in row 0, and the sum of k-th powers in row 1 + k. For 8- and 16-bit
traces, the origin must be a value that such traces could have.
"""

from typing import Any

import numpy as np

from sca_lab.support import simd
from sca_lab.support.buffers import aligned_empty
from sca_lab.support.jit import inlined

TILE_ROWS = 16  # summed in registers between visits to memory
PANEL = 2048  # columns whose sums stay in the cache


def new_block(highest_power: int) -> np.ndarray:
    # Rows of an odd number of cache lines never compete for the same cache set.
    return aligned_empty((highest_power + 2, PANEL + 8), np.float64)


@inlined
def _add_pair(block: Any, power: int, at: int, odd: Any, even: Any) -> None:
    simd.store(block, (1 + power, at), simd.load(block, (1 + power, at), odd) + odd)
    simd.store(block, (2 + power, at), simd.load(block, (2 + power, at), odd) + even)


@inlined
def _add_strip(traces: Any, tile: Any, column: int, block: Any, at: int, highest: int, zero: Any) -> None:
    origin = simd.convert(
        simd.load(block, (0, at), zero), simd.widen(simd.load(traces, (tile[0], column), zero))
    )
    s1 = simd.convert(zero, origin)
    s2 = s3 = s4 = s5 = s6 = s7 = s8 = zero
    for index in range(np.uint64(len(tile))):
        deviation = simd.widen(simd.load(traces, (tile[index], column), zero)) - origin
        x = simd.convert(deviation, zero)
        x2 = x * x
        x3, x4 = x2 * x, x2 * x2
        # Where a power is formed anyway, a plain addition leaves the multipliers free.
        s1, s2 = s1 + deviation, s2 + x2 if highest > 2 else simd.multiply_add(x, x, s2)
        s3, s4 = s3 + x3 if highest > 4 else simd.multiply_add(x2, x, s3), simd.multiply_add(x2, x2, s4)
        s5, s6 = simd.multiply_add(x3, x2, s5), simd.multiply_add(x3, x3, s6)
        s7, s8 = simd.multiply_add(x4, x3, s7), simd.multiply_add(x4, x4, s8)
    _add_pair(block, 1, at, simd.convert(s1, zero), s2)
    if highest > 2:
        _add_pair(block, 3, at, s3, s4)
    if highest > 4:
        _add_pair(block, 5, at, s5, s6)
    if highest > 6:
        _add_pair(block, 7, at, s7, s8)


@inlined
def add_tile(
    traces: Any, tile: Any, upcoming: Any, start: int, width: int, block: Any, highest: int, zero: Any
) -> None:
    """Add rows `tile`, in vectors like `zero`, and fetch rows `upcoming`, which the processor cannot foresee.

    Pass a constant for `highest`, and the compiler drops the powers above it.
    """
    lanes, line = simd.lane_count(zero), 64 // simd.item_bytes(traces)
    whole, to_fetch = width - width % lanes, max(TILE_ROWS * lanes // line, 1)
    for at in range(0, whole, lanes):
        first = np.uint64(at) % np.uint64(line) * np.uint64(TILE_ROWS) // np.uint64(line)
        for index in range(np.int64(first), min(np.int64(first) + min(to_fetch, TILE_ROWS), len(upcoming))):
            simd.prefetch(traces, (upcoming[np.uint64(index)], start + at))
        _add_strip(traces, tile, start + at, block, at, highest, zero)
    for index in range(min(TILE_ROWS, len(upcoming))):
        simd.prefetch(traces, (upcoming[np.uint64(index)], start + width - 1))
    for at in range(whole, width - width % 4, 4):
        _add_strip(traces, tile, start + at, block, at, highest, simd.splat(0, np.float64, 4))
    for at in range(width - width % 4, width):
        _add_strip(traces, tile, start + at, block, at, highest, simd.splat(0, np.float64, 1))
