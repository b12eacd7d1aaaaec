"""The pass that comes before any analysis: each trace's shift, and whether it is rejected."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.progress import progress
from sca_lab.support.threads import ordered_map, pieces, split
from sca_lab.traces.batch import TILE_SAMPLES, TraceSource
from sca_lab.traces.preprocessing.clipping import Rails, clipped_in
from sca_lab.traces.preprocessing.cuts import cut, widened
from sca_lab.traces.preprocessing.steps import MATCHED_TOGETHER, Steps

MAX_TRACES = 10**8  # each takes 9 bytes of memory
_KEPT, _UNSURE = 0, 1
_REASONS = {"clipped": 2, "below": 3, "above": 4, "correlation": 5}  # the first that applies is counted


@dataclass(frozen=True)
class Census:
    shifts: np.ndarray  # of every stored trace
    fates: np.ndarray
    kept: np.ndarray | None  # the numbers of the stored traces that remain; None without rejection

    @property
    def rejected(self) -> np.ndarray:
        return self.fates > _UNSURE

    def describe_shifts(self) -> dict[str, Any]:
        shifts = self.shifts if self.kept is None else self.shifts[~self.rejected]
        return {
            "shifts": [int(shifts.min()), int(shifts.max())],
            "moved": int(np.count_nonzero(shifts)),
            "unsure": int(np.count_nonzero(self.fates == _UNSURE)),
        }

    def describe_rejections(self) -> dict[str, int]:
        counts = {reason: int(np.count_nonzero(self.fates == code)) for reason, code in _REASONS.items()}
        return {reason: count for reason, count in counts.items() if count}


def check_size(source: TraceSource) -> None:
    if source.n_traces > MAX_TRACES:
        raise InputError(
            f"Static alignment and rejection take up to {MAX_TRACES:,} traces, and {source.name} has "
            f"{source.n_traces:,}. Use a part of it."
        )


def _judge(source: TraceSource, steps: Steps, rails: Rails, traces: range) -> tuple[np.ndarray, np.ndarray]:
    shifts, fates = np.zeros(len(traces), np.int32), np.full(len(traces), _KEPT, np.uint8)
    rules, broken = steps.settings.reject, dict.fromkeys(_REASONS, np.zeros(len(traces), bool))
    if steps.max_shift:
        shifts, correlations, unsure = steps.match(source, traces)
        fates[unsure] = _UNSURE
        if rules and rules.correlation:
            broken["correlation"] = correlations < rules.correlation
    if rules and (rules.clipped or rules.below is not None or rules.above is not None):
        for samples in pieces(widened(steps.window, steps.warp + steps.margin), TILE_SAMPLES):
            stored = cut(source, traces, samples, shifts, {"clipped"} & set(source.fields))
            if rules.clipped:
                broken["clipped"] = broken["clipped"] | clipped_in(stored.traces, stored.batch.fields, rails)
            if rules.below is not None:
                broken["below"] = broken["below"] | (np.fmin.reduce(stored.traces, axis=1) < rules.below)
            if rules.above is not None:
                broken["above"] = broken["above"] | (np.fmax.reduce(stored.traces, axis=1) > rules.above)
    for reason in reversed(_REASONS):
        fates[broken[reason]] = _REASONS[reason]
    return shifts, fates


def take_census(source: TraceSource, steps: Steps, rails: Rails) -> Census:
    shifts, fates = np.empty(source.n_traces, np.int32), np.empty(source.n_traces, np.uint8)
    # Traces are matched in the same company whatever the batch size, so that even the rounding is the same.
    size = max(source.batch_traces // MATCHED_TOGETHER, 1) * MATCHED_TOGETHER
    results = ordered_map(
        lambda traces: (traces, *_judge(source, steps, rails, traces)),
        split(range(source.n_traces), size),
        task_bytes=32 * size * min(source.n_samples, TILE_SAMPLES),
    )
    with progress("Aligning" if steps.max_shift else "Rejecting", source.n_traces) as advance:
        for traces, *found in results:
            shifts[traces.start : traces.stop], fates[traces.start : traces.stop] = found
            advance(traces.stop)
    kept = np.arange(source.n_traces, dtype=np.int32)[fates <= _UNSURE] if steps.settings.reject else None
    census = Census(shifts, fates, kept)
    if kept is not None and not len(kept):
        rules = " and ".join(census.describe_rejections())
        raise InputError(
            f"Every trace of {source.name} is rejected, by '{rules}'. Relax that, or narrow the window."
        )
    return census
