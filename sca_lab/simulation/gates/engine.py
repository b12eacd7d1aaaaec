"""Running a program for many cycles and traces."""

import threading
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.drive import HIGH, Drive
from sca_lab.simulation.gates.masks import Coding, draw_word, shared
from sca_lab.simulation.gates.planes import BLOCK, LANES, ONES, blocks_of, filled, get, new_planes, put
from sca_lab.simulation.gates.program import Program
from sca_lab.simulation.gates.schedule import Schedule, make_schedule
from sca_lab.simulation.gates.steps import count_by_slot, count_by_trace, read_counters
from sca_lab.support.buffers import aligned_empty, aligned_zeros
from sca_lab.support.jit import helper, kernel


class Stimulus(NamedTuple):
    """What some traces get."""

    data: np.ndarray  # blocks × planes
    coding: Coding
    random_key: np.uint64
    masked: bool  # if not, the random inputs stay 0


class _Job(NamedTuple):
    program: Program
    schedule: Schedule
    drive: Drive
    stimulus: Stimulus
    first_trace: int
    first_counted: int
    stop_counted: int
    slots: np.ndarray
    spare: np.ndarray  # eight planes


@helper
def _begin_cycle(job: _Job, number: int, elapsed: int) -> slice:
    """Set the inputs' next values, for the job's block of that number. Returns the cycle's runs."""
    program, schedule, drive, stimulus, slots = job.program, job.schedule, job.drive, job.stimulus, job.slots
    cycle, next_slot_of, bits = elapsed - drive.lead, program.next_slot_of, stimulus.coding.bits
    if elapsed == 0:
        for slot, high in enumerate(program.initial):
            put(slots, slot, filled(ONES * high))
    if cycle == job.first_counted and program.glitch < len(program.steps):
        for slot in range(program.n_nets):
            put(slots, program.n_nets + slot, get(slots, slot))
    row = min(elapsed, len(drive.firsts) - 2)
    for at in range(drive.firsts[row], drive.firsts[row + 1]):
        slot, source = next_slot_of[drive.changes[at, 0]], drive.changes[at, 1]
        if source < 0:
            put(slots, slot, filled(ONES * (source == HIGH)))
        else:
            put(slots, slot, get(stimulus.data[number], source))
    block = job.first_trace // BLOCK + number
    for first in range(0, len(drive.random_nets) * stimulus.masked, bits):
        draw_word(stimulus.random_key, (elapsed << 24) + first, block, stimulus.coding, job.spare)
        for bit, net in enumerate(drive.random_nets[first : first + bits]):
            put(slots, next_slot_of[net], get(job.spare, bit))
    return slice(schedule.by_cycle[elapsed, 0], schedule.by_cycle[elapsed, 1])


@kernel
def _record(job: _Job, watched: Any, counters: Any, totals: Any, leakage: Any, seen: Any) -> None:
    for number in range(len(seen)):
        first_row, watching = number * BLOCK - job.first_trace % BLOCK, 0
        for elapsed in range(len(job.schedule.by_cycle)):
            cycle, runs = elapsed - job.drive.lead, job.schedule.runs[_begin_cycle(job, number, elapsed)]
            counting = job.first_counted <= cycle < job.stop_counted
            count_by_trace(job.slots, job.schedule.steps, runs, counting, counters, job.spare)
            if counting:
                column = (cycle - job.first_counted) * job.program.n_channels
                read_counters(job.program.feeds, counters, totals, first_row, column, leakage)
            while watching < len(watched) and watched[watching, 0] == cycle:
                put(seen[number], watched[watching, 2], get(job.slots, watched[watching, 1]))
                watching += 1


@kernel
def _compare(job: _Job, sides: Any, excess: Any, sums: Any) -> None:
    for number in range(len(sides)):
        for elapsed in range(len(job.schedule.by_cycle)):
            row, runs = (
                elapsed - job.drive.lead - job.first_counted,
                job.schedule.runs[_begin_cycle(job, number, elapsed)],
            )
            count_by_slot(job.slots, job.schedule.steps, runs, row >= 0, sides[number], excess)
            if row >= 0:
                firsts, squares = sums[0, row], sums[1, row]
                for slot in range(np.uint64(len(excess))):
                    value, excess[slot] = np.float64(excess[slot]), 0
                    firsts[slot] += value
                    squares[slot] += value * value


class Simulator:
    """Runs may come from several threads."""

    def __init__(self, program: Program, drive: Drive) -> None:
        self.program, self._drive = program, drive
        self._schedule, self._lock = lru_cache(2)(partial(make_schedule, program, drive)), threading.Lock()

    def _job(self, stimulus: Stimulus, traces: range, counted: range, stop: int) -> _Job:
        with self._lock:
            schedule = self._schedule(counted, stop)
        slots = new_planes(self.program.n_slots)
        slots[self.program.n_nets * LANES :] = 0
        return _Job(
            self.program,
            schedule,
            self._drive,
            stimulus,
            traces.start,
            counted.start,
            counted.stop,
            slots,
            new_planes(8),
        )

    def run(
        self, stimulus: Stimulus, traces: range, counted: range, cycles: np.ndarray, nets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The changes in the `counted` cycles, as traces × (cycles · channels); and the settled value of
        each of `nets` in its one of `cycles`, as blocks × planes."""
        program, stop = self.program, max(counted.stop if counted else 0, int(cycles.max(initial=-1)) + 1)
        watched = np.column_stack([cycles, program.slot_of[nets], np.arange(len(nets))]).astype(np.int64)
        watched = watched[np.argsort(cycles, kind="stable")]
        leakage = aligned_empty((len(traces), len(counted) * program.n_channels), np.float32)
        seen = new_planes(len(blocks_of(traces)), len(nets))
        counters = aligned_zeros((program.n_counters, BLOCK), np.uint16)
        totals = aligned_zeros((program.n_channels, BLOCK + 16), np.int32)  # padded, to spread over the cache
        _record(self._job(stimulus, traces, counted, stop), watched, counters, totals, leakage, seen)
        return leakage, seen

    def compare(
        self, stimulus: Stimulus, traces: range, counted: range, sides: np.ndarray, sums: np.ndarray
    ) -> None:
        """For whole blocks. `sides` is 1 or 2 for a trace on the first or second side, and else 0.

        In each block and counted cycle, a slot has an excess of changes on the first side. That, and its
        square, are added to `sums`, which is 2 × cycles × `program.net_slots`.
        """
        planes = shared(sides.astype(np.uint8)[:, None], traces, 1, Coding(2, False), None)
        _compare(
            self._job(stimulus, traces, counted, counted.stop),
            planes,
            np.zeros(sums.shape[2], np.int32),
            sums,
        )
