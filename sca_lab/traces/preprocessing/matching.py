"""How well a pattern matches a trace at each lag, and how much of a better match can be chance."""

from typing import Any

import numpy as np
from scipy import fft

from sca_lab.support.jit import frozen, helper, kernel

_SHARPER = 1.5  # a peak made of many frequencies rises higher than a cosine
_PERFECT = 1 - 1e-5  # beyond this, single precision cannot tell two matches apart


def centred(rows: np.ndarray) -> np.ndarray:
    """Each row less its mean and scaled into ±1, in single precision. An infinity becomes the row's
    extreme, and NaN its mean."""
    rows = rows.astype(np.result_type(rows, np.float32))
    with np.errstate(all="ignore"):
        means = rows.mean(axis=1, keepdims=True)
        for row in np.flatnonzero(~np.isfinite(means)):
            finite = rows[row, np.isfinite(rows[row])]
            finite = finite if len(finite) else np.zeros(1)
            means[row] = finite.mean(dtype=np.float64)
            np.nan_to_num(rows[row], copy=False, nan=means[row, 0], posinf=finite.max(), neginf=finite.min())
        rows -= means
    reach = np.maximum(rows.max(axis=1, keepdims=True), -rows.min(axis=1, keepdims=True))
    rows /= np.where(reach > 0, reach, 1)
    return rows.astype(np.float32, copy=False)


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = centred(rows)
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-30)[:, None]


@kernel
def _normalise(products: Any, regions: Any, length: int, r: Any) -> None:
    """Divide by the spread of each stretch of `length` samples. A flat stretch matches nothing."""
    for row in range(len(r)):
        values, spreads, total, squares = regions[row], r[row], 0.0, 0.0
        for at in range(np.uint64(length - 1)):
            total += values[at]
            squares += np.float64(values[at]) ** 2
        entering, share = values[length - 1 :], 1 / length
        for lag in range(np.uint64(len(spreads))):
            new, old = np.float64(entering[lag]), np.float64(values[lag])
            spreads[lag] = squares + new * new - (total + new) ** 2 * share
            total += new - old
            squares += new * new - old * old
        flat, product = np.float32(1e-9 * length), products[row]
        for lag in range(np.uint64(len(spreads))):
            spreads[lag] = product[lag] / np.sqrt(spreads[lag]) if spreads[lag] > flat else np.float32(0)


def correlations(patterns: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Pearson's r of a pattern at every place within each region. There is one pattern, or one a region.

    >>> correlations(np.array([[0, 2, 1]]), np.array([[5, 5, 5, 9, 7]])).round(2).clip(0)
    array([[0., 0., 1.]], dtype=float32)
    """
    regions, length = centred(regions), patterns.shape[1]
    size = fft.next_fast_len(regions.shape[1], real=True)
    spectra = fft.rfft(regions, size)
    spectra *= fft.rfft(_unit(patterns), size).conj()
    r = np.empty((len(regions), regions.shape[1] - length + 1), np.float32)
    _normalise(fft.irfft(spectra, size), frozen(regions), length, r)
    return r


def fisher(r: Any) -> Any:
    """The scale on which the chance spread of a correlation no longer depends on its size."""
    return np.arctanh(np.clip(r, 0, _PERFECT))


@helper
def summit(r: Any, at: int) -> float:
    """How high a peak rises between its samples, going by the cosine through three of them."""
    before, top, after = r[max(at - 1, 0)], r[at], r[min(at + 1, len(r) - 1)]
    cosine = max((before + after) / (2 * top), 0.0)  # a sharper one would only magnify noise
    if not (top > 0 and before <= top >= after and cosine < 1):
        return top
    return top + _SHARPER * (np.sqrt(top * top + (after - before) ** 2 / (4 - 4 * cosine * cosine)) - top)


@kernel
def _peak_near(r: Any, columns: Any, heights: Any) -> None:
    for row in range(len(r)):
        heights[row] = -1
        for at in range(max(columns[row] - 1, 0), min(columns[row] + 2, r.shape[1])):
            heights[row] = max(heights[row], summit(r[row], at))


def peak_near(r: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The most that each row reaches within a sample of its column; −1 if that lies outside."""
    heights = np.empty(len(r))
    _peak_near(frozen(r), columns.astype(np.int64), heights)
    return heights


def stretches(regions: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """`length` samples of each row, from that row's start."""
    return np.lib.stride_tricks.sliding_window_view(regions, length, axis=1)[np.arange(len(regions)), starts]


def independent_samples(patterns: np.ndarray, matched: np.ndarray) -> float:
    """How many independent values the misfit between patterns and their best matches is worth.

    That is fewer than its length where neighbouring samples are alike, or a few hold most of it.
    """
    misfit, slope = (
        _unit(matched) - _unit(patterns),
        _unit(np.gradient(_unit(matched) + _unit(patterns), axis=1)),
    )
    misfit = _unit(misfit - slope * np.einsum("ij,ij->i", misfit, slope)[:, None])  # less a part-sample shift
    misfit, length = misfit[misfit.any(axis=1)], misfit.shape[1]
    if not len(misfit):
        return length
    power = (np.abs(fft.rfft(misfit)) ** 2).mean(axis=0)
    kurtosis = length * np.median(((misfit * misfit) ** 2).sum(axis=1))
    return float(length * power.mean() ** 2 / (power**2).mean() * min(3 / kurtosis, 1))


def chance_margin(independent: float, sigmas: float) -> float:
    """By how much, on Fisher's scale, one lag must beat another for that not to be chance."""
    return float(sigmas * np.sqrt(2 / max(independent - 3, 0.1)))
