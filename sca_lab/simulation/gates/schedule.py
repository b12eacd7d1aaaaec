"""Which steps of a program run in which cycle, laid out for the engine.

Control is the same in every trace, so it is known ahead which stages are idle and which inputs are
held. Steps that cannot change their net are left out, which changes no value and no count.
"""

from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.drive import HIGH, Drive
from sca_lab.simulation.gates.netlist import ZERO
from sca_lab.simulation.gates.planes import LANES
from sca_lab.simulation.gates.program import UNCOUNTED, Program
from sca_lab.support.jit import inlined, kernel

STRIDE = 8  # every run has a multiple of this many steps
_UNKNOWN = 2
_MOST_STEPS = 4 * 10**6  # of all cycles together; beyond it, every cycle runs the whole program


class Schedule(NamedTuple):
    steps: np.ndarray  # flat: out, a, b and c of each, as indices into the flat array of slots
    runs: np.ndarray  # first step, stop, counter
    by_cycle: np.ndarray  # first run and stop, from cycle −lead on


def _laid_out(steps: np.ndarray, counters: np.ndarray, spans: np.ndarray) -> Schedule:
    """Idle steps fill up each run. `spans` has each cycle's first step and stop."""
    starts = np.union1d(np.flatnonzero(np.diff(counters, prepend=-2)), spans[spans < len(steps)])
    sizes = np.diff(starts, append=len(steps))
    room = sizes + -sizes % STRIDE
    firsts = room.cumsum() - room
    padded = np.full((room.sum(), 4), ZERO, np.uint32)  # writing zero to ZERO changes nothing
    padded[np.arange(len(steps)) + np.repeat(firsts - starts, sizes)] = steps
    padded *= LANES
    return Schedule(
        padded.ravel(),
        np.column_stack([firsts, firsts + room, counters[starts]]),
        np.searchsorted(starts, spans),
    )


@inlined
def _result(known: Any, a: int, b: int, c: int) -> int:
    x, y, z = known[a], known[b], known[c]
    if c == a:  # AND
        return min(x * y, _UNKNOWN)
    if c == b:  # OR
        return 1 if x == 1 or y == 1 else max(x, y)
    term = 0 if x == 0 or y == 1 else max(x, y)
    return _UNKNOWN if max(term, z) == _UNKNOWN else term ^ z


@kernel
def _mark_needed(steps: Any, now: int, known: Any, changed_at: Any, worked_out_at: Any, needed: Any) -> None:
    for number in range(len(steps)):
        out, a, b, c = steps[number, 0], steps[number, 1], steps[number, 2], steps[number, 3]
        value, stale = (
            _result(known, a, b, c),
            max(changed_at[a], changed_at[b], changed_at[c]) > worked_out_at[out],
        )
        needed[number] = stale and (value == _UNKNOWN or value != known[out])
        worked_out_at[out] = now + number
        if needed[number]:
            known[out], changed_at[out] = value, now + number


def _needed_steps(
    program: Program, drive: Drive, first_counted: int, spans: np.ndarray
) -> list[np.ndarray] | None:
    """For each cycle; or None if they are too many."""
    known = np.full(program.n_slots, _UNKNOWN)
    known[: len(program.initial)], known[program.next_slot_of[program.next_slot_of > 0]] = program.initial, 0
    changed_at, worked_out_at = np.zeros(program.n_slots, np.int64), np.full(program.n_slots, -1)
    random = program.next_slot_of[drive.random_nets]
    nets, copy, kept, total = slice(program.n_nets), slice(program.n_nets, 2 * program.n_nets), [], 0
    for elapsed, (first, stop) in enumerate(spans):
        cycle, now = elapsed - drive.lead, elapsed * (len(program.steps) + 1)
        inputs, sources = drive.changes_in(cycle).T
        changed = program.next_slot_of[inputs]
        known[changed], known[random] = np.where(sources < 0, sources == HIGH, _UNKNOWN), _UNKNOWN
        changed_at[changed] = changed_at[random] = now
        if cycle == first_counted and program.has_glitches:
            known[copy], worked_out_at[copy] = known[nets], now
        needed = np.empty(stop - first, np.bool_)
        _mark_needed(program.steps[first:stop], now + 1, known, changed_at, worked_out_at, needed)
        kept.append(first + np.flatnonzero(needed))
        if (total := total + len(kept[-1])) > _MOST_STEPS:
            return None
    return kept


def make_schedule(program: Program, drive: Drive, counted: range, stop: int) -> Schedule:
    """For the cycles before `stop`. The first has no clock edge, and only counted ones have glitches."""
    cycles = np.arange(-drive.lead, stop)
    counts = (cycles >= counted.start) & (cycles < counted.stop)
    spans = np.column_stack(
        [program.settle * (cycles == -drive.lead), np.where(counts, len(program.steps), program.glitch)]
    )
    # The analysis pays only where many traces will follow, which they do when changes are counted.
    kept = _needed_steps(program, drive, counted.start, spans) if counted else None
    if kept is None:
        return _laid_out(program.steps, program.counters, spans)
    sizes, every = np.array([len(steps) for steps in kept]), np.concatenate(kept)
    counters = np.where(counts.repeat(sizes), program.counters[every], UNCOUNTED)
    return _laid_out(
        program.steps[every], counters, np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()])
    )
