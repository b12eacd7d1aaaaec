"""APE, HANUMAN and GIBBON as their designers' code computes them, and the 8-lane -BS modes of Jacobsen's
thesis (2016) as its algorithms describe them."""

from abc import abstractmethod

import numpy as np

from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.ciphers.graph import AttackGraph
from sca_lab.ciphers.modes.base import Mode, Opened, accepted, blocks, refused
from sca_lab.ciphers.modes.sponge import EightLanes, OneLane, Sponge
from sca_lab.ciphers.primates import ROW_BYTES, State, start_graph, start_intermediates


class _PrimateMode(Mode):
    rounds = 12

    def __init__(self, level: int, lanes: int) -> None:
        self.name = f"{type(self).__name__.lower()}{'-bs' * (lanes > 1)}-{level}"
        self._sliced, self._layout = lanes > 1, EightLanes if lanes > 1 else OneLane
        self.block_bytes = self.message_bytes = self._layout.BLOCK
        self.key_bytes = self.nonce_bytes = self.tag_bytes = level // 8

    @abstractmethod
    def _load(self, key: Bytes, nonce: Bytes) -> Sponge:
        """Up to the first permutation."""

    def _first_state(self, rows: Fields) -> State:
        return self._load(rows["key"], rows["nonce"]).state[:, 0]

    def _intermediates(self, rows: Fields) -> dict[str, Bytes]:
        return start_intermediates(self._first_state(rows), self.key_bytes // ROW_BYTES)

    def attack_graph(self) -> AttackGraph:
        return start_graph(self, self._first_state)


class _Duplex(_PrimateMode):
    """The rate is a key stream, into which the plaintext goes back."""

    _between_blocks: str

    def _load(self, key: Bytes, nonce: Bytes) -> Sponge:
        # The thesis adds three rows as the key at both levels, and pads each level in its own way.
        pad = 0x80 if not self._sliced else 0x01 if self.key_bytes == 15 else 0xFF
        return self._layout(np.hstack([key, nonce]), 3 if self._sliced else self.key_bytes // ROW_BYTES, pad)

    @abstractmethod
    def _start(self, sponge: Sponge, ad: Bytes) -> None: ...

    def _finish(self, sponge: Sponge) -> None:
        sponge.combine()
        sponge.add_key()

    def _crypt(
        self, key: Bytes, text: Bytes, nonce: Bytes, ad: Bytes, decrypting: bool
    ) -> tuple[Bytes, Bytes]:
        """The other text, and the tag."""
        sponge, output = self._load(key, nonce), []
        self._start(sponge, ad)
        for block, last in sponge.split(text):
            output.append(block ^ sponge.rate()[:, : block.shape[1]])
            sponge.absorb(output[-1] if decrypting else block, last)
            sponge.permute(self._between_blocks)
        self._finish(sponge)
        return np.hstack(output), sponge.short_tag(self.tag_bytes // ROW_BYTES)

    def _seal(self, key: Bytes, plaintext: Bytes, nonce: Bytes, ad: Bytes) -> Bytes:
        return np.hstack(self._crypt(key, plaintext, nonce, ad, decrypting=False))

    def _open(self, key: Bytes, ciphertext: Bytes, nonce: Bytes, ad: Bytes) -> Opened:
        text, received = np.split(ciphertext, [-self.tag_bytes], axis=1)
        messages, tag = self._crypt(key, text, nonce, ad, decrypting=True)
        return accepted(messages, (tag == received).all(axis=1))


class Hanuman(_Duplex):
    weakness = "A short block of associated data can move into the message without changing the tag."
    _between_blocks = "p1"

    def _load(self, key: Bytes, nonce: Bytes) -> Sponge:
        sponge = super()._load(key, nonce)
        sponge.add_lane_constants()
        return sponge

    def _start(self, sponge: Sponge, ad: Bytes) -> None:
        sponge.permute("p1")
        if ad.shape[1]:
            sponge.absorb_all(ad, "p4")
            sponge.permute("p1")


class Gibbon(_Duplex):
    _between_blocks = "p3"

    def _start(self, sponge: Sponge, ad: Bytes) -> None:
        sponge.permute("p1")
        sponge.add_key()
        sponge.add_lane_constants()
        if ad.shape[1]:
            sponge.permute("p2")
            sponge.absorb_all(ad, "p2")
        sponge.permute("p3")

    def _finish(self, sponge: Sponge) -> None:
        super()._finish(sponge)
        sponge.permute("p1")
        sponge.add_key()


class Ape(_PrimateMode):
    """Decryption runs backwards from the tag. A message shorter than a block gives a whole block."""

    def __init__(self, level: int, lanes: int) -> None:
        super().__init__(level, lanes)
        self.key_bytes, self.tag_bytes = level // 4, level // 4 * lanes
        if self._sliced:
            self.weakness = "Lanes never mix: under a repeated nonce, two ciphertexts make a third valid one."

    @property
    def output_bytes(self) -> int:
        return (self.message_bytes and max(self.message_bytes, self.block_bytes)) + self.tag_bytes

    def _load(self, key: Bytes, nonce: Bytes) -> Sponge:
        sponge = self._layout(key, self.key_bytes // ROW_BYTES, 0xFF if self._sliced else 0x80)
        sponge.add_lane_constants()
        if not self._sliced:
            sponge.absorb(nonce[:, :ROW_BYTES])
        return sponge

    def _start(self, key: Bytes, nonce: Bytes, ad: Bytes) -> Sponge:
        sponge = self._load(key, nonce)
        sponge.permute("p1")
        for block in blocks(nonce if self._sliced else nonce[:, ROW_BYTES:], self.block_bytes):
            sponge.absorb(block)
            sponge.permute("p1")
        if ad.shape[1]:
            sponge.absorb_all(ad, "p1")
            sponge.permute("p1")
        sponge.state[:, :, -1, -1] ^= sponge.SEPARATOR
        return sponge

    def _seal(self, key: Bytes, plaintext: Bytes, nonce: Bytes, ad: Bytes) -> Bytes:
        sponge, rates = self._start(key, nonce, ad), [plaintext[:, :0]]
        for block, last in sponge.split(plaintext):
            sponge.absorb(block, last)
            sponge.permute("p1")
            rates.append(sponge.rate())
        sponge.add_key()
        # The last block goes whole, and the one before it is cut in its place.
        earlier = np.hstack(rates[:-1])[:, : max(plaintext.shape[1] - self.block_bytes, 0)]
        return np.hstack(
            [earlier, rates[-1], sponge.capacity()] if plaintext.shape[1] else [sponge.capacity()]
        )

    def _open(self, key: Bytes, ciphertext: Bytes, nonce: Bytes, ad: Bytes) -> Opened:
        (text, tag), size = np.split(ciphertext, [-self.tag_bytes], axis=1), self.block_bytes
        if not text.shape[1]:
            return accepted(text, (self._seal(key, text, nonce, ad) == tag).all(axis=1))
        if text.shape[1] < size:
            return refused(text)
        sponge = self._start(key, nonce, ad)
        start, previous = sponge.state, [sponge.rate(), *blocks(text[:, :-size], size)]
        sponge.overwrite(text[:, -size:], tag)
        sponge.add_key()
        message: list[Bytes] = []
        for block in reversed(previous):
            sponge.permute("p1_inv")
            message.insert(0, block ^ sponge.rate()[:, : block.shape[1]])
            if len(previous) == 1:
                return message[0], _length_of_only_block(sponge, message[0], start)
            sponge.absorb(message[0], last=len(message) == 1)
        return accepted(np.hstack(message), (sponge.state == start).all(axis=(1, 2, 3)))


def _length_of_only_block(sponge: Sponge, block: Bytes, start: State) -> np.ndarray:
    """The one whose padding leads back to the start; −1 if none does."""
    lengths = np.full(len(block), -1)
    for length in range(1, sponge.BLOCK + 1):
        sponge.absorb(block[:, :length], last=True)
        lengths[(sponge.state == start).all(axis=(1, 2, 3))] = length
        sponge.absorb(block[:, :length], last=True)
    return lengths
