"""Sums of traces by the class of each of many variables: all that SNR, CPA and LDA's means need."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.stats.accumulator import Accumulator, State, checked_labels, checked_traces, full_spans
from sca_lab.stats.power_sums import PANEL, TILE_ROWS, add_tile, new_block
from sca_lab.support import simd
from sca_lab.support.errors import InputError
from sca_lab.support.jit import aligned_empty, helper, kernel
from sca_lab.support.threads import ordered_map, over_columns

_STRIP = 16  # columns; 256 classes of them fit the first-level cache
_PACKED_PANEL = 256
_PACKED_ROWS = 1 << 14  # few enough that sums of 16-bit samples fit 32 bits


@helper
def _pack(traces: Any, tile: Any, start: int, width: int, packed: Any, first: int) -> None:
    whole = width - width % _STRIP
    for at in range(0, whole, _STRIP):
        for index in range(np.uint64(len(tile))):
            simd.store(
                packed,
                (at // _STRIP, first + np.int64(index), 0),
                simd.load(traces, (tile[index], start + at), _STRIP),
            )
    for at in range(whole, width):
        for index in range(len(tile)):
            packed[whole // _STRIP, first + index, at - whole] = traces[tile[index], start + at]


@helper
def _scatter(strip: Any, labels: Any, origin: Any, totals: Any, sums: Any, column: int, width: int) -> None:
    """Add each row of a strip to its class. Integer `totals` are exact, and twice as fast as doubles."""
    totals[:] = 0
    shift = simd.convert(origin, totals)
    for row in range(np.uint64(len(labels))):
        deviation = simd.convert(simd.load(strip, (row, 0), _STRIP), totals) - shift
        simd.store(totals, (labels[row], 0), simd.load(totals, (labels[row], 0), _STRIP) + deviation)
    for label in range(len(totals)):
        if width == _STRIP:
            simd.prefetch(sums, (label + 8, column + 8))
            part = simd.convert(simd.load(totals, (label, 0), _STRIP), np.float64)
            simd.store(sums, (label, column), simd.load(sums, (label, column), _STRIP) + part)
        else:
            for at in range(width):
                sums[label, column + at] += totals[label, at]


@kernel
def _add_panel(traces: Any, rows: Any, labels: Any, start: int, width: int, state: Any, scratch: Any) -> None:
    """`rows` are sorted by the first variable, whose classes are therefore summed in registers as the
    traces stream past. The same pass packs them into strips, which serve all the other variables."""
    origin, sums, squares = state
    block, packed, totals = scratch
    block[:] = 0.0
    for at in range(width):
        block[0, at] = origin[start + at]
    first = 0
    while first < len(rows):
        label, last = labels[0, first], first + 1
        while last < min(first + TILE_ROWS, len(rows)) and labels[0, last] == label:
            last += 1
        add_tile(
            traces,
            rows[first:last],
            rows[last:],
            start,
            width,
            block,
            np.int64(2),
            simd.splat(0, np.float64, 16),
        )
        if len(labels) > 1:
            _pack(traces, rows[first:last], start, width, packed, first)
        if last == len(rows) or labels[0, last] != label:
            target = sums[0, label, start:]
            for at in range(np.uint64(width)):
                target[at] += block[2, at]
                block[2, at] = 0.0
        first = last
    for at in range(width):
        squares[start + at] += block[3, at]
    for at in range(0, width, _STRIP):
        shift = simd.load(block, (0, at), _STRIP)
        for variable in range(1, len(labels)):
            columns = min(_STRIP, width - at)
            _scatter(
                packed[at // _STRIP], labels[variable], shift, totals, sums[variable], start + at, columns
            )


def _sorted(labels: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in the order of their first variable's class, and their labels, shaped variables × rows."""
    rows = rows[np.argsort(labels[rows, 0], kind="stable")]
    return rows, labels.take(rows, axis=0).T.astype(np.uint16, order="C")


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
        spans = list(full_spans(traces.shape, lengths))
        if not len(traces):
            return
        if not self._state:
            self._state = {
                "origin": traces[0 if lengths is None else np.argmax(lengths)].astype(np.float64),
                "squares": np.zeros(traces.shape[1]),
                "sums": np.zeros((labels.shape[1], self.n_classes, traces.shape[1])),
                "counts": np.zeros((labels.shape[1], self.n_classes, 1)),
            }
        if labels.shape[1] != len(self._state["sums"]):
            raise InputError(f"These labels have {labels.shape[1]} variables, unlike the earlier ones.")
        labels = labels.astype(np.uint8 if self.n_classes <= 256 else np.uint16, copy=False)
        for rows, columns in spans:
            step = _PACKED_ROWS if labels.shape[1] > 1 else len(rows)
            blocks = list(
                ordered_map(
                    partial(_sorted, labels), (rows[at : at + step] for at in range(0, len(rows), step))
                )
            )
            for _, by_variable in blocks:
                self._count(by_variable, columns)
            over_columns(partial(self._add, traces, blocks), columns, len(rows) * labels.shape[1])

    def _count(self, by_variable: np.ndarray, columns: range) -> None:
        counts = np.stack([np.bincount(labels, minlength=self.n_classes) for labels in by_variable])[
            ..., None
        ]
        if len(columns) == len(self._state["origin"]):
            self._state["counts"] += counts
        else:
            self._counts_by_sample()[..., columns.start : columns.stop] += counts

    def _counts_by_sample(self) -> np.ndarray:
        """Counts are kept for each sample only once traces of unequal length turn up."""
        if self._state["counts"].shape != self._state["sums"].shape:
            self._state["counts"] = np.broadcast_to(self._state["counts"], self._state["sums"].shape).copy()
        return self._state["counts"]

    def _add(self, traces: np.ndarray, blocks: list[tuple[np.ndarray, np.ndarray]], columns: range) -> None:
        state = origin, sums, _ = self._state["origin"], self._state["sums"], self._state["squares"]
        small_integers = traces.dtype.kind in "iu" and traces.itemsize <= 2
        exact = small_integers and np.array_equal(origin, origin.clip(-(1 << 15), 1 << 16).round())
        packed_rows = len(blocks[0][0]) + 2 if len(sums) > 1 else 0
        packed = aligned_empty((_PACKED_PANEL // _STRIP, packed_rows, _STRIP), traces.dtype)
        scratch = (
            new_block(2),
            packed,
            aligned_empty((self.n_classes, _STRIP), np.int32 if exact else np.float64),
        )
        step = _PACKED_PANEL if len(sums) > 1 else PANEL
        for start in columns[::step]:
            for rows, labels in blocks:
                _add_panel(traces, rows, labels, start, min(step, columns.stop - start), state, scratch)

    def _absorb(self, other: State) -> None:
        mine, counts = self._state, other["counts"]
        with np.errstate(invalid="ignore"):
            shift = other["origin"] - mine["origin"]
            mine["squares"] += other["squares"] + shift * (
                2 * other["sums"][0].sum(0) + shift * counts[0].sum(0)
            )
            for variable, sums in enumerate(mine["sums"]):
                sums += other["sums"][variable] + counts[variable] * shift
        mine["counts"] = mine["counts"] + counts

    def counts(self) -> NDArray[np.float64]:
        """Shaped variables × classes × (1 or samples)."""
        return self._get("counts")

    def mean(self) -> NDArray[np.float64]:
        with np.errstate(invalid="ignore"):
            return self._get("origin") + self._excess()

    def _excess(self) -> NDArray[np.float64]:
        return self._get("sums")[0].sum(axis=0) / np.maximum(self.counts()[0].sum(axis=0), 1)

    def scatter(self) -> NDArray[np.float64]:
        """Each sample's sum of squared deviations from its mean; not finite where a sample was not."""
        with np.errstate(invalid="ignore"):
            return self._get("squares") - self.counts()[0].sum(axis=0) * self._excess() ** 2

    def centred_sums(self, variable: int) -> NDArray[np.float64]:
        """One variable's sums of deviations from the mean, shaped classes × samples."""
        with np.errstate(invalid="ignore"):
            return self._get("sums")[variable] - self.counts()[variable] * self._excess()
