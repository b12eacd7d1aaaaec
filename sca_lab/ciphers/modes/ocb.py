"""OCB3 (RFC 7253) with a tag of one block, and Pyjamask's version of it for 96-bit blocks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sca_lab.ciphers.base import Cipher
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.ciphers.modes.base import BlockMode, Opened, accepted, blocks, padded


class _Parameters(NamedTuple):
    nonce_prefix: bytes
    reduction: bytes
    stretch_shift: int


_BY_BLOCK_BYTES = {
    12: _Parameters(b"\xc0\0\0\1", b"\x06\x41", 9),
    16: _Parameters(b"\0\0\0\1", b"\x00\x87", 8),
}


class Ocb(BlockMode):
    def __init__(self, primitive: Cipher) -> None:
        super().__init__(primitive, "aead")
        self._parameters = _BY_BLOCK_BYTES[self.block_bytes]
        self.nonce_bytes, self.tag_bytes = self.block_bytes - 4, self.block_bytes

    def _doubled(self, block: np.ndarray) -> np.ndarray:
        doubled = (block << 1) | padded(block[:, 1:] >> 7, self.block_bytes)
        doubled[:, -2:] ^= (block[:, :1] >> 7) * np.frombuffer(self._parameters.reduction, np.uint8)
        return doubled

    def _first_block(self, rows: Fields) -> Bytes:
        prefix = np.frombuffer(self._parameters.nonce_prefix, np.uint8)
        block = np.hstack([np.tile(prefix, (len(rows["nonce"]), 1)), rows["nonce"]])
        block[:, -1] &= 0xC0
        return block

    def _first_offset(self, key: Bytes, nonce: Bytes) -> Bytes:
        top = np.unpackbits(self.primitive.encrypt(key, self._first_block({"nonce": nonce})), axis=1)
        stretch = np.hstack([top, top[:, :64] ^ top[:, self._parameters.stretch_shift :][:, :64]])
        return np.packbits(
            np.take_along_axis(stretch, (nonce[:, -1:] & 63) + np.arange(top.shape[1]), 1), axis=1
        )

    def _offsets(self, offset: Bytes, l_star: Bytes, data: Bytes) -> Iterator[tuple[Bytes, Bytes]]:
        """Each block with its offset."""
        for number, block in enumerate(blocks(data, self.block_bytes), 1):
            step = l_star
            for _ in range(1 + (number & -number).bit_length() if block.shape[1] == self.block_bytes else 0):
                step = self._doubled(step)
            yield block, (offset := offset ^ step)

    def _crypt(
        self, key: Bytes, text: Bytes, nonce: Bytes, ad: Bytes, decrypting: bool
    ) -> tuple[Bytes, Bytes]:
        """The other text, and the tag."""
        encrypt, size = self.primitive.encrypt, self.block_bytes
        direction = self.primitive.decrypt if decrypting else encrypt
        zero = np.zeros((len(key), size), np.uint8)
        l_star, offset, checksum, output = (
            encrypt(key, zero),
            self._first_offset(key, nonce),
            zero,
            [text[:, :0]],
        )
        for block, offset in self._offsets(offset, l_star, text):  # noqa: B020
            if block.shape[1] == size:
                output.append(direction(key, block ^ offset) ^ offset)
            else:
                output.append(block ^ encrypt(key, offset)[:, : block.shape[1]])
            checksum = checksum ^ padded(output[-1] if decrypting else block, size, 0x80)
        tag = encrypt(key, checksum ^ offset ^ self._doubled(l_star))
        for block, offset in self._offsets(zero, l_star, ad):
            tag ^= encrypt(key, padded(block, size, 0x80) ^ offset)
        return np.hstack(output), tag

    def _seal(self, key: Bytes, plaintext: Bytes, nonce: Bytes, ad: Bytes) -> Bytes:
        return np.hstack(self._crypt(key, plaintext, nonce, ad, decrypting=False))

    def _open(self, key: Bytes, ciphertext: Bytes, nonce: Bytes, ad: Bytes) -> Opened:
        text, received = np.split(ciphertext, [-self.tag_bytes], axis=1)
        messages, tag = self._crypt(key, text, nonce, ad, decrypting=True)
        return accepted(messages, (tag == received).all(axis=1))
