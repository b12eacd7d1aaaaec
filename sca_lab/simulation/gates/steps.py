"""The engine's inner loops: running steps, and counting the bits that they change."""

from typing import Any

import numpy as np

from sca_lab.simulation.gates.planes import BLOCK, LANES, ONES, filled, full_adder, get, put, transpose
from sca_lab.simulation.gates.program import UNCOUNTED
from sca_lab.simulation.gates.schedule import STRIDE
from sca_lab.support import simd
from sca_lab.support.jit import helper, inlined


@inlined
def _start(step: int) -> Any:
    """Its index in the flat steps. The mask shows the compiler that this is not negative."""
    return np.int64(4 * step) & 0x7FFFFFFF


@inlined
def _step(slots: Any, steps: Any, at: int) -> Any:
    """Returns the bits that changed. `steps` is flat."""
    a, b = simd.load(slots, steps[at + 1], LANES), simd.load(slots, steps[at + 2], LANES)
    new, out = (a & (b ^ ONES)) ^ simd.load(slots, steps[at + 3], LANES), steps[at]
    old = simd.load(slots, out, LANES)
    simd.store(slots, out, new)
    return old ^ new


@inlined
def _plane(planes: Any, _: Any, at: int) -> Any:
    return get(planes, at >> 2)


def _adder_of_eight(term: Any) -> Any:
    """A carry-save tree over eight terms, which costs less than one full adder for each."""

    @inlined
    def add_four(source: Any, steps: Any, at: int, ones: Any, twos: Any) -> tuple[Any, Any, Any]:
        first, ones = full_adder(ones, term(source, steps, at), term(source, steps, at + 4))
        second, ones = full_adder(ones, term(source, steps, at + 8), term(source, steps, at + 12))
        fours, twos = full_adder(twos, first, second)
        return fours, twos, ones

    @inlined
    def add_eight(source: Any, steps: Any, at: int, digits: tuple[Any, Any, Any]) -> tuple[Any, Any]:
        first, twos, ones = add_four(source, steps, at, digits[0], digits[1])
        second, twos, ones = add_four(source, steps, at + 16, ones, twos)
        eights, fours = full_adder(digits[2], first, second)
        return eights, (ones, twos, fours)

    return add_eight


_add_steps, _add_planes = _adder_of_eight(_step), _adder_of_eight(_plane)


@inlined
def _count_run(slots: Any, steps: Any, first: int, stop: int, counter: Any, carries: Any) -> None:
    low = get(counter, 0), get(counter, 1), get(counter, 2)
    for chunk in range(first, stop, 8 * STRIDE):
        done = 0
        for at in range(chunk, min(chunk + 8 * STRIDE, stop), STRIDE):
            eights, low = _add_steps(slots, steps, _start(at), low)
            put(carries, done, eights)
            done += 1
        for rest in range(done, 8):
            put(carries, rest, filled(np.int64(0)))
        carry, middle = _add_planes(
            carries, steps, np.int64(0), (get(counter, 3), get(counter, 4), get(counter, 5))
        )
        for digit in range(3):
            put(counter, 3 + digit, middle[digit])
        for digit in range(6, 16):
            before = get(counter, digit)
            put(counter, digit, before ^ carry)
            carry &= before
    for digit in range(3):
        put(counter, digit, low[digit])


@inlined
def _run_uncounted(slots: Any, steps: Any, first: int, stop: int) -> None:
    for at in range(first, stop, 2):
        _step(slots, steps, _start(at))
        _step(slots, steps, _start(at) + 4)


@helper
def count_by_trace(slots: Any, steps: Any, runs: Any, counting: bool, counters: Any, carries: Any) -> None:
    for run in range(len(runs)):
        first, stop, counter = runs[run, 0], runs[run, 1], runs[run, 2]
        if counting and counter != UNCOUNTED:
            _count_run(slots, steps, first, stop, counters[counter], carries)
        else:
            _run_uncounted(slots, steps, first, stop)


@inlined
def _ones(plane: Any) -> Any:
    return np.int64(simd.total(simd.count_ones(simd.reinterpret(plane, np.uint64))))


@helper
def count_by_slot(slots: Any, steps: Any, runs: Any, counting: bool, sides: Any, excess: Any) -> None:
    """Add to each slot's `excess` its changes in the traces of plane 0 of `sides`, less those of plane 1."""
    both, second = get(sides, 0) | get(sides, 1), get(sides, 1)
    size = _ones(second)
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        if not counting or runs[run, 2] == UNCOUNTED:
            _run_uncounted(slots, steps, first, stop)
            continue
        for at in range(first, stop):
            changed = _step(slots, steps, _start(at))
            excess[steps[_start(at)] // np.uint32(LANES)] += _ones((changed & both) ^ second) - size


@helper
def read_counters(feeds: Any, counters: Any, totals: Any, first_row: int, column: int, leakage: Any) -> None:
    """Write each channel's count from `column` on, and clear the counters."""
    for feed in range(len(feeds)):
        counts, total = counters[feeds[feed, 0]], totals[feeds[feed, 1]]
        if feed == 0 or feeds[feed, 0] != feeds[feed - 1, 0]:
            transpose(counts)
        for trace in range(0, BLOCK, 16):
            more = simd.convert(simd.load(counts, trace, 16), np.int32)
            simd.store(total, trace, simd.load(total, trace, 16) + more)
    for row in range(max(first_row, 0), min(first_row + BLOCK, len(leakage))):
        target, lane = leakage[row, column:], np.uint64(row - first_row)
        for channel in range(np.uint64(len(totals))):
            target[channel] = totals[channel, lane]
    for counter in range(len(counters)):
        for digit in range(16):
            put(counters[counter], digit, filled(np.int64(0)))
    for channel in range(len(totals)):
        for trace in range(0, BLOCK, 16):
            simd.store(totals, (channel, trace), simd.splat(0, np.int32, 16))
