"""The base of the block ciphers that users add. docs/own-cipher.md is its manual."""

import traceback
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.ciphers.bits import Bytes
from sca_lab.ciphers.block import BlockCipher
from sca_lab.ciphers.graph import AttackGraph, CpaModel, first_round_models, sbox_tables
from sca_lab.support.errors import InputError

_PACKAGE = Path(__file__).parents[1]


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """An exception becomes a message with the user's line that raised it."""
    try:
        yield
    except Exception as error:
        frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        own = [(path, line) for path, line in frames if not path.is_relative_to(_PACKAGE)]
        last = [(path, line) for path, line in own if path == own[0][0]][-1:]
        place = "".join(f" at {path.name}:{line}" for path, line in last)
        raise InputError(
            f"{name} fails{place} with {type(error).__name__}: {error}. Fix that code."
        ) from None


class UserCipher(BlockCipher):
    """Keys and blocks come as arrays of bytes with one row a trace. Any tweak follows the key in its row."""

    rounds: Any = None
    # Of 16 or 256 entries, if the cipher starts with S[plaintext XOR key]. It makes the attacks possible.
    first_sbox: Sequence[int] | np.ndarray | None = None

    @abstractmethod
    def encrypt_rows(self, key: Bytes, plaintext: Bytes) -> Any: ...

    def intermediate_rows(self, key: Bytes, plaintext: Bytes) -> dict[str, Any]:
        return {}

    def _ask(self, method: Any, key: Bytes, block: Bytes) -> Any:
        """It gets copies, which it may change."""
        with users_code(self.name):
            return method(np.array(np.broadcast_to(key, (len(block), key.shape[1]))), np.array(block))

    def _as_rows_of(self, what: str, values: Any, count: int, size: int | None = None) -> Bytes:
        rows = np.asarray(values)
        fits = (
            rows.ndim == 2
            and len(rows) == count
            and size in (None, rows.shape[1])
            and rows.dtype.kind in "iub"
        )
        if not fits or rows.min(initial=0) < 0 or rows.max(initial=0) > 255:
            raise InputError(
                f"{self.name} gives {what} as {rows.dtype} {rows.shape}. It must be whole numbers from 0 to "
                f"255, shaped ({count}, {size or 'bytes'})."
            )
        return rows.astype(np.uint8)

    def _encrypt(self, key: Bytes, block: Bytes) -> Bytes:
        return self._as_rows_of("its output", self._ask(self.encrypt_rows, key, block), *block.shape)

    def _decrypt(self, key: Bytes, block: Bytes) -> Bytes:
        raise InputError(f"The model of {self.name} only encrypts.")

    def _intermediates(self, key: Bytes, block: Bytes) -> dict[str, Bytes]:
        named = self._ask(self.intermediate_rows, key, block)
        if not isinstance(named, dict):
            raise InputError(f"intermediate_rows of {self.name} must return a dictionary of arrays.")
        values = {str(name): self._as_rows_of(f"'{name}'", rows, len(block)) for name, rows in named.items()}
        if self.first_sbox is None:
            return values
        graph = self.attack_graph()
        words = graph.public_words({"plaintext": block}), graph.key_words(key)
        return {name: table[words] for name, table in graph.tables.items()} | values

    def _words(self, rows: Bytes) -> Bytes:
        """One for each S-box that the key reaches, the high nibble of a byte first."""
        rows = rows[:, : min(self.key_bytes, self.block_bytes)]
        return (
            rows if self._sbox_bits == 8 else np.stack([rows >> 4, rows & 15], axis=2).reshape(len(rows), -1)
        )

    @property
    def _sbox_bits(self) -> int:
        sbox = np.asarray(self.first_sbox)
        if (
            sbox.shape not in ((16,), (256,))
            or sbox.dtype.kind not in "iu"
            or not 0 <= sbox.min() <= sbox.max() < len(sbox)
        ):
            raise InputError(f"first_sbox of {self.name} must have 16 entries below 16, or 256 below 256.")
        return len(sbox).bit_length() - 1

    def attack_graph(self) -> AttackGraph:
        if self.first_sbox is None:
            raise InputError(f"The model of {self.name} has nothing to attack. Give it 'first_sbox'.")
        bits, tables = self._sbox_bits, sbox_tables(np.asarray(self.first_sbox, np.uint8))
        return AttackGraph(bits, 8, tables, self._words, lambda fields: self._words(fields["plaintext"]))

    def cpa_models(self) -> dict[str, CpaModel]:
        if self.first_sbox is None:
            return {}

        def to_key(words: Bytes) -> np.ndarray:
            return words if self._sbox_bits == 8 else words[..., ::2] << 4 | words[..., 1::2]

        models = first_round_models(self.attack_graph(), to_key)
        return {"first-round": models["first-round-weight"], "first-round-bits": models["first-round"]}
