"""NOEKEON (Daemen, Peeters, Van Assche and Rijmen, 2000), with a direct or an indirect key."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sca_lab.ciphers.bits import Bytes, columns, from_columns, from_words, rotate_right, to_words
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel, first_round_models, sbox_tables

Words = list[np.ndarray]  # four of 32 bits, each over all traces

ROUNDS = 16
_WORD = ">u4"
_CONSTANTS = np.frombuffer(bytes.fromhex("801b366cd8ab4d9a2f5ebc63c697356ad4"), np.uint8).astype(np.uint32)
_ZERO = list(np.zeros((4, 1), np.uint32))


def _spread(word: np.ndarray) -> np.ndarray:
    return word ^ rotate_right(word, 8) ^ rotate_right(word, -8)


def _theta(a: Words, key: Words) -> Words:
    first = _spread(a[0] ^ a[2])
    a0, a1, a2, a3 = a[0] ^ key[0], a[1] ^ key[1] ^ first, a[2] ^ key[2], a[3] ^ key[3] ^ first
    second = _spread(a1 ^ a3)
    return [a0 ^ second, a1, a2 ^ second, a3]


def _pi(a: Words, direction: int) -> Words:
    """Pi1 for 1, and Pi2 for −1."""
    return [rotate_right(word, -direction * by) for word, by in zip(a, (0, 1, 5, 2), strict=True)]


def _gamma(a: Words) -> Words:
    def products(a0: np.ndarray, a1: np.ndarray, a2: np.ndarray, a3: np.ndarray) -> Words:
        return [a0 ^ (a1 & a2), a1 ^ (~a2 & ~a3), a2, a3]

    a0, a1, a2, a3 = products(*a)
    return products(a3, a1, a0 ^ a1 ^ a2 ^ a3, a0)


def _with_constant(a: Words, number: int) -> Words:
    return [a[0] ^ _CONSTANTS[number], *a[1:]]


def _states(key: Words, state: Words) -> Iterator[Words]:
    """After each round, and then the ciphertext."""
    for number in range(ROUNDS):
        yield (state := _pi(_gamma(_pi(_theta(_with_constant(state, number), key), 1)), -1))
    yield _theta(_with_constant(state, ROUNDS), key)


def _encrypt(key: Words, state: Words) -> Words:
    return next(islice(_states(key, state), ROUNDS, None))


def _decrypt(key: Words, state: Words) -> Words:
    key = _theta(key, _ZERO)
    for number in range(ROUNDS, 0, -1):
        state = _pi(_gamma(_pi(_with_constant(_theta(state, key), number), 1)), -1)
    return _with_constant(_theta(state, key), 0)


def _first_sbox_inputs(key: Words, state: Words) -> Bytes:
    return columns(_pi(_theta(state, key), 1))


SBOX = columns(_gamma(from_columns(np.arange(16, dtype=np.uint8)[None], 4)))[0]


class Noekeon(BlockCipher):
    key_bytes = block_bytes = 16
    rounds, and_gates = ROUNDS, ROUNDS * 32 * 4

    def __init__(self, indirect: bool) -> None:
        self._indirect, self.name = indirect, "noekeon-indirect" if indirect else "noekeon"
        self.weakness = "" if indirect else "Without a key schedule, it does not resist related keys."

    def _working_key(self, key: Bytes) -> Words:
        return _encrypt(_ZERO, to_words(key, _WORD)) if self._indirect else to_words(key, _WORD)

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return from_words(_encrypt(self._working_key(key), to_words(block, _WORD)), _WORD)

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return from_words(_decrypt(self._working_key(key), to_words(block, _WORD)), _WORD)

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        working_key, state = self._working_key(key), to_words(block, _WORD)
        x = _first_sbox_inputs(working_key, _with_constant(state, 0))
        first, second = (from_words(words, _WORD) for words in islice(_states(working_key, state), 2))
        return {"x": x, "y": SBOX[x], "round1": first, "round2": second}

    def attack_graph(self) -> AttackGraph:
        """Its words are those of the working key after Theta and Pi1, which `_to_key` undoes."""
        return AttackGraph(
            4,
            8,
            sbox_tables(SBOX),
            lambda key: _first_sbox_inputs(self._working_key(key), _ZERO),
            lambda fields: _first_sbox_inputs(_ZERO, _with_constant(to_words(fields["plaintext"], _WORD), 0)),
        )

    def _to_key(self, guesses: Bytes) -> Bytes:
        working_key = _theta(_ZERO, _pi(from_columns(guesses[None], 4), -1))
        return from_words(_decrypt(_ZERO, working_key) if self._indirect else working_key, _WORD)[0]

    def cpa_models(self) -> dict[str, CpaModel]:
        return first_round_models(self.attack_graph(), self._to_key)
