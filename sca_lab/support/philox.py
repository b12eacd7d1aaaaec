"""Counter-based random numbers: a word depends only on (seed, dataset, stream, trace, position).

The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011). Its key is a hash of seed,
dataset and stream name, and its counter is (position, 0, trace low, trace high).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.support import simd
from sca_lab.support.files import fingerprint
from sca_lab.support.jit import inlined, kernel

ROUNDS = 10
_LOW = 0xFFFFFFFF
_LANES = 8


def stream_key(seed: int, dataset: str, stream: str) -> np.uint64:
    return np.uint64(int(fingerprint([seed, dataset, stream])[:16], 16))


@inlined
def begin(key: Any, position: Any, trace: Any) -> tuple[Any, ...]:
    """`position` and `trace` are uint64 vectors."""
    # Each 32-bit word rides in a 64-bit lane whose upper half is ignored, which saves all shuffles.
    return position, position >> 32, trace, trace >> 32, key, key >> np.uint64(32)


@inlined
def next_round(state: tuple[Any, ...]) -> tuple[Any, ...]:
    x0, x1, x2, x3, key0, key1 = state
    product0, product1 = (x0 & _LOW) * 0xD2511F53, (x2 & _LOW) * 0xCD9E8D57
    x0, x2 = (product1 >> 32) ^ (x1 ^ key0), (product0 >> 32) ^ (x3 ^ key1)
    return x0, product1, x2, product0, key0 + np.uint64(0x9E3779B9), key1 + np.uint64(0xBB67AE85)


@inlined
def output(state: tuple[Any, ...]) -> tuple[Any, Any]:
    """128 random bits a lane, as two uint64 vectors."""
    return (state[0] & _LOW) | (state[1] << 32), (state[2] & _LOW) | (state[3] << 32)


@inlined
def random_block(key: Any, position: Any, trace: Any) -> tuple[Any, Any]:
    state = begin(key, position, trace)
    for _ in range(ROUNDS):
        state = next_round(state)
    return output(state)


@inlined
def random_word(key: Any, position: Any, trace: Any) -> Any:
    return simd.convert(random_block(key, position, trace)[0], np.uint32)


@kernel
def _fill_words(key: Any, first_trace: int, words: NDArray[np.uint32]) -> None:
    for position in range(words.shape[0]):
        for row in range(0, words.shape[1], _LANES):
            traces = simd.lane_numbers(np.uint64, _LANES) + (first_trace + row)
            simd.store(
                words, (position, row), random_word(key, simd.splat(position, np.uint64, _LANES), traces)
            )


def random_words(key: np.uint64, traces: range, count: int) -> NDArray[np.uint32]:
    """The first `count` words of the stream for each trace, shaped (traces, count)."""
    words = np.empty((count, -(-len(traces) // _LANES) * _LANES), np.uint32)
    _fill_words(key, traces.start, words)
    return np.ascontiguousarray(words[:, : len(traces)].T)


def random_bytes(key: np.uint64, traces: range, count: int) -> NDArray[np.uint8]:
    return random_words(key, traces, -(-count // 4)).view(np.uint8)[:, :count]
