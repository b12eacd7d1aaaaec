"""What a reference model provides: the cipher itself, and the tables that attacks are built from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.support.errors import InputError

Bytes = NDArray[np.uint8]  # one row for each trace
Fields = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class AttackGraph:
    """The start of a cipher as separate trees, one for each word of the key.

    Slice w of every intermediate is a function of key word w and public word w alone, given by
    `tables[name][public, key]`. Shares hang below the intermediates, so the graph has no cycle.
    """

    word_bits: int
    slice_bits: int  # 1, 2, 4 or 8; slices are counted from an intermediate's first bit
    tables: Mapping[str, Bytes]
    key_words: Callable[[Bytes], Bytes]
    public_words: Callable[[Fields], Bytes]


@dataclass(frozen=True)
class CpaModel:
    """Predicts the leakage of word w as `table[labels[trace, w], guess, part]`.

    Parts are what leaks at different samples, as the rows of a bitsliced S-box do.
    """

    needs: str  # the public field
    labels: Callable[[Bytes], np.ndarray]
    table: Bytes
    key_words: Callable[[Bytes], Bytes]  # the right guesses, from the key
    to_key: Callable[[Bytes], Bytes]  # the leading bytes of the key, from the guesses


class Cipher(ABC):
    """A block cipher on many blocks at once.

    Keys and blocks are `bytes` or arrays of bytes with one row a trace. A single key or block serves
    every row, and the result is `bytes` when both arguments are.
    """

    name: str
    key_bytes: int
    block_bytes: int

    def encrypt(self, key: Any, plaintext: Any) -> Any:
        return self._apply(self._encrypt, key, plaintext)

    def decrypt(self, key: Any, ciphertext: Any) -> Any:
        return self._apply(self._decrypt, key, ciphertext)

    def intermediates(self, key: Any, plaintext: Any) -> dict[str, Bytes]:
        """Named values inside the cipher, as bytes with one row a trace."""
        return self._intermediates(*self._rows(key, plaintext))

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

    def _rows(self, key: Any, block: Any) -> tuple[Bytes, Bytes]:
        keys, blocks = (
            self._as_rows(key, self.key_bytes, "key"),
            self._as_rows(block, self.block_bytes, "block"),
        )
        if len(keys) != len(blocks) and 1 not in (len(keys), len(blocks)):
            raise InputError(
                f"Got {len(keys)} keys for {len(blocks)} blocks. Give one key, or one for each block."
            )
        count = len(blocks) if len(keys) == 1 else len(keys)
        # One schedule serves a key that never changes, which is the usual case.
        keys = keys[:1] if len(keys) and (keys == keys[0]).all() else keys
        return keys, np.broadcast_to(blocks, (count, self.block_bytes))

    def _as_rows(self, value: Any, size: int, what: str) -> Bytes:
        rows = np.atleast_2d(
            np.frombuffer(value, np.uint8) if isinstance(value, bytes | bytearray) else value
        )
        if rows.ndim != 2 or rows.shape[1] != size:
            raise InputError(
                f"For {self.name}, a {what} has {size} bytes, but the {what}s given have shape {rows.shape}."
            )
        if rows.dtype != np.uint8 and (rows.dtype.kind not in "iu" or (rows.astype(np.uint8) != rows).any()):
            raise InputError(f"A {what} is made of whole numbers from 0 to 255. Pass bytes or a uint8 array.")
        return rows.astype(np.uint8, copy=False)

    def _apply(self, direction: Callable[[Bytes, Bytes], Bytes], key: Any, block: Any) -> Any:
        result = direction(*self._rows(key, block))
        if isinstance(key, bytes | bytearray) and isinstance(block, bytes | bytearray):
            return result.tobytes()
        return result[0] if max(np.ndim(key), np.ndim(block)) < 2 else result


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
