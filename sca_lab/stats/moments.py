"""Central moments of every sample, by group.

The state is the sums of powers of (sample − origin), and the origin is moved to the mean after
each block of traces. A large offset or a billion traces therefore costs no accuracy.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.stats.accumulator import (
    Accumulator,
    State,
    checked_labels,
    checked_lengths,
    checked_traces,
    full_spans,
)
from sca_lab.stats.power_sums import PANEL, TILE_ROWS, add_tile, new_block
from sca_lab.support import simd
from sca_lab.support.buffers import aligned_zeros
from sca_lab.support.jit import helper, inlined, kernel
from sca_lab.support.threads import ordered_map, over_columns, split

MAX_POWER = 8
_BLOCK_ROWS = 4096  # summed about one origin
_PART_SAMPLES = 1 << 24  # a thread's share of a large update


@inlined
def _add_rows(traces: Any, rows: Any, start: int, width: int, block: Any, highest: int, zero: Any) -> None:
    for first in range(0, len(rows), TILE_ROWS):
        middle = first + TILE_ROWS
        add_tile(traces, rows[first:middle], rows[middle:], start, width, block, highest, zero)


@helper
def _move_origin(state: Any, start: int, width: int, origins: Any) -> None:
    """Binomial expansion, by Pascal's rule. Row 0 of a state is the origin, row 1 + k the sum of k-th
    powers."""
    origin = state[0, start:]
    for lowest in range(1, len(state) - 1):
        for power in range(len(state) - 2, lowest - 1, -1):
            higher, lower = state[1 + power, start:], state[power, start:]
            for at in range(np.uint64(width)):
                higher[at] += (origin[at] - origins[at]) * lower[at]
    for at in range(np.uint64(width)):
        origin[at] = origins[at]


@kernel
def _combine(state: Any, start: int, block: Any, width: int, means: Any) -> None:
    """Add `block`, which is changed, to the columns of `state` from `start` on."""
    for at in range(width):
        count, new = state[1, start + at], block[1, at]
        if not count:
            state[0, start + at] = block[0, at]
        if not new:
            block[0, at] = state[0, start + at]
        excess = state[2, start + at] + block[2, at] + new * (block[0, at] - state[0, start + at])
        means[at] = state[0, start + at] + excess / max(count + new, 1.0)
    _move_origin(state, start, width, means)
    _move_origin(block, np.int64(0), width, means)
    for row in range(1, len(state)):
        total, part = state[row, start:], block[row]
        for at in range(np.uint64(width)):
            total[at] += part[at]


@kernel
def _update(traces: Any, rows: Any, start: int, stop: int, state: Any, block: Any, means: Any) -> None:
    for first in range(0, len(rows), _BLOCK_ROWS):
        part = rows[first : first + _BLOCK_ROWS]
        for panel in range(start, stop, PANEL):
            width = min(PANEL, stop - panel)
            block[2:, :width] = 0.0
            for at in range(width):
                block[0, at], block[1, at] = traces[part[0], panel + at], len(part)
            # A constant in each call, so that each is compiled with only the powers that it needs.
            if len(state) == 4:
                _add_rows(traces, part, panel, width, block, np.int64(2), simd.splat(0, np.float64, 16))
            elif len(state) == 6:
                _add_rows(traces, part, panel, width, block, np.int64(4), simd.splat(0, np.float64, 8))
            elif len(state) == 8:
                _add_rows(traces, part, panel, width, block, np.int64(6), simd.splat(0, np.float64, 8))
            else:
                _add_rows(traces, part, panel, width, block, np.int64(8), simd.splat(0, np.float64, 8))
            _combine(state, panel, block, width, means)


class Moments(Accumulator):
    """Counts, means and central moments up to an even power, for each group and sample.

    >>> moments = Moments(n_groups=1, highest_power=2)
    >>> moments.update(np.array([[10**9 + 1], [10**9 + 3]]), [0, 0])
    >>> moments.mean().item(), moments.central(2).item()
    (1000000002.0, 1.0)
    """

    def __init__(self, n_groups: int, highest_power: int) -> None:
        super().__init__()
        if highest_power not in range(2, MAX_POWER + 1, 2):
            raise ValueError(f"highest_power must be even and from 2 to {MAX_POWER}")
        self.n_groups, self.highest_power = n_groups, highest_power

    def update(self, traces: Any, groups: Any, lengths: Any = None) -> None:
        """Add traces (traces × samples), each with its group and, if some are padded, its length."""
        traces = checked_traces(traces, self._state["sums"].shape[2] if self._state else None)
        groups = checked_labels(np.ravel(groups), len(traces), self.n_groups, "groups")[:, 0]
        lengths = checked_lengths(lengths, traces.shape)

        def add_to(sums: np.ndarray | None, part: range) -> np.ndarray:
            rows = slice(part.start, part.stop)
            return self._add(sums, traces[rows], groups[rows], None if lengths is None else lengths[rows])

        parts = list(split(range(len(traces)), max(_PART_SAMPLES // traces.shape[1], 1024)))
        if len(parts) == 1:
            self._state = {"sums": add_to(self._state.get("sums"), parts[0])}
            return
        for sums in ordered_map(partial(add_to, None), parts):
            self._merge_state({"sums": sums})

    def _add(
        self, sums: Any, traces: np.ndarray, groups: np.ndarray, lengths: np.ndarray | None
    ) -> np.ndarray:
        if sums is None:
            sums = aligned_zeros((self.n_groups, self.highest_power + 2, traces.shape[1]))

        def add(by_group: list[np.ndarray], columns: range) -> None:
            for state, rows in zip(sums, by_group, strict=True):
                _update(
                    traces,
                    rows,
                    columns.start,
                    columns.stop,
                    state,
                    new_block(self.highest_power),
                    np.empty(PANEL),
                )

        for rows, columns in full_spans(traces.shape, lengths):
            present = groups if lengths is None else groups[rows]
            by_group = [rows.take(np.flatnonzero(present == group)) for group in range(self.n_groups)]
            over_columns(partial(add, by_group), columns, len(rows))
        return sums

    def _absorb(self, other: State) -> None:
        for mine, theirs in zip(self._state["sums"], other["sums"], strict=True):
            _combine(mine, 0, theirs.copy(), mine.shape[1], np.empty(mine.shape[1]))

    def counts(self) -> NDArray[np.float64]:
        """Shaped groups × samples, like the other results."""
        return self._get("sums")[:, 1]

    def mean(self) -> NDArray[np.float64]:
        return self._get("sums")[:, 0]

    def mean_rounding(self) -> NDArray[np.float64]:
        """What `mean` could not hold. It matters only under an offset of many million deviations."""
        return self._about_origin(1)

    def central(self, power: int) -> NDArray[np.float64]:
        """The mean of (sample − mean)^power, from power 2; zero where there are no traces."""
        lower = self._about_origin(power - 1) * (power if power > 2 else 1)
        return self._about_origin(power) - self.mean_rounding() * lower

    def _about_origin(self, power: int) -> NDArray[np.float64]:
        return self._get("sums")[:, 1 + power] / np.maximum(self.counts(), 1)
