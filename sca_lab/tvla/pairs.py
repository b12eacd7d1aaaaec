"""The second-order test over all pairs of a window's samples, tile by tile."""

from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.stats.scan import Scan, growth_counts
from sca_lab.stats.summary import number
from sca_lab.support.threads import pieces
from sca_lab.traces.batch import Batch, TraceSource
from sca_lab.tvla.groups import Grouping
from sca_lab.tvla.rule import Rule, largest
from sca_lab.tvla.settings import PairSettings
from sca_lab.tvla.ttest import PairTTest

_WHOLE_WINDOW, _DEFAULT_WINDOW = 2048, 1024
_TILE = 512
_TILE_BYTES = 120 << 20  # of products and their factors, for each thread
_MAP_CELLS = 128
_LISTED = 20


def pair_window(settings: PairSettings | None, samples: range) -> range:
    """Pairs cost the square of the window, so a long trace is covered whole only if that is asked for."""
    if settings is None:
        return range(0)
    return settings.samples or (samples if len(samples) <= _WHOLE_WINDOW else samples[:_DEFAULT_WINDOW])


def assess_pairs(
    source: TraceSource, grouping: Grouping, window: range, traces: int, rule: Rule, save_in: Path | None
) -> dict[str, Any]:
    """The `tvla.pairs` part of results.json."""
    window, counts = source.shared_by_all(source.sample_range(window)), growth_counts(traces, per_decade=3)
    step = -(-len(window) // _MAP_CELLS)
    heat = np.zeros((-(-len(window) // step),) * 2)
    worst: list[tuple[float, int, int]] = []
    growths, leaking, untested = [], 0, 0
    for left, right in combinations_with_replacement(pieces(window, _TILE), 2):
        t, growth = _test_tile(source, grouping, left, right, counts, save_in)
        growths.append(growth)
        magnitude = np.nan_to_num(np.abs(t))
        untested += int(np.count_nonzero(np.isnan(t)))
        leaking += int(np.count_nonzero(magnitude > rule.limit(growth[-1][:2])))
        cells = ((np.array(side) - window.start) // step for side in (left, right))
        np.maximum.at(heat, np.ix_(*cells), magnitude)
        for row, column in np.transpose(
            np.unravel_index(np.argsort(-magnitude, axis=None)[:_LISTED], t.shape)
        ):
            worst.append((number(magnitude[row, column]), left[row], right[column]))
    overall, worst = np.max(growths, axis=0), sorted(worst, reverse=True)[:_LISTED]
    sensitivity = rule.sensitivity(overall[-1, :2], source.name)
    return {
        "traces": traces,
        "samples": [window.start, window.stop],
        "pair": list(worst[0][1:]),
        **sensitivity,
        **rule.decide(counts, overall[:, :2], overall[:, 2]),
        "leaking_pairs": leaking,
        "untested_pairs": untested,
        "strongest": [{"abs_t": t, "pair": pair} for t, *pair in worst if t > sensitivity["threshold"]],
        "map": {
            "first": window.start,
            "step": step,
            "max_abs_t": [[round(number(t), 1) for t in row] for row in heat],
        },
    }


def _test_tile(
    source: TraceSource,
    grouping: Grouping,
    left: range,
    right: range,
    counts: list[int],
    save_in: Path | None,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """t for left × right, and (group sizes, largest |t|) at each count."""

    def feed(test: PairTTest, batch: Batch) -> None:
        others = None if left == right else batch.traces[:, -len(right) :]
        test.update(batch.traces[:, : len(left)], grouping.of(batch), others)

    def distinct(test: PairTTest) -> np.ndarray:
        return np.triu(test.t_or_nan(), 1) if left == right else test.t_or_nan()

    label = f"Pairs {left.start}:{left.stop} × {right.start}:{right.stop}"
    scan = Scan(label, source, PairTTest, feed, range(left.start, right.stop), grouping.fields, _TILE_BYTES)
    test, growth = scan.run(
        counts, lambda test: [*test.counts(), largest(distinct(test))], save_in, grouping.identity
    )
    return distinct(test), growth
