"""What every reference model provides, and the checks on its arguments."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.ciphers.graph import AttackGraph, Blinding, CpaModel
from sca_lab.support.errors import InputError


class Cipher(ABC):
    """A keyed function on many inputs at once: a block cipher, a mode, or a permutation as its modes start.

    Arguments are `bytes` or arrays of bytes with one row a trace. A single one serves every row, and
    the result is `bytes` when all arguments are.
    """

    name: str
    key_bytes: int
    block_bytes: int
    rounds: int
    tweak_bytes = nonce_bytes = tag_bytes = 0
    # Where set, inputs are big-endian words of `word_bytes` below this prime, and shares add up modulo it.
    modulus: int | None = None
    word_bytes = 1
    and_gates: int | None = None  # of one bit each, in one call, without the key schedule
    weakness = ""
    source_sha256: str | None = None  # of a model from outside the lab
    blindings: ClassVar[Mapping[str, Blinding]] = {}  # as in its attack graph

    @property
    @abstractmethod
    def input_sizes(self) -> dict[str, int]:
        """In bytes, and in the order that `encrypt` takes them."""

    @property
    def identity(self) -> str:
        """It changes with a user's code, so that results of an earlier version are not reused."""
        return " ".join(filter(None, [self.name, self.source_sha256]))

    def describe(self) -> dict[str, str]:
        return {"cipher": self.name} | ({"cipher_sha256": self.source_sha256} if self.source_sha256 else {})

    @property
    def output_bytes(self) -> int:
        return self.block_bytes

    @abstractmethod
    def encrypt(self, *inputs: Any, **named: Any) -> Any: ...

    @abstractmethod
    def decrypt(self, *inputs: Any, **named: Any) -> Any:
        """The ciphertext stands in place of the second input."""

    @abstractmethod
    def intermediates(self, *inputs: Any, **named: Any) -> dict[str, Bytes]:
        """Named values inside the cipher, as bytes with one row a trace."""

    def attack_graph(self) -> AttackGraph:
        raise InputError(f"The words of {self.name} are too wide to attack. Use the analyses tvla and snr.")

    def cpa_models(self) -> dict[str, CpaModel]:
        """By name, the usual one first."""
        return {}

    @property
    def public_inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.input_sizes if name != "key")

    @property
    def loaded_sizes(self) -> dict[str, int]:
        """What a core takes on its ports, in bytes."""
        return self.input_sizes

    def loaded(self, inputs: Fields) -> Fields:
        """Those values, for a campaign's inputs."""
        return inputs

    def inputs_in(self, fields: Fields) -> list[np.ndarray]:
        return [fields[name] for name in self.input_sizes]

    @property
    def byte_values(self) -> int:
        return min(self.modulus or 256, 256)

    @property
    def word_bits(self) -> int:
        return (self.modulus or 255).bit_length()

    def bits_in(self, size: int) -> int:
        return size // self.word_bytes * self.word_bits

    def numbers(self, values: Bytes) -> np.ndarray:
        """The words in the last axis."""
        return np.ascontiguousarray(values).view(f">u{self.word_bytes}").astype(np.int64)

    def as_bytes(self, numbers: np.ndarray) -> Bytes:
        """The reverse, after reducing them."""
        return (numbers % (self.modulus or 256)).astype(f">u{self.word_bytes}", order="C").view(np.uint8)

    def unshare(self, shares: Bytes) -> Bytes:
        """From traces × shares × bytes."""
        if self.modulus:
            return self.as_bytes(self.numbers(shares).sum(axis=1))
        return np.bitwise_xor.reduce(shares, axis=1)

    def _size_of(self, name: str) -> int | None:
        """None where any length will do."""
        return self.output_bytes if name == "ciphertext" else self.input_sizes[name]

    def rows(self, given: dict[str, Any]) -> dict[str, Bytes]:
        """The named arguments with equally many rows; an error if their sizes or values do not fit."""
        rows = {name: self._as_rows(value, name) for name, value in given.items()}
        counts = {len(values) for values in rows.values()} - {1}
        if len(counts) > 1:
            found = " for ".join(f"{len(values)} {name}s" for name, values in rows.items())
            raise InputError(f"Got {found}. Give one of each, or equally many.")
        count = counts.pop() if counts else 1
        return {name: np.broadcast_to(values, (count, values.shape[1])) for name, values in rows.items()}

    def _as_rows(self, value: Any, name: str) -> Bytes:
        try:
            rows = np.atleast_2d(
                np.frombuffer(value, np.uint8) if isinstance(value, bytes | bytearray) else value
            )
        except ValueError:
            raise InputError(f"The rows of '{name}' differ in length. Give them one at a time.") from None
        if rows.ndim != 2 or self._size_of(name) not in (None, rows.shape[1]):
            found = f"{rows.shape[1]}" if rows.ndim == 2 else f"an array shaped {rows.shape}"
            raise InputError(
                f"{self.name} needs a {name} of {self._size_of(name) or 'any number of'} bytes, not {found}."
            )
        if rows.dtype.kind not in "iu" or rows.min(initial=0) < 0 or rows.max(initial=0) >= self.byte_values:
            raise InputError(
                f"For {self.name}, a {name} is made of whole numbers from 0 to {self.byte_values - 1}, "
                "one a byte."
            )
        rows = rows.astype(np.uint8, copy=False)
        if self.word_bytes > 1 and self.numbers(rows).max(initial=0) >= (self.modulus or 0):
            raise InputError(
                f"For {self.name}, a {name} is made of {self.word_bytes}-byte words below {self.modulus:#x}."
            )
        return rows


def in_kind(result: Bytes, *arguments: Any) -> Any:
    """As `bytes`, one row or many rows, like the arguments."""
    if all(isinstance(given, bytes | bytearray | None) for given in arguments):
        return result.tobytes()
    return result[0] if max(map(np.ndim, arguments)) < 2 else result
