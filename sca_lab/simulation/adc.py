"""The analogue end of a simulated scope: Gaussian noise, then an ADC."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.support import simd
from sca_lab.support.jit import inlined, kernel
from sca_lab.support.philox import philox

_COUNTERS = 16  # generator blocks side by side
_RUN = 8 * _COUNTERS  # the samples that they serve, at 16 bits each
_LANES = 16
_NOISE_MARGIN = 4.5  # standard deviations; the table ends at 4.4


@inlined
def _quantise(traces: Any, at: tuple[int, int], noise: Any, scale: tuple[int, int, int, int]) -> bool:
    up, down, offset, top = scale
    leakage = simd.convert(simd.load(traces, at, noise), np.int32)
    codes = ((leakage << up) + simd.convert(noise, np.int32) + offset) >> down
    inside = simd.where(codes < top, codes, top)
    inside = simd.where(inside > ~top, inside, ~top)
    simd.store(traces, at, simd.convert(inside, np.int16))
    return simd.any_lane(codes != inside)


@kernel
def _digitise(
    traces: NDArray[np.int16],
    corner: tuple[int, int],
    key: Any,
    noise_table: NDArray[np.int16],
    scale: tuple[int, int, int, int],
    draws: NDArray[np.uint16],
    noise: NDArray[np.int16],
    clipped: NDArray[np.bool_],
) -> None:
    first_trace, first_sample = corner
    width, lead = traces.shape[1], first_sample % _RUN
    whole = width - width % _LANES
    for row in range(len(traces)):
        trace = simd.splat(first_trace + row, np.uint64, _COUNTERS)
        for at in range(0, lead + width, _RUN):
            position = simd.lane_numbers(np.uint64, _COUNTERS) + (first_sample - lead + at) // 8
            low, high = philox(key, position, trace)
            simd.store(draws, at, simd.reinterpret(low, np.uint16))
            simd.store(draws, at + _RUN // 2, simd.reinterpret(high, np.uint16))
        for index in range(np.uint64(lead + width)):
            noise[index] = noise_table[draws[index]]
        outside = False
        for at in range(0, whole, _LANES):
            outside |= _quantise(traces, (row, at), simd.load(noise, lead + at, _LANES), scale)
        for at in range(whole, width):
            outside |= _quantise(traces, (row, at), simd.load(noise, lead + at, 1), scale)
        clipped[row] = outside


@dataclass(frozen=True)
class Adc:
    """Turns leakage, counted in bits, into signed codes: `round(gain × (leakage + noise)) + offset`."""

    noise: float  # standard deviation, in bits of leakage
    bits: int
    full_scale: int  # a power of two: the span of leakage that the codes cover

    @classmethod
    def covering(cls, peak: float, noise: float, bits: int) -> "Adc":
        """The finest range that holds leakage from 0 to `peak`, with its noise."""
        return cls(noise, bits, 1 << math.ceil(math.log2(peak + 2 * _NOISE_MARGIN * noise + 2)))

    @property
    def gain(self) -> float:
        """Codes for each bit of leakage."""
        return (1 << self.bits) / self.full_scale

    @property
    def offset(self) -> int:
        """The code of no leakage."""
        return math.ceil(_NOISE_MARGIN * self.noise * self.gain) - (1 << self.bits - 1)

    @cached_property
    def _noise_table(self) -> NDArray[np.int16]:
        """65,536 equally likely values, in the finer of codes and bits of leakage."""
        from scipy.special import ndtri

        quantiles = ndtri((np.arange(1 << 16) + 0.5) / (1 << 16))
        half_a_code = max(1 / self.gain, 1) / 2
        steps = np.floor(quantiles / quantiles.std() * self.noise * max(self.gain, 1) + half_a_code)
        return steps.clip(-(1 << 15), (1 << 15) - 1).astype(np.int16)

    def digitise(self, traces: NDArray[np.int16], first_trace: int, first_sample: int, key: np.uint64) -> np.ndarray:
        """Replace leakage by codes, in place. Returns which traces were clipped."""
        exponent = int(math.log2(self.gain))
        up, down = max(exponent, 0), max(-exponent, 0)
        scale = up, down, self.offset << down, (1 << self.bits - 1) - 1
        room = traces.shape[1] + 2 * _RUN
        clipped = np.empty(len(traces), np.bool_)
        buffers = np.empty(room, np.uint16), np.empty(room, np.int16)
        _digitise(traces, (first_trace, first_sample), key, self._noise_table, scale, *buffers, clipped)
        return clipped
