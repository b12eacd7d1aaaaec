"""The vector arithmetic behind belief propagation, on eight traces at a time.

A *column* is a flat array with one vector for each value of a variable.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from sca_lab.support import simd
from sca_lab.support.jit import frozen, helper, inlined

LANES = 8
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12)])
_ATANH_SERIES = 2 / np.arange(1, 17, 2)
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in the lowest bits
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))


@inlined
def get(column: Any, value: int) -> Any:
    return simd.load(column, value * LANES, LANES)


@inlined
def put(column: Any, value: int, vector: Any) -> None:
    simd.store(column, value * LANES, vector)


@inlined
def constant(number: float) -> Any:
    return simd.splat(number, np.float64, LANES)


@inlined
def at_least(vector: Any, least: Any) -> Any:
    return simd.where(vector > least, vector, least)


@inlined
def _series(x: Any, coefficients: Any) -> Any:
    """Four terms at a time, since the processor would wait on one long chain."""
    square = x * x
    total, fourth = constant(0.0), square * square
    for top in range(len(coefficients), 0, -4):
        low = simd.multiply_add(x, constant(coefficients[top - 3]), constant(coefficients[top - 4]))
        high = simd.multiply_add(x, constant(coefficients[top - 1]), constant(coefficients[top - 2]))
        four = simd.multiply_add(square, high, low)
        total = four if top == len(coefficients) else simd.multiply_add(total, fourth, four)
    return total


@inlined
def exp(x: Any) -> Any:
    """For x up to 0. Results below 1e-100 are raised to it, which keeps later products off denormals."""
    x = at_least(x, -230.0)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    near_one = _series(x - (rounded - _ROUNDER) * math.log(2), _EXP_SERIES)
    scaled = simd.reinterpret(near_one, np.int64) + (simd.reinterpret(rounded, np.int64) << 52)
    return simd.reinterpret(scaled, np.float64)


@inlined
def log(x: Any) -> Any:
    """For positive x."""
    bits = simd.reinterpret(x, np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    near_one = simd.reinterpret(bits - (exponent << 52), np.float64)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    whole = simd.reinterpret(exponent + _ROUNDER_BITS, np.float64) - _ROUNDER
    return whole * math.log(2) + ratio * _series(ratio * ratio, _ATANH_SERIES)


@helper
def walsh(column: Any, size: int) -> None:
    """In place, and its own inverse but for a factor of `size`."""
    span = 1
    while 4 * span <= size:  # two stages for each visit to memory
        for quad in range(size // 4):
            low = quad + 3 * (quad & -span)
            a, b, c, d = (
                get(column, low),
                get(column, low + span),
                get(column, low + 2 * span),
                get(column, low + 3 * span),
            )
            put(column, low, (a + b) + (c + d))
            put(column, low + span, (a - b) + (c - d))
            put(column, low + 2 * span, (a + b) - (c + d))
            put(column, low + 3 * span, (a - b) - (c - d))
        span *= 4
    for low in range(size - span):
        a, b = get(column, low), get(column, low + span)
        put(column, low, a + b)
        put(column, low + span, a - b)


@cache
def waves(modulus: int) -> np.ndarray:
    """Cosines and sines for `fourier`, padded to a multiple of four frequencies."""
    half = modulus // 2 + 1
    angles = 2 * np.pi / modulus * (np.outer(np.arange(half), np.arange(half + -half % 4)) % modulus)
    return frozen(np.stack([np.cos(angles), np.sin(angles)]))


@helper
def fourier(waves: Any, source: Any, target: Any) -> None:
    """Half of a real Fourier transform, or of its inverse: the cosines on the even part of a column, or
    the sines on its odd part. Both are half as long as the column, which saves half the work."""
    for k in range(0, waves.shape[1], 4):
        first = second = third = fourth = constant(0.0)
        for j in range(len(waves)):
            term, row = get(source, j), waves[j, k:]
            first = simd.multiply_add(term, constant(row[0]), first)
            second = simd.multiply_add(term, constant(row[1]), second)
            third = simd.multiply_add(term, constant(row[2]), third)
            fourth = simd.multiply_add(term, constant(row[3]), fourth)
        put(target, k, first)
        put(target, k + 1, second)
        put(target, k + 2, third)
        put(target, k + 3, fourth)
