"""Elastic alignment: dynamic time warping onto a reference, with a price on every change of lag.

Plain warping picks whichever neighbour is nearest to the reference's value, and so erases the very
differences that a test looks for. Here one sample's misfit is capped below the price of a detour.
"""

from typing import Any

import numpy as np

from sca_lab.support import simd
from sca_lab.support.buffers import aligned_empty
from sca_lab.support.jit import frozen, helper, inlined, kernel
from sca_lab.traces.preprocessing.misalignment import find_misalignment

# Costs count variances of the noise.
_MOST_MISFIT, _STEP = 9.0, 10.0
_JUMP_SIGMAS = 4.5  # of what a jump can gain by trading one stretch of noise for another
_BLOCK = 4  # samples that share one lag
_LANES = 16
_ROUNDS = 4
_OUTER_REACH, _OUTER_SHARE = 0.8, 0.03
_LEAST_NOISE = 0.02  # of the reference's variance, so that in clean traces the data never steers the warp


@inlined
def _lesser(vector: Any, other: Any) -> Any:
    """NaN gives way to the other."""
    return simd.where(vector < other, vector, other)


@helper
def _forward(trace: Any, reference: Any, jump_price: float, barred: Any, costs: Any, least: Any) -> None:
    """`costs[b + 1, _LANES + lag]` is that of the best path which has this lag in block b, less `least[b]`,
    the lowest of the row before. The row's first lanes are scratch."""
    for block in range(len(costs) - 1):
        before, after = costs[block], costs[block + 1]
        lowest = simd.splat(np.inf, np.float32, _LANES)
        for lag in range(0, len(barred), _LANES):
            at = _LANES + lag
            step = _lesser(simd.load(before, at - 1, _LANES), simd.load(before, at + 1, _LANES)) + _STEP
            cost = _lesser(_lesser(step, simd.load(before, at, _LANES)) - least[block], jump_price)
            for sample in range(block * _BLOCK, min((block + 1) * _BLOCK, len(reference))):
                misfit = simd.load(trace, sample + lag, _LANES) - reference[sample, 0]
                cost += _lesser(misfit * misfit * reference[sample, 1], _MOST_MISFIT)
            cost += simd.load(barred, lag, _LANES)
            simd.store(after, at, cost)
            lowest = _lesser(cost, lowest)
        for half in (8, 4, 2, 1):
            simd.store(after, 0, lowest)
            lowest = _lesser(lowest, simd.load(after, half, _LANES))
        least[block + 1], after[_LANES - 1] = simd.first_lane(lowest), np.inf


@helper
def _backward(costs: Any, least: Any, jump_price: float, at: int, places: Any) -> None:
    """Of equal paths, the one that keeps its lag."""
    for block in range(len(costs) - 1, 0, -1):
        row = costs[block]
        side = at - 1 if row[at - 1] < row[at + 1] else at + 1
        if least[block] + (jump_price if block < len(costs) - 1 else 0) < min(row[at], row[side] + _STEP):
            at = _LANES
            while row[at] > least[block]:
                at += 1
        elif row[side] + _STEP < row[at]:
            at = side
        for sample in range((block - 1) * _BLOCK, min(block * _BLOCK, len(places))):
            places[sample] = sample + at - _LANES


@kernel
def _warp(
    traces: Any, reference: Any, jump_price: float, barred: Any, costs: Any, least: Any, places: Any
) -> None:
    unmoved = _LANES + (traces.shape[1] - _LANES - len(reference)) // 2
    costs[0, :] = _STEP  # a path may start anywhere, but prefers no lag
    costs[0, unmoved] = least[0] = 0
    for row in range(len(traces)):
        _forward(traces[row], reference, jump_price, barred, costs, least)
        _backward(costs, least, jump_price, unmoved, places[row])


class ElasticAligner:
    """Its regions are the reference's samples with `max_shift` more on either side."""

    def __init__(self, anchor: np.ndarray, regions: np.ndarray, max_shift: int) -> None:
        """The reference starts as the `anchor`, and becomes the mean of the regions warped onto it."""
        self._max_shift, self._level = max_shift, float(_finite_mean(anchor))
        self._scale = float(np.sqrt(_finite_mean((anchor.astype(np.float64) - self._level) ** 2))) or 1.0
        regions = self._standardised(regions)
        mean = self._standardised(anchor)[max_shift:-max_shift].astype(np.float64)
        noise = np.full(len(mean), 0.25)
        for _ in range(_ROUNDS):
            self._reference = np.stack([mean, 1 / noise], axis=1).astype(np.float32)
            warped = np.take_along_axis(regions, self._places(regions), 1)
            mean = _finite_mean(warped, axis=0)
            variances = _finite_mean((warped - mean) ** 2, axis=0)
            # Samples that vary with the data count for less.
            noise = variances.clip(max(variances.mean(), _LEAST_NOISE * mean.var(), 1e-9))
        self._reference = np.stack([mean, 1 / noise], axis=1).astype(np.float32)

    def judge(self, regions: np.ndarray) -> dict[str, Any]:
        """The share of these traces' variance that the reference explains, and if they need more reach."""
        regions, mean = self._standardised(regions), self._reference[:, 0].astype(np.float64)
        places, apart = self._places(regions), find_misalignment(regions)
        misfit = _finite_mean((np.take_along_axis(regions, places, 1) - mean) ** 2)
        # A warp that cannot reach the right place still finds a likeness, anywhere within its reach.
        far_out = np.abs(places - np.arange(len(mean)) - self._max_shift) > _OUTER_REACH * self._max_shift
        beyond = apart and apart["typical_lag"] > self._max_shift
        return {
            "explained": round(float(mean.var() / max(mean.var() + misfit, 1e-30)), 4),
            "falls_short": bool(far_out.mean() > _OUTER_SHARE or beyond),
        }

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            levelled = np.subtract(values, self._level, dtype=np.result_type(values, np.float32))
            return (levelled / self._scale).astype(np.float32, copy=False)

    def _places(self, standardised: np.ndarray) -> np.ndarray:
        length, span = len(self._reference), 2 * self._max_shift
        barred = np.where(np.arange(span // _LANES * _LANES + _LANES) > span, np.inf, 0).astype(np.float32)
        costs = aligned_empty((-(-length // _BLOCK) + 1, len(barred) + 2 * _LANES), np.float32)
        costs.fill(np.inf)
        traces, places = (
            np.pad(standardised, [(0, 0), (0, _LANES)]),
            np.empty((len(standardised), length), np.int32),
        )
        jump_price = _JUMP_SIGMAS * (4 * span) ** 0.5
        _warp(
            frozen(traces),
            self._reference,
            jump_price,
            barred,
            costs,
            np.empty(len(costs), np.float32),
            places,
        )
        return places

    def places(self, regions: np.ndarray) -> np.ndarray:
        """For each sample of the reference, the column of each region that belongs there."""
        return self._places(self._standardised(regions))


def _finite_mean(values: np.ndarray, axis: int | None = None) -> Any:
    finite = np.isfinite(values)
    return np.where(finite, values, 0).sum(axis, np.float64) / np.maximum(finite.sum(axis), 1)
