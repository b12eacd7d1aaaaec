"""A dataset as its steps leave it. Nothing is written: every read goes through them again."""

from typing import Any, Self

import numpy as np

from sca_lab.support.threads import pieces, split
from sca_lab.traces.batch import TILE_SAMPLES, Batch, Layout, TraceSource
from sca_lab.traces.preprocessing import filters
from sca_lab.traces.preprocessing.census import Census, check_size, take_census
from sca_lab.traces.preprocessing.clipping import Rails, clipped_in, rails_of
from sca_lab.traces.preprocessing.cuts import widened
from sca_lab.traces.preprocessing.selection import spread
from sca_lab.traces.preprocessing.steps import REFERENCE_TRACES, Steps

# Fields that keep what the steps would otherwise hide from a test of the running time.
SHIFT, STORED_LENGTH = "alignment_shift", "stored_length"


class Preprocessed(TraceSource):
    """The field `clipped` speaks for the stored samples behind those that were read, and so does the
    elastic part of `alignment_shift`."""

    def __init__(
        self, whole: TraceSource, steps: Steps, rails: Rails | None = None, census: Census | None = None
    ) -> None:
        """From the first two arguments alone it has the right shape, and has read no sample: `of` does."""
        steps.check_fits(whole)
        if steps.max_shift or steps.settings.reject:
            check_size(whole)
        self.whole, self.steps, self.rails, self.census = whole, steps, rails or Rails(), census
        self._kept = census.kept if census else None
        self.name, self.origin, self.dtype = whole.name, whole.origin, steps.dtype_for(whole)
        self.n_traces = whole.n_traces if self._kept is None else len(self._kept)
        self.n_samples = len(steps.window) // steps.factor
        self.fields = whole.fields | {"clipped": Layout("bool")}
        if steps.max_shift or steps.warp:
            self.fields[SHIFT] = Layout("float64")
        if "length" in whole.fields:
            self.fields[STORED_LENGTH] = whole.fields["length"]

    @classmethod
    def of(cls, whole: TraceSource, steps: Steps) -> Self:
        cls(whole, steps)
        steps.fit()
        rails = rails_of(whole, widened(steps.window, steps.max_shift + steps.warp + steps.margin))
        judged = steps.max_shift or steps.settings.reject
        return cls(whole, steps, rails, take_census(whole, steps, rails) if judged else None)

    @property
    def provenance(self) -> dict[str, Any]:
        return self.whole.provenance | {"preprocessing": [self.steps.identity, self.whole.n_traces]}

    @property
    def batch_traces(self) -> int:
        return self.whole.batch_traces

    @property
    def cipher_name(self) -> str | None:
        return self.whole.cipher_name

    @property
    def record(self) -> dict[str, Any]:
        """What was done, for results.json."""
        steps, settings, census = self.steps, self.steps.settings, self.census
        record: dict[str, Any] = {
            "stored_traces": self.whole.n_traces,
            "stored_samples": self.whole.n_samples,
            "window": [steps.window.start, steps.window.stop],
            "decimate": steps.factor,
            "filter": settings.filter and settings.filter.model_dump() | {"taps": settings.filter.taps},
            "reference": None,
            "align": None,
            "elastic": None,
            "rejected": census.describe_rejections() if census and settings.reject else None,
        }
        if steps.max_shift or steps.warp:
            record["reference"] = {"dataset": steps.reference.name, "trace": settings.reference_trace}
        if steps.max_shift and census:
            found = census.describe_shifts()
            first = max(steps.window.start, -found["shifts"][0])
            record["align"] = {
                "pattern": [steps.pattern.start, steps.pattern.stop],
                "max_shift": steps.max_shift,
                **found,
                "covered": [
                    first,
                    max(min(steps.window.stop, self.whole.n_samples - found["shifts"][1]), first),
                ],
            }
        if steps.warp:
            span, runs = widened(steps.window, steps.warp), spread(self.whole.n_traces, REFERENCE_TRACES)
            regions = [steps.shifted(self.whole, run, span, self._shifts(run))[0] for run in runs]
            record["elastic"] = {"max_shift": steps.warp, **steps.elastic.judge(np.concatenate(regions))}
        return record

    def _shifts(self, rows: range) -> np.ndarray:
        return self.census.shifts[rows.start : rows.stop] if self.census else np.zeros(len(rows), np.int32)

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        kept = None if self._kept is None else self._kept[traces.start : traces.stop]
        stored = traces if kept is None else range(kept[0], kept[-1] + 1) if len(kept) else range(0)
        parts = []
        for rows in list(split(stored, self.batch_traces)) or [range(0)]:
            values, found = self._process(rows, samples, fields)
            if kept is not None and len(wanted := kept[(kept >= rows.start) & (kept < rows.stop)]) < len(
                rows
            ):
                chosen = wanted - rows.start
                values, found = values[chosen], {name: found[name][chosen] for name in fields}
            parts.append((values, found))
        joined = {name: _joined([found[name] for _, found in parts], 0) for name in fields}
        return Batch(_joined([values for values, _ in parts], 0), joined, traces.start, samples.start)

    def _process(
        self, rows: range, samples: range, fields: list[str]
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        steps, window = self.steps, self.steps.window
        shifts = self._shifts(rows)
        found = dict(
            self.whole.read(rows, range(0), [name for name in fields if name in self.whole.fields]).fields
        )
        flags, found["clipped"] = dict(found), np.zeros(len(rows), bool)
        found[SHIFT] = shifts.astype(np.float64)
        if "length" in found:
            found[STORED_LENGTH] = found["length"]
            reached = -((window.start + shifts - found["length"].astype(np.int64)) // steps.factor)
            found["length"] = reached.clip(0, self.n_samples).astype(self.fields["length"].dtype)
        wanted = range(samples.start * steps.factor, samples.stop * steps.factor)  # counted from the window
        tiles = []
        for tile in pieces(wanted, TILE_SAMPLES // steps.factor * steps.factor) if rows else ():
            span = widened(window, steps.warp) if steps.warp else window[tile.start : tile.stop]
            values, stored = steps.shifted(self.whole, rows, span, shifts)
            if "clipped" in fields:
                found["clipped"] |= clipped_in(stored.traces, flags, self.rails)
            if steps.warp:
                values, lags = steps.warped(values, tile)
                found[SHIFT] += lags
            tiles.append(filters.decimated(values, steps.factor, self.dtype) if steps.factor > 1 else values)
        return _joined(tiles, 1) if tiles else np.empty((len(rows), len(samples)), self.dtype), found


def _joined(parts: list[np.ndarray], axis: int) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
