"""What the first traces of a dataset look like, in few enough points to draw."""

from typing import NamedTuple

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.threads import pieces
from sca_lab.traces.batch import TraceSource

_SHOWN, _AVERAGED, _POINTS = 5, 256, 2500
_TILE_VALUES = 1 << 22


class Overview(NamedTuple):
    """Each curve has the lowest and the highest value of every few samples, so that no peak is lost."""

    samples: np.ndarray
    traces: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    not_finite: np.ndarray
    averaged: int


def overview(source: TraceSource, samples: range) -> Overview:
    if not source.n_traces:
        raise InputError(f"{source.name} has no traces yet, so there is nothing to plot.")
    traces, step = range(min(source.n_traces, _AVERAGED)), -(-len(samples) // _POINTS)
    parts = []
    for columns in pieces(samples, step * max(_TILE_VALUES // (step * len(traces)), 1)):
        batch = source.read(traces, columns, ())
        real = np.arange(len(columns)) < (len(columns) if batch.lengths is None else batch.lengths[:, None])
        finite = np.isfinite(batch.traces)
        values = np.ma.masked_array(np.where(finite, batch.traces, 0), ~(finite & real), float)
        curves = np.ma.vstack([values[:_SHOWN], values.mean(axis=0), values.std(axis=0)]).filled(np.nan)
        curves = np.vstack([curves, (~finite & real).any(axis=0)])
        starts = np.arange(0, len(columns), step)
        parts.append(np.stack([ends.reduceat(curves, starts, axis=1) for ends in (np.fmin, np.fmax)], axis=2))
    *shown, mean, deviation, not_finite = np.concatenate(parts, axis=1).reshape(len(parts[0]), -1)
    positions = np.repeat(samples[::step], 2)
    return Overview(positions, np.array(shown), mean, deviation, not_finite > 0, len(traces))
