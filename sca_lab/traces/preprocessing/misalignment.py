"""Whether traces match each other clearly better once they are shifted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sca_lab.traces.preprocessing.matching import (
    chance_margin,
    correlations,
    fisher,
    independent_samples,
    peak_near,
    stretches,
)

_PAIRS, _FEWEST_PAIRS = 96, 3
_SHORTEST, _LOCAL_LENGTHS, _LONGEST = 16, (128, 1024, 8192), 1 << 15
_MOST_PIECES, _SAMPLES_A_SCALE = 8, 4096
_SIGMAS, _SHARE = 3.2, 0.05
# A free-running sampling clock puts up to a quarter of all pairs one sample apart, and no shift cures that.
_SHARE_ONE_APART = 0.35
_WITHOUT_OPPOSITE = 1.1  # what a lag must gain if the trace is too short to try its opposite


def _pieces(width: int) -> Iterator[tuple[range, int]]:
    """With the largest lag to try for each. Short pieces show a drifting clock and random delays; long ones
    show large shifts and faint patterns."""
    reaches = {length: length // 4 for length in _LOCAL_LENGTHS if length < width // 2}
    reaches[min(width // 2, _LONGEST)] = min(width // 2, _LONGEST)
    if width < _SAMPLES_A_SCALE:
        reaches[width * 7 // 8] = width
    for length, reach in reaches.items():
        if length >= _SHORTEST:
            count = min(max(_SAMPLES_A_SCALE // length, 2), _MOST_PIECES, -(-width // length))
            for start in np.linspace(0, width - length, count, dtype=int).tolist():
                yield range(start, start + length), reach


def _regions(traces: np.ndarray, half: range, lags: range) -> np.ndarray:
    return traces[:, half.start + lags.start : half.stop + lags[-1]]


def _lags(first: np.ndarray, second: np.ndarray, piece: range, reach: int) -> np.ndarray:
    """For each pair, the lag at which the piece matches; 0 unless that beats no lag by more than chance.

    One half of the piece chooses the lag and the other judges it, so that a lucky match counts for nothing.
    """
    width, middle = first.shape[1], len(piece) // 2
    inner, outer = sorted(
        (piece[:middle], piece[middle:]), key=lambda half: abs(half.start + half.stop - width)
    )
    tried, judged = (
        range(-min(part.start, reach), min(width - part.stop, reach) + 1) for part in (piece, inner)
    )
    lags = tried.start + correlations(
        first[:, outer.start : outer.stop], _regions(second, outer, tried)
    ).argmax(axis=1)
    if np.count_nonzero(lags) < _FEWEST_PAIRS:
        return np.zeros_like(lags)
    patterns, regions = first[:, inner.start : inner.stop], _regions(second, inner, judged)
    r, rows, unmoved = (
        correlations(patterns, regions),
        np.arange(len(lags)),
        np.full(len(lags), -judged.start),
    )
    # Another turn of a loop can match better without any shift: it may be sampled at a more similar phase,
    # or meet a slower clock in the same state. In the second case the opposite lag matches as well.
    slack = 2 * (np.abs(lags) > 8)  # for a pair that is itself a sample apart
    near = peak_near(r, unmoved)
    opposite = np.maximum.reduce([peak_near(r, unmoved - lags + side * slack) for side in (-1, 0, 1)])
    rival = fisher(near) + 2 * (fisher(opposite) - fisher(near)).clip(0)
    rival = np.where(opposite > -1, rival, fisher(near * _WITHOUT_OPPOSITE))
    rival = np.where(np.abs(lags) > 1, rival, fisher(r[rows, unmoved]))
    independent = independent_samples(patterns, stretches(regions, unmoved + lags, len(inner)))
    clear = fisher(r[rows, unmoved + lags]) - rival > chance_margin(independent, _SIGMAS)
    return np.where(clear, lags, 0)


def find_misalignment(specimens: np.ndarray, first_sample: int = 0) -> dict[str, Any] | None:
    """The piece in which most pairs of traces are out of step, or None if too few are in any."""
    rows = np.unique(np.linspace(0, len(specimens) - 1, _PAIRS, dtype=int))
    first = specimens[rows]
    worst: dict[str, Any] | None = None
    second = np.roll(first, max(len(rows) * 3 // 8, 1), axis=0)  # far apart, so that slow drift shows
    for piece, reach in _pieces(specimens.shape[1]):
        lags = np.abs(_lags(first, second, piece, reach))
        apart = np.count_nonzero(lags)
        many = np.count_nonzero(lags > 1) >= _SHARE * len(rows) or apart >= _SHARE_ONE_APART * len(rows)
        if many and apart >= _FEWEST_PAIRS and (worst is None or apart > worst["pairs_apart"]):
            worst = {
                "pairs": len(rows),
                "pairs_apart": int(apart),
                "typical_lag": int(np.median(lags[lags > 0])),
                "samples": [int(first_sample + piece.start), int(first_sample + piece.stop)],
            }
    return worst
