"""Some of a dataset's traces: a consecutive part, or a few from all over it."""

from dataclasses import replace
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.traces.batch import Batch, FirstTraces, TraceSource

_PLACES = 4  # each costs the decoding of a whole chunk


class Part(FirstTraces):
    """`count` traces, or all that are left, after the first `skip`."""

    def __init__(self, whole: TraceSource, skip: int = 0, count: int | None = None) -> None:
        count = whole.n_traces - skip if count is None else count
        if not 0 <= skip < skip + count <= whole.n_traces:
            raise InputError(
                f"{whole.name} has {whole.n_traces:,} traces, so it has no {skip}:{skip + max(count, 1)}."
            )
        super().__init__(whole, count)
        self.rows = range(skip, skip + count)

    @property
    def provenance(self) -> dict[str, Any]:
        return self.whole.provenance | ({"skip": self.rows.start} if self.rows.start else {})

    def overlaps(self, other: "Part") -> bool:
        shared = range(max(self.rows.start, other.rows.start), min(self.rows.stop, other.rows.stop))
        return bool(shared) and self.whole.provenance == other.whole.provenance

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        rows = range(self.rows.start + traces.start, self.rows.start + traces.stop)
        return replace(self.whole.read(rows, samples, fields), first_trace=traces.start)


def spread(n_traces: int, count: int) -> list[range]:
    """About `count` traces in a few runs from the first to the last, as a file may drift or be sorted.

    >>> spread(1000, 8)
    [range(0, 2), range(332, 334), range(665, 667), range(998, 1000)]
    """
    if n_traces <= count:
        return [range(n_traces)]
    run = count // _PLACES
    starts = (place * (n_traces - run) // (_PLACES - 1) for place in range(_PLACES))
    return [range(start, start + run) for start in starts]


def specimens_of(source: TraceSource, samples: range) -> np.ndarray:
    """From 64 to 512 traces, as floats with NaN for padding and for whatever is not finite."""
    runs = []
    for traces in spread(source.n_traces, min(max((1 << 22) // len(samples), 64), 512)):
        batch = source.read(traces, samples, ())
        values = batch.traces.astype(np.result_type(source.dtype, np.float32))
        if source.dtype.kind == "f":
            values[np.isinf(values)] = np.nan
        if batch.lengths is not None:
            values[np.arange(len(samples)) >= batch.lengths[:, None]] = np.nan
        runs.append(values)
    return np.concatenate(runs)
