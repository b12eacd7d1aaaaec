"""Rows of bytes, one for each trace, and the ways in which ciphers cut them up."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]  # one row for each trace
Fields = Mapping[str, np.ndarray]

_WEIGHTS = np.array([value.bit_count() for value in range(256)], np.uint8)


def hamming_weight(values: Bytes) -> Bytes:
    return _WEIGHTS[values]


def slices(values: Bytes, bits: int) -> Bytes:
    """Cut each row into pieces of 1, 2, 4 or 8 bits, most significant first.

    >>> slices(np.array([[0xA5, 0x01]], np.uint8), 4)
    array([[10,  5,  0,  1]], dtype=uint8)
    """
    shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    pieces = (values[..., None] >> shifts) & ((1 << bits) - 1)
    return np.asarray(pieces, np.uint8).reshape(*values.shape[:-1], -1)


def plane_name(name: str, bit: int) -> str:
    return f"{name}-bit{bit}"


def planes(named: Mapping[str, Bytes]) -> dict[str, Bytes]:
    """Each bit of each value's bytes as a value of its own, in which the first byte has the top bit.

    >>> planes({"x": np.array([[1, 0, 0, 0, 0, 0, 2, 3]], np.uint8)})["x-bit0"]
    array([[129]], dtype=uint8)
    """
    return {
        plane_name(name, bit): np.packbits((values >> bit) & 1, axis=-1)
        for name, values in named.items()
        for bit in range(8)
    }


def to_words(block: Bytes, word_type: str) -> list[np.ndarray]:
    """Each word of the block, such as '>u4', as an array over the traces."""
    return list(np.ascontiguousarray(block).view(word_type).T.astype(word_type[1:], order="C"))


def from_words(words: Sequence[np.ndarray], word_type: str) -> Bytes:
    return np.stack(np.broadcast_arrays(*words), axis=1).astype(word_type).view(np.uint8)


def columns(words: Sequence[np.ndarray]) -> Bytes:
    """What a bitsliced S-box sees: byte c takes its bit j from bit c of word j."""
    places = np.arange(8 * words[0].itemsize, dtype=words[0].dtype)
    return np.bitwise_or.reduce([(word[:, None] >> places & 1) << j for j, word in enumerate(words)]).astype(
        np.uint8
    )


def from_columns(values: Bytes, count: int) -> list[np.ndarray]:
    word_type = f"<u{values.shape[1] // 8}"
    return [
        np.packbits(values >> j & 1, axis=1, bitorder="little").view(word_type)[:, 0] for j in range(count)
    ]


def rotate_right(word: np.ndarray, by: int) -> np.ndarray:
    bits = 8 * word.itemsize
    return (word >> by % bits) | (word << -by % bits)
