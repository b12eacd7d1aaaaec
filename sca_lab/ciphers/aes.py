"""AES-128 (FIPS 197). State bytes are in the standard's order, column by column."""

import numpy as np

from sca_lab.ciphers.bits import Bytes, hamming_weight
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel

ROUNDS = 10
_BYTES = np.arange(256, dtype=np.uint8)
_DOUBLED = (_BYTES << 1) ^ ((_BYTES >> 7) * np.uint8(0x1B))
_ROUND_CONSTANTS = (0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36)
# ShiftRows takes output byte b from input byte _SHIFT[b].
_SHIFT = np.arange(16) * 5 % 16
_UNSHIFT = np.argsort(_SHIFT)


def _make_sbox() -> Bytes:
    powers = [1]  # of the generator 3
    for _ in range(254):
        powers.append(powers[-1] ^ int(_DOUBLED[powers[-1]]))
    inverse = np.zeros(256, np.uint8)
    inverse[powers] = np.roll(powers[::-1], 1)
    return (
        np.bitwise_xor.reduce([inverse, *((inverse << by) | (inverse >> 8 - by) for by in range(1, 5))])
        ^ 0x63
    )


SBOX = _make_sbox()
INVERSE_SBOX = np.argsort(SBOX).astype(np.uint8)


def _key_step(last_word: Bytes, number: int) -> Bytes:
    word = SBOX[np.roll(last_word, -1, axis=-1)]
    word[..., 0] ^= np.uint8(_ROUND_CONSTANTS[number])
    return word


def round_keys(key: Bytes) -> list[Bytes]:
    keys = [key]
    for number in range(ROUNDS):
        words = np.bitwise_xor.accumulate(keys[-1].reshape(-1, 4, 4), axis=1)
        keys.append((words ^ _key_step(keys[-1][:, 12:], number)[:, None]).reshape(-1, 16))
    return keys


def key_from_last_round_key(round_key: Bytes) -> Bytes:
    words = round_key.reshape(4, 4).copy()
    for number in reversed(range(ROUNDS)):
        words[1:] ^= words[:-1].copy()
        words[0] ^= _key_step(words[3], number)
    return words.ravel()


def _next_in_column(state: Bytes, by: int) -> Bytes:
    columns = np.ascontiguousarray(state).view("<u4")
    return ((columns >> 8 * by) | (columns << 32 - 8 * by)).view(np.uint8)


def _mix_columns(state: Bytes) -> Bytes:
    pairs = state ^ _next_in_column(state, 1)
    return state ^ _DOUBLED.take(pairs) ^ pairs ^ _next_in_column(pairs, 2)


def _unmix_columns(state: Bytes) -> Bytes:
    return _mix_columns(state ^ _DOUBLED.take(_DOUBLED.take(state ^ _next_in_column(state, 2))))


def _last_round_labels(ciphertext: Bytes) -> np.ndarray:
    return (ciphertext.astype(np.uint16) << 8) | ciphertext[:, _SHIFT]


class Aes128(BlockCipher):
    name = "aes-128"
    key_bytes = block_bytes = 16
    rounds, and_gates = ROUNDS, ROUNDS * 16 * 32

    def _last_round(self, key: Bytes, block: Bytes) -> tuple[Bytes, Bytes]:
        """The state before and after it."""
        first, *middle, last = round_keys(key)
        state = block ^ first
        for round_key in middle:
            state = _mix_columns(SBOX.take(state.take(_SHIFT, axis=1))) ^ round_key
        return state, SBOX.take(state.take(_SHIFT, axis=1)) ^ last

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return self._last_round(key, block)[1]

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        first, *middle, last = round_keys(key)
        state = INVERSE_SBOX.take((block ^ last).take(_UNSHIFT, axis=1))
        for round_key in reversed(middle):
            state = INVERSE_SBOX.take(_unmix_columns(state ^ round_key).take(_UNSHIFT, axis=1))
        return state ^ first

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        before, after = self._last_round(key, block)
        return {
            "key-added": block ^ key,
            "sbox": SBOX.take(block ^ key),
            # Byte b belongs to byte b of the last round key.
            "last-round-change": (before ^ after).take(_SHIFT, axis=1),
        }

    def attack_graph(self) -> AttackGraph:
        key_added = _BYTES[:, None] ^ _BYTES
        tables = {"key-added": key_added, "sbox": SBOX[key_added]}
        return AttackGraph(8, 8, tables, lambda key: key, lambda fields: fields["plaintext"])

    def cpa_models(self) -> dict[str, CpaModel]:
        key_added = _BYTES[:, None] ^ _BYTES
        distances = hamming_weight(INVERSE_SBOX[key_added][:, None] ^ _BYTES[:, None]).reshape(-1, 256, 1)
        return {
            "first-round": CpaModel(
                ("plaintext",), np.asarray, hamming_weight(SBOX[key_added, None]), np.asarray, np.asarray
            ),
            "last-round": CpaModel(
                ("ciphertext",),
                _last_round_labels,
                distances,
                lambda key: round_keys(key)[-1],
                key_from_last_round_key,
            ),
        }
