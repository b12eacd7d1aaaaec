"""What a reference model provides: the cipher itself, and the tables that attacks are built from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sca_lab.support.errors import InputError

Bytes = NDArray[np.uint8]  # one row for each trace
Fields = Mapping[str, np.ndarray]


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


class Cipher(ABC):
    """A block cipher on many blocks at once.

    Keys, blocks and tweaks are `bytes` or arrays of bytes with one row a trace. A single one serves
    every row, and the result is `bytes` when all arguments are. Subclasses get the key with any
    tweak appended.
    """

    name: str
    key_bytes: int
    block_bytes: int
    rounds: int
    tweak_bytes = 0
    # Where set, each byte holds one number below this prime, and shares add up modulo it.
    modulus: int | None = None

    @property
    def byte_values(self) -> int:
        return self.modulus or 256

    @property
    def byte_bits(self) -> int:
        return (self.byte_values - 1).bit_length()

    @property
    def input_sizes(self) -> dict[str, int]:
        """In bytes, and in the order that `encrypt` takes them."""
        sizes = {"key": self.key_bytes, "plaintext": self.block_bytes, "tweak": self.tweak_bytes}
        return {name: size for name, size in sizes.items() if size}

    @property
    def public_inputs(self) -> tuple[str, ...]:
        return tuple(self.input_sizes)[1:]

    def inputs_in(self, fields: Fields) -> list[np.ndarray]:
        return [fields[name] for name in self.input_sizes]

    def encrypt(self, key: Any, plaintext: Any, tweak: Any = None) -> Any:
        return self._apply(self._encrypt, key, plaintext, tweak)

    def decrypt(self, key: Any, ciphertext: Any, tweak: Any = None) -> Any:
        return self._apply(self._decrypt, key, ciphertext, tweak)

    def intermediates(self, key: Any, plaintext: Any, tweak: Any = None) -> dict[str, Bytes]:
        """Named values inside the cipher, as bytes with one row a trace."""
        return self._intermediates(*self.checked(key, plaintext, tweak))

    def unshare(self, shares: Bytes) -> Bytes:
        """From traces × shares × bytes."""
        if self.modulus:
            return (shares.sum(axis=1) % self.modulus).astype(np.uint8)
        return np.bitwise_xor.reduce(shares, axis=1)

    @abstractmethod
    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes: ...

    @abstractmethod
    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes: ...

    @abstractmethod
    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]: ...

    @abstractmethod
    def attack_graph(self) -> AttackGraph: ...

    @abstractmethod
    def cpa_models(self) -> dict[str, CpaModel]:
        """By name, the usual one first."""

    def checked(self, key: Any, block: Any, tweak: Any = None) -> tuple[Bytes, Bytes]:
        """The arguments as subclasses take them; an error if their sizes or values do not fit."""
        if (tweak is None) == bool(self.tweak_bytes):
            wanted = f"needs a tweak of {self.tweak_bytes} bytes" if self.tweak_bytes else "takes no tweak"
            raise InputError(f"{self.name} {wanted}.")
        given = {"key": key, "block": block, "tweak": tweak}
        rows = {
            what: self._as_rows(value, size, what)
            for (what, value), size in zip(given.items(), self.input_sizes.values(), strict=False)
        }
        counts = {len(values) for values in rows.values()} - {1}
        if len(counts) > 1:
            found = " for ".join(f"{len(values)} {what}s" for what, values in rows.items())
            raise InputError(f"Got {found}. Give one key, or one for each block.")
        count, blocks = counts.pop() if counts else 1, rows.pop("block")
        # One schedule serves a key that never changes, which is the usual case.
        schedules = 1 if count and all((values == values[0]).all() for values in rows.values()) else count
        parts = [
            np.broadcast_to(values[:schedules], (schedules, values.shape[1])) for values in rows.values()
        ]
        return np.hstack(parts), np.broadcast_to(blocks, (count, self.block_bytes))

    def _as_rows(self, value: Any, size: int, what: str) -> Bytes:
        rows = np.atleast_2d(
            np.frombuffer(value, np.uint8) if isinstance(value, bytes | bytearray) else value
        )
        if rows.ndim != 2 or rows.shape[1] != size:
            raise InputError(
                f"For {self.name}, a {what} has {size} bytes, but the {what}s given have shape {rows.shape}."
            )
        if rows.dtype.kind not in "iu" or rows.min(initial=0) < 0 or rows.max(initial=0) >= self.byte_values:
            raise InputError(
                f"For {self.name}, a {what} is made of whole numbers from 0 to {self.byte_values - 1}, "
                "one a byte."
            )
        return rows.astype(np.uint8, copy=False)

    def _apply(self, direction: Callable[[Bytes, Bytes], Bytes], *arguments: Any) -> Any:
        result = direction(*self.checked(*arguments))
        if all(isinstance(given, bytes | bytearray | None) for given in arguments):
            return result.tobytes()
        return result[0] if max(map(np.ndim, arguments)) < 2 else result


def hamming_weight(values: Bytes) -> Bytes:
    return _WEIGHTS[values]


_WEIGHTS = np.array([value.bit_count() for value in range(256)], np.uint8)


def slices(values: Bytes, bits: int) -> Bytes:
    """Cut each row into pieces of 1, 2, 4 or 8 bits, most significant first.

    >>> slices(np.array([[0xA5, 0x01]], np.uint8), 4)
    array([[10,  5,  0,  1]], dtype=uint8)
    """
    shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    pieces = (values[..., None] >> shifts) & ((1 << bits) - 1)
    return np.asarray(pieces, np.uint8).reshape(*values.shape[:-1], -1)
