"""Signal-to-noise ratio: where in a trace each value leaks, and how strongly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sca_lab.ciphers import Cipher
from sca_lab.ciphers.bits import hamming_weight
from sca_lab.sasca.signals import Signals, signals_of
from sca_lab.stats.class_sums import ClassSums
from sca_lab.stats.scan import Scan, passes
from sca_lab.stats.summary import envelope, number
from sca_lab.support.errors import InputError
from sca_lab.support.jit import kernel
from sca_lab.support.settings import Settings, Span
from sca_lab.support.threads import over_columns
from sca_lab.traces.batch import Batch, TraceSource

MAX_POINTS = 64
_CURVE_POINTS = 600
_SIGNIFICANT = 5  # standard deviations above the SNR of noise


class SnrSettings(Settings):
    samples: Span | None = None
    classes: Literal["value", "weight"] = "value"


@kernel
def _add_between_scatter(sums: Any, counts: Any, excess: Any, start: int, stop: int, between: Any) -> None:
    """Over the classes of each variable. `counts` has one column, or one for each sample."""
    mean = excess[start:stop]
    for variable in range(len(sums)):
        total = between[variable, start:stop]
        for label in range(sums.shape[1]):
            row, count = sums[variable, label, start:], counts[variable, label, 0]
            if counts.shape[2] > 1:
                for at in range(len(total)):
                    count = counts[variable, label, start + at]
                    total[at] += (row[at] - count * mean[at]) ** 2 / max(count, 1.0)
            elif count:
                weight = 1 / count
                for at in range(np.uint64(len(total))):
                    total[at] += (row[at] - count * mean[at]) ** 2 * weight


class Snr(ClassSums):
    """Variance between the class means over variance within the classes, both weighted by class size.

    Pure noise gives about classes / traces. A constant or non-finite sample gives 0, and leakage
    without noise gives infinity.

    >>> snr = Snr(n_classes=2)
    >>> snr.update([[0], [2], [4], [6]], labels=[0, 0, 1, 1])
    >>> snr.values()
    array([[4.]])
    """

    def _between(self) -> NDArray[np.float64]:
        sums, counts, excess = self._get("sums"), self.counts(), self._excess()
        between = np.zeros((len(sums), len(excess)))

        def add(columns: range) -> None:
            _add_between_scatter(sums, counts, excess, columns.start, columns.stop, between)

        over_columns(add, range(len(excess)), 4 * counts[..., 0].size)
        return between

    def variances(self) -> NDArray[np.float64]:
        """Of the signal, less what chance adds to it, and of the noise: 2 × variables × samples."""
        between, traces, seen = (
            self._between(),
            self.counts().sum(axis=1),
            np.count_nonzero(self.counts(), axis=1),
        )
        noise = (self.scatter() - between).clip(0) / (traces - seen)
        return np.stack([(between - (seen - 1) * noise).clip(0) / traces, noise])

    def values(self) -> NDArray[np.float64]:
        """Shaped variables × samples."""
        total, between, counts = self.scatter(), self._between(), self.counts()
        with np.errstate(all="ignore"):
            within = total - between
            ratio = between / np.where(within > 1e-12 * total, within, 0)
        # With one trace in every class, there is nothing to measure the noise by.
        return np.where(np.isnan(ratio) | ~(total > 0) | (counts.max(axis=1) < 2), 0, ratio)


@dataclass(frozen=True)
class Survey:
    summary: dict[str, Any]  # the `snr` part of results.json
    signals: Signals
    # For each label column: its best samples, best first, with their SNR; and the SNR of noise alone.
    best_samples: NDArray[np.intp]
    best_values: NDArray[np.float64]
    noise_floor: NDArray[np.float64]
    classes_seen: NDArray[np.intp]

    def significant(self, column: int) -> NDArray[np.intp]:
        """Those of its best samples that stand out from noise."""
        spread = np.sqrt(2 / max(self.classes_seen[column] - 1, 1))
        limit = self.noise_floor[column] * (1 + _SIGNIFICANT * spread)
        return self.best_samples[column][(self.best_values[column] > limit) & (self.classes_seen[column] > 1)]


def survey(
    source: TraceSource,
    cipher: Cipher | None = None,
    settings: SnrSettings | None = None,
    save_in: Path | None = None,
    signals: Signals | None = None,
) -> Survey:
    """The SNR of every byte of every share of every signal; by default, of those that the source has."""
    settings = settings or SnrSettings()
    identity = [settings.classes, cipher and cipher.identity, *(signals.items if signals else ())]
    signals = signals or signals_of(source, cipher)
    samples, classes = source.sample_range(settings.samples), settings.classes
    n_classes = signals.n_classes if classes == "value" else 9
    shares = [(signal, share) for signal in signals.items for share in range(signal.shares)]
    share_starts = [signal.first + share * signal.size for signal, share in shares]

    def feed(snr: Snr, batch: Batch) -> None:
        labels = signals.labels(batch.fields)
        snr.update(batch.traces, labels if classes == "value" else hamming_weight(labels), batch.lengths)

    best_samples, best_values = np.empty((signals.columns, 0), np.intp), np.empty((signals.columns, 0))
    curves, seen = [], None
    for columns in passes(samples, 8 * n_classes * signals.columns * (1 + ("length" in source.fields))):
        scan = Scan("SNR", source, lambda: Snr(n_classes), feed, columns, signals.fields, in_place=True)
        snr, _ = scan.run(save_in=save_in, settings=identity)
        seen = np.count_nonzero(snr.counts()[..., 0], axis=1) if seen is None else seen
        values = snr.values()
        if snr.counts().shape[2] > 1:  # where few traces are long enough, chance alone gives a large ratio
            values[:, 2 * snr.counts()[0].sum(axis=0) < source.n_traces] = 0
        curves.append(np.maximum.reduceat(values, share_starts).astype(np.float32))
        best_samples = np.hstack([best_samples, np.broadcast_to(columns, values.shape)])
        best_values = np.hstack([best_values, values])
        keep = np.argsort(-best_values, axis=1, kind="stable")[:, :MAX_POINTS]
        best_samples = np.take_along_axis(best_samples, keep, 1)
        best_values = np.take_along_axis(best_values, keep, 1)
    assert seen is not None
    if seen.max() >= source.n_traces:
        raise InputError(
            f"{source.n_traces} traces are too few for an SNR: no class occurs twice. Use more traces."
        )
    floor = (seen - 1) / (source.n_traces - seen)

    rows: list[dict[str, Any]] = []
    for (signal, share), start, curve in zip(shares, share_starts, np.hstack(curves), strict=True):
        peaks = [
            {"max": number(best_values[at, 0]), "sample": int(best_samples[at, 0])}
            for at in range(start, start + signal.size)
        ]
        strongest = max(peaks, key=lambda peak: peak["max"])
        shape = envelope(curve, samples.start, _CURVE_POINTS, source.channels)
        rows.append(
            {"name": signal.name, "share": share, **strongest, "bytes": peaks, "curve": shape | {"low": None}}
        )
    first_peaks = best_values[signals.items[0].columns, 0]
    summary = {
        "origin": source.origin,
        "traces": source.n_traces,
        "samples": [samples.start, samples.stop],
        "of": signals.kind,
        "classes": classes,
        "max": max(row["max"] for row in rows),
        "first_signal": {
            "name": signals.items[0].name,
            "mean": number(first_peaks.mean()),
            "median": number(np.median(first_peaks)),
        },
        "noise_floor": float(floor.max()),
        "signals": rows,
    }
    return Survey(summary, signals, best_samples, best_values, floor, seen)
