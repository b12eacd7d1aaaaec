"""Static alignment: one shift for each trace, at which a pattern correlates best."""

from typing import Any, NamedTuple

import numpy as np

from sca_lab.support.jit import frozen, kernel
from sca_lab.traces.preprocessing.matching import (
    centred,
    chance_margin,
    correlations,
    fisher,
    independent_samples,
    stretches,
    summit,
)

_SIGMAS = 4.0
_RIVAL_SHARE = 0.5  # of the margin; a wrong peak seldom leads by more
_LOG_ODDS_TO_CLIMB = 6
_ROUNDS = 3


class Matches(NamedTuple):
    shifts: np.ndarray
    correlations: np.ndarray
    unsure: np.ndarray  # no clear match, or a shift that another one equals


@kernel
def _peaks(r: Any, columns: Any, heights: Any) -> None:
    """The highest peak, the next highest, and the one uphill from the middle."""
    for row in range(len(r)):
        values, last = r[row], r.shape[1] - 1
        near = last // 2
        step = 1 if values[near + 1] > values[near - 1] else -1
        while 0 <= near + step <= last and values[near + step] > values[near]:
            near += step
        best, second, bar = (summit(values, near), near), (-1.0, near), 0.0
        for at in range(len(values)):
            value = values[at]
            if value <= bar or at == near or value < values[min(at + 1, last)]:
                continue
            if at == 0 or value > values[at - 1]:
                peak = summit(values, at), at
                if peak[0] > second[0]:
                    best, second = (peak, best) if peak[0] > best[0] else (best, peak)
                bar = second[0] / 2  # spares the low peaks, which could hardly rise that far
        for rank, (height, column) in enumerate((best, second, (summit(values, near), near))):
            heights[rank, row], columns[rank, row] = height, column


class StaticAligner:
    """Its regions are the pattern's samples with `max_shift` more on either side.

    A trace moves only for a match that is better than chance. Otherwise noise would scatter traces that
    were in step, among the cycles of a clock or at random, and so hide their leakage.
    """

    def __init__(self, anchor: np.ndarray, regions: np.ndarray, max_shift: int, slack: int) -> None:
        """The pattern starts as that of the `anchor`, and becomes the mean of the regions aligned to it.

        `slack` is how far a warp that follows can correct a shift. The misfit is then mostly what that warp
        will remove, so it says nothing about the noise.
        """
        self._slack = slack
        self._max_shift, length = max_shift, regions.shape[1] - 2 * max_shift
        self._pattern = anchor[None, max_shift : max_shift + length]
        for _ in range(_ROUNDS):
            best = correlations(self._pattern, regions).argmax(axis=1)
            matched = stretches(regions, best, length)
            self._independent = length if slack else independent_samples(self._pattern, matched)
            shifts, _, unsure = self.match(regions)
            if not unsure.all():
                aligned = stretches(regions, shifts + max_shift, length)[~unsure]
                self._pattern = centred(aligned).mean(axis=0, keepdims=True)

    def match(self, regions: np.ndarray) -> Matches:
        r, unmoved = correlations(self._pattern, regions), self._max_shift
        columns, heights = np.empty((3, len(r)), np.int64), np.empty((3, len(r)))
        _peaks(frozen(r), columns, heights)
        rows, margin = np.arange(len(r)), chance_margin(self._independent, _SIGMAS)
        best, second, near = fisher(heights)
        # The likelihood ratio of the two lags, as 1 − r² is the share that the pattern leaves unexplained.
        odds = self._independent * np.log(
            np.cosh(fisher(r[rows, columns[2]])) / np.cosh(fisher(r[:, unmoved]))
        )
        climbs, jumps = (near > margin) & (odds > _LOG_ODDS_TO_CLIMB), best - near > margin
        chosen = np.where(jumps & (best > margin), columns[0], np.where(climbs, columns[2], unmoved))
        score = fisher(r[rows, chosen])
        lead = np.where(chosen == columns[0], best - second, near - best)
        rival = np.where(chosen == columns[0], columns[1], columns[0])
        contested = (lead < _RIVAL_SHARE * margin) & (np.abs(rival - chosen) > self._slack)
        unsure = (score <= margin) | (contested & (np.abs(chosen - unmoved) > 1))
        return Matches(chosen - unmoved, r[rows, chosen], unsure)
