"""The base of the modes."""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from sca_lab.ciphers.base import Cipher, in_kind
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.ciphers.graph import AttackGraph
from sca_lab.support.errors import InputError, InvalidTag

# The messages, and the length of each; −1 where it is refused.
Opened = tuple[Bytes, np.ndarray]


class Mode(Cipher):
    """It takes messages and associated data (`ad`) of any length. The ciphertext ends with the tag, if the
    mode has one. `input_sizes` has the lengths that a campaign sends: by default, one block and no `ad`."""

    message_bytes: int
    ad_bytes = 0

    def sized(self, message_bytes: int | None = None, ad_bytes: int | None = None) -> Self:
        other = copy.copy(self)
        other.message_bytes = self.message_bytes if message_bytes is None else message_bytes
        other.ad_bytes = self.ad_bytes if ad_bytes is None else ad_bytes
        if min(other.message_bytes, other.ad_bytes) < 0:
            raise InputError("A length cannot be negative.")
        self._check_lengths(other.message_bytes, other.ad_bytes)
        return other

    @property
    def input_sizes(self) -> dict[str, int]:
        sizes = {"key": self.key_bytes, "plaintext": self.message_bytes, "nonce": self.nonce_bytes}
        return sizes | ({"ad": self.ad_bytes} if self.ad_bytes else {})

    @property
    def output_bytes(self) -> int:
        return self.message_bytes + self.tag_bytes

    def _size_of(self, name: str) -> int | None:
        return self.input_sizes[name] if name in ("key", "nonce") else None

    def _check_lengths(self, text_bytes: int, ad_bytes: int) -> None:
        if ad_bytes and not self.tag_bytes:
            raise InputError(f"{self.name} has no tag, so it takes no associated data.")

    def _checked(self, **given: Any) -> dict[str, Bytes]:
        rows = self.rows(given | {"ad": b"" if given["ad"] is None else given["ad"]})
        self._check_lengths(
            rows["ciphertext" if "ciphertext" in rows else "plaintext"].shape[1], rows["ad"].shape[1]
        )
        return rows

    def encrypt(self, key: Any, plaintext: Any, nonce: Any, ad: Any = b"") -> Any:
        sealed = self._seal(**self._checked(key=key, plaintext=plaintext, nonce=nonce, ad=ad))
        return in_kind(sealed, key, plaintext, nonce, ad)

    def open(self, key: Any, ciphertext: Any, nonce: Any, ad: Any = b"") -> Opened:
        """Decrypts what it can. A row that is refused comes back as zeros."""
        rows = self._checked(key=key, ciphertext=ciphertext, nonce=nonce, ad=ad)
        if rows["ciphertext"].shape[1] < self.tag_bytes:
            return refused(rows["key"])
        messages, lengths = self._open(**rows)
        return messages * (np.arange(messages.shape[1]) < lengths[:, None]), lengths

    def decrypt(self, key: Any, ciphertext: Any, nonce: Any, ad: Any = b"") -> Any:
        """Raises InvalidTag, and releases nothing, unless every tag is right."""
        messages, lengths = self.open(key, ciphertext, nonce, ad)
        if (lengths < 0).any():
            raise InvalidTag(
                f"{self.name} refuses ciphertext {np.argmin(lengths)}: it, the key, the nonce or the "
                "associated data was changed."
            )
        if len(np.unique(lengths)) > 1:
            raise InputError("These messages differ in length. Decrypt them one by one, or use `open`.")
        return in_kind(messages[:, : lengths.max(initial=0)], key, ciphertext, nonce, ad)

    def intermediates(self, key: Any, plaintext: Any, nonce: Any, ad: Any = b"") -> dict[str, Bytes]:
        """Those of the primitive's first call."""
        return self._intermediates(self._checked(key=key, plaintext=plaintext, nonce=nonce, ad=ad))

    @abstractmethod
    def _seal(self, key: Bytes, plaintext: Bytes, nonce: Bytes, ad: Bytes) -> Bytes: ...

    @abstractmethod
    def _open(self, key: Bytes, ciphertext: Bytes, nonce: Bytes, ad: Bytes) -> Opened: ...

    @abstractmethod
    def _intermediates(self, rows: Fields) -> dict[str, Bytes]: ...


class BlockMode(Mode):
    def __init__(self, primitive: Cipher, suffix: str) -> None:
        self.primitive, self.name = primitive, f"{primitive.name}-{suffix}"
        self.key_bytes, self.rounds, self.weakness = primitive.key_bytes, primitive.rounds, primitive.weakness
        self.block_bytes = self.message_bytes = self.nonce_bytes = primitive.block_bytes

    @abstractmethod
    def _first_block(self, rows: Fields) -> Bytes:
        """What the primitive encrypts first."""

    def _intermediates(self, rows: Fields) -> dict[str, Bytes]:
        return self.primitive.intermediates(rows["key"], self._first_block(rows))

    def attack_graph(self) -> AttackGraph:
        graph = self.primitive.attack_graph()
        return replace(
            graph, public_words=lambda fields: graph.public_words({"plaintext": self._first_block(fields)})
        )


def blocks(data: Bytes, size: int) -> Iterator[Bytes]:
    """The last may be short."""
    return (data[:, at : at + size] for at in range(0, data.shape[1], size))


def padded(data: Bytes, size: int, first: int = 0) -> Bytes:
    """Filled up to `size` with the byte `first`, then zeros."""
    block = np.pad(data, [(0, 0), (0, size - data.shape[1])])
    block[:, data.shape[1] : data.shape[1] + 1] = first
    return block


def accepted(messages: Bytes, right: np.ndarray | bool = True) -> Opened:
    return messages, np.where(right, np.full(len(messages), messages.shape[1]), -1)


def refused(rows: Bytes) -> Opened:
    return accepted(rows[:, :0], False)
