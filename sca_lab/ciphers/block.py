"""The base of the block ciphers."""

from abc import abstractmethod
from typing import Any

import numpy as np

from sca_lab.ciphers.base import Cipher, in_kind
from sca_lab.ciphers.bits import Bytes
from sca_lab.support.errors import InputError


class BlockCipher(Cipher):
    """Subclasses get the key with any tweak appended: one row for all blocks, or one for each."""

    @property
    def input_sizes(self) -> dict[str, int]:
        sizes = {"key": self.key_bytes, "plaintext": self.block_bytes, "tweak": self.tweak_bytes}
        return {name: size for name, size in sizes.items() if size}

    def encrypt(self, key: Any, plaintext: Any, tweak: Any = None) -> Any:
        return in_kind(self._encrypt(*self._checked(key, plaintext, tweak)), key, plaintext, tweak)

    def decrypt(self, key: Any, ciphertext: Any, tweak: Any = None) -> Any:
        plaintext = self._decrypt(*self._checked(key, ciphertext, tweak, text="ciphertext"))
        return in_kind(plaintext, key, ciphertext, tweak)

    def intermediates(self, key: Any, plaintext: Any, tweak: Any = None) -> dict[str, Bytes]:
        return self._intermediates(*self._checked(key, plaintext, tweak))

    @abstractmethod
    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes: ...

    @abstractmethod
    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes: ...

    @abstractmethod
    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]: ...

    def _checked(
        self, key: Any, block: Any, tweak: Any = None, *, text: str = "plaintext"
    ) -> tuple[Bytes, Bytes]:
        if (tweak is None) == bool(self.tweak_bytes):
            wanted = f"needs a tweak of {self.tweak_bytes} bytes" if self.tweak_bytes else "takes no tweak"
            raise InputError(f"{self.name} {wanted}.")
        rows = self.rows({"key": key, text: block} | ({"tweak": tweak} if self.tweak_bytes else {}))
        blocks = rows.pop(text)
        # One schedule serves a key that never changes, which is the usual case.
        same = all((values == values[:1]).all() for values in rows.values())
        return np.hstack([values[:1] if same else values for values in rows.values()]), blocks
