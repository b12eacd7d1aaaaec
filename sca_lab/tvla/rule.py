"""The decision rule: one threshold over all the tests of an assessment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sca_lab.stats import thresholds
from sca_lab.stats.summary import holds_from, number, rounded
from sca_lab.support.errors import InputError

# In fewer traces, quantised samples can repeat by chance and look like a difference without noise.
MIN_GROUP = 10


def largest(t: np.ndarray, axis: int | None = None) -> Any:
    """The largest |t| that is defined, or 0."""
    return np.fmax.reduce(np.abs(t), axis=axis, initial=0)


@dataclass(frozen=True)
class Rule:
    alpha: float
    tests: int

    def limit(self, sizes: np.ndarray) -> Any:
        """For the two group sizes in the last axis."""
        return thresholds.threshold(self.alpha, self.tests, sizes.min(axis=-1) - 1)

    def sensitivity(self, sizes: np.ndarray, dataset: str) -> dict[str, float]:
        if sizes.min() < MIN_GROUP:
            raise InputError(
                f"The groups of {dataset} have {sizes[0]:.0f} and {sizes[1]:.0f} traces, "
                f"and a test needs {MIN_GROUP} or more in each. Use more traces."
            )
        limit = float(self.limit(sizes))
        return {"threshold": limit, "detectable_effect": thresholds.detectable_effect(limit, *sizes)}

    def decide(self, counts: list[int], sizes: np.ndarray, peaks: np.ndarray) -> dict[str, Any]:
        """From the group sizes and the largest |t| at each trace count."""
        limits, shown = self.limit(sizes), sizes.min(axis=1) >= MIN_GROUP
        above = (peaks > limits) & shown
        return {
            "max_abs_t": number(peaks[-1]),
            "leaks": bool(above[-1]),
            "detected_at": holds_from(counts, above),
            "growth": {
                "traces": np.array(counts)[shown].tolist(),
                "max_abs_t": rounded(peaks[shown]),
                "threshold": rounded(limits[shown]),
            },
        }
