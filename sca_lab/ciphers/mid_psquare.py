"""mid-pSquare, as its designers' code computes it. Four bytes hold one big-endian word mod 2³¹ − 1."""

from collections.abc import Iterator

import numpy as np

from sca_lab.ciphers.bits import Bytes
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.small_psquare import rotated_pi

P = 2**31 - 1
Words = np.ndarray  # words × traces, in 64 bits


def _layers(x0: Words, x1: Words, number: int) -> tuple[Words, Words, Words]:
    """What F squares first, and its two outputs."""
    u = (x1 + (rotated_pi(number) & P)) % P
    v = (x0 + u**2) % P
    y0 = (u + v + (rotated_pi(number) >> 32 & P)) % P
    return u, y0, u + 2 * v + y0**2


def _round(x: Words, number: int) -> Words:
    _, y0, y1 = _layers(x[0], x[1], number)
    return np.stack([x[2] + y0, x[3] + y1, x[0], x[1]]) % P


def _inverse_round(x: Words, number: int) -> Words:
    _, y0, y1 = _layers(x[2], x[3], number)
    return np.stack([x[2], x[3], x[0] - y0, x[1] - y1]) % P


def _folded(total: Words) -> Words:
    """It leaves P as it is, which the XOR of the next update tells apart from 0."""
    return (total & P) + (total >> 31)


def _updated(tweak: Words) -> Words:
    for _ in range(4):
        q = tweak ^ (tweak >> 1) ^ (2**30 - 1)
        odd = _folded(q[::2] + np.roll(q[1::2], -1, axis=0))
        tweak = np.stack([_folded(q[::2] + odd), odd], axis=1).reshape(tweak.shape)
    return tweak


class MidPSquare(BlockCipher):
    key_bytes = block_bytes = 16
    modulus, word_bytes = P, 4

    def __init__(self, tweaks: int) -> None:
        self.name, self.tweak_bytes, self.rounds = f"mid-psquare-{tweaks}", 16 * tweaks, 4 * (14 + 2 * tweaks)

    def _tweakeys(self, tweakey: Bytes) -> Iterator[Words]:
        """Two tweaks are updated together, and take turns."""
        key, tweak = np.split(self.numbers(tweakey).T, [4])
        for step in range(self.rounds // 4 + 1):
            yield key + np.roll(tweak, 4 * step, axis=0)[:4] if len(tweak) else key
            tweak = _updated(tweak)

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        state, tweakeys = self.numbers(block).T, self._tweakeys(key)
        for number in range(self.rounds):
            state = _round(state if number % 4 else state + next(tweakeys), number)
        return self.as_bytes((state + next(tweakeys)).T)

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        tweakeys = list(self._tweakeys(key))
        state = self.numbers(block).T - tweakeys.pop()
        for number in reversed(range(self.rounds)):
            state = _inverse_round(state, number)
            state = state if number % 4 else state - tweakeys.pop()
        return self.as_bytes(state.T)

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        keyed = self.numbers(block).T + next(self._tweakeys(key))
        first = _round(keyed, 0)
        x = _layers(keyed[0], keyed[1], 0)[0][None]
        named = {"x": x, "key-added": keyed, "round1": first, "round2": _round(first, 1)}
        return {name: self.as_bytes(words.T) for name, words in named.items()}
