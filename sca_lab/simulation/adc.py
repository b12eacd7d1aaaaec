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

_COUNTERS = 8  # generator blocks side by side
_RUN = 8 * _COUNTERS  # the samples that they serve, at 16 bits each
_LANES = 16
# With these bounds, all the arithmetic fits 16-bit lanes.
MAX_BITS, MAX_FULL_SCALE = 14, 1 << 14
_NOISE_MARGIN = 4.5  # standard deviations; the table ends at 4.4


@inlined
def _quantise(traces: Any, at: tuple[int, int], noise: Any, scale: tuple[int, int, int, int]) -> Any:
    """Returns a vector that is not zero where a sample was clipped."""
    up, down, ceiling, top = scale
    leakage = simd.load(traces, at, noise)
    codes = ((simd.where(leakage < ceiling, leakage, ceiling) << up) + noise) >> down
    inside = simd.where(codes < top, codes, top)
    simd.store(traces, at, inside)
    return codes ^ inside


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
            position = simd.lane_numbers(np.uint64, _COUNTERS) + ((first_sample - lead + at) >> 3)
            low, high = philox(key, position, trace)
            simd.store(draws, 0, simd.reinterpret(low, np.uint16))
            simd.store(draws, _RUN // 2, simd.reinterpret(high, np.uint16))
            for index in range(_RUN):
                noise[np.uint64(at + index)] = noise_table[draws[index]]
        outside = simd.splat(0, np.int16, _LANES)
        for at in range(0, whole, _LANES):
            outside |= _quantise(traces, (row, at), simd.load(noise, lead + at, _LANES), scale)
        for at in range(whole, width):
            outside |= simd.first_lane(_quantise(traces, (row, at), simd.load(noise, lead + at, 1), scale))
        clipped[row] = simd.any_lane(outside != 0)


@dataclass(frozen=True)
class Adc:
    """Turns leakage, counted in bits, into signed codes: `round(gain × (leakage + noise)) + offset`."""

    noise: float  # standard deviation, in bits of leakage
    bits: int
    full_scale: int  # a power of two: the span of leakage that the codes cover

    @classmethod
    def covering(cls, peak: float, noise: float, bits: int) -> "Adc":
        """The finest range that holds leakage from 0 to `peak`, with its noise."""
        span = 1 << math.ceil(math.log2(peak + 2 * _NOISE_MARGIN * noise + 2))
        return cls(noise, bits, min(span, MAX_FULL_SCALE))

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
        """65,536 equally likely values, offset included, in the finer of codes and bits of leakage."""
        from scipy.special import ndtri

        quantiles = ndtri((np.arange(1 << 16) + 0.5) / (1 << 16))
        half_a_code = max(1 / self.gain, 1) / 2
        steps = np.floor(quantiles / quantiles.std() * self.noise * max(self.gain, 1) + half_a_code)
        return (steps + self.offset * max(1 / self.gain, 1)).astype(np.int16)

    def digitise(
        self, traces: NDArray[np.int16], first_trace: int, first_sample: int, key: np.uint64
    ) -> np.ndarray:
        """Replace leakage by codes, in place. Returns which traces were clipped."""
        exponent = int(math.log2(self.gain))
        up, down = max(exponent, 0), max(-exponent, 0)
        scale = up, down, self.full_scale * 5 // 4, (1 << self.bits - 1) - 1
        clipped = np.empty(len(traces), np.bool_)
        buffers = np.empty(_RUN, np.uint16), np.empty(traces.shape[1] + 2 * _RUN, np.int16)
        _digitise(traces, (first_trace, first_sample), key, self._noise_table, scale, *buffers, clipped)
        return clipped
