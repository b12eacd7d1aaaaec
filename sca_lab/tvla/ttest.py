"""Welch's t-test between two groups of traces, from accumulated moments (Schneider and Moradi, 2015)."""

import numpy as np
from numpy.typing import NDArray

from sca_lab.stats.moments import MAX_POWER, Moments
from sca_lab.stats.pair_moments import PairMoments
from sca_lab.support.errors import InputError

Floats = NDArray[np.float64]

MAX_ORDER = MAX_POWER // 2
# Below this share of the mean square, a variance is rounding error.
_ROUNDING = 1e-11


def _welch(difference: Floats, variances: Floats, counts: Floats) -> Floats:
    """`variances` are divided by n, and shaped like `counts`: groups first. NaN marks what is undefined."""
    error = np.sqrt((variances / (counts - 1)).sum(axis=0))
    t = np.where((error == 0) & (difference == 0), 0.0, difference / error)
    return np.where((counts.min(axis=0) >= 2) & np.isfinite(error), t, np.nan)


def _welch_of_powers(means: Floats, mean_squares: Floats, counts: Floats) -> Floats:
    """Where both groups are constant, rounding alone must not part them."""
    variances = mean_squares - means**2
    variances[variances < _ROUNDING * mean_squares] = 0
    difference = means[0] - means[1]
    difference[
        (variances.max(axis=0) == 0) & (difference**2 <= _ROUNDING * np.maximum(mean_squares.max(axis=0), 0))
    ] = 0
    return _welch(difference, variances, counts)


def _require_both_groups(counts: Floats) -> None:
    for group, count in enumerate(counts.reshape(2, -1).max(axis=1)):
        if count < 2:
            raise InputError(
                f"Group {group} has {count:.0f} traces, and a t-test needs 2 or more in each group."
            )


class TTest(Moments):
    """Group 0 against group 1, at every sample and every order up to `max_order`.

    Order 2 compares squared deviations from each group's mean; orders 3 and 4 compare powers of
    the samples standardised within each group. Variances are divided by n − 1.

    >>> test = TTest(max_order=1)
    >>> test.update([[1, 7], [2, 7], [5, 7], [6, 7]], groups=[0, 0, 1, 1])
    >>> test.t_values().round(2)
    array([[-5.66,  0.  ]])
    """

    def __init__(self, max_order: int = 1) -> None:
        if max_order not in range(1, MAX_ORDER + 1):
            raise InputError(f"max_order must be from 1 to {MAX_ORDER}, not {max_order}.")
        super().__init__(n_groups=2, highest_power=2 * max_order)
        self.max_order = max_order

    def t_values(self) -> Floats:
        """Shaped orders × samples, and never NaN.

        A sample that is the same constant in both groups gives 0, and two different constants give
        an infinite t. Samples that could not be tested give 0 too: `undefined` marks them.
        """
        _require_both_groups(self.counts())
        t = self.t_or_nan()
        return np.where(np.isnan(t), 0.0, t)

    def undefined(self) -> NDArray[np.bool_]:
        """Where a sample was infinite or NaN, or a group has fewer than 2 traces; orders × samples."""
        return np.isnan(self.t_or_nan())

    def constant(self) -> NDArray[np.bool_]:
        """The samples that have one and the same value in all traces that reach them, or that none
        reaches."""
        with np.errstate(invalid="ignore"):
            return (self.central(2) == 0).all(axis=0) & (self.mean()[0] == self.mean()[1])

    def t_or_nan(self) -> Floats:
        with np.errstate(all="ignore"):
            return np.stack([self._t(order) for order in range(1, self.max_order + 1)])

    def _t(self, order: int) -> Floats:
        counts, variances = self.counts(), np.maximum(self.central(2), 0)
        if order == 1:
            mean, rounding = self.mean(), self.mean_rounding()
            return _welch((mean[0] - mean[1]) + (rounding[0] - rounding[1]), variances, counts)
        if order == 2:
            return _welch_of_powers(variances, self.central(4), counts)
        t = _welch_of_powers(
            self.central(order) / variances ** (order / 2), self.central(2 * order) / variances**order, counts
        )
        # A constant has no shape to compare. If only one group is constant, order 2 shows it.
        return np.where((variances.min(axis=0) == 0) & (counts.min(axis=0) >= 2), 0.0, t)


class PairTTest(PairMoments):
    """Group 0 against group 1 on the centred product of each pair of samples."""

    def __init__(self) -> None:
        super().__init__(n_groups=2)

    def t_values(self) -> Floats:
        """Shaped left × right, with the conventions of `TTest.t_values`. A sample with itself is order 2."""
        _require_both_groups(self.counts())
        t = self.t_or_nan()
        return np.where(np.isnan(t), 0.0, t)

    def t_or_nan(self) -> Floats:
        with np.errstate(all="ignore"):
            return _welch_of_powers(*self.product_moments(), self.counts()[:, None, None])
