"""Uniform random words and sharings, as planes.

One block of the generator gives two bits for each of 64 traces, so a bit still depends on nothing
but its stream, trace and position.
"""

from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.planes import (
    BLOCK,
    LANES,
    ONES,
    blocks_of,
    filled,
    full_adder,
    get,
    new_planes,
    put,
    transpose,
)
from sca_lab.support import philox, simd
from sca_lab.support.jit import frozen, helper, kernel


class Coding(NamedTuple):
    """Words of up to 8 bits. If `prime`, they count modulo 2^bits − 1, and zero has two codes."""

    bits: int
    prime: bool
    zero_is_ones: bool = False


@helper
def draw_word(key: Any, position: int, block: int, coding: Coding, planes: Any) -> None:
    """Into the first planes. Each trace draws until it has a code that is allowed."""
    counters = simd.lane_numbers(np.uint64, 8) + 8 * block
    pending, attempt = filled(np.int64(ONES)), position << 16
    for bit in range(coding.bits):
        put(planes, bit, filled(np.int64(0)))
    while simd.any_lane(pending != 0):
        drawn = filled(np.int64(0 if coding.prime else ONES))
        for bit in range(0, coding.bits, 2):
            words = philox.random_block(key, simd.splat(attempt + bit, np.uint64, 8), counters)
            for half in range(min(2, coding.bits - bit)):
                plane = simd.reinterpret(words[1] if half else words[0], np.uint16) & pending
                put(planes, bit + half, get(planes, bit + half) | plane)
                drawn |= plane
        pending, attempt = pending & (drawn ^ ONES), attempt + 8
    if coding.prime and not coding.zero_is_ones:
        for bit in range(coding.bits):
            put(planes, bit, get(planes, bit) ^ ONES)


@helper
def _subtract(total: Any, mask: Any, coding: Coding) -> None:
    if not coding.prime:
        for bit in range(coding.bits):
            put(total, bit, get(total, bit) ^ get(mask, bit))
        return
    carry = filled(np.int64(0))
    for lap in range(2):  # the second adds only the carry that came round
        for bit in range(coding.bits):
            carry, digit = full_adder(get(total, bit), (get(mask, bit) ^ ONES) & (0 if lap else ONES), carry)
            put(total, bit, digit)


@helper
def _recode_zero(word: Any, coding: Coding) -> None:
    other_code, differs = ONES * (not coding.zero_is_ones), filled(np.int64(0))
    for bit in range(coding.bits):
        differs |= get(word, bit) ^ other_code
    for bit in range(coding.bits):
        put(word, bit, get(word, bit) ^ differs ^ ONES)


@kernel
def _share(
    words: Any,
    first_trace: int,
    key: Any,
    masked: bool,
    shares: int,
    coding: Coding,
    square: Any,
    planes: Any,
) -> None:
    count, bits = words.shape[1], coding.bits
    for number in range(len(planes)):
        block, first_row = first_trace // BLOCK + number, number * BLOCK - first_trace % BLOCK
        for word in range(count):
            for row in range(max(first_row, 0), min(first_row + BLOCK, len(words))):
                square[np.uint64(row - first_row)] = words[np.uint64(row), word]
            transpose(square)
            for share in range(1, shares):
                mask = planes[number, (share * count + word) * bits * LANES :]
                if masked:
                    draw_word(key, share * count + word, block, coding, mask)
                    _subtract(square, mask, coding)
                else:
                    mask[: bits * LANES] = 0
            if coding.prime and shares > 1:
                _recode_zero(square, coding)
            for bit in range(bits):
                put(planes[number], word * bits + bit, get(square, bit))


def shared(
    words: np.ndarray, traces: range, shares: int, coding: Coding, key: np.uint64 | None
) -> np.ndarray:
    """From traces × words to blocks × planes: share 0's words first. Without a key, the others are 0."""
    planes = new_planes(len(blocks_of(traces)), shares * words.shape[1] * coding.bits)
    _share(
        frozen(words),
        traces.start,
        np.uint64(key or 0),
        key is not None,
        shares,
        coding,
        new_planes(16),
        planes,
    )
    return planes
