"""The state of a group of traces that run side by side, and the arithmetic on it.

A cell holds a *handle*. A handle of 0 or more is the value itself, the same in every trace. A
negative handle `~slot` points to a row of `slots` with a value for each lane. Slots are counted and
never changed while shared, so moves, loads, stores and bus updates copy no data.
"""

from typing import Any

import numba
import numpy as np

from sca_lab.simulation.cpu.microops import Component, Op
from sca_lab.support import simd
from sca_lab.support.jit import helper, inlined

MAX_LANES = 512
STEP = 32  # lanes in one vector; a group has a multiple of this
CHANNELS = len(Component)
_FIRST_FREE_SLOT = 2  # slots 0 and 1 spread a shared value over one vector

# The fixed-size part of the state. Kernels get it as one pointer.
CORE = np.dtype(
    [
        ("active", np.uint32, MAX_LANES),  # all ones in the lanes that run now
        ("resume_at", np.int32, MAX_LANES),  # where each waiting lane goes on
        ("byte_counts", np.uint32, (CHANNELS, MAX_LANES)),
        ("settled", np.uint32, (CHANNELS, MAX_LANES)),
        ("shared_count", np.int64, CHANNELS),
        ("terms", np.int64, CHANNELS),
        ("channel_of", np.int64, CHANNELS),  # by component; -1 leaves it out
        *[
            (name, np.int64)
            for name in (
                "lanes",
                "diverged",
                "next_waiting",
                "has_settled",
                "channels",
                "slots_used",
                "slots_free",
                "first_scratch",
                "scratch_end",
                "random_address",
                "masks_on",
                "drew",
                "first_sample",
                "horizon",
                "instruction_limit",
                "fault_address",
                "fault_op",
            )
        ],
        ("random_key", np.uint64),
    ],
    align=True,
)
# (core record, cells, slots, use counts, stack of free slots)
Machine = tuple[Any, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@inlined
def reset_slots(core: Any) -> None:
    core.slots_used, core.slots_free = _FIRST_FREE_SLOT, 0


@inlined
def new_slot(machine: Machine) -> int:
    """A slot that no cell holds yet. The last one freed comes first, as it is still in the cache."""
    core, _, _, uses, free = machine
    if core.slots_free:
        core.slots_free -= 1
        return free[core.slots_free]
    uses[core.slots_used] = 0
    core.slots_used += 1
    return core.slots_used - 1


@inlined
def hold(machine: Machine, handle: int) -> int:
    if handle < 0:
        machine[3][~handle] += 1
    return handle


@inlined
def release(machine: Machine, handle: int) -> None:
    core, _, _, uses, free = machine
    if handle < 0:
        uses[~handle] -= 1
        if uses[~handle] == 0:
            free[core.slots_free] = ~handle
            core.slots_free += 1


@inlined
def operand(machine: Machine, handle: int, spare_slot: int) -> tuple[int, int]:
    """(slot, mask) such that `slots[slot, lane & mask]` is the value in a lane."""
    if handle < 0:
        return ~handle, -1
    simd.store(machine[2], (spare_slot, 0), simd.splat(handle, np.uint32, STEP))
    return spare_slot, 0


@inlined
def in_lane(machine: Machine, handle: int, lane: int) -> int:
    return handle if handle >= 0 else numba.int64(machine[2][~handle, lane])


@helper
def common_value(machine: Machine, handle: int) -> int:
    """The value that all running lanes share, or -1."""
    core, _, slots, _, _ = machine
    first = 0
    while not core.active[first]:
        first += 1
    value = slots[~handle, first]
    for lane in range(0, core.lanes, STEP):
        differences = (simd.load(slots, (~handle, lane), STEP) ^ value) & simd.load(core.active, lane, STEP)
        if simd.any_lane(differences != 0):
            return -1
    return numba.int64(value)


@helper
def _blend(machine: Machine, new: int, old: int) -> int:
    """A held handle with `new` in the running lanes and `old` in the waiting ones."""
    core, _, slots, _, _ = machine
    (new_slot_, new_mask), (old_slot, old_mask) = operand(machine, new, 0), operand(machine, old, 1)
    out = new_slot(machine)
    first = in_lane(machine, new if core.active[0] else old, 0)
    varies = False
    for lane in range(0, core.lanes, STEP):
        blended = simd.where(
            simd.load(core.active, lane, STEP) != 0,
            simd.load(slots, (new_slot_, lane & new_mask), STEP),
            simd.load(slots, (old_slot, lane & old_mask), STEP),
        )
        simd.store(slots, (out, lane), blended)
        varies |= simd.any_lane(blended != first)
    hold(machine, ~out)
    if varies:
        return ~out
    release(machine, ~out)  # both arms of a branch agreed, so the value is shared again
    return first


@inlined
def assign(machine: Machine, cell: int, handle: int) -> None:
    """Set a cell in the running lanes."""
    core, cells, _, _, _ = machine
    old = cells[np.uint64(cell)]
    hold(machine, handle)
    if core.diverged and handle != old and not core.first_scratch <= cell < core.scratch_end:
        blended = _blend(machine, handle, old)
        release(machine, handle)
        handle = blended
    cells[np.uint64(cell)] = handle
    release(machine, old)


@inlined
def _calculate(op: int, a: Any, b: Any) -> Any:
    """One arithmetic operation on uint32 vectors of any width."""
    if op == Op.XOR:
        return a ^ b
    if op == Op.ADD:
        return a + b
    if op == Op.SUB:
        return a - b
    if op == Op.AND:
        return a & b
    if op == Op.OR:
        return a | b
    if op == Op.ROTATE_RIGHT:
        return (a >> (b & 31)) | (a << (((b ^ 31) + 1) & 31))
    if op == Op.SHIFT_LEFT:
        return simd.where(b < 32, a << b, 0)
    if op == Op.SHIFT_RIGHT:
        return simd.where(b < 32, a >> b, 0)
    if op == Op.MULTIPLY:
        return a * b
    if op == Op.EQUAL:
        return simd.convert(a == b, a)
    if op == Op.NOT_EQUAL:
        return simd.convert(a != b, a)
    if op == Op.LESS:
        return simd.convert(a < b, a)
    signed_a, signed_b = simd.reinterpret(a, np.int32), simd.reinterpret(b, np.int32)
    if op == Op.LESS_SIGNED:
        return simd.convert(signed_a < signed_b, a)
    if op == Op.SHIFT_RIGHT_SIGNED:
        return simd.convert(signed_a >> simd.where(b < 32, signed_b, 31), a)
    if op == Op.MULTIPLY_HIGH:
        return simd.convert((simd.convert(a, np.uint64) * simd.convert(b, np.uint64)) >> 32, a)
    if op == Op.LEADING_ZEROS:
        return simd.leading_zeros(a)
    if op == Op.COUNT_ONES:
        return simd.count_ones(a)
    # Doubles divide 32-bit integers exactly, in vectors, and without trapping.
    dividend, divisor = simd.convert(a, np.float64), simd.convert(b, np.float64)
    if op == Op.DIVIDE_SIGNED:
        dividend, divisor = simd.convert(signed_a, np.float64), simd.convert(signed_b, np.float64)
    return simd.convert(simd.convert(simd.where(b != 0, dividend / divisor, 0), np.int64), a)


@inlined
def _calculate_lanes(machine: Machine, op: int, a: int, b: int) -> int:
    core, _, slots, _, _ = machine
    (a_slot, a_mask), (b_slot, b_mask) = operand(machine, a, 0), operand(machine, b, 1)
    out = new_slot(machine)
    for lane in range(0, core.lanes, STEP):
        left = simd.load(slots, (a_slot, lane & a_mask), STEP)
        simd.store(slots, (out, lane), _calculate(op, left, simd.load(slots, (b_slot, lane & b_mask), STEP)))
    return ~out


@inlined
def calculate(machine: Machine, op: int, a: int, b: int) -> int:
    """The handle of `a op b`; assign it, or its slot is lost."""
    if (a | b) < 0:
        return _calculate_lanes(machine, op, a, b)
    result = _calculate(op, simd.splat(a, np.uint32, 1), simd.splat(b, np.uint32, 1))
    return numba.int64(simd.first_lane(result))


@helper
def increment(machine: Machine, cell: int) -> None:
    assign(machine, cell, calculate(machine, np.int64(Op.ADD.value), machine[1][cell], np.int64(1)))
