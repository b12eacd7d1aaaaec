"""Moments of the centred product of two samples, for all pairs at once, as matrix products."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.stats.accumulator import Accumulator, State, checked_labels, checked_traces

_BLOCK_ROWS = 2048


def _powers(traces: np.ndarray, origin: np.ndarray) -> NDArray[np.float64]:
    """Columns 1, x and x², where x is the deviation from the origin."""
    width = len(origin)
    powers = np.empty((len(traces), 1 + 2 * width))
    powers[:, 0] = 1
    deviations = np.subtract(traces, origin, out=powers[:, 1 : 1 + width])
    np.square(deviations, out=powers[:, 1 + width :])
    return powers


def _move_origin(products: np.ndarray, by: np.ndarray) -> None:
    """Turn rows 1, x, x² into 1, x + by, (x + by)²."""
    ones, linear, squares = products[0], products[1 : 1 + len(by)], products[1 + len(by) :]
    constant = by[:, None] * ones
    squares += by[:, None] * (2 * linear + constant)
    linear += constant


class PairMoments(Accumulator):
    """For each group, the sums of xᵃyᵇ (a, b ≤ 2) over every x of a left and y of a right window.

    Without a right window, the left one is paired with itself, at half the cost.
    """

    def __init__(self, n_groups: int) -> None:
        super().__init__()
        self.n_groups = n_groups

    def update(self, left: Any, groups: Any, right: Any = None) -> None:
        known = self._state["left origin"].shape[1] if self._state else None
        left = checked_traces(left, known)
        same = right is None
        right = (
            left
            if same
            else checked_traces(right, self._state["right origin"].shape[1] if self._state else None)
        )
        groups = checked_labels(np.ravel(groups), len(left), self.n_groups, "groups")[:, 0]
        if not self._state:
            self._state = {
                "left origin": np.zeros((self.n_groups, left.shape[1])),
                "right origin": np.zeros((self.n_groups, right.shape[1])),
                "products": np.zeros((self.n_groups, 1 + 2 * left.shape[1], 1 + 2 * right.shape[1])),
            }
        for group, (left_origin, right_origin, products) in enumerate(
            zip(*self._state.values(), strict=True)
        ):
            rows = np.flatnonzero(groups == group)
            if len(rows) and not products[0, 0]:
                left_origin[:], right_origin[:] = left[rows[0]], right[rows[0]]
            for first in range(0, len(rows), _BLOCK_ROWS):
                block = rows[first : first + _BLOCK_ROWS]
                with np.errstate(invalid="ignore", over="ignore"):
                    powers = _powers(left[block], left_origin)
                    products += powers.T @ (powers if same else _powers(right[block], right_origin))

    def _absorb(self, other: State) -> None:
        for group, products in enumerate(self._state["products"]):
            if not products[0, 0]:
                for name, values in self._state.items():
                    values[group] = other[name][group]
                continue
            moved = other["products"][group].copy()
            with np.errstate(invalid="ignore"):
                _move_origin(moved, other["left origin"][group] - self._state["left origin"][group])
                _move_origin(moved.T, other["right origin"][group] - self._state["right origin"][group])
                products += moved

    def counts(self) -> NDArray[np.float64]:
        return self._get("products")[:, 0, 0]

    def product_moments(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The mean of each centred product and of its square, shaped groups × left × right."""
        left, right = self._get("left origin").shape[1], self._get("right origin").shape[1]
        means = self._get("products") / np.maximum(self.counts(), 1)[:, None, None]
        with np.errstate(invalid="ignore"):
            for of_group in means:
                _move_origin(of_group, -of_group[1 : 1 + left, 0].copy())
                _move_origin(of_group.T, -of_group[0, 1 : 1 + right].copy())
        return means[:, 1 : 1 + left, 1 : 1 + right], means[:, 1 + left :, 1 + right :]
