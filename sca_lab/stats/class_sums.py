"""Sums of traces by the class of each of many variables: all that SNR, CPA and LDA's means need."""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sca_lab.stats import class_kernels as kernels
from sca_lab.stats.accumulator import (
    Accumulator,
    State,
    checked_labels,
    checked_lengths,
    checked_traces,
    full_spans,
)
from sca_lab.stats.power_sums import PANEL, new_block
from sca_lab.support.buffers import aligned_empty, aligned_zeros
from sca_lab.support.errors import InputError
from sca_lab.support.jit import frozen
from sca_lab.support.threads import ordered_map, over_columns, pieces

_ROUND_ROWS = 1 << 16  # the most whose 16-bit samples add up within 32 bits
_PACKED_PANEL = 512
_SMALL_STATE = 32 << 20


class _Block(NamedTuple):
    """Some rows, sorted for each variable by `sort_by_class`."""

    rows: np.ndarray
    order: np.ndarray
    ends: np.ndarray


class ClassSums(Accumulator):
    """For each variable, class and sample: how many traces, and their sum about a common origin.

    The origin is the first trace, so that an offset costs no accuracy.
    """

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.n_classes = n_classes

    def update(self, traces: Any, labels: Any, lengths: Any = None) -> None:
        """Add traces (traces × samples) with their classes (traces × variables) and any lengths."""
        traces = checked_traces(traces, len(self._state["origin"]) if self._state else None)
        labels = checked_labels(labels, len(traces), self.n_classes, "labels")
        lengths = checked_lengths(lengths, traces.shape)
        if self._state and labels.shape[1] != len(self._state["sums"]):
            raise InputError(f"These labels have {labels.shape[1]} variables, unlike the earlier ones.")
        parts = pieces(range(len(traces)), _ROUND_ROWS)
        state_bytes = 8 * labels.shape[1] * self.n_classes * traces.shape[1]
        # Threads share out the rows if each can afford sums of its own, and else the columns.
        by_rows = len(parts) >= 4 and state_bytes <= _SMALL_STATE

        def add(part: range) -> ClassSums:
            rows, total = slice(part.start, part.stop), ClassSums(self.n_classes) if by_rows else self
            total._add(traces[rows], labels[rows], None if lengths is None else lengths[rows])
            return total

        for total in (ordered_map if by_rows else map)(add, parts):
            if by_rows:
                self._merge_state(total.state())

    def _add(self, traces: np.ndarray, labels: np.ndarray, lengths: np.ndarray | None) -> None:
        if not self._state:
            self._state = {
                "origin": traces[0 if lengths is None else np.argmax(lengths)].astype(np.float64),
                "total": np.zeros(traces.shape[1]),
                "squares": np.zeros(traces.shape[1]),
                "sums": np.zeros((labels.shape[1], self.n_classes, traces.shape[1])),
                "counts": np.zeros((labels.shape[1], self.n_classes, 1)),
            }
        origin, labels = self._state["origin"], frozen(labels.astype(np.uint16, copy=False))
        narrow = traces.dtype.kind in "iu" and traces.itemsize <= 2
        if narrow and not np.array_equal(origin, origin.clip(-(1 << 15), 1 << 16).round()):
            traces, narrow = frozen(traces.astype(np.float64)), False  # earlier traces were of another type
        packs = narrow and labels.shape[1] > 1
        for rows, columns in full_spans(traces.shape, lengths):
            row_blocks = pieces(rows, kernels.PACKED_ROWS if packs else _ROUND_ROWS)
            blocks = list(ordered_map(partial(self._sorted, labels), row_blocks))
            counts = np.diff(np.sum([block.ends for block in blocks], axis=0, dtype=np.float64), prepend=0)
            self._count(counts[..., None], columns)
            add = partial(self._add_packed, counts) if packs else self._add_each
            over_columns(partial(add, traces, blocks), columns, len(rows) * labels.shape[1])

    def _sorted(self, labels: np.ndarray, rows: np.ndarray) -> _Block:
        variables = labels.shape[1]
        order, ends = (
            np.empty((variables, len(rows)), np.uint16),
            np.empty((variables, self.n_classes), np.uint32),
        )
        kernels.sort_by_class(labels, rows, order, ends)
        return _Block(rows, order, ends)

    def _count(self, counts: np.ndarray, columns: range) -> None:
        if len(columns) == len(self._state["origin"]):
            self._state["counts"] += counts
        else:
            self._counts_by_sample()[..., columns.start : columns.stop] += counts

    def _counts_by_sample(self) -> np.ndarray:
        """Counts are kept for each sample only once traces of unequal length turn up."""
        if self._state["counts"].shape != self._state["sums"].shape:
            self._state["counts"] = np.broadcast_to(self._state["counts"], self._state["sums"].shape).copy()
        return self._state["counts"]

    def _add_each(self, traces: np.ndarray, blocks: list[_Block], columns: range) -> None:
        powers = new_block(2)
        for panel, block in product(pieces(columns, PANEL), blocks):
            span, width = slice(panel.start, panel.stop), len(panel)
            powers[0, :width] = self._state["origin"][span]
            for order, ends, sums in zip(block.order, block.ends, self._state["sums"], strict=True):
                powers[1:, :width] = 0
                kernels.add_variable(traces, block.rows[order], ends, panel.start, width, sums, powers)
            self._state["total"][span] += powers[1, :width]
            self._state["squares"][span] += powers[3, :width]

    def _add_packed(
        self, counts: np.ndarray, traces: np.ndarray, blocks: list[_Block], columns: range
    ) -> None:
        bias, count = kernels.BIAS if traces.dtype.kind == "i" else 0, int(counts[0].sum())
        for panel in pieces(columns, _PACKED_PANEL if len(counts) <= 32 else _PACKED_PANEL // 4):
            span, width, strips = slice(panel.start, panel.stop), len(panel), -(-len(panel) // kernels.STRIP)
            packed = aligned_empty((strips, kernels.PACKED_ROWS + 1, kernels.STRIP), np.uint16)
            totals = aligned_zeros((strips, *counts.shape, kernels.STRIP), np.uint32)
            squares = np.zeros((strips, 2, kernels.STRIP), np.uint32)
            for block in blocks:
                kernels.pack(traces, block.rows, panel.start, width, bias, packed, squares)
                kernels.add_packed(packed, block.order, block.ends, totals)
            # Everything was summed about -bias. Moving it to the origin is exact, as all is below 2⁵³.
            offsets, sums = self._state["origin"][span] + bias, self._state["sums"]
            kernels.unpack_totals(
                totals, counts, offsets, panel.start, sums, np.empty(_PACKED_PANEL, np.uint32)
            )
            moved = kernels.unpack_lanes(totals[:, 0].sum(axis=1, dtype=np.uint32))[:width] - count * offsets
            self._state["total"][span] += moved
            self._state["squares"][span] += kernels.unpack_squares(squares)[:width] - offsets * (
                2 * moved + count * offsets
            )

    def _absorb(self, other: State) -> None:
        mine, counts = self._state, other["counts"]
        with np.errstate(invalid="ignore"):
            shift = other["origin"] - mine["origin"]
            mine["squares"] += other["squares"] + shift * (2 * other["total"] + shift * counts[0].sum(0))
            mine["total"] += other["total"] + shift * counts[0].sum(0)
            for variable, sums in enumerate(mine["sums"]):
                sums += other["sums"][variable] + counts[variable] * shift
        mine["counts"] = mine["counts"] + counts

    def counts(self) -> NDArray[np.float64]:
        """Shaped variables × classes × (1 or samples)."""
        return self._get("counts")

    def _excess(self) -> NDArray[np.float64]:
        """Each sample's mean, less the origin."""
        return self._get("total") / np.maximum(self.counts()[0].sum(axis=0), 1)

    def scatter(self) -> NDArray[np.float64]:
        """Each sample's sum of squared deviations from its mean; not finite where a sample was not."""
        with np.errstate(invalid="ignore"):
            return self._get("squares") - self._get("total") * self._excess()
