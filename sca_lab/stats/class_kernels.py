"""The loops behind `ClassSums`. Traces are sorted by class, so that each class is summed in registers.

The general loop streams the traces once for each variable. For several variables of 8- or 16-bit
samples, they are instead packed once into narrow strips, each of which stays in the cache for all
variables. There, two neighbouring columns share a 32-bit lane: the lane is summed whole and its upper
column alone, and the lower column is their difference.
"""

from typing import Any

import numpy as np

from sca_lab.stats.power_sums import TILE_ROWS, add_tile
from sca_lab.support import simd
from sca_lab.support.jit import inlined, kernel

STRIP = 32  # columns
PACKED_ROWS = 4096  # a strip of these fits the second-level cache
BIAS = 1 << 15  # makes signed samples unsigned
_PAIRS = STRIP // 2
_PACK_TILE = 8  # rows


@kernel
def sort_by_class(labels: Any, rows: Any, order: Any, ends: Any) -> None:
    """Counting sort of one block, for each variable: class c is `order[v, ends[v, c - 1]:ends[v, c]]`."""
    ends[:] = 0
    for variable in range(len(order)):
        next_free, positions, column = ends[variable], order[variable], np.uint64(variable)
        for position in range(np.uint64(len(rows))):
            next_free[labels[np.uint64(rows[position]), column]] += 1
        start = 0
        for label in range(len(next_free)):
            next_free[label], start = start, start + next_free[label]
        for position in range(np.uint64(len(rows))):
            label = labels[np.uint64(rows[position]), column]
            positions[next_free[label]] = position
            next_free[label] += 1


@kernel
def add_variable(traces: Any, rows: Any, ends: Any, start: int, width: int, sums: Any, block: Any) -> None:
    """`rows` are in class order. `block` has the origin of each column from `start` on, and gathers
    the sums over all classes in row 1 and the squares in row 3."""
    first, zero = np.int64(0), simd.splat(0, np.float64, 16)
    for label in range(len(ends)):
        last = np.int64(ends[label])
        for tile in range(first, last, TILE_ROWS):
            stop = min(tile + TILE_ROWS, last)
            add_tile(traces, rows[tile:stop], rows[stop:], start, width, block, np.int64(2), zero)
        if last > first:
            target = sums[label, start:]
            for at in range(np.uint64(width)):
                target[at] += block[2, at]
                block[1, at] += block[2, at]
                block[2, at] = 0.0
        first = last


@inlined
def _add_lanes(target: Any, at: int, both: Any, upper: Any) -> None:
    simd.store(target, at, simd.load(target, at, _PAIRS) + both)
    simd.store(target, at + _PAIRS, simd.load(target, at + _PAIRS, _PAIRS) + upper)


@kernel
def pack(traces: Any, rows: Any, start: int, width: int, bias: int, packed: Any, squares: Any) -> None:
    """Also sums the squares, which costs nothing while the traces are on their way from memory.

    `squares` is strips × (lower, upper column) × STRIP. A square's halves are summed like two columns.
    """
    whole, zero = width - width % STRIP, simd.splat(0, np.uint32, _PAIRS)
    for tile in range(0, len(rows), _PACK_TILE):
        stop = min(tile + _PACK_TILE, len(rows))
        for at in range(0, width, STRIP):
            lower_both = lower_top = upper_both = upper_top = zero
            for row in range(np.uint64(tile), np.uint64(stop)):
                simd.prefetch(traces, (rows[row] + 2 * _PACK_TILE, start + at))
                # A last, partial strip runs on into the next trace. Its spare columns are never used.
                if at < whole or (rows[row] + 1 < len(traces) and traces.shape[1] >= STRIP):
                    biased = simd.convert(simd.load(traces, (rows[row], start + at), STRIP), np.uint16) + bias
                else:
                    for column in range(at, width):
                        packed[at // STRIP, row, column - at] = traces[rows[row], start + column] + bias
                    biased = simd.load(packed, (at // STRIP, row, 0), STRIP)
                simd.store(packed, (at // STRIP, row, 0), biased)
                pairs = simd.reinterpret(biased, np.uint32)
                lower, upper = (pairs & 0xFFFF) * (pairs & 0xFFFF), (pairs >> 16) * (pairs >> 16)
                lower_both, lower_top = lower_both + lower, lower_top + (lower >> 16)
                upper_both, upper_top = upper_both + upper, upper_top + (upper >> 16)
            _add_lanes(squares[at // STRIP, 0], np.int64(0), lower_both, lower_top)
            _add_lanes(squares[at // STRIP, 1], np.int64(0), upper_both, upper_top)


@kernel
def add_packed(packed: Any, orders: Any, ends: Any, totals: Any) -> None:
    """`totals` is strips × variables × classes × STRIP. Like `squares`, it holds up to 65,536 traces."""
    zero = simd.splat(0, np.uint32, _PAIRS)
    for number in range(len(packed)):
        strip = packed[number, 0]  # indexed flat, so that the stride is a constant
        for row in range(orders.shape[1]):  # in sequence, which is faster than in the first variable's order
            simd.prefetch(strip, row * STRIP)
        for variable in range(len(orders)):
            order, target, first = orders[variable], totals[number, variable, 0], np.uint32(0)
            for label in range(ends.shape[1]):
                simd.prefetch(target, (label + 4) * STRIP)
                simd.prefetch(target, (label + 4) * STRIP + _PAIRS)
                both = upper = zero
                for index in range(first, ends[variable, label]):
                    pairs = simd.reinterpret(simd.load(strip, order[index] * STRIP, STRIP), np.uint32)
                    both, upper = both + pairs, upper + (pairs >> 16)
                _add_lanes(target, label * STRIP, both, upper)
                first = ends[variable, label]


def unpack_lanes(totals: np.ndarray) -> np.ndarray:
    """Each column's sum, from strips × STRIP."""
    both, upper = totals[:, :_PAIRS], totals[:, _PAIRS:]
    return np.stack([both - (upper << 16), upper], axis=2).ravel()


def unpack_squares(squares: np.ndarray) -> np.ndarray:
    """The exact sum of squares of each column."""
    both, top = squares[..., :_PAIRS], squares[..., _PAIRS:]
    return ((top.astype(np.int64) << 16) + (both - (top << 16))).swapaxes(1, 2).ravel()


@kernel
def unpack_totals(totals: Any, counts: Any, offsets: Any, start: int, sums: Any, row: Any) -> None:
    """Add `totals` to `sums`, less each column's offset for every trace. `row` is scratch."""
    for variable in range(len(sums)):
        for label in range(sums.shape[1]):
            for number in range(len(totals)):
                simd.prefetch(totals, (number, variable, label + 4, 0))
                simd.prefetch(totals, (number, variable, label + 4, _PAIRS))
                upper = simd.load(totals, (number, variable, label, _PAIRS), _PAIRS)
                lower = simd.load(totals, (number, variable, label, 0), _PAIRS) - (upper << 16)
                pairs = simd.convert(lower, np.uint64) | (simd.convert(upper, np.uint64) << 32)
                simd.store(row, number * STRIP, simd.reinterpret(pairs, np.uint32))
            target, count = sums[variable, label, start:], counts[variable, label]
            for at in range(np.uint64(len(offsets))):
                target[at] += row[at] - count * offsets[at]
