"""What stands in for a reference model where there is none."""

from collections.abc import Callable, Mapping
from typing import Any

from sca_lab.ciphers.base import Cipher
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.support.errors import InputError


class Unmodelled(Cipher):
    """Its answers are the target's own, under other masks."""

    rounds: Any = None

    def __init__(self, name: str, sizes: Mapping[str, int], answer: Callable[[Fields], Bytes]) -> None:
        """`sizes` has those of the inputs, and the output's."""
        self.name, self._answer = name, answer
        self._sizes = {
            each: sizes[each] for each in ("key", "plaintext", "tweak", "nonce", "ad") if each in sizes
        }
        self.key_bytes, self.block_bytes = sizes.get("key", 0), sizes["output"]

    @property
    def input_sizes(self) -> dict[str, int]:
        return dict(self._sizes)

    def encrypt(self, *inputs: Any, **named: Any) -> Bytes:
        return self._answer(self.rows(dict(zip(self._sizes, inputs, strict=False)) | named))

    def decrypt(self, *inputs: Any, **named: Any) -> Bytes:
        raise InputError(f"{self.name} has no reference model, so it cannot decrypt.")

    def intermediates(self, *inputs: Any, **named: Any) -> dict[str, Bytes]:
        return {}
