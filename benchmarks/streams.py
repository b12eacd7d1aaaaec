"""The random streams at 100 million traces: a biased or correlated one fakes leakage, a repeating one
confidence."""

from collections.abc import Iterator

import numpy as np

from sca_lab.stats.thresholds import threshold
from sca_lab.support.philox import random_words, stream_key
from sca_lab.support.threads import ordered_map, split

TRACES = 100_000_000
STREAMS = ("group", "plaintext", "sharing", "gadgets", "noise")
KEYS = [stream_key(1, "fixed-vs-random", name) for name in STREAMS]
BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.int64)


def ones_by_bit(words: np.ndarray) -> np.ndarray:
    columns = np.ascontiguousarray(words).view(np.uint8).reshape(-1, 4).T
    return np.concatenate([np.bincount(column, minlength=256) @ BITS_OF_BYTE for column in columns])


def count(traces: range) -> tuple[np.ndarray, np.ndarray]:
    """The ones in each bit of words that should be uniform, and 64 bits of each trace's masks."""
    masks = random_words(KEYS[3], range(traces.start, traces.stop + 1), 2)
    first = masks[:-1, 0]
    others = [random_words(key, traces, 1)[:, 0] for key in KEYS if key != KEYS[3]]
    uniform = [
        first,
        first ^ masks[:-1, 1],
        first ^ masks[1:, 0],
        *others,
        *(first ^ other for other in others),
    ]
    return np.array([ones_by_bit(words) for words in uniform]), masks[:-1].view(np.uint64)[:, 0]


def run() -> Iterator[str]:
    ones, seen, parts = 0, np.empty(TRACES, np.uint64), list(split(range(TRACES), 1 << 18))
    for part, (counted, masks) in zip(parts, ordered_map(count, parts), strict=True):
        ones, seen[part.start : part.stop] = ones + counted, masks
    z = np.abs(2 * ones - TRACES) / np.sqrt(TRACES)
    yield (
        f"bias and correlation, {z.size} tests of {TRACES:,} traces: largest |z| = {z.max():.2f}, "
        f"limit {threshold(1e-3, z.size):.2f}"
    )
    seen.sort()
    yield (
        f"traces whose first 64 mask bits repeat: {np.count_nonzero(seen[1:] == seen[:-1])}, "
        f"expected {TRACES**2 / 2**65:.4f}"
    )
