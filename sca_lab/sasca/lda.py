"""Linear discriminant analysis: Gaussian templates with one covariance, in a few dimensions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sca_lab.stats.accumulator import Accumulator, State, checked_labels, checked_traces
from sca_lab.support.errors import InputError
from sca_lab.support.jit import frozen, kernel

# Added to the covariance, as a share of each point's variance, so that noise-free, constant or
# repeated points still give probabilities.
_RIDGE = 1e-9


class Template(NamedTuple):
    """Each class's log-likelihood is `weights @ points + bias`, up to a constant."""

    weights: NDArray[np.float64]  # classes × points
    bias: NDArray[np.float64]

    def probabilities(self, points: Any) -> NDArray[np.float64]:
        """Shaped traces × classes, under a uniform prior."""
        scores = np.asarray(points) @ self.weights.T + self.bias
        likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
        return likelihoods / likelihoods.sum(axis=1, keepdims=True)


@kernel
def _add_by_class(rows: Any, labels: Any, sums: Any) -> None:
    for row in range(len(rows)):
        source, target = rows[row], sums[labels[row]]
        for at in range(np.uint64(len(source))):
            target[at] += source[at]


class Lda(Accumulator):
    """The class sums and scatter of one variable's points of interest."""

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.n_classes = n_classes

    def update(self, points: Any, labels: Any) -> None:
        points = checked_traces(points, len(self._state["origin"]) if self._state else None)
        labels = checked_labels(np.ravel(labels), len(points), self.n_classes, "labels")[:, 0]
        if not len(points):
            return
        width = points.shape[1] + 1
        if not self._state:
            shapes = {"sums": (self.n_classes, width), "products": (width, width)}
            self._state = {"origin": points[0].astype(np.float64)} | {
                k: np.zeros(shape) for k, shape in shapes.items()
            }
        rows = np.empty((len(points), width))  # the last column is 1, so that its sums are counts
        rows[:, -1] = 1
        with np.errstate(invalid="ignore"):
            np.subtract(points, self._state["origin"], out=rows[:, :-1])
            self._state["products"] += rows.T @ rows
        _add_by_class(rows, frozen(labels.astype(np.uint16)), self._state["sums"])

    def _absorb(self, other: State) -> None:
        move = np.eye(len(other["products"]))
        move[-1, :-1] = other["origin"] - self._state["origin"]
        self._state["sums"] += other["sums"] @ move
        self._state["products"] += move.T @ other["products"] @ move

    def fit(self, dimensions: int, class_of: Any = None, on_a_line: bool = False) -> Template:
        """`class_of` maps each label to a coarser class, to profile a slice of the variable.

        With `on_a_line`, a class's mean is linear in its number, as for Hamming weights. That takes far
        fewer traces, and none of the rare classes.
        """
        sums, products = self._get("sums"), self._get("products")
        if class_of is not None:
            sums = (np.arange(int(np.max(class_of)) + 1)[:, None] == class_of) @ sums
        counts, total = sums[:, -1], products[-1, -1]
        if np.count_nonzero(counts) < (2 if on_a_line else len(counts)):
            raise InputError(f"Class {counts.argmin()} never occurs among the {total:,.0f} profiling traces.")
        if not np.isfinite(products).all():
            raise InputError("A point of interest holds an infinite or NaN sample.")
        mean = products[-1, :-1] / total
        scatter = products[:-1, :-1] - total * np.outer(mean, mean)
        if on_a_line:
            numbers = np.arange(len(counts)) - counts @ np.arange(len(counts)) / total
            means, dimensions = np.outer(numbers, numbers @ sums[:, :-1] / (counts @ numbers**2)), 1
        else:
            means = sums[:, :-1] / counts[:, None] - mean
        between = (means.T * counts) @ means
        ridge = _RIDGE * np.where(scatter.diagonal() > 0, scatter.diagonal(), 1)
        whiten = np.linalg.inv(np.linalg.cholesky((scatter - between + np.diag(ridge)) / total))
        _, directions = np.linalg.eigh(whiten @ between @ whiten.T)
        project = directions[:, ::-1][:, : min(dimensions, len(counts) - 1)].T @ whiten
        centres = means @ project.T
        weights = centres @ project
        return Template(weights, -(centres**2).sum(axis=1) / 2 - weights @ (mean + self._state["origin"]))
