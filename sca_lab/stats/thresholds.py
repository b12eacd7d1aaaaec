"""How large a statistic must be when many are looked at, and what a given trace count can see."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

POWER = 0.95


def threshold(alpha: float, tests: int, degrees_of_freedom: Any = math.inf) -> Any:
    """The |t| that any of `tests` null tests passes with probability at most `alpha` (Šidák).

    >>> round(float(threshold(1e-5, 10_000)), 2)
    6.11
    """
    each = -math.expm1(math.log1p(-alpha) / tests)
    return -stdtrit(np.clip(degrees_of_freedom, 1, 1e12), each / 2)


def detectable_effect(limit: float, first: float, second: float) -> float:
    """The smallest difference, in standard deviations, that groups of these sizes show with 95% power."""
    return float((limit + ndtri(POWER)) * math.sqrt(1 / first + 1 / second))


def traces_for_effect(alpha: float, tests: int, effect: float) -> int:
    """In two equal groups together.

    >>> traces_for_effect(1e-5, 1, 0.04)
    91871
    """
    return math.ceil(4 * ((threshold(alpha, tests) + ndtri(POWER)) / effect) ** 2)
