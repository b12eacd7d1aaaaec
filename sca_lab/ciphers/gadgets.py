"""The smallest ciphers around one gadget, so that a campaign can test the gadget on its own.

Each adds the key, then adds the gadget's result to the last byte.
"""

import numpy as np

from sca_lab.ciphers.bits import Bytes, hamming_weight
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel
from sca_lab.ciphers.small_psquare import SQUARING_BLINDINGS, P, squaring_tables


class _OneGadget(BlockCipher):
    rounds = 1

    def cpa_models(self) -> dict[str, CpaModel]:
        graph = self.attack_graph()
        weights = hamming_weight(graph.tables["x"][..., None])
        return {"input": CpaModel(("plaintext",), graph.key_words, weights, graph.key_words, np.asarray)}


class AndGadget(_OneGadget):
    """(a, b, c) becomes (a, b, c + the AND of the lowest bits of a and b)."""

    name = "and-gadget"
    key_bytes = block_bytes = 3

    @staticmethod
    def _add_product(x: Bytes) -> Bytes:
        return np.column_stack([x[:, :2], x[:, 2] ^ (x[:, 0] & x[:, 1] & 1)])

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return self._add_product(block ^ key)

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return self._add_product(block) ^ key

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        return {"x": block ^ key}

    def attack_graph(self) -> AttackGraph:
        values = np.arange(256, dtype=np.uint8)
        return AttackGraph(
            8, 8, {"x": values[:, None] ^ values}, np.asarray, lambda fields: fields["plaintext"]
        )


class SquareGadget(_OneGadget):
    """(a, b) becomes (a, b + a²), mod 127."""

    name = "square-gadget"
    key_bytes = block_bytes = 2
    modulus, blindings = P, SQUARING_BLINDINGS

    @staticmethod
    def _add_square(x: np.ndarray, sign: int) -> np.ndarray:
        return np.column_stack([x[:, 0], x[:, 1] + sign * x[:, 0] ** 2])

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return (self._add_square(block.astype(int) + key, 1) % P).astype(np.uint8)

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return ((self._add_square(block.astype(int), -1) - key) % P).astype(np.uint8)

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        return {name: table[block[:, :1], key[:, :1]] for name, table in squaring_tables().items()}

    def attack_graph(self) -> AttackGraph:
        return AttackGraph(
            7,
            8,
            squaring_tables(),
            lambda key: key[:, :1],
            lambda fields: fields["plaintext"][:, :1],
            self.blindings,
        )
