"""Adding up an instruction's Hamming weights and distances, and recording them as a sample.

Bits are counted per byte, which is what vector units do fastest; the four bytes of a lane are
added only once an instruction. Each *channel* gives a sample of its own. Normally all components
share channel 0; to find which one leaks, each gets its own.
"""

from typing import Any

import numba
import numpy as np

from sca_lab.simulation.cpu.lanes import STEP, Machine, in_lane, increment, operand
from sca_lab.simulation.cpu.microops import OUTSIDE_WINDOW, SAMPLE
from sca_lab.support import simd
from sca_lab.support.jit import helper, inlined

_TERMS_IN_A_BYTE = 31  # each adds at most 8

# (row of each sample from `first_sample` on, or -1; leakage; address of each row, odd if it read a
# random word). The leakage is shaped vectors of lanes × rows × STEP, so that writing it and
# transposing it both run in sequence.
Recorder = tuple[np.ndarray, np.ndarray, np.ndarray]


@inlined
def _take_counts(core: Any, channel: int, lane: int) -> Any:
    """The leakage gathered in a vector of lanes since it was last taken."""
    counts = simd.load(core.byte_counts, (channel, lane), STEP)
    simd.store(core.byte_counts, (channel, lane), counts & 0)
    pairs = (counts & 0x00FF00FF) + ((counts >> 8) & 0x00FF00FF)
    return (pairs & 0xFFFF) + (pairs >> 16) + core.shared_count[channel]


@helper
def settle(core: Any) -> None:
    """Credit what was gathered to the running lanes, before they change or a byte overflows."""
    for channel in range(core.channels):
        for lane in range(0, core.lanes, STEP):
            gathered = _take_counts(core, channel, lane) & simd.load(core.active, lane, STEP)
            simd.store(
                core.settled, (channel, lane), simd.load(core.settled, (channel, lane), STEP) + gathered
            )
        core.shared_count[channel] = core.terms[channel] = 0
    core.has_settled = 1


@inlined
def leak_distance(machine: Machine, component: int, a: int, b: int) -> None:
    core, _, slots, _, _ = machine
    channel = core.channel_of[np.uint64(component)]
    if a == b or channel < 0:
        return
    if (a | b) >= 0:
        core.shared_count[channel] += simd.first_lane(simd.count_ones(simd.splat(a ^ b, np.uint32, 1)))
        return
    varying, (other, mask) = ~min(a, b), operand(machine, max(a, b), 0)
    for lane in range(0, core.lanes, STEP):
        flips = simd.load(slots, (varying, lane), STEP) ^ simd.load(slots, (other, lane & mask), STEP)
        counts = simd.reinterpret(simd.count_ones(simd.reinterpret(flips, np.uint8)), np.uint32)
        simd.store(
            core.byte_counts, (channel, lane), simd.load(core.byte_counts, (channel, lane), STEP) + counts
        )
    core.terms[channel] += 1
    if core.terms[channel] == _TERMS_IN_A_BYTE:
        settle(core)


@inlined
def _row_of(core: Any, recorder: Recorder, sample: int) -> int:
    index = sample - core.first_sample
    return numba.int64(recorder[0][index]) if 0 <= index < len(recorder[0]) else -1


@inlined
def is_recording(machine: Machine, recorder: Recorder) -> bool:
    """Whether the next instruction's leakage may be wanted in any lane."""
    sample = machine[1][SAMPLE]
    return sample < 0 or _row_of(machine[0], recorder, sample) >= 0


@helper
def _retire_by_lane(machine: Machine, recorder: Recorder, address: int) -> int:
    core, cells, _, _, _ = machine
    _, leakage, addresses = recorder
    settle(core)
    furthest = 0
    for lane in range(core.lanes):
        if core.active[lane]:
            sample = in_lane(machine, cells[SAMPLE], lane)
            furthest = max(furthest, sample % OUTSIDE_WINDOW)
            row = _row_of(core, recorder, sample)
            for channel in range(core.channels):
                if row >= 0:
                    leakage[lane // STEP, row * core.channels + channel, lane % STEP] = core.settled[
                        channel, lane
                    ]
                core.settled[channel, lane] = 0
            if lane == 0 and row >= 0:
                addresses[row] = address
    core.has_settled = 0
    increment(machine, np.int64(SAMPLE))
    return furthest


@inlined
def retire(machine: Machine, recorder: Recorder, address: int) -> int:
    """Record the sample of the instruction that ends. Returns the most instructions that any
    running lane had executed since the window opened or closed."""
    core, cells, _, _, _ = machine
    _, leakage, addresses = recorder
    sample, address, core.drew = cells[SAMPLE], address | core.drew, 0
    if sample < 0 or core.diverged or core.has_settled:
        return _retire_by_lane(machine, recorder, address)
    row = _row_of(core, recorder, sample)
    if row >= 0:
        addresses[row] = address
        for channel in range(core.channels):
            at = row * core.channels + channel
            for lane in range(0, core.lanes, STEP):
                if core.terms[channel]:
                    simd.store(
                        leakage,
                        (lane // STEP, at, 0),
                        simd.convert(_take_counts(core, channel, lane), np.int16),
                    )
                else:
                    simd.store(
                        leakage, (lane // STEP, at, 0), simd.splat(core.shared_count[channel], np.int16, STEP)
                    )
            core.shared_count[channel] = core.terms[channel] = 0
    cells[SAMPLE] = sample + 1
    return sample % OUTSIDE_WINDOW
