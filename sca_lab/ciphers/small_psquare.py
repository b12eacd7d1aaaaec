"""small-pSquare (Grassi et al., 2024), as the designers' code computes it. A byte holds one word mod 127."""

from collections.abc import Iterator

import numpy as np

from sca_lab.ciphers.bits import Bytes, hamming_weight
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, Blinding, CpaModel

P = 127
Words = np.ndarray  # words × traces, with room for unreduced products

_PI = 0xC90FDAA22168C234
_MIX = ((3, 2, 1, 1), (7, 6, 5, 1), (1, 1, 3, 2), (5, 1, 7, 6))
_TWEAK_MOVE = [9, 5, 13, 15, 12, 7, 14, 2, 4, 6, 8, 3, 10, 1, 11, 0]
_BIT_MOVE = (5, 3, 0, 4, 1, 6, 2)
_BITS_MOVED = sum((np.arange(P, dtype=np.int32) >> bit & 1) << to for bit, to in enumerate(_BIT_MOVE))
# What the first layer of the first round squares. Each depends on one word of the key.
_SQUARED_WORDS = [1, 2, 3, 9, 10, 11]


def rotated_pi(by: int) -> int:
    """The round constants are in its low 64 bits."""
    return (_PI << 64 | _PI) >> (64 - by % 64)


def _constants(number: int) -> list[int]:
    return [rotated_pi(number + 16 * j) & 0x7F for j in range(4)]


def _f(x: Words, first: int, second: int) -> Words:
    z3 = x[3] + first
    z = (x[0] + x[1] ** 2, x[1] + x[2] ** 2, x[2] + z3**2, z3)
    w = [sum(factor * word for factor, word in zip(row, z, strict=True)) % P for row in _MIX]
    y0 = w[3] + second
    return np.stack([y0, w[0] + w[1] ** 2, w[1] + w[2] ** 2, w[2] + y0**2])


def _round(state: Words, number: int) -> Words:
    (x0, x1, x2, x3), constants = np.split(state, 4), _constants(number)
    return np.vstack([(x1 + _f(x0, *constants[:2])) % P, x2, (x3 + _f(x2, *constants[2:])) % P, x0])


def _inverse_round(state: Words, number: int) -> Words:
    (x0, x1, x2, x3), constants = np.split(state, 4), _constants(number)
    return np.vstack([x3, (x0 - _f(x3, *constants[:2])) % P, x1, (x2 - _f(x1, *constants[2:])) % P])


def _tweakeys(tweakey: Bytes) -> Iterator[Words]:
    """Without end. Two tweaks take turns, and each is updated after its use."""
    key, *tweaks = np.split(_words(tweakey), tweakey.shape[1] // 16)
    rotations = 1 << np.arange(16, dtype=np.int32)[:, None] % 7
    while True:
        yield key + (tweaks[0] if tweaks else 0)
        tweaks = tweaks[1:] + [
            np.take(_BITS_MOVED, tweak[_TWEAK_MOVE] * rotations % P) for tweak in tweaks[:1]
        ]


def _words(block: Bytes) -> Words:
    return block.T.astype(np.int32, order="C")


def _bytes(words: Words) -> Bytes:
    return (words % P).T.astype(np.uint8, order="C")


def _squared_words(keyed: Words) -> Words:
    left, _, right, _ = _constants(0)
    return keyed[_SQUARED_WORDS] + np.array([0, 0, left, 0, 0, right], np.int32)[:, None]


def squaring_tables() -> dict[str, Bytes]:
    """`x` = public + key, and its `square`, as an attack graph takes them."""
    x = np.add.outer(np.arange(P), np.arange(P)) % P
    return {"x": x.astype(np.uint8), "square": (x**2 % P).astype(np.uint8)}


SQUARING_BLINDINGS = {"x": Blinding("x-blinded", "x-mask", 2)}


class SmallPSquare(BlockCipher):
    key_bytes = block_bytes = 16
    modulus, blindings = P, SQUARING_BLINDINGS

    def __init__(self, tweaks: int) -> None:
        self.name, self.tweak_bytes = f"small-psquare-{tweaks}", 16 * tweaks
        self.rounds = 4 * (9, 16, 21)[tweaks]

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        state, tweakeys = _words(block), _tweakeys(key)
        for number in range(self.rounds):
            state = _round(state if number % 4 else (state + next(tweakeys)) % P, number)
        return _bytes(state + next(tweakeys))

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        tweakeys = [tweakey for _, tweakey in zip(range(self.rounds // 4 + 1), _tweakeys(key), strict=False)]
        state = (_words(block) - tweakeys.pop()) % P
        for number in reversed(range(self.rounds)):
            state = _inverse_round(state, number)
            state = state if number % 4 else (state - tweakeys.pop()) % P
        return _bytes(state)

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        keyed = (_words(block) + next(_tweakeys(key))) % P
        x, state = _squared_words(keyed), _round(keyed, 0)
        named = {"x": x, "square": x**2, "key-added": keyed, "round1": state, "round2": _round(state, 1)}
        return {name: _bytes(words) for name, words in named.items()}

    def _public_words(self, *plaintext_and_tweak: Bytes) -> Bytes:
        """What `x` would be under a key of zeros."""
        tweakey, block = self._checked(bytes(self.key_bytes), *plaintext_and_tweak)
        return _bytes(_squared_words(_words(block) + next(_tweakeys(tweakey))))

    def attack_graph(self) -> AttackGraph:
        return AttackGraph(
            7,
            8,
            squaring_tables(),
            lambda key: key[:, _SQUARED_WORDS],
            lambda fields: self._public_words(*(fields[name] for name in self.public_inputs)),
            self.blindings,
        )

    def cpa_models(self) -> dict[str, CpaModel]:
        graph = self.attack_graph()
        weights = hamming_weight(np.stack(list(graph.tables.values()), axis=2))
        return {
            "first-round": CpaModel(
                self.public_inputs, self._public_words, weights, graph.key_words, np.asarray
            )
        }
