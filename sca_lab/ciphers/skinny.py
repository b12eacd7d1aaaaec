"""SKINNY-128 (Beierle et al., 2016). The key is TK1; the tweak is TK2, then TK3. Bytes go row by row."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

import numpy as np

from sca_lab.ciphers.bits import Bytes, hamming_weight
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel, sbox_tables

_BYTES = np.arange(256, dtype=np.uint8)
# Each permutation takes new byte k from old byte [k].
_SHIFT = np.array([0, 1, 2, 3, 7, 4, 5, 6, 10, 11, 8, 9, 13, 14, 15, 12])
_UNSHIFT = np.argsort(_SHIFT)
_TWEAKEY_MOVE = np.array([9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7])
_TK2_STEP = (_BYTES << 1) | ((_BYTES >> 7 ^ _BYTES >> 5) & 1)
_TWEAKEY_STEPS = (_BYTES, _TK2_STEP, np.argsort(_TK2_STEP).astype(np.uint8))
# The second round's S-box inputs that hold key bytes 0 to 7, one each.
_KEYED_BYTES = np.array([4, 5, 6, 7, 9, 10, 11, 8])


def _make_sbox() -> Bytes:
    x, y = [(_BYTES >> bit) & 1 for bit in range(8)], {}
    y[6] = x[4] ^ 1 ^ (x[7] | x[6])
    y[5] = x[0] ^ 1 ^ (x[3] | x[2])
    y[2] = x[6] ^ 1 ^ (x[2] | x[1])
    y[7] = x[5] ^ 1 ^ (y[6] | y[5])
    y[3] = x[1] ^ 1 ^ (y[5] | x[3])
    y[1] = x[7] ^ 1 ^ (y[7] | y[2])
    y[4] = x[3] ^ 1 ^ (y[7] | y[6])
    y[0] = x[2] ^ 1 ^ (y[3] | y[1])
    return np.bitwise_or.reduce([value << bit for bit, value in y.items()])


SBOX = _make_sbox()
INVERSE_SBOX = np.argsort(SBOX).astype(np.uint8)


def _round_keys(tweakey: Bytes) -> Iterator[Bytes]:
    """Without end, and with the round constants added in."""
    words, constant = np.split(tweakey, tweakey.shape[1] // 16, axis=1), 0
    while True:
        constant = (constant << 1 & 0x3F) | ((constant >> 5 ^ constant >> 4 ^ 1) & 1)
        round_key = np.bitwise_xor.reduce(words)
        round_key[:, 8:] = 0
        round_key[:, [0, 4, 8]] ^= np.array([constant & 15, constant >> 4, 2], np.uint8)
        yield round_key
        words = [word.take(_TWEAKEY_MOVE, axis=1) for word in words]
        for word, step in zip(words, _TWEAKEY_STEPS, strict=False):
            word[:, :8] = step.take(word[:, :8])


def _rows(state: Bytes) -> np.ndarray:
    return np.ascontiguousarray(state).view(np.uint32).T


def _round(state: Bytes, round_key: Bytes) -> Bytes:
    a, b, c, d = _rows((SBOX.take(state) ^ round_key).take(_SHIFT, axis=1))
    return np.stack([a ^ c ^ d, a, b ^ c, a ^ c], axis=1).view(np.uint8)


def _inverse_round(state: Bytes, round_key: Bytes) -> Bytes:
    a, b, c, d = _rows(state)
    unmixed = np.stack([b, b ^ c ^ d, b ^ d, a ^ d], axis=1).view(np.uint8)
    return INVERSE_SBOX.take(unmixed.take(_UNSHIFT, axis=1) ^ round_key)


@cache
def _sbox_distances() -> Bytes:
    """By an S-box's last output and its next public input, then by key byte."""
    return hamming_weight(_BYTES[:, None, None] ^ SBOX[_BYTES[:, None] ^ _BYTES]).reshape(-1, 256, 1)


class Skinny(BlockCipher):
    key_bytes = block_bytes = 16

    def __init__(self, tweak_words: int) -> None:
        self.name = f"skinny-128-{128 * (1 + tweak_words)}"
        self.tweak_bytes, self.rounds = 16 * tweak_words, 40 + 8 * tweak_words
        self.and_gates = self.rounds * 16 * 8

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        for round_key in islice(_round_keys(key), self.rounds):
            block = _round(block, round_key)
        return block

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        for round_key in reversed(list(islice(_round_keys(key), self.rounds))):
            block = _inverse_round(block, round_key)
        return block

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        first_key, second_key = islice(_round_keys(key), 2)
        state = _round(block, first_key)
        keyed = state.take(_KEYED_BYTES, axis=1)
        return {
            "first-sbox-input": np.array(block),
            "x": keyed,
            "y": SBOX.take(keyed),
            "round1": state,
            "round2": _round(state, second_key),
        }

    def _public_words(self, *plaintext_and_tweak: Bytes) -> Bytes:
        """What `x` would be under a key of zeros."""
        tweakey, block = self._checked(bytes(self.key_bytes), *plaintext_and_tweak)
        return _round(block, next(_round_keys(tweakey))).take(_KEYED_BYTES, axis=1)

    def attack_graph(self) -> AttackGraph:
        return AttackGraph(
            8,
            8,
            sbox_tables(SBOX),
            lambda key: key[:, :8],
            lambda fields: self._public_words(*(fields[name] for name in self.public_inputs)),
        )

    def _change_labels(self, plaintext: Bytes, *tweak: Bytes) -> np.ndarray:
        before = SBOX.take(plaintext.take(_KEYED_BYTES, axis=1))
        return before.astype(np.uint16) << 8 | self._public_words(plaintext, *tweak)

    def cpa_models(self) -> dict[str, CpaModel]:
        graph = self.attack_graph()
        predictions: dict[str, tuple[Callable[..., np.ndarray], Bytes]] = {
            "second-round": (self._public_words, hamming_weight(graph.tables["y"][..., None])),
            "second-round-change": (self._change_labels, _sbox_distances()),
        }
        return {
            name: CpaModel(self.public_inputs, labels, table, graph.key_words, np.asarray)
            for name, (labels, table) in predictions.items()
        }
