"""The chain of steps: filter, static alignment, elastic alignment, window, decimation.

It sees samples only, never a field, so no step can treat one class of traces differently from another.
"""

from functools import cached_property
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.threads import pieces
from sca_lab.traces.batch import TILE_SAMPLES, TraceSource
from sca_lab.traces.preprocessing import filters
from sca_lab.traces.preprocessing.cuts import Cut, cut, fill_ends, widened, workable
from sca_lab.traces.preprocessing.elastic import ElasticAligner
from sca_lab.traces.preprocessing.selection import spread
from sca_lab.traces.preprocessing.settings import PreprocessSettings
from sca_lab.traces.preprocessing.static import Matches, StaticAligner

REFERENCE_TRACES = 64
_SHORTEST_PATTERN, _USUAL_PATTERN, _USUAL_SHIFT = 16, 1 << 14, 1 << 13
_ELASTIC_CELLS = 1 << 27  # samples × lags, of one byte each
MATCHED_TOGETHER, _WARPED_TOGETHER = 64, 16


class Steps:
    """Checks its settings at once, and reads the reference only when it is first needed."""

    def __init__(self, settings: PreprocessSettings, reference: TraceSource) -> None:
        self.settings, self.reference, self.factor = settings, reference, settings.decimate
        window = reference.sample_range(settings.window)
        self.window = window[: len(window) - len(window) % self.factor]
        if not self.window:
            raise InputError(f"{len(window):,} samples cannot be decimated by {self.factor}. Decimate less.")
        if settings.reference_trace >= reference.n_traces:
            raise InputError(
                f"{reference.name} has no trace {settings.reference_trace}. Name an earlier one."
            )
        self.warp = settings.elastic.max_shift if settings.elastic else 0
        self.margin = settings.filter.taps // 2 if settings.filter else 0
        self.pattern, self.max_shift = self._search() if settings.align else (range(0), 0)
        if self.warp and (
            len(window) + 2 * self.warp > TILE_SAMPLES or 2 * self.warp * len(window) > _ELASTIC_CELLS
        ):
            raise InputError(
                f"Elastic alignment takes up to {TILE_SAMPLES:,} samples, and up to {_ELASTIC_CELLS // 2:,} "
                "samples × max_shift. Set a shorter window, or a smaller max_shift."
            )

    def _search(self) -> tuple[range, int]:
        """By default the window, less the ends of the trace, which a shifted trace may lack."""
        given, width = self.settings.align, self.reference.n_samples
        assert given
        inner = range(max(self.window.start, width // 8), min(self.window.stop, width - width // 8))
        usual = inner if len(inner) >= len(self.window) // 2 else self.window
        usual = usual[max(len(usual) - _USUAL_PATTERN, 0) // 2 :][:_USUAL_PATTERN]
        pattern = self.reference.sample_range(given.pattern or usual)
        max_shift = min(given.max_shift or min(width // 4, _USUAL_SHIFT), width)
        if len(pattern) < _SHORTEST_PATTERN or len(pattern) + 2 * max_shift > TILE_SAMPLES:
            raise InputError(
                f"Alignment needs a pattern of {_SHORTEST_PATTERN} samples or more, and with twice max_shift "
                f"at most {TILE_SAMPLES:,}. It has {len(pattern):,} and {max_shift:,}; set align.pattern."
            )
        return pattern, max_shift

    def check_fits(self, source: TraceSource) -> None:
        if source.n_samples != self.reference.n_samples:
            raise InputError(
                f"{source.name} has {source.n_samples:,} samples and {self.reference.name} has "
                f"{self.reference.n_samples:,}, so they cannot share steps. Capture both with the "
                "same settings."
            )
        if self.warp and (shared := source.shared_by_all(self.window)) != self.window:
            raise InputError(
                f"Some traces of {source.name} end at sample {shared.stop}, and elastic alignment needs "
                "all of the window. End the window there."
            )

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides what the steps do."""
        aligns = bool(self.max_shift or self.warp)
        reference = [self.reference.provenance, self.reference.n_traces] if aligns else None
        return {"settings": self.settings.model_dump(mode="json"), "reference": reference}

    def dtype_for(self, source: TraceSource) -> np.dtype:
        """Alignment only moves samples. Sums get a float that holds every stored value."""
        sums = self.margin or self.factor > 1
        return workable(np.result_type(source.dtype, np.float32) if sums else source.dtype)

    @cached_property
    def _taps(self) -> np.ndarray:
        assert self.settings.filter
        return filters.design(self.settings.filter)

    def filtered(
        self, source: TraceSource, traces: range, samples: range, shifts: np.ndarray, fields: Any = ()
    ) -> tuple[np.ndarray, Cut]:
        """With them comes the cut of stored samples that they were made from."""
        stored = cut(source, traces, widened(samples, self.margin), shifts, fields)
        if not self.margin:
            return stored.traces, stored
        return filters.filtered(stored.traces, self._taps.astype(self.dtype_for(source))), stored

    def _regions(self, source: TraceSource, traces: range) -> np.ndarray:
        return self.filtered(
            source, traces, widened(self.pattern, self.max_shift), np.zeros(len(traces), int)
        )[0]

    @property
    def _reference_runs(self) -> list[range]:
        """The anchor first."""
        anchor = self.settings.reference_trace
        return [range(anchor, anchor + 1), *spread(self.reference.n_traces, REFERENCE_TRACES)]

    @cached_property
    def static(self) -> StaticAligner:
        anchor, *others = (self._regions(self.reference, run) for run in self._reference_runs)
        return StaticAligner(anchor[0], np.concatenate(others), self.max_shift, self.warp)

    def match(self, source: TraceSource, traces: range) -> Matches:
        found = [self.static.match(rows) for rows in pieces(self._regions(source, traces), MATCHED_TOGETHER)]
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    @cached_property
    def _reference_shifts(self) -> list[tuple[range, np.ndarray]]:
        return [
            (run, self.match(self.reference, run).shifts if self.max_shift else np.zeros(len(run), int))
            for run in self._reference_runs
        ]

    @cached_property
    def filling(self) -> np.ndarray:
        """The mean aligned trace, over the window and the reach of the warp. It stands in for what a
        shifted trace lacks: the same for all traces, it tells no class from another."""
        means = []
        for samples in pieces(widened(self.window, self.warp), TILE_SAMPLES):
            total, weight = np.zeros((2, len(samples)))
            for run, shifts in self._reference_shifts:
                values, stored = self.filtered(self.reference, run, samples, shifts)
                weights = np.ones(values.shape)
                fill_ends(weights, stored.real - self.margin, np.full(len(samples), 1e-9))
                weights *= np.isfinite(values)
                total += (np.where(weights, values, 0) * weights).sum(axis=0)
                weight += weights.sum(axis=0)
            means.append(total / weight.clip(1e-30))
        return np.concatenate(means)

    def shifted(
        self, source: TraceSource, traces: range, samples: range, shifts: np.ndarray, fields: Any = ()
    ) -> tuple[np.ndarray, Cut]:
        """As `filtered`, with the filling in place."""
        values, stored = self.filtered(source, traces, samples, shifts, fields)
        if self.max_shift and values is not stored.batch.traces:
            first = samples.start - self.window.start + self.warp
            fill_ends(values, stored.real - self.margin, self.filling[first : first + len(samples)])
        return values, stored

    @cached_property
    def elastic(self) -> ElasticAligner:
        span = widened(self.window, self.warp)
        anchor, *others = (
            self.shifted(self.reference, run, span, at)[0] for run, at in self._reference_shifts
        )
        return ElasticAligner(anchor[0], np.concatenate(others), self.warp)

    def warped(self, regions: np.ndarray, columns: range) -> tuple[np.ndarray, np.ndarray]:
        """These columns of the window, and each trace's mean lag over all of it."""
        values, lags = [], []
        for rows in pieces(regions, _WARPED_TOGETHER):
            places = self.elastic.places(rows)
            values.append(np.take_along_axis(rows, places[:, columns.start : columns.stop], 1))
            lags.append(places.mean(axis=1) - (len(self.window) - 1) / 2 - self.warp)
        return np.concatenate(values), np.concatenate(lags)

    def fit(self) -> None:
        """Read the reference now, before threads would each do so."""
        _ = self.margin and self._taps, self.max_shift and self.filling, self.warp and self.elastic
