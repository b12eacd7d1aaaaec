"""The permutations PRIMATE-80 and PRIMATE-120 (Andreeva et al., 2014).

A state is an array of 5-bit elements that ends in rows × 8 columns. Row 0 is the rate.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from sca_lab.ciphers.base import Cipher, in_kind
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.ciphers.graph import AttackGraph, sbox_tables

State = np.ndarray

ROW_BYTES = 5
SBOX = np.frombuffer(
    bytes.fromhex("0100191a111d151b140504170e12021c0f0806030d0718101e091f0a160c0b13"), np.uint8
)
_INVERSE_SBOX = np.argsort(SBOX).astype(np.uint8)
_CONSTANTS = {
    "p1": bytes.fromhex("0102050a150b170e1d1b160c"),
    "p2": bytes.fromhex("181103070f1f"),
    "p3": bytes.fromhex("1e1c1913060d"),
    "p4": bytes.fromhex("181103070f1f1e1c1913060d"),
}
PERMUTATIONS = (*_CONSTANTS, "p1_inv")
# By the number of rows.
_SHIFTS = {5: (0, 1, 2, 4, 7), 7: (0, 1, 2, 3, 4, 5, 7)}
_MIX = {5: (1, 18, 2, 2, 18), 7: (1, 2, 15, 9, 9, 15, 2)}


@cache
def _multiples(factor: int) -> Bytes:
    """In GF(32), modulo x⁵ + x² + 1."""
    power, product = np.arange(32, dtype=np.uint8), np.zeros(32, np.uint8)
    for bit in range(5):
        product ^= power * np.uint8(factor >> bit & 1)
        power = (power << 1) ^ ((power >> 4) * np.uint8(0x25))
    return product


def _shift(state: State, direction: int) -> State:
    shifts = np.array(_SHIFTS[state.shape[-2]])[:, None]
    return state[..., np.arange(len(shifts))[:, None], (np.arange(8) + direction * shifts) % 8]


def _mix(state: State, direction: int) -> State:
    """The serial form: each row in turn takes in all others. Undoing it runs the same steps backwards."""
    rows = list(np.moveaxis(state, -2, 0))
    for row in range(len(rows))[::direction]:
        terms = zip(_MIX[len(rows)], rows[row:] + rows[:row], strict=True)
        rows[row] = np.bitwise_xor.reduce([_multiples(factor).take(term) for factor, term in terms])
    return np.stack(rows, axis=-2)


def _round(state: State, constant: int) -> State:
    state = _mix(_shift(SBOX.take(state), 1), 1)
    state[..., 1, 1] ^= constant
    return state


def permute(state: State, name: str) -> State:
    """`name` is one of PERMUTATIONS."""
    if name in _CONSTANTS:
        for constant in _CONSTANTS[name]:
            state = _round(state, constant)
        return state
    state = state.copy()
    for constant in reversed(_CONSTANTS[name.removesuffix("_inv")]):
        state[..., 1, 1] ^= constant
        state = _INVERSE_SBOX.take(_shift(_mix(state, -1), -1))
    return state


def to_rows(data: Bytes) -> State:
    """Five bytes make a row, from their top bit down.

    >>> to_rows(np.array([0x01, 0x23, 0x45, 0x67, 0x89], np.uint8)).tolist()
    [[0, 4, 17, 20, 10, 25, 28, 9]]
    """
    bits = np.unpackbits(data, axis=-1).reshape(*data.shape[:-1], -1, 8, 5)
    return np.packbits(bits, axis=-1)[..., 0] >> 3


def from_rows(rows: State) -> Bytes:
    return np.packbits(
        np.unpackbits(rows[..., None], axis=-1)[..., 3:].reshape(*rows.shape[:-2], -1), axis=-1
    )


def start_intermediates(start: State, key_rows: int) -> dict[str, Bytes]:
    """The second round's S-boxes are the first to see the key with the nonce. MixColumns is MDS, so as many
    of their rows as the key has hold all of it."""
    x = _round(start, _CONSTANTS["p1"][0])[:, :key_rows].reshape(len(start), -1)
    return {"x": x, "y": SBOX[x]}


def start_graph(cipher: Cipher, start: Callable[[Fields], State]) -> AttackGraph:
    """`start` gives the state that first enters p1. The key has rows to itself, so its part of `x` adds to
    the nonce's."""
    zeros = {name: np.zeros((1, size), np.uint8) for name, size in cipher.input_sizes.items()}

    def x(given: Fields) -> Bytes:
        return start_intermediates(start(cipher.rows(zeros | dict(given))), cipher.key_bytes // ROW_BYTES)[
            "x"
        ]

    return AttackGraph(
        5,
        8,
        sbox_tables(SBOX),
        lambda key: x({"key": key}) ^ x({}),
        lambda fields: x({"nonce": fields["nonce"]}),
    )


class Primate(Cipher):
    """p1 on a key and a nonce, as HANUMAN and GIBBON start. The output is the whole state."""

    rounds = 12

    def __init__(self, level: int) -> None:
        self.name, self.key_bytes, self.nonce_bytes = f"primate-{level}", level // 8, level // 8
        self.block_bytes = ROW_BYTES + level // 4
        self.and_gates = self.rounds * 7 * 8 * self.block_bytes // ROW_BYTES

    @property
    def input_sizes(self) -> dict[str, int]:
        return {"key": self.key_bytes, "nonce": self.nonce_bytes}

    @property
    def loaded_sizes(self) -> dict[str, int]:
        return {"state": self.block_bytes}

    def loaded(self, inputs: Fields) -> Fields:
        """A state that is given stands for itself."""
        if "state" in inputs:
            return inputs
        return {"state": np.pad(np.hstack([inputs["key"], inputs["nonce"]]), [(0, 0), (ROW_BYTES, 0)])}

    def _start(self, rows: Fields) -> State:
        return to_rows(self.loaded(rows)["state"])

    def permute(self, state: Any, name: str = "p1") -> Any:
        """Any of p1 to p4, or p1_inv, on a state that is packed like the output."""
        return in_kind(
            from_rows(permute(to_rows(self.rows({"ciphertext": state})["ciphertext"]), name)), state
        )

    def encrypt(self, key: Any, nonce: Any) -> Any:
        return in_kind(
            from_rows(permute(self._start(self.rows({"key": key, "nonce": nonce})), "p1")), key, nonce
        )

    def decrypt(self, key: Any, ciphertext: Any) -> Any:
        """Gives the nonce back."""
        state = self.rows({"key": key, "ciphertext": ciphertext})["ciphertext"]
        return in_kind(self.permute(state, "p1_inv")[:, -self.nonce_bytes :], key, ciphertext)

    def intermediates(self, key: Any, nonce: Any) -> dict[str, Bytes]:
        start = self._start(self.rows({"key": key, "nonce": nonce}))
        return start_intermediates(start, self.key_bytes // ROW_BYTES)

    def attack_graph(self) -> AttackGraph:
        return start_graph(self, self._start)
