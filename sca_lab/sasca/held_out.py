"""How far a profiled attack's two datasets are apart."""

from collections.abc import Collection, Iterator

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.traces.batch import TraceSource

_REMEMBERED = 1 << 20  # inputs of one set, which are looked for in all of the other
_COMPARED, _SAMPLES = 32, 4096
_FEWEST_BYTES = 8  # fewer repeat by chance, and without noise so do their traces


def has_only_key(source: TraceSource, key: np.ndarray) -> bool:
    if "key" not in source.fields or source.fields["key"].shape != key.shape[1:]:
        return False
    return all((fields["key"] == key).all() for fields in source.field_batches(["key"]))


def _digests(source: TraceSource, names: Collection[str]) -> Iterator[np.ndarray]:
    for fields in source.field_batches(names):
        inputs = np.hstack([fields[name] for name in names]).astype(np.uint64)
        yield inputs @ np.cumprod(np.full(inputs.shape[1], 0x9E3779B97F4A7C15, np.uint64))


def _same_inputs(
    first: TraceSource, second: TraceSource, names: Collection[str]
) -> Iterator[tuple[int, int]]:
    remembered = []
    for digests in _digests(first, names):
        remembered.append(digests)
        if sum(map(len, remembered)) >= _REMEMBERED:
            break
    (known, rows), done = np.unique(np.concatenate(remembered), return_index=True), 0
    for digests in _digests(second, names):
        places = np.searchsorted(known, digests).clip(max=len(known) - 1)
        for row in np.flatnonzero(known[places] == digests).tolist():
            yield int(rows[places[row]]), done + row
        done += len(digests)


def require_disjoint(profiling: TraceSource, attack: TraceSource, names: Collection[str]) -> None:
    """Copies of a trace have the same public inputs, whatever their file, so those are compared first."""
    sources = (profiling, attack)
    if all(source.origin == "simulated" for source in sources) or not set(names) <= set(profiling.fields):
        return
    if sum(attack.fields[name].nbytes for name in names) < _FEWEST_BYTES:
        return
    samples = range(min(profiling.n_samples, attack.n_samples, _SAMPLES))
    for first, second in (sources, sources[::-1])[: 1 + (profiling.n_traces > _REMEMBERED)]:
        for _, (here, there) in zip(range(_COMPARED), _same_inputs(first, second, names), strict=False):
            one, other = (
                s.read(range(at, at + 1), samples, ()) for s, at in ((first, here), (second, there))
            )
            if np.array_equal(one.traces, other.traces, equal_nan=True):
                raise InputError(
                    f"Trace {here} of {first.name} is also trace {there} of {second.name}, and an attack on "
                    "profiled traces proves nothing. Use sets that do not overlap."
                )
