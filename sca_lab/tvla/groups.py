"""Which of the two groups each trace belongs to."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sca_lab.ciphers import Cipher
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.philox import random_words, stream_key
from sca_lab.traces.batch import Batch, TraceSource

_SELECTOR = re.compile(r"([\w-]+)(?:\[(\d{1,6})\](?:\.([0-7]))?)?")
_HOW = "Name the groups with --groups (or the dataset's 'groups'), such as plaintext[0] or sbox[0].0."
_LOOKED_AT = 4096  # traces from which groups are inferred; all are checked as they are read


@dataclass(frozen=True)
class Grouping:
    description: str
    fields: tuple[str, ...]
    of: Callable[[Batch], np.ndarray]
    details: Any = None  # whatever else decides the groups, as JSON

    @property
    def identity(self) -> list[Any]:
        return [self.description, self.details]


def by_group_field(description: str) -> Grouping:
    """For a `group` field that is known to hold 0 and 1."""
    return Grouping(description, ("group",), lambda batch: batch.fields["group"])


def shuffled(seed: int) -> Grouping:
    """Labels that have nothing to do with the traces."""
    key = stream_key(seed, "shuffled labels", "group")

    def of(batch: Batch) -> np.ndarray:
        return random_words(key, range(batch.first_trace, batch.first_trace + len(batch.traces)), 1)[:, 0] & 1

    return Grouping("random labels", (), of, seed)


def choose(source: TraceSource, selector: str | None = None, cipher: Cipher | None = None) -> Grouping:
    """`selector` is NAME, NAME[BYTE] or NAME[BYTE].BIT, of a field or an intermediate of the cipher.

    Without one, the `group` field is used, or else what the inputs show beyond doubt.
    """
    if selector is None and "group" not in source.fields:
        return _infer(source)
    selector = (selector or "group").strip().lower()
    if not (parts := _SELECTOR.fullmatch(selector)):
        raise InputError(f"Cannot read the groups '{selector}'. {_HOW}")
    name, byte, bit = parts.groups()
    fields, values_of = _values(source, name, cipher)

    def selected(batch: Batch) -> np.ndarray:
        values = values_of(batch).reshape(len(batch.traces), -1)
        if byte is not None and int(byte) >= values.shape[1]:
            raise InputError(f"'{name}' has bytes 0 to {values.shape[1] - 1}, so there is no {selector}.")
        values = values if byte is None else values[:, int(byte), None]
        return values if bit is None else (values.astype(np.int64) >> int(bit)) & 1

    return replace(_two_valued(source, selector, fields, selected), details=cipher and cipher.identity)


def _values(
    source: TraceSource, name: str, cipher: Cipher | None
) -> tuple[tuple[str, ...], Callable[[Batch], np.ndarray]]:
    if name in source.fields:
        return (name,), lambda batch: batch.fields[name]
    known = list(cipher.intermediates(*map(bytes, cipher.input_sizes.values()))) if cipher else []
    if cipher is None or name not in known:
        advice = suggest(name, [*source.fields, *known]) + (
            "" if cipher else " An intermediate needs --cipher."
        )
        raise InputError(f"{source.name} has no field or intermediate '{name}'. {advice}")
    source.require(cipher.input_sizes, f"Grouping by {name}")
    return tuple(cipher.input_sizes), lambda batch: cipher.intermediates(*cipher.inputs_in(batch.fields))[
        name
    ]


def _two_valued(
    source: TraceSource, name: str, fields: tuple[str, ...], values_of: Callable[[Batch], np.ndarray]
) -> Grouping:
    """The lower value is group 0."""
    seen, looked = None, range(0)
    while looked.stop < source.n_traces and (seen is None or len(seen) < 2):  # a file may be sorted by group
        looked = range(looked.stop, min(looked.stop + _LOOKED_AT, source.n_traces))
        values = values_of(source.read(looked, range(0), fields))
        values = values if seen is None else np.concatenate([seen, values])
        seen = np.unique(values, axis=0) if values.shape[1] > 1 else np.unique(values)[:, None]
    if seen is None or len(seen) != 2:
        found = "only one" if seen is None or len(seen) < 2 else "more"
        raise InputError(
            f"A t-test needs two groups, but '{name}' takes {found} "
            f"value{'s' * (found == 'more')} in {source.name}. {_HOW}"
        )
    low, high = seen

    def of(batch: Batch) -> np.ndarray:
        values = values_of(batch)
        second = (values == high).all(axis=1)
        if not (second | (values == low).all(axis=1)).all():
            raise InputError(
                f"A t-test needs two groups, but '{name}' takes more values in {source.name}. {_HOW}"
            )
        return second

    if len(low) > 1:  # whole values may be keys, which do not belong in a report
        return Grouping(f"the lower against the higher of two values of {name}", fields, of)
    return Grouping(f"{name} = {low[0]:g} against {name} = {high[0]:g}", fields, of)


def _infer(source: TraceSource) -> Grouping:
    names = [name for name in ("plaintext", "key") if name in source.fields]
    inputs = source.read(range(min(source.n_traces, _LOOKED_AT)), range(0), names).fields
    candidates = []
    for name, values in inputs.items():
        rows, counts = np.unique(values, axis=0, return_counts=True)
        if len(rows) == 2:
            candidates.append(choose(source, name))
        elif len(rows) > 2 and np.count_nonzero(counts > 1) == 1 and counts.max() * 5 >= len(values):
            candidates.append(_fixed_against_random(name, rows[counts.argmax()]))
        elif len(rows) >= 20:
            two_valued = [byte for byte, column in enumerate(values.T) if len(np.unique(column)) == 2]
            candidates += [choose(source, f"{name}[{byte}]") for byte in two_valued]
    if len(candidates) != 1:
        raise InputError(
            f"{source.name} has no 'group' field, and its inputs do not show one split in two. {_HOW}"
        )
    return replace(candidates[0], description=f"{candidates[0].description} (inferred)")


def _fixed_against_random(name: str, fixed: np.ndarray) -> Grouping:
    description = f"one repeated {name} against all others"
    return Grouping(description, (name,), lambda batch: (batch.fields[name] != fixed).any(axis=1))


def inputs_differ(source: TraceSource, grouping: Grouping) -> bool:
    """False where the data shows that both groups got the same kind of inputs, so that nothing could leak."""
    if source.provenance.get("inputs", {}).get("plan") == "random-vs-random" and grouping.fields == (
        "group",
    ):
        return False
    names = [name for name in ("plaintext", "key", "tweak", "nonce", "ad") if name in source.fields]
    if "key" not in names or not {"plaintext", "nonce"} & set(names):
        return True
    first = source.read(range(1), range(0), names).fields
    return any((rows[name] != first[name]).any() for rows in source.field_batches(names) for name in names)
