"""CBC and CTR. Neither has a tag; the nonce is the IV, or the counter's first value."""

import numpy as np

from sca_lab.ciphers.base import Cipher
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.ciphers.modes.base import BlockMode, Opened, accepted, blocks, padded
from sca_lab.support.errors import InputError


class Cbc(BlockMode):
    def __init__(self, primitive: Cipher) -> None:
        super().__init__(primitive, "cbc")

    def _check_lengths(self, text_bytes: int, ad_bytes: int) -> None:
        super()._check_lengths(text_bytes, ad_bytes)
        if text_bytes % self.block_bytes:
            raise InputError(
                f"{self.name} does not pad, so it needs a multiple of {self.block_bytes} bytes, "
                f"not {text_bytes}."
            )

    def _first_block(self, rows: Fields) -> Bytes:
        return rows["nonce"] ^ padded(rows["plaintext"][:, : self.block_bytes], self.block_bytes)

    def _seal(self, key: Bytes, plaintext: Bytes, nonce: Bytes, ad: Bytes) -> Bytes:
        chain = [nonce]
        for block in blocks(plaintext, self.block_bytes):
            chain.append(self.primitive.encrypt(key, block ^ chain[-1]))
        return np.hstack(chain)[:, self.block_bytes :]

    def _open(self, key: Bytes, ciphertext: Bytes, nonce: Bytes, ad: Bytes) -> Opened:
        decrypted = [self.primitive.decrypt(key, block) for block in blocks(ciphertext, self.block_bytes)]
        previous = np.hstack([nonce, ciphertext])[:, : -self.block_bytes]
        return accepted(np.hstack([nonce[:, :0], *decrypted]) ^ previous)


def _incremented(counter: Bytes) -> Bytes:
    """A byte goes up where all after it are 255."""
    full = np.logical_and.accumulate(counter[:, :0:-1] == 255, axis=1)[:, ::-1]
    return counter + np.pad(full, [(0, 0), (0, 1)], constant_values=True)


class Ctr(BlockMode):
    def __init__(self, primitive: Cipher) -> None:
        super().__init__(primitive, "ctr")

    def _first_block(self, rows: Fields) -> Bytes:
        return rows["nonce"]

    def _seal(self, key: Bytes, plaintext: Bytes, nonce: Bytes, ad: Bytes) -> Bytes:
        output, counter = np.array(plaintext), nonce
        for block in blocks(output, self.block_bytes):
            block ^= self.primitive.encrypt(key, counter)[:, : block.shape[1]]
            counter = _incremented(counter)
        return output

    def _open(self, key: Bytes, ciphertext: Bytes, nonce: Bytes, ad: Bytes) -> Opened:
        return accepted(self._seal(key, ciphertext, nonce, ad))
