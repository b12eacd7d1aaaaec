"""Pearson correlation between samples and predictions `table[label, guess]`, for many words at once."""

from abc import abstractmethod
from typing import Any

import numpy as np

from sca_lab.stats.accumulator import Accumulator, State, checked_labels, checked_traces
from sca_lab.stats.class_sums import ClassSums
from sca_lab.support.threads import split

_FEW_LABELS = 256
_BLOCK_ROWS = 2048


class Correlation(Accumulator):
    table: np.ndarray

    @abstractmethod
    def update(self, traces: Any, labels: Any) -> None:
        """`labels` is shaped traces × words."""

    @abstractmethod
    def _scatters(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        """Centred sums: of prediction × sample (guesses × samples), and of each squared prediction."""

    @abstractmethod
    def scatter(self) -> np.ndarray: ...

    def peaks(self) -> np.ndarray:
        """Each guess's strongest signed r, and its sample: 2 × words × guesses.

        Constant and non-finite samples, and constant predictions, give r = 0.
        """
        sample_scale = _inverse_root(self.scatter())
        dead = np.flatnonzero(sample_scale == 0)
        found = []
        for word in range(len(self._get("sums"))):
            with np.errstate(invalid="ignore"):
                r, spread = self._scatters(word)
                r *= sample_scale
            r[:, dead] = 0
            sample = np.abs(r).argmax(axis=1)
            found.append([r[np.arange(len(r)), sample] * _inverse_root(spread), sample])
        return np.array(found).swapaxes(0, 1)


def _inverse_root(scatter: np.ndarray) -> np.ndarray:
    usable = np.isfinite(scatter) & (scatter > 0)
    return usable / np.sqrt(np.where(usable, scatter, 1))


class _ByClass(ClassSums, Correlation):
    """One addition for each sample and word; the guesses come in only when r is asked for."""

    def __init__(self, table: np.ndarray) -> None:
        super().__init__(len(table))
        self.table = table

    def _scatters(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        counts = self.counts()[word, :, 0]
        seen = np.flatnonzero(counts)
        predictions = self.table[seen] - counts @ self.table / counts.sum()
        # The predictions are centred, so the sums need not be.
        return predictions.T @ self._get("sums")[word, seen], counts[seen] @ predictions**2


class _Direct(Correlation):
    """For labels too many to keep a sum of each: matrix products of predictions and traces."""

    def __init__(self, table: np.ndarray) -> None:
        super().__init__()
        self.table = table

    def update(self, traces: Any, labels: Any) -> None:
        traces = checked_traces(traces, len(self._state["origin"]) if self._state else None)
        labels = checked_labels(labels, len(traces), len(self.table), "labels")
        if not self._state:
            words, guesses, width = labels.shape[1], self.table.shape[1], traces.shape[1]
            # Column `width` of the traces is taken as 1, so that its sums are totals and counts.
            shapes = {
                "sums": (words, guesses, width + 1),
                "squares": (words, guesses),
                "powers": (2, width + 1),
            }
            self._state = {"origin": traces[0].astype(np.float64)} | {
                k: np.zeros(shape) for k, shape in shapes.items()
            }
        for block in split(range(len(traces)), _BLOCK_ROWS):
            rows = np.ones((len(block), traces.shape[1] + 1))
            with np.errstate(invalid="ignore"):
                np.subtract(traces[block.start : block.stop], self._state["origin"], out=rows[:, :-1])
                self._state["powers"] += rows.sum(axis=0), np.einsum("ij,ij->j", rows, rows)
                for word, of_word in enumerate(labels[block.start : block.stop].T):
                    predictions = self.table[of_word].astype(np.float64)
                    self._state["sums"][word] += predictions.T @ rows
                    self._state["squares"][word] += np.einsum("ij,ij->j", predictions, predictions)

    def _absorb(self, other: State) -> None:
        shift = np.append(other["origin"] - self._state["origin"], 0)
        totals, squares = other["powers"]
        self._state["sums"] += other["sums"] + other["sums"][..., -1:] * shift
        self._state["squares"] += other["squares"]
        self._state["powers"] += (
            totals + totals[-1] * shift,
            squares + shift * (2 * totals + totals[-1] * shift),
        )

    def scatter(self) -> np.ndarray:
        totals, squares = self._get("powers")
        with np.errstate(invalid="ignore"):
            return (squares - totals**2 / totals[-1])[:-1]

    def _scatters(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        totals, sums = self._get("powers")[0], self._get("sums")[word]
        means = sums[:, -1] / totals[-1]
        return sums[:, :-1] - np.outer(means, totals[:-1]), self._state["squares"][word] - means * sums[:, -1]


def new_correlation(table: np.ndarray) -> Correlation:
    return _ByClass(table) if len(table) <= _FEW_LABELS else _Direct(table)
