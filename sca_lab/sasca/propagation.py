"""Belief propagation on a cipher's attack graph: shares → intermediate → key word.

The graph is a tree for each key word, so one pass towards the key is exact. Across traces the
messages to the key are multiplied as sums of logarithms, which cannot underflow.

Arrays keep traces in their last axis, so that every step runs over long contiguous rows.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.ciphers.base import Bytes
from sca_lab.support.jit import frozen, kernel

Floats = NDArray[np.float64]

# No single observation may rule a value out: an outlier would otherwise veto the right key for good.
FLOOR = 1e-12


@cache
def _hadamard(size: int) -> np.ndarray:
    return np.ones((1, 1)) if size == 1 else np.kron([[1.0, 1.0], [1.0, -1.0]], _hadamard(size // 2))


def recombine(log_likelihoods: Floats) -> Floats:
    """The message through the XOR of the shares, by Walsh transform.

    Takes shares × words × values × traces, and overwrites it. Returns log-probabilities of the
    unmasked value, shaped words × values × traces.
    """
    log_likelihoods -= log_likelihoods.max(axis=2, keepdims=True)
    likelihoods = np.exp(log_likelihoods, out=log_likelihoods)
    walsh = _hadamard(likelihoods.shape[2])
    if len(likelihoods) == 1:
        combined = likelihoods[0] / likelihoods[0].sum(axis=1, keepdims=True)
    else:
        spectrum = np.ones(likelihoods.shape[1:])
        for share in likelihoods:
            spectrum *= walsh @ share
            spectrum /= spectrum[:, :1].copy()  # the total probability
        combined = (walsh / len(walsh)) @ spectrum
    return np.log(np.maximum(combined, FLOOR, out=combined), out=combined)


@kernel
def _add_messages(log_probabilities: Any, table: Any, public: Any, by_public: Any, scores: Any) -> None:
    # Traces with the same public word map values to keys in the same way, so they are summed first.
    for word in range(len(scores)):
        by_public[:] = 0.0
        labels = public[word]
        for value in range(len(by_public)):
            row, sums = log_probabilities[word, value], by_public[value]
            for trace in range(np.uint64(len(labels))):
                sums[labels[trace]] += row[trace]
        for label in range(len(table)):
            for key in range(table.shape[1]):
                scores[word, key] += by_public[table[label, key], label]


def key_scores(log_probabilities: Floats, table: Bytes, public: Bytes) -> Floats:
    """One intermediate's messages to the key, summed over traces: words × key values.

    `public` is words × traces, and `table[public, key]` is the value of the intermediate.
    """
    scores = np.zeros((len(public), table.shape[1]))
    by_public = np.empty((log_probabilities.shape[1], len(table)))
    _add_messages(frozen(log_probabilities), frozen(table), frozen(public), by_public, scores)
    return scores
