"""A whole leakage assessment of one dataset: every test, its growth, and what it could have missed."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.stats import thresholds
from sca_lab.stats.accumulator import Bundle, Totals
from sca_lab.stats.scan import Scan, growth_counts, passes
from sca_lab.stats.summary import envelope, number
from sca_lab.traces.batch import Batch, TraceSource
from sca_lab.traces.preprocessing.clipping import Rails, clipped_in
from sca_lab.traces.preprocessing.source import SHIFT, STORED_LENGTH, Preprocessed
from sca_lab.tvla import blind_spots, side_effects
from sca_lab.tvla.groups import Grouping, choose
from sca_lab.tvla.pairs import assess_pairs, pair_window
from sca_lab.tvla.rule import MIN_GROUP, Rule, largest
from sca_lab.tvla.settings import TvlaSettings
from sca_lab.tvla.ttest import TTest


@dataclass(frozen=True)
class Assessment:
    summary: dict[str, Any]  # the `tvla` part of results.json
    t_values: dict[int, np.ndarray]  # by order, for the tested samples; NaN where there was no test


def count_tests(source: TraceSource, settings: TvlaSettings) -> int:
    samples = source.sample_range(settings.samples)
    paired = len(pair_window(settings.pairs, samples))
    return len(samples) * len(settings.orders) + paired * (paired - 1) // 2 + ("length" in source.fields)


def assess(
    source: TraceSource,
    grouping: Grouping | None = None,
    settings: TvlaSettings | None = None,
    save_in: Path | None = None,
    label: str = "TVLA",
    find_outliers: bool = False,
    inspecting: bool = True,
) -> Assessment:
    """Outliers are counted whenever order 2 or above is tested; `find_outliers` pays for that at order
    1 too. Without `inspecting`, it looks for neither misalignment nor the rails of clipping."""
    grouping, settings = grouping or choose(source), settings or TvlaSettings()
    samples, counts = source.sample_range(settings.samples), growth_counts(source.n_traces)
    rule, simulated = Rule(settings.alpha, count_tests(source, settings)), source.origin == "simulated"
    highest = max(settings.orders[-1], 2 if find_outliers else 1)
    fields = [*grouping.fields, *{"clipped", SHIFT, STORED_LENGTH} & set(source.fields)]

    def make() -> Bundle:
        return Bundle(samples=TTest(highest), lengths=TTest(1), shifts=TTest(2), totals=Totals())

    curves, growths, clipped, thinnest = [], [], 0, 0.0
    found: Counter[str] = Counter()
    inspections = []
    for columns in passes(samples, 16 * (2 * highest + 2)):
        inspections.append(blind_spots.inspect(source, columns) if inspecting else blind_spots.Inspection())
        rails = inspections[-1].rails
        scan = Scan(label, source, make, partial(_feed, grouping, rails), columns, fields)
        total, growth = scan.run(
            counts, _observe, save_in, [highest, grouping.identity, simulated, *(rails or ())]
        )
        curves.append(_tested(total["samples"]))
        growths.append(growth)
        found.update(blind_spots.sample_counts(total["samples"]))
        clipped = max(clipped, int(total["totals"]["clipped"]))
        thinnest = max(thinnest, blind_spots.thinnest(total["samples"]))
    t, overall = np.concatenate(curves, axis=1), np.max(growths, axis=0)
    sizes, peaks, timing = overall[:, :2], overall[:, 2:-1], overall[:, -1]
    sensitivity = rule.sensitivity(sizes[-1], source.name)
    sensitivity["detectable_effect"] *= max(thinnest / np.sqrt((1 / sizes[-1]).sum()), 1)
    limit = sensitivity["threshold"]

    summary = {
        "origin": source.origin,
        "traces": source.n_traces,
        "groups": grouping.description,
        "group_sizes": [int(size) for size in sizes[-1]],
        "samples": [samples.start, samples.stop],
        "alpha": rule.alpha,
        "tests": rule.tests,
        "effect_size": settings.effect_size,
        "traces_for_effect_size": thresholds.traces_for_effect(rule.alpha, rule.tests, settings.effect_size),
        **sensitivity,
        "clipped_traces": clipped,
        "clipped_at": sorted({level for inspection in inspections for level in inspection.clipped_at}),
        "misalignment": next(filter(None, (inspection.misalignment for inspection in inspections)), None),
        "shifts": side_effects.difference(total["shifts"], limit) if SHIFT in source.fields else None,
        "rejected": side_effects.rejections(source, grouping, limit)
        if isinstance(source, Preprocessed)
        else None,
        **found,
        "orders": {
            str(order): rule.decide(counts, sizes, peaks[:, order - 1])
            | _describe(t[order - 1], samples, source.channels, limit)
            for order in settings.orders
        },
        "timing": rule.decide(counts, sizes, timing) if "length" in source.fields else None,
        "pairs": None,
    }
    if pairs := settings.pairs:
        traces = min(pairs.traces or source.n_traces, source.n_traces)
        summary["pairs"] = assess_pairs(source, grouping, pair_window(pairs, samples), traces, rule, save_in)
    return Assessment(summary, {order: t[order - 1] for order in settings.orders})


def _feed(grouping: Grouping, rails: Rails | None, total: Bundle, batch: Batch) -> None:
    groups = grouping.of(batch)
    total["samples"].update(batch.traces, groups, batch.lengths)
    clipped = clipped_in(batch.traces, batch.fields, rails, batch.lengths)
    total["totals"].update(sizes=np.bincount(groups, minlength=2), clipped=np.count_nonzero(clipped))
    if "length" in batch.fields:
        total["lengths"].update(batch.fields.get(STORED_LENGTH, batch.fields["length"])[:, None], groups)
    if SHIFT in batch.fields:
        total["shifts"].update(batch.fields[SHIFT][:, None], groups)


def _tested(test: TTest) -> np.ndarray:
    counts, t = test.counts(), test.t_or_nan()
    t[:, counts.min(axis=0) < MIN_GROUP] = np.nan
    t[:, counts.max(axis=0) == 0] = 0  # padding that no trace reaches
    return t


def _observe(total: Bundle) -> list[float]:
    """The group sizes, the largest |t| of each order, and |t| of the lengths."""
    timing = largest(total["lengths"].t_or_nan()) if total["lengths"].state() else 0
    return [*total["totals"]["sizes"], *largest(_tested(total["samples"]), axis=1), timing]


def _describe(t: np.ndarray, samples: range, channels: int, threshold: float) -> dict[str, Any]:
    magnitude = np.nan_to_num(np.abs(t))
    worst = int(magnitude.argmax())
    return {
        "sample": samples[worst],
        "t": number(np.nan_to_num(t[worst])),
        "leaking_samples": int(np.count_nonzero(magnitude > threshold)),
        "samples_over_4_5": int(np.count_nonzero(magnitude > 4.5)),
        "untested_samples": int(np.count_nonzero(np.isnan(t))),
        "curve": envelope(t, samples.start, channels=channels),
    }
