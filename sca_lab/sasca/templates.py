"""Profiling: what to look at in a trace, and a template for every share of every intermediate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sca_lab.ciphers import AttackGraph
from sca_lab.ciphers.bits import slices
from sca_lab.sasca.lda import Lda
from sca_lab.sasca.signals import PREDICTIONS, Signal
from sca_lab.sasca.snr import Survey
from sca_lab.stats.accumulator import Bundle
from sca_lab.stats.scan import Scan
from sca_lab.support.errors import InputError
from sca_lab.traces.batch import Batch, TraceSource


@dataclass(frozen=True)
class Templates:
    """Of one signal, for each attacked byte and each share."""

    points: np.ndarray  # bytes × shares × points: sample numbers
    weights: np.ndarray  # bytes × shares × slices × values × (points + 1): the last is the bias

    def evidence(self, points: np.ndarray) -> np.ndarray:
        """From bytes × shares × (points + 1) × traces, whose last row is ones, to words × shares × values ×
        traces."""
        by_byte = self.weights.swapaxes(1, 2) @ points[:, None]
        return by_byte.reshape(-1, *by_byte.shape[2:])

    def of_multiple(self, factor: int) -> "Templates":
        """For the variable that gives this one when multiplied by `factor`."""
        size = self.weights.shape[3]
        return Templates(self.points, self.weights[:, :, :, np.arange(size) * factor % size])


class Model(NamedTuple):
    """An intermediate. With a `blinding`, each share is also the sum of those two variables."""

    signal: Signal
    templates: Templates
    blinding: tuple[Templates, ...]


class Profiler:
    def __init__(
        self, snr: Survey, graph: AttackGraph, attacked_bytes: Sequence[int], usable: int, most: int
    ) -> None:
        """Points of interest lie below sample `usable`, and each byte has at `most` so many."""
        self._snr, self._graph, self._bytes, self._usable, self._most = (
            snr,
            graph,
            attacked_bytes,
            usable,
            most,
        )
        # A line has so few parameters that it can afford points which only help to cancel noise.
        self._on_a_line = snr.signals.kind == PREDICTIONS

    def _columns(self, signal: Signal) -> np.ndarray:
        return np.reshape(signal.columns, (signal.shares, signal.size)).T[self._bytes]

    def _significant(self, column: int) -> np.ndarray:
        finite = self._snr.best_samples[column][self._snr.best_values[column] > 0]
        samples = finite if self._on_a_line else self._snr.significant(column)
        return samples[samples < self._usable][: self._most]

    def _leaks(self, signal: Signal) -> np.ndarray:
        """Shaped bytes × shares."""
        return np.array([[len(self._significant(c)) > 0 for c in row] for row in self._columns(signal)])

    def _blinding(self, signal: Signal) -> list[Signal]:
        """Its two signals, if both are there and tell something about a share."""
        names = self._graph.blindings.get(signal.name, ())[:2]
        pair = [s for name in names for s in self._snr.signals.items if s[:3] == (name, *signal[1:3])]
        return pair if len(pair) == 2 and (self._leaks(pair[0]) & self._leaks(pair[1])).any() else []

    def _points(self, column: int, at_least_one: bool) -> np.ndarray:
        chosen, best = self._significant(column), self._snr.best_samples[column]
        return chosen if len(chosen) or not at_least_one else np.append(best[best < self._usable], 0)[:1]

    def profile(
        self, source: TraceSource, signals: list[Signal], dimensions: int, save_in: Path | None
    ) -> list[Model]:
        """A sum says nothing while one of its shares is unknown. So a signal with a share that never
        stands out from noise is left out, unless all are like that."""
        signals = [s for s in signals if self._leaks(s).any(axis=0).all()] or signals
        every = [*signals, *(part for signal in signals for part in self._blinding(signal))]
        points = {int(c): self._points(c, s in signals) for s in every for c in self._columns(s).ravel()}
        points = {column: chosen for column, chosen in points.items() if len(chosen)}
        total = self._accumulate(source, points, save_in)
        fitted = {signal: self._fit(signal, total, points, dimensions) for signal in every}

        def blinding(signal: Signal) -> tuple[Templates, ...]:
            # With blinded = factor × u and mask = −factor × v, the share is u + v.
            factor = self._graph.blindings[signal.name].factor if self._blinding(signal) else 0
            return tuple(
                fitted[part].of_multiple(sign * factor)
                for part, sign in zip(self._blinding(signal), (1, -1), strict=False)
            )

        return [Model(signal, fitted[signal], blinding(signal)) for signal in signals]

    def _accumulate(self, source: TraceSource, points: dict[int, np.ndarray], save_in: Path | None) -> Bundle:
        signals = self._snr.signals

        def feed(total: Bundle, batch: Batch) -> None:
            labels = signals.labels(batch.fields)
            for column, chosen in points.items():
                total[str(column)].update(
                    batch.traces.take(chosen - batch.first_sample, axis=1), labels[:, column]
                )

        every = np.concatenate(list(points.values()))
        state_bytes = 8 * signals.n_classes * (len(every) + len(points))
        scan = Scan(
            "Profiling",
            source,
            lambda: Bundle(**{str(column): Lda(signals.n_classes) for column in points}),
            feed,
            range(int(every.min()), int(every.max()) + 1),
            signals.fields,
            working_bytes=3 * state_bytes,
            in_place=state_bytes > 64 << 20,
        )
        identity = [[column, at.tolist()] for column, at in points.items()] + signals.items * self._on_a_line
        return scan.run(save_in=save_in, settings=identity)[0]

    def _fit(
        self, signal: Signal, total: Bundle, points: dict[int, np.ndarray], dimensions: int
    ) -> Templates:
        """A byte without points gets weights of zero, which give no evidence."""
        labels = np.arange(self._snr.signals.n_classes, dtype=np.uint8)[:, None]
        # A word of fewer than 8 bits may have a byte to itself.
        slice_classes = slices(labels, self._graph.slice_bits).T & np.uint8((1 << self._graph.word_bits) - 1)
        columns, class_of_value = self._columns(signal), np.arange(int(slice_classes.max()) + 1)
        if signal.shares == 1 and signal.name in self._graph.tables and not self._on_a_line:
            # Only half of all values are squares. The others borrow a class, which no key ever looks up.
            possible = np.unique(self._graph.tables[signal.name])
            class_of_value = np.searchsorted(possible, class_of_value).clip(max=len(possible) - 1)
        found = [points[column] for column in columns.ravel() if column in points]
        samples = np.full((*columns.shape, max(map(len, found))), found[0][0])
        weights = np.zeros((*columns.shape, len(slice_classes), len(class_of_value), samples.shape[2] + 1))
        for at, column in np.ndenumerate(columns):
            for number, classes in enumerate(slice_classes) if column in points else ():
                try:
                    template = total[str(column)].fit(dimensions, class_of_value[classes], self._on_a_line)
                except InputError as error:
                    raise InputError(
                        f"Cannot profile {signal.name}: {error} Use more traces, with random inputs."
                    ) from None
                samples[at][: len(points[column])] = points[column]
                weights[at][number, :, : len(points[column])] = template.weights[class_of_value]
                weights[at][number, :, -1] = template.bias[class_of_value]
        return Templates(samples, weights)
