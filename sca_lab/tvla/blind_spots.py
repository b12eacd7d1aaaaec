"""What in the traces themselves keeps a t-test from seeing a leak."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sca_lab.support.threads import split
from sca_lab.traces.batch import TILE_SAMPLES, TraceSource
from sca_lab.traces.preprocessing import Preprocessed
from sca_lab.traces.preprocessing.clipping import Rails, find_rails
from sca_lab.traces.preprocessing.misalignment import find_misalignment
from sca_lab.traces.preprocessing.selection import specimens_of
from sca_lab.tvla.rule import MIN_GROUP
from sca_lab.tvla.ttest import TTest

# Normal noise has a kurtosis of 3. This much means that one trace in a hundred holds all the variance.
_OUTLIER_KURTOSIS = 100


class Inspection(NamedTuple):
    rails: Rails | None = None  # None where the field `clipped` says it all
    clipped_at: tuple[float, ...] = ()
    misalignment: dict[str, Any] | None = None


def inspect(source: TraceSource, samples: range) -> Inspection:
    """From a few hundred traces. Simulated ones need none: their scope is in step, and flags its clipping."""
    if source.origin == "simulated":
        return Inspection()
    specimens = specimens_of(source, samples)
    misalignment = find_misalignment(specimens, samples.start)
    if isinstance(source, Preprocessed):  # a filter would have smoothed the rails away
        return Inspection(None, source.rails.piles(source.whole.dtype), misalignment)
    rails = find_rails(specimens, source.dtype)
    return Inspection(rails, rails.piles(source.dtype), misalignment)


def misalignment_in(source: TraceSource, samples: Sequence[int] | None = None) -> dict[str, Any] | None:
    """For analyses other than the t-test; `samples` is their start and stop."""
    tiles = split(range(*samples or [source.n_samples]), TILE_SAMPLES)
    return next(filter(None, (inspect(source, tile).misalignment for tile in tiles)), None)


def sample_counts(test: TTest) -> dict[str, int]:
    """How many samples some trace reaches, and how many of those are constant or ruled by outliers."""
    counts = test.counts()
    reached = counts.max(axis=0) > 0
    found = {"reached_samples": reached, "constant_samples": test.constant() & reached}
    if test.max_order > 1:
        with np.errstate(all="ignore"):
            kurtosis = test.central(4) / test.central(2) ** 2
        found["outlier_samples"] = (kurtosis > np.clip(counts / 10, 20, _OUTLIER_KURTOSIS)).any(axis=0)
    return {name: int(np.count_nonzero(where)) for name, where in found.items()}


def thinnest(test: TTest) -> float:
    """The largest √(1/n₀ + 1/n₁) of any tested sample. Fewer traces reach the end when lengths vary."""
    counts = test.counts()[:, test.counts().min(axis=0) >= MIN_GROUP]
    return float(np.sqrt((1 / counts).sum(axis=0).max(initial=0)))
