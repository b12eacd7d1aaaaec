"""The values whose leakage is studied, byte by byte, and how to get them for a batch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sca_lab.ciphers import AttackGraph, Cipher
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.support.errors import InputError
from sca_lab.traces.batch import PROBE_PREFIX, TraceSource

PREDICTIONS = "predictions"


class Signal(NamedTuple):
    name: str
    shares: int
    size: int  # bytes in each share
    first: int  # its first column among the labels; share 0's bytes come first

    @property
    def columns(self) -> range:
        return range(self.first, self.first + self.shares * self.size)


@dataclass(frozen=True)
class Signals:
    kind: str
    items: list[Signal]
    fields: tuple[str, ...]
    _values: Callable[[Fields], Mapping[str, Bytes]]
    n_classes: int

    @property
    def columns(self) -> int:
        return self.items[-1].columns.stop

    def labels(self, fields: Fields) -> Bytes:
        """Shaped traces × columns."""
        values = self._values(fields)
        return np.hstack([values[signal.name].reshape(-1, len(signal.columns)) for signal in self.items])


def predictions_of(graph: AttackGraph, public: tuple[str, ...], words: int) -> Signals:
    """The values in a graph's one table, under each trace's key."""
    ((name, table),) = graph.tables.items()

    def values(rows: Fields) -> dict[str, Bytes]:
        return {name: table[graph.public_words(rows), graph.key_words(rows["key"])]}

    return Signals(PREDICTIONS, [Signal(name, 1, words, 0)], ("key", *public), values, int(table.max()) + 1)


def signals_of(source: TraceSource, cipher: Cipher | None) -> Signals:
    """The probes if there are any; else the cipher's intermediates if it encrypts under a known key;
    else the public bytes."""
    values: Callable[[Fields], Mapping[str, Bytes]]
    if probes := tuple(name for name in source.fields if name.startswith(PROBE_PREFIX)):
        kind, fields, values = (
            "probes",
            probes,
            lambda rows: {name.removeprefix(PROBE_PREFIX): rows[name] for name in probes},
        )
    elif cipher and not source.is_of_decryption and set(cipher.input_sizes) <= set(source.fields):
        kind, fields, values = (
            "intermediates",
            tuple(cipher.input_sizes),
            lambda rows: cipher.intermediates(*cipher.inputs_in(rows)),
        )
    elif public := tuple(name for name in ("plaintext", "ciphertext") if name in source.fields):
        kind, fields, values = (
            "inputs and outputs",
            public,
            lambda rows: {name: rows[name] for name in public},
        )
    else:
        raise InputError(
            f"{source.name} has no values to relate its traces to. Import it with --field plaintext=WHERE."
        )
    items: list[Signal] = []
    for name, example in values(source.read(range(1), range(0), fields).fields).items():
        if example.dtype != np.uint8 or example.ndim not in (2, 3):
            raise InputError(
                f"The field for '{name}' in {source.name} must hold bytes, or shares × bytes, for each trace."
            )
        shares = example.shape[1] if example.ndim == 3 else 1
        items.append(Signal(name, shares, example.shape[-1], items[-1].columns.stop if items else 0))
    return Signals(
        kind, items, fields, values, cipher.byte_values if cipher and kind != "inputs and outputs" else 256
    )
