"""The loop that runs micro-operations for a group of traces.

When lanes disagree at a jump, those furthest back in the program run while the others wait, so
they meet again where the paths join. Each lane counts its own samples, so a trace never depends on
its neighbours.
"""

from typing import Any

import numba
import numpy as np

from sca_lab.simulation.cpu import memory
from sca_lab.simulation.cpu.lanes import (
    STEP,
    Machine,
    assign,
    calculate,
    common_value,
    hold,
    in_lane,
    new_slot,
    reset_slots,
)
from sca_lab.simulation.cpu.leakage import Recorder, is_recording, leak_distance, retire, settle
from sca_lab.simulation.cpu.microops import SAMPLE, Op, Status
from sca_lab.support import simd
from sca_lab.support.jit import helper, inlined, kernel

_HALTED = 0x7FFFFFFF
_PREFETCH_SAMPLES = 128
# (micro-operations as rows of op, out, a, b, detail; sorted instruction addresses; the first
# micro-operation of each; memory regions)
Tables = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@helper
def _choose_lanes(core: Any) -> int:
    """Run the lanes that are furthest back; returns their micro-operation."""
    settle(core)
    first = _HALTED
    for lane in range(core.lanes):
        first = min(first, core.resume_at[lane])
    core.next_waiting, core.diverged = _HALTED, 0
    for lane in range(core.lanes):
        waits = core.resume_at[lane] != first
        core.active[lane] = 0 if waits else 0xFFFFFFFF
        if waits:
            core.diverged = 1
            core.next_waiting = min(core.next_waiting, core.resume_at[lane])
    return first


@helper
def _fork(machine: Machine, condition: int, if_true: int, if_false: int) -> int:
    core = machine[0]
    for lane in range(core.lanes):
        if core.active[lane]:
            core.resume_at[lane] = if_true if in_lane(machine, condition, lane) else if_false
    return _choose_lanes(core)


@inlined
def _op_at(core: Any, tables: Tables, address: int) -> int:
    _, addresses, first_ops, _ = tables
    low, high = 0, len(addresses) - 1
    while low < high:
        middle = (low + high) >> 1
        if addresses[middle] < address:
            low = middle + 1
        else:
            high = middle
    core.fault_address = address
    return first_ops[low] if addresses[low] == address else -1


@helper
def _jump_to(machine: Machine, tables: Tables, address: int) -> int:
    """The next micro-operation, or -1 with `fault_address` set if that code is not lifted yet."""
    core = machine[0]
    shared = address if address >= 0 else common_value(machine, address)
    if shared >= 0:
        return _op_at(core, tables, shared)
    for lane in range(core.lanes):
        if core.active[lane]:
            core.resume_at[lane] = _op_at(core, tables, in_lane(machine, address, lane))
            if core.resume_at[lane] < 0:
                return -1
    return _choose_lanes(core)


@helper
def _interpret(machine: Machine, tables: Tables, recorder: Recorder, counter: int) -> Status:
    core, cells, _, _, _ = machine
    code, _, _, regions = tables
    recording = is_recording(machine, recorder)
    while True:
        if counter >= core.next_waiting:
            counter = _fork(machine, np.int64(0), counter, counter)
            if counter == _HALTED:
                return Status.FINISHED
        at = np.uint64(counter)
        op, out, detail = numba.int64(code[at, 0]), numba.int64(code[at, 1]), numba.int64(code[at, 4])
        a, b = cells[code[at, 2]], cells[code[at, 3]]
        counter += 1
        if op == Op.DRIVE or op == Op.LEAK:
            if recording:
                leak_distance(machine, detail, a, b)
            if op == Op.DRIVE:
                assign(machine, out, a)
        elif op < Op.COPY:
            assign(machine, out, calculate(machine, op, a, b))
        elif op == Op.RETIRE:
            if retire(machine, recorder, detail) >= core.instruction_limit:
                core.fault_op = at
                return Status.TOO_MANY_INSTRUCTIONS
            if cells[SAMPLE] == core.horizon:
                return Status.FINISHED
            recording = is_recording(machine, recorder)
        elif op == Op.COPY:
            assign(machine, out, a)
            recording = is_recording(machine, recorder)
        elif op == Op.LOAD:
            if not memory.load(machine, regions, out, a, detail):
                core.fault_op = at
                return Status.BAD_READ
        elif op == Op.STORE:
            if not memory.store(machine, regions, a, b, detail):
                core.fault_op = at
                return Status.BAD_WRITE
        elif op == Op.JUMP_IF:
            condition = a if a >= 0 else common_value(machine, a)
            if condition < 0:
                counter = _fork(machine, a, detail, counter)
            elif condition:
                counter = detail
        elif op == Op.JUMP_TO:
            counter = _jump_to(machine, tables, a)
            if counter < 0:
                core.fault_op = at
                return Status.UNLIFTED_CODE
        elif op == Op.RANDOM:
            assign(machine, out, memory.next_random_word(machine))
        elif op == Op.HALT:
            counter = _HALTED
        else:
            core.fault_op = at
            return Status.BAD_INSTRUCTION


@helper
def _transpose(leakage: np.ndarray, traces: np.ndarray, first: int, count: int) -> None:
    width = traces.shape[1]
    tiled_lanes, tiled_rows = count - count % 16, width - width % 8
    for lane in range(0, tiled_lanes, 16):
        vector = leakage[lane // STEP]
        for row in range(0, tiled_rows, 8):
            for ahead in range(4):  # a quarter of the 16 traces each time, as 4 tiles make a cache line
                simd.prefetch(traces, (first + lane + (row >> 1 & 12) + ahead, row + _PREFETCH_SAMPLES))
            simd.transpose_tile(vector, (row, lane % STEP), traces, (first + lane, row))
    for lane in range(count):
        for row in range(tiled_rows if lane < tiled_lanes else 0, width):
            traces[first + lane, row] = leakage[lane // STEP, row, lane % STEP]


@kernel
def run_traces(
    machine: Machine,
    tables: Tables,
    recorder: Recorder,
    entry: int,
    initial_cells: np.ndarray,
    inputs: tuple[np.ndarray, np.ndarray],
    outputs: tuple[np.ndarray, np.ndarray],
    traces: np.ndarray,
) -> Status:
    """Run every trace from `entry`. `inputs` and `outputs` pair cells with values (cells × traces)."""
    core, cells, slots, _, _ = machine
    (input_cells, input_values), (output_cells, output_values) = inputs, outputs
    # Backwards, so that the recorder is left with the addresses of the first trace.
    for first in range((len(traces) - 1) // core.lanes * core.lanes, -1, -core.lanes):
        count = min(core.lanes, len(traces) - first)
        reset_slots(core)
        for cell in range(len(initial_cells)):
            cells[cell] = initial_cells[cell]
        for index in range(len(input_cells)):
            slot = new_slot(machine)
            for lane in range(core.lanes):  # spare lanes repeat the last trace, so they cannot fault alone
                slots[slot, lane] = input_values[index, first + min(lane, count - 1)]
            cells[input_cells[index]] = hold(machine, ~slot)
        for lane in range(core.lanes):
            core.resume_at[lane] = entry
        status = _interpret(machine, tables, recorder, _choose_lanes(core))
        if status != Status.FINISHED:
            return status
        for index in range(len(output_cells)):
            for lane in range(count):
                output_values[index, first + lane] = in_lane(machine, cells[output_cells[index]], lane)
        _transpose(recorder[1], traces, first, count)
    return Status.FINISHED
