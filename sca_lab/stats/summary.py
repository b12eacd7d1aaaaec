"""Arrays as `results.json` holds them: finite, rounded and short."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# JSON has no infinity, which noise-free traces can give; this stands for it.
UNBOUNDED = 1e9


def number(value: Any) -> float:
    return float(np.clip(value, -UNBOUNDED, UNBOUNDED))


def rounded(values: Any) -> list[float]:
    """For drawing: five digits, and zero where there is no value."""
    finite = np.nan_to_num(np.asarray(values, np.float64)).clip(-UNBOUNDED, UNBOUNDED)
    return [float(f"{value:.5g}") for value in finite.tolist()]


def envelope(
    curve: np.ndarray, first_sample: int = 0, points: int = 1200, channels: int = 1
) -> dict[str, Any]:
    """A curve as the least and greatest value of each `step` samples, so that no peak is lost."""
    step = -(-len(curve) // (points * channels)) * channels
    starts = np.arange(0, len(curve), step)
    extremes = {
        "low": rounded(np.fmin.reduceat(curve, starts)),
        "high": rounded(np.fmax.reduceat(curve, starts)),
    }
    return {"first": first_sample, "step": step, **extremes}


def holds_from(counts: Sequence[int], holds: Any) -> int | None:
    """The first count from which a condition holds to the end.

    >>> holds_from([10, 20, 30, 40], [True, False, True, True]), holds_from([10, 20], [True, False])
    (30, None)
    """
    first = len(counts) - int(np.cumprod(np.asarray(holds, bool)[::-1]).sum())
    return counts[first] if first < len(counts) else None
