"""Bit planes: one bit of 512 traces. Trace 32 j + l of a block is bit j of its 16-bit lane l.

Arrays of planes are flat, so a plane's index is a multiple of LANES.
"""

from typing import Any

import numpy as np

from sca_lab.support import simd
from sca_lab.support.buffers import aligned_empty
from sca_lab.support.jit import frozen, helper, inlined, kernel

BLOCK = 512  # traces
LANES = 32
ONES = 0xFFFF


def blocks_of(traces: range) -> range:
    return range(traces.start // BLOCK, -(-traces.stop // BLOCK))


def new_planes(*shape: int) -> np.ndarray:
    return aligned_empty((*shape[:-1], shape[-1] * LANES), np.uint16)


@inlined
def get(planes: Any, number: int) -> Any:
    return simd.load(planes, number * LANES, LANES)


@inlined
def put(planes: Any, number: int, plane: Any) -> None:
    simd.store(planes, number * LANES, plane)


@inlined
def filled(bits: int) -> Any:
    return simd.splat(bits, np.uint16, LANES)


@inlined
def full_adder(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The carry and the sum."""
    either = a ^ b
    return (a & b) | (either & c), either ^ c


@inlined
def _swap_quadrants(square: Any, size: int, mask: int) -> None:
    for pair in range(8):
        upper = pair + (pair & -size)
        a, b = get(square, upper), get(square, upper + size)
        differing = ((a >> size) ^ b) & mask
        put(square, upper, a ^ (differing << size))
        put(square, upper + size, b ^ differing)


@helper
def transpose(square: Any) -> None:
    """Turn 16 planes into the 512 numbers whose bits they are, or back, in place."""
    _swap_quadrants(square, np.int64(8), np.int64(0x00FF))
    _swap_quadrants(square, np.int64(4), np.int64(0x0F0F))
    _swap_quadrants(square, np.int64(2), np.int64(0x3333))
    _swap_quadrants(square, np.int64(1), np.int64(0x5555))


@kernel
def _to_words(planes: Any, bits: int, square: Any, words: Any) -> None:
    for block in range(len(planes)):
        rows = words[block * BLOCK :]
        for word in range(words.shape[1]):
            for bit in range(16):
                put(square, bit, get(planes[block], word * bits + bit) if bit < bits else filled(np.int64(0)))
            transpose(square)
            for trace in range(BLOCK):
                rows[trace, word] = square[trace]


def to_words(planes: np.ndarray, bits: int, traces: range) -> np.ndarray:
    """From blocks × planes to traces × words of up to 8 bits, with the lowest bit first."""
    words = np.empty((len(planes) * BLOCK, planes.shape[1] // LANES // bits), np.uint8)
    _to_words(frozen(planes), bits, new_planes(16), words)
    return words[traces.start % BLOCK :][: len(traces)]
