"""The analogue end of a simulated scope: Gaussian noise, then an ADC."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sca_lab.simulation.noise import RUN, draw_noise, quantiles, scratch
from sca_lab.support import simd
from sca_lab.support.jit import inlined, kernel

_LANES = 32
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
    width, lead = traces.shape[1], RUN + first_sample % RUN
    whole = width - width % _LANES
    for row in range(len(traces)):
        draw_noise(
            key,
            first_trace + row,
            first_sample - first_sample % RUN,
            lead + width,
            noise_table,
            draws,
            noise,
            traces[row],
        )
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
        half_a_code = max(1 / self.gain, 1) / 2
        steps = np.floor(quantiles() * self.noise * max(self.gain, 1) + half_a_code)
        return (steps + self.offset * max(1 / self.gain, 1)).astype(np.int16)

    def digitise(
        self, traces: NDArray[np.int16], first_trace: int, first_sample: int, key: np.uint64
    ) -> np.ndarray:
        """Replace leakage by codes, in place. Returns which traces were clipped."""
        exponent = int(math.log2(self.gain))
        up, down = max(exponent, 0), max(-exponent, 0)
        scale = up, down, self.full_scale * 5 // 4, (1 << self.bits - 1) - 1
        clipped = np.empty(len(traces), np.bool_)
        buffers = scratch(traces.shape[1], np.int16)
        _digitise(traces, (first_trace, first_sample), key, self._noise_table, scale, *buffers, clipped)
        return clipped
