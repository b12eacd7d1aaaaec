"""Fantomas, Robin and Robin* (Grosso et al., 2014), as the FELICS code computes them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np

from sca_lab.ciphers.bits import Bytes, columns, from_columns, from_words, rotate_right, to_words
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel, first_round_models, sbox_tables

Rows = list[np.ndarray]  # eight of 16 bits, each over all traces
_ROW = "<u2"


@cache
def _lbox_tables(basis: str) -> tuple[np.ndarray, np.ndarray]:
    """Of the linear map with these images of bits 0 to 15, and of its inverse."""
    table = np.zeros(1, np.uint16)
    for image in basis.split():
        table = np.concatenate([table, table ^ np.uint16(int(image, 16))])
    return table, np.argsort(table).astype(np.uint16)


def _add(*states: Sequence[np.ndarray]) -> Rows:
    return [a ^ b for a, b in zip(*states, strict=True)]


class _LsDesign(BlockCipher):
    key_bytes = block_bytes = 16
    _basis: str

    @abstractmethod
    def _substitute(self, x: Rows) -> Rows: ...

    @abstractmethod
    def _unsubstitute(self, x: Rows) -> Rows: ...

    def _constant(self, number: int) -> Rows:
        return list(np.array([[_lbox_tables(self._basis)[0][number + 1]]] + [[0]] * 7, np.uint16))

    def _states(self, key: Bytes, block: Bytes) -> Iterator[Rows]:
        """After each key addition."""
        key_rows, lbox = to_words(key, _ROW), _lbox_tables(self._basis)[0]
        state = to_words(block, _ROW)
        for number in range(self.rounds):
            yield (state := _add(state, key_rows))
            state = [lbox.take(row) for row in self._substitute(_add(state, self._constant(number)))]
        yield _add(state, key_rows)

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return from_words(next(islice(self._states(key, block), self.rounds, None)), _ROW)

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        key_rows, inverse = to_words(key, _ROW), _lbox_tables(self._basis)[1]
        state = _add(to_words(block, _ROW), key_rows)
        for number in reversed(range(self.rounds)):
            state = self._unsubstitute([inverse.take(row) for row in state])
            state = _add(_add(state, self._constant(number)), key_rows)
        return from_words(state, _ROW)

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        keyed, first, second = islice(self._states(key, block), 3)
        x = columns(_add(keyed, self._constant(0)))
        return {
            "x": x,
            "y": self.sbox[x],
            "round1": from_words(first, _ROW),
            "round2": from_words(second, _ROW),
        }

    @cached_property
    def sbox(self) -> Bytes:
        return columns(
            self._substitute(from_columns(np.arange(256, dtype=np.uint8).reshape(16, 16), 8))
        ).ravel()

    def attack_graph(self) -> AttackGraph:
        return AttackGraph(
            8,
            8,
            sbox_tables(self.sbox),
            lambda key: columns(to_words(key, _ROW)),
            lambda fields: columns(_add(to_words(fields["plaintext"], _ROW), self._constant(0))),
        )

    def cpa_models(self) -> dict[str, CpaModel]:
        return first_round_models(
            self.attack_graph(), lambda guesses: from_words(from_columns(guesses[None], 8), _ROW)[0]
        )


def _five(x0: np.ndarray, x1: np.ndarray, x2: np.ndarray, x3: np.ndarray, x4: np.ndarray) -> Rows:
    x2 = x2 ^ (x0 & x1)
    x1, x3 = x1 ^ x2, x3 ^ (x0 & x4)
    x0, x2, x4 = x0 ^ (x1 & x3), x2 ^ x3, x4 ^ x1
    return [x0, x1 ^ (x2 & x4) ^ x0, x2, x3, x4]


def _inverse_five(x0: np.ndarray, x1: np.ndarray, x2: np.ndarray, x3: np.ndarray, x4: np.ndarray) -> Rows:
    x1 = x1 ^ (x2 & x4) ^ x0
    x0, x2, x4 = x0 ^ (x1 & x3), x2 ^ x3, x4 ^ x1
    x1, x3 = x1 ^ x2, x3 ^ (x0 & x4)
    return [x0, x1, x2 ^ (x0 & x1), x3, x4]


def _three(x5: np.ndarray, x6: np.ndarray, x7: np.ndarray) -> Rows:
    return [x5 ^ (~x6 & x7), x6 ^ (~x7 & x5), x7 ^ (~x5 & x6)]


def _extend(five: Rows, three: Rows) -> Rows:
    return [*_add(five[:3], three), ~five[3], ~five[4]]


class Fantomas(_LsDesign):
    name, rounds, and_gates = "fantomas", 12, 12 * 16 * 11
    weakness = "The three table variants index memory with shares, so a processor with a cache leaks them."
    _basis = "bfff 6e90 4137 d548 5296 d183 c2b1 496c 74c2 d324 ce28 6856 e489 6839 5e44 614b"

    def _substitute(self, x: Rows) -> Rows:
        five = _extend(_five(*x[:5]), x[5:])
        return [*_five(*five), *_add(_three(*x[5:]), five[:3])]

    def _unsubstitute(self, x: Rows) -> Rows:
        five = _inverse_five(*x[:5])
        three = _three(*_add(x[5:], five[:3]))
        return [*_inverse_five(*_extend(five, three)), *three]


def _feistel_function(a0: np.ndarray, a1: np.ndarray, a2: np.ndarray, a3: np.ndarray) -> Rows:
    q0, q2 = (a0 & a1) ^ a2, (a1 | a2) ^ a3
    return [q0, (q2 & a0) ^ a1, q2, (q0 & a3) ^ a0]


class Robin(_LsDesign):
    name, rounds, and_gates = "robin", 16, 16 * 16 * 12
    weakness = "Invariant subspaces give it a class of weak keys. robin-star is the repair."
    _basis = "fffe ccc1 aaa1 9991 6689 5585 3383 007f e069 d055 b033 700f 0e69 0d55 0b33 070f"

    def _substitute(self, x: Rows) -> Rows:
        low = _add(x[:4], _feistel_function(*x[4:]))
        high = _add(x[4:], _feistel_function(*low))
        return [*_add(low, _feistel_function(*high)), *high]

    _unsubstitute = _substitute


class RobinStar(Robin):
    name, weakness = "robin-star", ""

    def _constant(self, number: int) -> Rows:
        return [rotate_right(np.array([2199 * number], np.uint16), -row) for row in range(8)]
