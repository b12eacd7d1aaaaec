"""The tables that attacks are built from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sca_lab.ciphers.bits import Bytes, Fields, hamming_weight, plane_name


class Blinding(NamedTuple):
    """Two probes inside a gadget: share by share, `blinded` is `factor` × a share, plus `mask`."""

    blinded: str
    mask: str
    factor: int


@dataclass(frozen=True)
class AttackGraph:
    """The start of a cipher as separate trees, one for each word of the key.

    Slice w of every intermediate is a function of key word w and public word w alone, given by
    `tables[name][public, key]`. Shares hang below the intermediates, and blindings below the
    shares, so the graph has no cycle.
    """

    word_bits: int
    slice_bits: int  # 1, 2, 4 or 8; slices are counted from an intermediate's first bit
    tables: Mapping[str, Bytes]
    key_words: Callable[[Bytes], Bytes]
    public_words: Callable[[Fields], Bytes]
    blindings: Mapping[str, Blinding] = field(default_factory=dict)  # by intermediate

    def by_planes(self) -> "AttackGraph":
        """For bitsliced code, which keeps each bit of an intermediate's bytes in a word of its own."""
        tables: dict[str, np.ndarray] = {
            plane_name(name, bit): (table >> bit) & 1
            for name, table in self.tables.items()
            for bit in range(self.word_bits)
        }
        return replace(self, slice_bits=1, tables=tables, blindings={})


@dataclass(frozen=True)
class CpaModel:
    """Predicts the leakage of word w as `table[labels[trace, w], guess, part]`.

    Parts are what leaks at different samples, as the rows of a bitsliced S-box do.
    """

    needs: tuple[str, ...]  # the public fields, in the order that `labels` takes them
    labels: Callable[..., np.ndarray]
    table: Bytes
    key_words: Callable[[Bytes], Bytes]  # the right guesses, from the key
    to_key: Callable[[Bytes], Bytes]  # the attacked bytes of the key, from the guesses


def sbox_tables(sbox: Bytes) -> dict[str, Bytes]:
    """`x` = public XOR key, and `y`, what the S-box makes of it."""
    values = np.arange(len(sbox), dtype=np.uint8)
    return {"x": values[:, None] ^ values, "y": sbox[values[:, None] ^ values]}


def first_round_models(graph: AttackGraph, to_key: Callable[[Bytes], Bytes]) -> dict[str, CpaModel]:
    """For a graph of `sbox_tables`: each bit of `y` alone, as bitsliced code leaks it, and its weight."""
    y = graph.tables["y"][..., None]
    tables: dict[str, np.ndarray] = {
        "first-round": (y >> np.arange(graph.word_bits, dtype=np.uint8)) & 1,
        "first-round-weight": hamming_weight(y),
    }

    def labels(plaintext: Bytes) -> Bytes:
        return graph.public_words({"plaintext": plaintext})

    return {
        name: CpaModel(("plaintext",), labels, table, graph.key_words, to_key)
        for name, table in tables.items()
    }
