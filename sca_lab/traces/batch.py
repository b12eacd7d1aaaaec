"""A tile of traces × samples, and the interface of everything that can supply one."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.threads import split

# `imported` traces came from a file that does not say how they were made.
Origin = Literal["simulated", "measured", "imported"]

TILE_SAMPLES = 1 << 18
_BATCH_SAMPLES = 1 << 23
PROBE_PREFIX = "probe_"


@dataclass(frozen=True)
class Batch:
    traces: np.ndarray
    fields: Mapping[str, np.ndarray]
    first_trace: int = 0
    first_sample: int = 0

    @property
    def lengths(self) -> np.ndarray | None:
        """How many of this tile's columns each trace fills; None where all are full."""
        if "length" not in self.fields:
            return None
        return (self.fields["length"].astype(np.int64) - self.first_sample).clip(0, self.traces.shape[1])


class Layout(NamedTuple):
    """One trace's share of an array."""

    dtype: str
    shape: tuple[int, ...] = ()

    @property
    def nbytes(self) -> int:
        return np.dtype(self.dtype).itemsize * int(np.prod(self.shape))


class TraceSource(ABC):
    """A dataset: stored, imported, or simulated on demand. Reads may come from several threads."""

    name: str
    origin: Origin
    n_traces: int
    n_samples: int
    dtype: np.dtype
    fields: dict[str, Layout]
    channels = 1  # neighbouring samples that belong to one moment
    hashes_files = False  # so that `provenance` is slow the first time
    # What a file says of its axes: sample_interval, start and time_unit; gain, offset and unit.
    scale: dict[str, Any] = {}  # noqa: RUF012 (replaced, never changed)

    @property
    @abstractmethod
    def provenance(self) -> dict[str, Any]:
        """All that decides the data, as JSON."""

    @abstractmethod
    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch: ...

    def read(
        self, traces: range | None = None, samples: range | None = None, fields: Collection[str] | None = None
    ) -> Batch:
        """By default everything. Traces of unequal length always come with their `length` field."""
        traces = range(self.n_traces) if traces is None else traces
        samples = range(self.n_samples) if samples is None else samples
        for wanted, count, what in ((traces, self.n_traces, "traces"), (samples, self.n_samples, "samples")):
            if wanted.step != 1 or not 0 <= wanted.start <= wanted.stop <= count:
                raise InputError(
                    f"{self.name} has {what} 0:{count}, so it has no {wanted.start}:{wanted.stop}."
                )
        self.require(fields or ())
        names = [name for name in self.fields if fields is None or name in fields or name == "length"]
        return self._read(traces, samples, names)

    def require(self, fields: Collection[str], purpose: str = "This") -> None:
        if missing := [name for name in fields if name not in self.fields]:
            raise InputError(
                f"{purpose} needs the field '{missing[0]}', which {self.name} lacks; it has "
                f"{', '.join(self.fields) or 'no fields'}. Import it with --field {missing[0]}=WHERE."
            )

    @property
    def batch_traces(self) -> int:
        """A power of two that suits the cache. It depends on the data's shape alone."""
        per_trace = max(
            min(self.n_samples, TILE_SAMPLES), sum(field.nbytes for field in self.fields.values()), 1
        )
        return min(max(1 << (_BATCH_SAMPLES // per_trace).bit_length() >> 1, 64), 1 << 14)

    @property
    def nbytes(self) -> int:
        per_trace = self.n_samples * self.dtype.itemsize + sum(field.nbytes for field in self.fields.values())
        return self.n_traces * per_trace

    def field_batches(self, names: Collection[str]) -> Iterator[Mapping[str, np.ndarray]]:
        for traces in split(range(self.n_traces), max(self.batch_traces, 1 << 14)):
            yield self.read(traces, range(0), names).fields

    @property
    def cipher_name(self) -> str | None:
        """The cipher that ran, where the data itself records that."""
        return None

    @property
    def is_of_decryption(self) -> bool:
        return bool(self.provenance.get("target", {}).get("operation") == "decrypt")

    def describe(self) -> dict[str, Any]:
        fields = {
            name: {"dtype": field.dtype, "shape": list(field.shape)} for name, field in self.fields.items()
        }
        sizes = {"traces": self.n_traces, "samples": self.n_samples, "dtype": self.dtype.name}
        scale = {"scale": self.scale} if self.scale else {}
        return {"name": self.name, "origin": self.origin, **sizes, "fields": fields, **scale}

    def sample_range(self, wanted: range | None) -> range:
        if wanted is not None and not 0 <= wanted.start < wanted.stop <= self.n_samples:
            raise InputError(
                f"{self.name} has samples 0:{self.n_samples}, so it has no {wanted.start}:{wanted.stop}."
            )
        return wanted or range(self.n_samples)

    def shared_by_all(self, samples: range) -> range:
        """Those of the samples that even the shortest trace has."""
        if "length" not in self.fields:
            return samples
        shortest = min(int(fields["length"].min()) for fields in self.field_batches(["length"]))
        if shortest <= samples.start:
            raise InputError(f"Some traces of {self.name} end at sample {shortest}. Choose earlier samples.")
        return range(samples.start, min(samples.stop, shortest))


class ArraySource(TraceSource):
    """Traces and fields that index like arrays: in memory, memory-mapped or in HDF5."""

    def __init__(
        self, traces: Any, fields: Mapping[str, Any] | None = None, name: str = "the traces"
    ) -> None:
        traces = traces if hasattr(traces, "shape") else np.asarray(traces)
        self._traces = traces
        self._fields = {
            key: rows if hasattr(rows, "shape") else np.asarray(rows) for key, rows in (fields or {}).items()
        }
        self.name, self.origin = name, "imported"
        if len(traces.shape) != 2 or traces.dtype.kind not in "iuf" or 0 in traces.shape:
            raise InputError(
                f"{name}: traces must be numbers shaped (traces, samples), but are "
                f"{traces.dtype} {traces.shape}."
            )
        self.n_traces, self.n_samples = traces.shape
        self.dtype = traces.dtype.newbyteorder("=")
        self.fields = {key: Layout(value.dtype.name, value.shape[1:]) for key, value in self._fields.items()}
        for key, value in self._fields.items():
            if value.shape[:1] != (self.n_traces,):
                raise InputError(
                    f"{name} has {self.n_traces:,} traces, but its field '{key}' has shape {value.shape}. "
                    "Give one row for each trace."
                )

    @cached_property
    def provenance(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for traces in split(range(self.n_traces), self.batch_traces):
            for samples in split(range(self.n_samples), TILE_SAMPLES):
                batch = self.read(traces, samples)
                for values in (batch.traces, *batch.fields.values()):
                    digest.update(values.data)
        return {"content_sha256": digest.hexdigest()}

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        rows = slice(traces.start, traces.stop)
        tile = np.ascontiguousarray(self._traces[rows, samples.start : samples.stop], self.dtype)
        values = {
            name: np.ascontiguousarray(self._fields[name][rows], self.fields[name].dtype) for name in fields
        }
        return Batch(tile, values, traces.start, samples.start)


class FirstTraces(TraceSource):
    """The start of a longer dataset."""

    def __init__(self, whole: TraceSource, count: int) -> None:
        self.whole, self.n_traces = whole, min(count, whole.n_traces)
        self.name, self.origin, self.fields = whole.name, whole.origin, whole.fields
        self.n_samples, self.dtype, self.scale = whole.n_samples, whole.dtype, whole.scale

    @property
    def provenance(self) -> dict[str, Any]:
        return self.whole.provenance

    @property
    def batch_traces(self) -> int:
        return self.whole.batch_traces

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        return self.whole.read(traces, samples, fields)
