"""Where the right key stands among all keys, given scores for each of its words."""

import math
import os
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sca_lab.support.errors import InputError

# Relative. Sums of equal terms in another order differ by less, and over 10¹⁰ traces it is still far
# below one unit of log-likelihood.
_TIE = 1e-12
_MAX_BINS = 1 << 14


class KeyRank(NamedTuple):
    """Base-2 logarithms, so 0 is first place. The true rank lies between the bounds."""

    lower: float
    estimate: float
    upper: float


def word_ranks(scores: np.ndarray, key: np.ndarray, tie: float = _TIE) -> np.ndarray:
    """From 1, for scores shaped … × words × values where higher is better. A tie counts against the
    right value."""
    right = scores[..., np.arange(len(key)), key, None]
    return (scores >= right - tie * np.abs(right)).sum(axis=-1)


@cache
def _quiet_config() -> Any:
    from scalib.config import Config

    return Config(n_threads=os.cpu_count() or 1, show_progress=False)


def _merged(costs: np.ndarray) -> list[np.ndarray]:
    """Small words joined into ones of up to 4,096 values. Left to itself, SCALib joins them into
    ones of 65,536, which takes ten times as long."""
    words = [np.zeros(1)]
    for row in costs:
        if len(words[-1]) * len(row) > 4096 and len(words[-1]) > 1:
            words.append(np.zeros(1))
        words[-1] = np.add.outer(words[-1], row).ravel()
    return words


def key_rank(scores: Any, key: Any, accuracy_bits: float = 1) -> KeyRank:
    """`scores` are log-likelihoods, shaped words × values; `key` has the right value of each word.

    >>> key_rank([[0.0, -1.0], [-3.0, 0.0]], [0, 1])
    KeyRank(lower=0.0, estimate=0.0, upper=0.0)
    """
    from scalib.postprocessing import rank_accuracy

    scores, key = np.asarray(scores, np.float64), np.asarray(key)
    if scores.ndim != 2 or key.shape != scores.shape[:1] or not np.all((key >= 0) & (key < scores.shape[1])):
        raise InputError(
            f"Scores shaped {scores.shape} need a key of one value, below their width, for each row."
        )
    if not np.isfinite(scores).all():
        raise InputError("Scores must be finite. Give impossible values a low score, not minus infinity.")
    ranks = word_ranks(scores, key)
    if (ranks == 1).all():
        return KeyRank(0.0, 0.0, 0.0)
    costs = scores.max(axis=1, keepdims=True) - scores
    right = costs[np.arange(len(key)), key].sum()
    if right <= _TIE * np.abs(scores).max():  # only keys that tie with the right one come before it
        tied = float(np.log2(ranks).sum())
        return KeyRank(0.0, tied, tied)
    # A value that alone costs more than the whole right key is behind it by any margin. Capping
    # the cost spends the histogram's bins where the rank is decided.
    capped = np.minimum(costs, 1.25 * right)
    words = _merged(np.array([np.roll(row, -value) for row, value in zip(capped, key.tolist(), strict=True)]))
    with _quiet_config().activate():  # counts in big integers: the other methods' bounds are loose or unsafe
        bounds = rank_accuracy(words, [0] * len(words), accuracy_bits, "histbignum", _MAX_BINS)
    return KeyRank(*(math.log2(min(max(bound, 1), float(scores.shape[1]) ** len(key))) for bound in bounds))
