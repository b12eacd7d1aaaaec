"""Feeding a dataset to an accumulator: on threads, in a fixed order, and resumably."""

import time
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from sca_lab import __version__
from sca_lab.stats.accumulator import Accumulator
from sca_lab.support.files import fingerprint, replacing
from sca_lab.support.progress import progress
from sca_lab.support.threads import ordered_map, pieces, split
from sca_lab.traces.batch import TILE_SAMPLES, Batch, TraceSource

A = TypeVar("A", bound=Accumulator)

_TASK_BATCHES = 4
_SAVE_RATE = 20e6  # bytes of state for each second of work, so that saving costs a few per cent
_STATE_BYTES = 200 << 20  # the most that one pass accumulates


def growth_counts(total: int, first: int = 20, per_decade: int = 6) -> list[int]:
    """Round trace counts, evenly spaced on a logarithmic axis, that end at `total`.

    >>> growth_counts(500)
    [22, 32, 46, 68, 100, 150, 220, 320, 460, 500]
    """
    marks = (int(float(f"{10 ** (step / per_decade):.2g}")) for step in range(12 * per_decade))
    return [*sorted({mark for mark in marks if first <= mark < total}), total]


def passes(samples: range, state_bytes_per_sample: int) -> list[range]:
    """Column ranges whose accumulators each fit in memory."""
    affordable = max(_STATE_BYTES // state_bytes_per_sample, 1)
    return [piece for tile in split(samples, TILE_SAMPLES) for piece in pieces(tile, affordable)]


@dataclass(frozen=True)
class Scan(Generic[A]):
    """One pass over a dataset. The result depends on neither the thread count nor interruptions."""

    label: str
    source: TraceSource
    make: Callable[[], A]
    feed: Callable[[A, Batch], None]
    samples: range
    fields: Collection[str] = ()
    working_bytes: int = 0  # what a thread needs beside its batches, where that is much
    # One accumulator takes every batch, for those that cost more to merge than to update.
    in_place: bool = False

    def run(
        self,
        counts: Sequence[int] = (),
        observe: Callable[[A], Any] = lambda _: 0,
        save_in: Path | None = None,
        settings: Any = None,
    ) -> tuple[A, list[np.ndarray]]:
        """Read up to the last of `counts` (by default, everything), and call `observe` at each of them.

        With `save_in`, progress is kept there; `settings` is whatever else tells this scan from others.
        """
        counts = list(counts) or [self.source.n_traces]
        identity = [__version__, self.label, self.samples.start, self.samples.stop, counts, settings]
        file = save_in / f"{fingerprint([self.source.provenance, *identity])[:24]}.npz" if save_in else None
        total = self.make()
        done, observed = _load(file, total)
        saved_at = time.perf_counter()
        with progress(self.label, counts[-1], done) as advance:
            for done in self._absorb(total, self._tasks(done, counts)):  # noqa: B020
                if done in counts:
                    observed.append(np.asarray(observe(total)))
                state_bytes = total.nbytes + (len(observed) * observed[0].nbytes if observed else 0)
                if file and state_bytes < (time.perf_counter() - saved_at) * _SAVE_RATE:
                    _save(file, total, done, observed)
                    saved_at = time.perf_counter()
                advance(done)
        return total, observed

    def _tasks(self, done: int, counts: list[int]) -> Iterator[range]:
        size = self.source.batch_traces * _TASK_BATCHES
        if self.in_place:  # whole tasks wait in memory, so keep them near 64 MB
            fitting = (64 << 20) // (max(len(self.samples), 1) * self.source.dtype.itemsize)
            size = self.source.batch_traces * min(max(fitting // self.source.batch_traces, 1), _TASK_BATCHES)
        for start, stop in pairwise([done, *(count for count in counts if count > done)]):
            yield from split(range(start, stop), size)

    def _absorb(self, total: A, tasks: Iterator[range]) -> Iterator[int]:
        """Yields the number of traces in `total` after each task."""

        def read(traces: range) -> tuple[int, Batch]:
            return traces.stop, self.source.read(traces, self.samples, self.fields)

        def accumulate(traces: range) -> tuple[int, A]:
            part = self.make()
            for rows in split(traces, self.source.batch_traces):
                self.feed(part, read(rows)[1])
            return traces.stop, part

        batch_bytes = (
            self.source.batch_traces * min(self.source.n_samples, TILE_SAMPLES) * self.source.dtype.itemsize
        )
        if self.in_place:
            for done, batch in ordered_map(read, tasks, max(3 * batch_bytes, 200 << 20)):
                self.feed(total, batch)
                yield done
        else:
            with threadpool_limits(1, "blas"):  # the tasks already fill the cores
                for done, part in ordered_map(accumulate, tasks, 6 * batch_bytes + self.working_bytes):
                    total.merge(part)
                    yield done


def _save(file: Path, total: Accumulator, done: int, observed: list[np.ndarray]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as scratch, scratch.open("wb") as stream:
        np.savez(stream, _done=done, _observed=np.array(observed), **total.state())  # type: ignore[arg-type]


def _load(file: Path | None, total: Accumulator) -> tuple[int, list[np.ndarray]]:
    """A state that is missing or fails its checksums is simply computed again."""
    if file is None:
        return 0, []
    try:
        with np.load(file) as saved:
            state = dict(saved)
        done, observed = int(state.pop("_done")), list(state.pop("_observed"))
    except (OSError, ValueError, EOFError, KeyError, NotImplementedError, zipfile.BadZipFile):
        return 0, []
    total.restore(state)
    return done, observed
