"""Reading a stretch of each trace from a start of its own."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sca_lab.support.buffers import aligned_empty
from sca_lab.support.jit import frozen, kernel
from sca_lab.traces.batch import Batch, TraceSource


class Cut(NamedTuple):
    traces: np.ndarray
    real: np.ndarray  # traces × (start, stop): the columns that the stored trace has
    batch: Batch  # what was read for it


def workable(dtype: np.dtype) -> np.dtype:
    """The kernels know no half or extended precision."""
    return dtype if dtype.kind != "f" else np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)


@kernel
def _copy(traces: Any, starts: Any, real: Any, out: Any) -> None:
    for row in range(len(out)):
        source, target, first, stop = traces[row], out[row], real[row, 0], real[row, 1]
        last = len(source) - 1
        target[:first] = source[0]
        target[stop:] = source[min(max(starts[row] + stop - 1, 0), last)]
        inside, given = target[first:stop], source[max(starts[row] + first, 0) :]
        for at in range(np.uint64(len(inside))):
            inside[at] = given[at]


def cut(source: TraceSource, traces: range, samples: range, shifts: np.ndarray, fields: Any = ()) -> Cut:
    """Column j of a row is its stored sample `samples[j] + shift`. Past either end, the end repeats."""
    first = int(np.clip(samples.start + shifts.min(), 0, source.n_samples - 1))
    stop = int(np.clip(samples.stop + shifts.max(), first + 1, source.n_samples))
    batch = source.read(traces, range(first, stop), fields)
    starts = samples.start + shifts.astype(np.int64)
    ends = batch.fields["length"].astype(np.int64) if "length" in batch.fields else source.n_samples
    real = np.stack([-starts, ends - starts], axis=1).clip(0, len(samples))
    batch = replace(batch, traces=batch.traces.astype(workable(batch.traces.dtype), copy=False))
    if range(first, stop) == samples and not shifts.any() and (real[:, 1] == len(samples)).all():
        return Cut(batch.traces, real, batch)
    out = aligned_empty((len(traces), len(samples)), batch.traces.dtype)
    _copy(frozen(batch.traces), starts - first, real, out)
    return Cut(out, real, batch)


@kernel
def _fill(traces: Any, real: Any, filling: Any) -> None:
    for row in range(len(traces)):
        for at in range(real[row, 0]):
            traces[row, at] = filling[at]
        for at in range(real[row, 1], len(filling)):
            traces[row, at] = filling[at]


def fill_ends(traces: np.ndarray, real: np.ndarray, filling: np.ndarray) -> None:
    """In place, outside each row's (start, stop)."""
    filling = filling if traces.dtype.kind == "f" else filling.round()
    _fill(traces, real.clip(0, len(filling)), frozen(filling))


def widened(samples: range, margin: int) -> range:
    return range(samples.start - margin, samples.stop + margin)
