"""Pyjamask-96 and Pyjamask-128 (Goudarzi et al., 2020), as the designers' code computes them."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from sca_lab.ciphers.bits import Bytes, from_words, rotate_right, to_words
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel

Row = NDArray[np.uint32]  # one row of the state, for every trace

ROUNDS = 14
# First columns of the circulant matrices.
_MIX = (0xA3861085, 0x63417021, 0x692CF280, 0x48A54813)
_UNMIX = (0x2037A121, 0x108FF2A0, 0x9054D8C0, 0x3354B117)
_KEY_MIX = 0xB881B9CA


@cache
def _half_word_products(column: int) -> tuple[Row, Row]:
    low = np.arange(1 << 16, dtype=np.uint32)
    product = np.bitwise_xor.reduce([rotate_right(low, by) for by in range(32) if column >> (31 - by) & 1])
    return product, rotate_right(product, 16)


def _circulant(column: int, row: Row) -> Row:
    of_low, of_high = _half_word_products(column)
    return of_low.take(row & 0xFFFF) ^ of_high.take(row >> 16)


_to_rows, _to_bytes = partial(to_words, word_type=">u4"), partial(from_words, word_type=">u4")


def _round_keys(key: Bytes) -> Iterator[list[Row]]:
    rows = _to_rows(key)
    yield rows
    for number in range(ROUNDS):
        total = rows[0] ^ rows[1] ^ rows[2] ^ rows[3]
        rows = [
            _circulant(_KEY_MIX, rows[0] ^ total) ^ np.uint32(0x80 ^ number),
            rotate_right(rows[1] ^ total, 8) ^ np.uint32(0x6A00),
            rotate_right(rows[2] ^ total, 15) ^ np.uint32(0x3F0000),
            rotate_right(rows[3] ^ total, 18) ^ np.uint32(0x24000000),
        ]
        yield rows


def _sbox_wires(x: list[Row]) -> dict[str, Row]:
    """Rows by stage: x enters, u follows the first XORs, v the ANDs, and y leaves."""
    if len(x) == 4:
        u0 = x[0] ^ x[3]
        v3 = x[3] ^ (u0 & x[1])
        v0 = u0 ^ (x[1] & x[2])
        v1 = x[1] ^ (x[2] & v3)
        v2 = x[2] ^ (v0 & v3)
        inner = {"u0": u0, "v1": v1, "v2": v2, "v3": v3, "y0": v0, "y1": v1 ^ v0, "y2": ~v3, "y3": v2 ^ v1}
    else:
        u0, u1 = x[0] ^ x[1], x[1] ^ x[2]
        v2 = x[2] ^ (u0 & u1)
        v0 = u0 ^ (u1 & v2)
        v1 = u1 ^ (v0 & v2)
        inner = {"u0": u0, "u1": u1, "v0": v0, "v2": v2, "y0": v1, "y1": v0 ^ v1, "y2": ~(v2 ^ v0)}
    return {f"x{number}": row for number, row in enumerate(x)} | inner


def _inverse_sbox(y: list[Row]) -> list[Row]:
    if len(y) == 4:
        v1, v3 = y[1] ^ y[0], ~y[2]
        x2 = y[3] ^ v1 ^ (y[0] & v3)
        x1 = v1 ^ (x2 & v3)
        u0 = y[0] ^ (x1 & x2)
        x3 = v3 ^ (u0 & x1)
        return [u0 ^ x3, x1, x2, x3]
    v0 = y[0] ^ y[1]
    v2 = ~(y[2] ^ v0)
    u1 = y[0] ^ (v0 & v2)
    u0 = v0 ^ (u1 & v2)
    x2 = v2 ^ (u0 & u1)
    return [u0 ^ u1 ^ x2, u1 ^ x2, x2]


def _add(state: list[Row], round_key: list[Row]) -> list[Row]:
    return [row ^ key_row for row, key_row in zip(state, round_key, strict=False)]


class Pyjamask(BlockCipher):
    key_bytes = 16
    rounds = ROUNDS

    def __init__(self, rows: int) -> None:
        self.state_rows = rows
        self.name, self.block_bytes = f"pyjamask-{32 * rows}", 4 * rows
        self.and_gates = ROUNDS * 32 * rows
        if rows == 3:
            self.weakness = (
                "A higher-order differential attack breaks all 14 rounds, given the whole codebook."
            )

    def _round(self, state: list[Row], round_key: list[Row]) -> list[Row]:
        wires = _sbox_wires(_add(state, round_key))
        return [_circulant(_MIX[row], wires[f"y{row}"]) for row in range(self.state_rows)]

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        *round_keys, last = _round_keys(key)
        state = _to_rows(block)
        for round_key in round_keys:
            state = self._round(state, round_key)
        return _to_bytes(_add(state, last))

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        *round_keys, last = _round_keys(key)
        state = _add(_to_rows(block), last)
        for round_key in reversed(round_keys):
            state = _add(_inverse_sbox(list(map(_circulant, _UNMIX, state))), round_key)
        return _to_bytes(state)

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        round_keys, state = _round_keys(key), _to_rows(block)
        first_key = next(round_keys)
        named = {name: _to_bytes([row]) for name, row in _sbox_wires(_add(state, first_key)).items()}
        state = self._round(state, first_key)
        return named | {"round1": _to_bytes(state), "round2": _to_bytes(self._round(state, next(round_keys)))}

    def _columns(self, block: Bytes) -> Bytes:
        """What each of the 32 S-boxes takes from a block or key, with row 0 as the top bit."""
        bits = np.unpackbits(block[:, : self.block_bytes], axis=1).reshape(-1, self.state_rows, 32)
        return np.bitwise_or.reduce(bits << self._bit_of_row(), axis=1)

    def _from_columns(self, columns: Bytes) -> Bytes:
        return np.packbits((columns >> self._bit_of_row()) & 1)

    def _bit_of_row(self) -> Bytes:
        return np.arange(self.state_rows - 1, -1, -1, dtype=np.uint8)[:, None]

    def attack_graph(self) -> AttackGraph:
        values = np.arange(1 << self.state_rows, dtype=np.uint32)
        inputs = values[:, None] ^ values
        wires = _sbox_wires([np.right_shift(inputs, bit) for bit in range(self.state_rows - 1, -1, -1)])
        tables = {name: (wire & 1).astype(np.uint8) for name, wire in wires.items()}
        return AttackGraph(
            self.state_rows, 1, tables, self._columns, lambda fields: self._columns(fields["plaintext"])
        )

    def cpa_models(self) -> dict[str, CpaModel]:
        tables = self.attack_graph().tables
        weights = np.stack([tables[f"y{row}"] for row in range(self.state_rows)], axis=2)
        return {
            "first-round": CpaModel(("plaintext",), self._columns, weights, self._columns, self._from_columns)
        }
