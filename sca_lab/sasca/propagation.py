"""Belief propagation on a cipher's attack graph: shares → intermediate → key word.

The graph is a tree for each key word, so one pass towards the key is exact. Across traces the
messages to the key are multiplied as sums of logarithms, which cannot underflow.

Arrays keep traces in their last axis, so that every step runs over contiguous vectors.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.ciphers.bits import Bytes
from sca_lab.sasca.transforms import LANES, at_least, constant, exp, fourier, get, log, put, walsh, waves
from sca_lab.support import simd
from sca_lab.support.buffers import aligned_empty
from sca_lab.support.jit import frozen, helper, kernel

Floats = NDArray[np.float64]

# No single observation may rule a value out: an outlier would otherwise veto the right key for good.
FLOOR = 1e-12
_FEW_PUBLIC_WORDS = 256


@helper
def _probabilities(log_likelihoods: Any, first_trace: int, column: Any) -> None:
    most, total = constant(-np.inf), constant(0.0)
    for value in range(len(log_likelihoods)):
        put(column, value, simd.load(log_likelihoods, (value, first_trace), LANES))
        most = at_least(get(column, value), most)
    for value in range(len(log_likelihoods)):
        put(column, value, exp(get(column, value) - most))
        total += get(column, value)
    scale = constant(1.0) / total
    for value in range(len(log_likelihoods)):
        put(column, value, get(column, value) * scale)


@helper
def _xor(shares: Any, first_trace: int, scratch: Any) -> None:
    """The distribution of the shares' XOR, into the first row of `scratch`."""
    result, column, size = scratch[0], scratch[1], shares.shape[1]
    for share in range(len(shares)):
        _probabilities(shares[share], first_trace, column)
        walsh(column, size)
        for value in range(size):
            put(result, value, get(column, value) * (get(result, value) if share else constant(1 / size)))
    walsh(result, size)


@helper
def _sum(shares: Any, first_trace: int, waves: Any, scratch: Any) -> None:
    """The same for their sum modulo an odd number."""
    column, even, odd, cosines, sines = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    real, imaginary, size = scratch[5], scratch[6], shares.shape[1]
    for k in range(size // 2 + 1):  # the spectrum of a certain zero, weighted for the way back
        put(real, k, constant((2 if k else 1) / size))
        put(imaginary, k, constant(0.0))
    for share in range(len(shares)):
        _probabilities(shares[share], first_trace, column)
        for j in range(size // 2 + 1):
            mirrored = get(column, size - j) if j else constant(0.0)
            put(even, j, get(column, j) + mirrored)
            put(odd, j, get(column, j) - mirrored)
        fourier(waves[0], even, cosines)
        fourier(waves[1], odd, sines)
        for k in range(size // 2 + 1):
            a, b, c, d = get(real, k), get(imaginary, k), get(cosines, k), get(sines, k)
            put(real, k, a * c - b * d)
            put(imaginary, k, a * d + b * c)
    fourier(waves[0], real, even)
    fourier(waves[1], imaginary, odd)
    for j in range(size // 2 + 1):
        put(column, size - j, get(even, j) - get(odd, j))
        put(column, j, get(even, j) + get(odd, j))


@kernel
def _recombine(log_likelihoods: Any, waves: Any, scratch: Any, combined: Any) -> None:
    """`log_likelihoods` is words × shares × values × traces."""
    size, result = combined.shape[1], scratch[0]
    for word in range(len(combined)):
        shares = log_likelihoods[word]
        for trace in range(0, combined.shape[2], LANES):
            if len(shares) == 1:
                _probabilities(shares[0], trace, result)
            elif size % 2:
                _sum(shares, trace, waves, scratch)
            else:
                _xor(shares, trace, scratch)
            for value in range(size):
                simd.store(combined, (word, value, trace), log(at_least(get(result, value), FLOOR)))


def recombine(log_likelihoods: Floats) -> Floats:
    """The message through the sum of the shares: XOR if they have 2ⁿ values, and else modular.

    Takes words × shares × values × traces. Returns log-probabilities of the unmasked value, shaped
    words × values × traces.
    """
    words, _, size, traces = log_likelihoods.shape
    if traces % LANES:
        return recombine(np.pad(log_likelihoods, [(0, 0)] * 3 + [(0, -traces % LANES)]))[..., :traces]
    combined, scratch = (
        np.empty((words, size, traces)),
        aligned_empty((7, (size + 4) * LANES), np.float64),
    )
    _recombine(frozen(log_likelihoods), waves(size), scratch, combined)
    return combined


@kernel
def _add_by_public(log_probabilities: Any, public: Any, sums: Any) -> None:
    for word in range(len(sums)):
        labels = public[word]
        for value in range(sums.shape[1]):
            row, target = log_probabilities[word, value], sums[word, value]
            for trace in range(np.uint64(len(labels))):
                target[labels[trace]] += row[trace]


@kernel
def _add_by_key(sums: Any, table: Any, scores: Any) -> None:
    for word in range(len(scores)):
        target = scores[word]
        for public in range(len(table)):
            values, column = table[public], sums[word, :, public]
            if len(column) == 2:  # a choice is faster than a look-up
                zero, one = column[0], column[1]
                for key in range(np.uint64(len(target))):
                    target[key] += one if values[key] else zero
            else:
                for key in range(np.uint64(len(target))):
                    target[key] += column[values[key]]


@kernel
def _add_directly(log_probabilities: Any, public: Any, table: Any, scores: Any) -> None:
    for word in range(len(scores)):
        target = scores[word]
        for trace in range(public.shape[1]):
            values, column = table[public[word, trace]], log_probabilities[word, :, trace]
            for key in range(np.uint64(len(target))):
                target[key] += column[values[key]]


class KeyMessages:
    """One intermediate's messages to the key, summed over traces. `table[public, key]` is its value."""

    def __init__(self, table: Bytes, words: int, values: int) -> None:
        # Traces with the same public word map values to keys in the same way, so they are summed first,
        # unless there are too many such words for that to pay.
        self._table, self._direct = table, np.zeros((words, table.shape[1]))
        self._by_public = np.zeros((words, values, len(table))) if len(table) <= _FEW_PUBLIC_WORDS else None

    def add(self, log_probabilities: Floats, public: Bytes) -> None:
        """Shaped words × values × traces, and words × traces."""
        if self._by_public is None:
            _add_directly(frozen(log_probabilities), frozen(public), frozen(self._table), self._direct)
        else:
            _add_by_public(frozen(log_probabilities), frozen(public), self._by_public)

    def scores(self) -> Floats:
        """Shaped words × key values."""
        scores = self._direct.copy()
        if self._by_public is not None:
            _add_by_key(frozen(self._by_public), frozen(self._table), scores)
        return scores
