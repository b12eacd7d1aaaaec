"""A whole leakage assessment of one dataset: every test, its growth, and one threshold over them all."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.stats import thresholds
from sca_lab.stats.accumulator import Bundle, Totals
from sca_lab.stats.scan import Scan, growth_counts, passes
from sca_lab.stats.summary import envelope, holds_from, number, rounded
from sca_lab.support.errors import InputError
from sca_lab.traces.batch import Batch, TraceSource
from sca_lab.tvla.groups import Grouping, choose
from sca_lab.tvla.settings import TvlaSettings
from sca_lab.tvla.ttest import PairTTest, TTest

# In fewer traces, quantised samples can repeat by chance and look like a difference without noise.
MIN_GROUP = 10
_WHOLE_PAIR_WINDOW, _DEFAULT_PAIR_WINDOW = 2048, 1024
_PAIR_TILE = 512
_PAIR_MAP_CELLS = 128
_LISTED_PAIRS = 20


@dataclass(frozen=True)
class Assessment:
    summary: dict[str, Any]  # the `tvla` part of results.json
    t_values: dict[int, np.ndarray]  # by order, for the tested samples; NaN where there was no test


def pair_window(settings: TvlaSettings, samples: range) -> range:
    """Pairs cost the square of the window, so a long trace is not covered whole unless that is asked for."""
    if settings.pairs is None:
        return range(0)
    return settings.pairs.samples or (
        samples if len(samples) <= _WHOLE_PAIR_WINDOW else samples[:_DEFAULT_PAIR_WINDOW]
    )


def count_tests(source: TraceSource, settings: TvlaSettings) -> int:
    samples = source.sample_range(settings.samples)
    paired = len(pair_window(settings, samples))
    return len(samples) * len(settings.orders) + paired * (paired - 1) // 2 + ("length" in source.fields)


def assess(
    source: TraceSource,
    grouping: Grouping | None = None,
    settings: TvlaSettings | None = None,
    save_in: Path | None = None,
    label: str = "TVLA",
) -> Assessment:
    return _Assessor(source, grouping or choose(source), settings or TvlaSettings(), save_in, label).run()


def _largest(t: np.ndarray, axis: Any = None) -> Any:
    return np.fmax.reduce(np.abs(t), axis=axis, initial=0)


class _Assessor:
    def __init__(
        self,
        source: TraceSource,
        grouping: Grouping,
        settings: TvlaSettings,
        save_in: Path | None,
        label: str,
    ) -> None:
        self.source, self.grouping, self.settings, self.save_in, self.label = (
            source,
            grouping,
            settings,
            save_in,
            label,
        )
        self.samples = source.sample_range(settings.samples)
        self.tests = count_tests(source, settings)

    def run(self) -> Assessment:
        counts = growth_counts(self.source.n_traces)
        t_values, growth, flaws = self._univariate(counts)
        sizes, peaks, timing = growth[:, :2], growth[:, 2:-1], growth[:, -1]
        summary = {
            "origin": self.source.origin,
            "traces": self.source.n_traces,
            "groups": self.grouping.description,
            "group_sizes": [int(size) for size in sizes[-1]],
            "samples": [self.samples.start, self.samples.stop],
            "alpha": self.settings.alpha,
            "tests": self.tests,
            "effect_size": self.settings.effect_size,
            "traces_for_effect_size": thresholds.traces_for_effect(
                self.settings.alpha, self.tests, self.settings.effect_size
            ),
            **self._sensitivity(sizes),
            **flaws,
            "orders": {
                str(order): self._describe(t, self._decide(counts, sizes, peaks[:, order - 1]), sizes)
                for order, t in t_values.items()
            },
            "timing": self._decide(counts, sizes, timing) if "length" in self.source.fields else None,
            "pairs": self._pairs() if self.settings.pairs else None,
        }
        return Assessment(summary, t_values)

    def _limits(self, sizes: np.ndarray) -> Any:
        return thresholds.threshold(self.settings.alpha, self.tests, sizes.min(axis=-1) - 1)

    def _sensitivity(self, sizes: np.ndarray) -> dict[str, float]:
        if sizes[-1].min() < MIN_GROUP:
            raise InputError(
                f"The groups of {self.source.name} have {sizes[-1, 0]:.0f} and "
                f"{sizes[-1, 1]:.0f} traces, and a "
                f"test needs {MIN_GROUP} or more in each. Use more traces."
            )
        limit = float(self._limits(sizes[-1]))
        return {"threshold": limit, "detectable_effect": thresholds.detectable_effect(limit, *sizes[-1])}

    def _decide(self, counts: list[int], sizes: np.ndarray, peaks: np.ndarray) -> dict[str, Any]:
        limits, shown = self._limits(sizes), sizes.min(axis=1) >= MIN_GROUP
        above = (peaks > limits) & shown
        growth = {
            "traces": np.array(counts)[shown].tolist(),
            "max_abs_t": rounded(peaks[shown]),
            "threshold": rounded(limits[shown]),
        }
        return {
            "max_abs_t": number(peaks[-1]),
            "leaks": bool(above[-1]),
            "detected_at": holds_from(counts, above),
            "growth": growth,
        }

    def _describe(self, t: np.ndarray, decision: dict[str, Any], sizes: np.ndarray) -> dict[str, Any]:
        magnitude = np.nan_to_num(np.abs(t))
        worst = int(magnitude.argmax())
        return {
            "sample": self.samples[worst],
            "t": number(np.nan_to_num(t[worst])),
            **decision,
            "leaking_samples": int(np.count_nonzero(magnitude > self._limits(sizes[-1]))),
            "samples_over_4_5": int(np.count_nonzero(magnitude > 4.5)),
            "untested_samples": int(np.count_nonzero(np.isnan(t))),
            "curve": envelope(t, self.samples.start),
        }

    def _univariate(self, counts: list[int]) -> tuple[dict[int, np.ndarray], np.ndarray, dict[str, int]]:
        """t by order; rows of (group sizes, peak of each order, |t| of the lengths) at each count; flaws."""
        highest = self.settings.orders[-1]
        fields = [*self.grouping.fields, *{"clipped"} & set(self.source.fields)]
        curves, growths, clipped, constant = [], [], 0, 0
        for columns in passes(self.samples, 16 * (2 * highest + 2)):
            scan = Scan(
                self.label,
                self.source,
                lambda: Bundle(samples=TTest(highest), lengths=TTest(1), totals=Totals()),
                self._feed,
                columns,
                fields,
            )
            total, growth = scan.run(
                counts, self._observe, self.save_in, [highest, self.grouping.description]
            )
            curves.append(self._tested(total["samples"]))
            growths.append(growth)
            constant += int(np.count_nonzero(total["samples"].constant()))
            clipped = max(clipped, int(total["totals"]["clipped"]))
        t = np.concatenate(curves, axis=1)
        return (
            {order: t[order - 1] for order in self.settings.orders},
            np.max(growths, axis=0),
            {"clipped_traces": clipped, "constant_samples": constant},
        )

    def _feed(self, total: Bundle, batch: Batch) -> None:
        groups = self.grouping.of(batch)
        total["samples"].update(batch.traces, groups, batch.lengths)
        total["totals"].update(
            sizes=np.bincount(groups, minlength=2), clipped=np.count_nonzero(batch.fields.get("clipped", 0))
        )
        if "length" in batch.fields:
            total["lengths"].update(batch.fields["length"][:, None], groups)

    def _tested(self, test: TTest) -> np.ndarray:
        counts, t = test.counts(), test.t_or_nan()
        t[:, counts.min(axis=0) < MIN_GROUP] = np.nan
        t[:, counts.max(axis=0) == 0] = 0  # padding that no trace reaches
        return t

    def _observe(self, total: Bundle) -> list[float]:
        timing = _largest(total["lengths"].t_or_nan()) if total["lengths"].state() else 0
        return [*total["totals"]["sizes"], *_largest(self._tested(total["samples"]), axis=1), timing]

    def _pairs(self) -> dict[str, Any]:
        assert self.settings.pairs
        window = self.source.shared_by_all(self.source.sample_range(pair_window(self.settings, self.samples)))
        counts = growth_counts(
            min(self.settings.pairs.traces or self.source.n_traces, self.source.n_traces), per_decade=3
        )
        step = -(-len(window) // _PAIR_MAP_CELLS)
        heat = np.zeros((-(-len(window) // step),) * 2)
        worst: list[tuple[float, int, int]] = []
        growths, leaking, untested = [], 0, 0
        tiles = [window[at : at + _PAIR_TILE] for at in range(0, len(window), _PAIR_TILE)]
        for left, right in combinations_with_replacement(tiles, 2):
            t, growth = self._pair_tile(left, right, counts)
            growths.append(growth)
            untested += int(np.count_nonzero(np.isnan(t)))
            magnitude = np.nan_to_num(np.abs(t))
            leaking += int(np.count_nonzero(magnitude > self._limits(np.array(growth[-1][:2]))))
            np.maximum.at(
                heat, np.ix_(*((np.array(side) - window.start) // step for side in (left, right))), magnitude
            )
            rows, columns = np.unravel_index(np.argsort(-magnitude, axis=None)[:_LISTED_PAIRS], t.shape)
            worst += [
                (number(magnitude[row, column]), left[row], right[column])
                for row, column in zip(rows, columns, strict=True)
            ]
        sizes, peaks = np.max(growths, axis=0)[:, :2], np.max(growths, axis=0)[:, 2]
        worst.sort(reverse=True)
        sensitivity = self._sensitivity(sizes)
        return {
            "traces": counts[-1],
            "samples": [window.start, window.stop],
            "pair": list(worst[0][1:]),
            **sensitivity,
            **self._decide(counts, sizes, peaks),
            "leaking_pairs": leaking,
            "untested_pairs": untested,
            "strongest": [
                {"abs_t": t, "pair": pair}
                for t, *pair in worst[:_LISTED_PAIRS]
                if t > sensitivity["threshold"]
            ],
            "map": {
                "first": window.start,
                "step": step,
                "max_abs_t": [[round(number(t), 1) for t in row] for row in heat],
            },
        }

    def _pair_tile(self, left: range, right: range, counts: list[int]) -> tuple[np.ndarray, list[np.ndarray]]:
        def feed(test: PairTTest, batch: Batch) -> None:
            others = None if left == right else batch.traces[:, -len(right) :]
            test.update(batch.traces[:, : len(left)], self.grouping.of(batch), others)

        def distinct(test: PairTTest) -> np.ndarray:
            return np.triu(test.t_or_nan(), 1) if left == right else test.t_or_nan()

        label = f"Pairs {left.start}:{left.stop} × {right.start}:{right.stop}"
        scan = Scan(label, self.source, PairTTest, feed, range(left.start, right.stop), self.grouping.fields)
        test, growth = scan.run(
            counts,
            lambda test: [*test.counts(), _largest(distinct(test))],
            self.save_in,
            self.grouping.description,
        )
        return distinct(test), growth
