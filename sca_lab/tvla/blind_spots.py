"""What in the traces themselves keeps a t-test from seeing a leak."""

import numpy as np

from sca_lab.traces.batch import Batch
from sca_lab.tvla.rule import MIN_GROUP
from sca_lab.tvla.ttest import TTest

# Normal noise has a kurtosis of 3. This much means that one trace in a hundred holds all the variance.
_OUTLIER_KURTOSIS = 100


def clipped_traces(batch: Batch, simulated: bool) -> int:
    """By the scope's own flag, or else by the ends of an integer type's range."""
    if "clipped" in batch.fields:
        return int(np.count_nonzero(batch.fields["clipped"]))
    if simulated or batch.traces.dtype.kind == "f":
        return 0
    ends, traces = np.iinfo(batch.traces.dtype), batch.traces
    if batch.lengths is not None:
        traces = np.where(np.arange(traces.shape[1]) < batch.lengths[:, None], traces, 1)
    return int(np.count_nonzero((traces.max(axis=1) == ends.max) | (traces.min(axis=1) == ends.min)))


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
