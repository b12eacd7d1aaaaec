"""Where a scope's range ended, and which traces reached it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sca_lab.support.threads import split
from sca_lab.traces.batch import TILE_SAMPLES, TraceSource
from sca_lab.traces.preprocessing.selection import specimens_of

_FEWEST, _SHARE = 8, 0.02  # of the traces, at one sample
_NEARLY_ALL = 0.9
_LEVELS_OF_A_TAIL, _LEVELS_OF_NOISE = 4, 6
_MOST_COLUMNS = 256


class Rails(NamedTuple):
    """A sample at or beyond either is clipped."""

    low: float = -np.inf
    high: float = np.inf

    def piles(self, dtype: np.dtype) -> tuple[float, ...]:
        """Those that are not simply the ends of the type's range."""
        return tuple(rail for rail, end in zip(self, _ends(dtype), strict=True) if rail != end)


def _ends(dtype: np.dtype) -> Rails:
    return Rails() if dtype.kind == "f" else Rails(float(np.iinfo(dtype).min), float(np.iinfo(dtype).max))


def clipped_in(
    traces: np.ndarray,
    fields: Mapping[str, np.ndarray],
    rails: Rails | None,
    lengths: np.ndarray | None = None,
) -> np.ndarray:
    """For each trace, whether the scope flagged it, or it reaches a rail, or it is anywhere not finite."""
    flagged = (
        fields["clipped"].reshape(len(traces), -1).any(axis=1)
        if "clipped" in fields
        else np.zeros(len(traces), bool)
    )
    if rails is None:
        return np.asarray(flagged)
    if lengths is None:
        return flagged | ~((traces.min(axis=1) > rails.low) & (traces.max(axis=1) < rails.high))
    padding = np.arange(traces.shape[1]) >= lengths[:, None]
    return np.asarray(flagged | ~(((traces > rails.low) & (traces < rails.high)) | padding).all(axis=1))


def _levels(values: np.ndarray) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _piles_up(specimens: np.ndarray, extreme: float) -> bool:
    """Whether, at some sample, many traces have exactly this value where noise would have spread them.

    A coarse ADC also repeats its largest code, but then the sample's other tail is as short.
    """
    counts = np.count_nonzero(specimens == extreme, axis=0)
    crowded = np.flatnonzero(counts >= max(_FEWEST, _SHARE * len(specimens)))
    for column in crowded[np.argsort(-counts[crowded], kind="stable")[:_MOST_COLUMNS]]:
        distances = np.sort(np.abs(specimens[:, column].astype(np.float64) - extreme))
        if _levels(distances[~np.isnan(distances)][-counts[column] :]) >= _LEVELS_OF_A_TAIL:
            return True
    if counts.max() < max(_FEWEST, _NEARLY_ALL * len(specimens)):
        return False
    others = specimens[:, :: -(-specimens.shape[1] // _MOST_COLUMNS)].T
    return bool(np.percentile([_levels(column) for column in others], 75) >= _LEVELS_OF_NOISE)


def find_rails(specimens: np.ndarray, dtype: np.dtype) -> Rails:
    """The least and the greatest value, if traces pile up there; else the ends of the type's range."""
    extremes = np.fmin.reduce(specimens, axis=None), np.fmax.reduce(specimens, axis=None)
    return Rails(
        *(
            float(value if _piles_up(specimens, value) else end)
            for value, end in zip(extremes, _ends(dtype), strict=True)
        )
    )


def rails_of(source: TraceSource, samples: range) -> Rails:
    """Over those of the samples that the source has. A simulated scope flags its own clipping."""
    if source.origin == "simulated":
        return Rails()
    tiles = split(range(max(samples.start, 0), min(samples.stop, source.n_samples)), TILE_SAMPLES)
    found = [find_rails(specimens_of(source, tile), source.dtype) for tile in tiles]
    return Rails(max(rails.low for rails in found), min(rails.high for rails in found))
