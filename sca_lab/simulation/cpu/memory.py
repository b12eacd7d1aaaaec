"""Loads and stores. Memory is little-endian, with one cell for each aligned word."""

import numpy as np

from sca_lab.simulation.cpu.lanes import (
    STEP,
    Machine,
    assign,
    common_value,
    hold,
    in_lane,
    increment,
    new_slot,
    operand,
    release,
)
from sca_lab.simulation.cpu.microops import RANDOM_WORDS_READ, TRACE_HIGH, TRACE_LOW
from sca_lab.support import simd
from sca_lab.support.jit import helper, inlined
from sca_lab.support.philox import random_word

# Columns of the table of regions.
START, END, FIRST_CELL, WRITABLE = range(4)
_RANDOM_LANES = 8
_NO_SPAN = (0, -1, 0)


@inlined
def _span_at(regions: np.ndarray, address: int, size: int, writing: bool) -> tuple[int, int, int]:
    """Of the region that has all `size` bytes: the first and last address at which so many begin, and what
    to add to a word's number for its cell. The lanes of a table look-up mostly share it."""
    for region in range(len(regions)):
        first, last = regions[region, START], regions[region, END] - size
        if first <= address <= last:
            if writing and not regions[region, WRITABLE]:
                break
            return first, last, regions[region, FIRST_CELL] - (first >> 2)
    return _NO_SPAN


@inlined
def _cell_at(regions: np.ndarray, address: int, size: int, writing: bool) -> int:
    """The cell that holds the first of `size` bytes, or -1 if they are not all there."""
    _, last, offset = _span_at(regions, address, size, writing)
    return offset + (address >> 2) if last >= 0 else -1


@inlined
def _shared_address(machine: Machine, address: int) -> int:
    return address if address >= 0 else common_value(machine, address)


@helper
def next_random_word(machine: Machine) -> int:
    core, cells, slots, _, _ = machine
    core.drew = 1
    if not core.masks_on:
        return 0
    position, mask = operand(machine, cells[RANDOM_WORDS_READ], 0)
    out = new_slot(machine)
    for lane in range(0, core.lanes, _RANDOM_LANES):
        low = simd.convert(simd.load(slots, (~cells[TRACE_LOW], lane), _RANDOM_LANES), np.uint64)
        high = simd.convert(simd.load(slots, (~cells[TRACE_HIGH], lane), _RANDOM_LANES), np.uint64)
        positions = simd.convert(simd.load(slots, (position, lane & mask), _RANDOM_LANES), np.uint64)
        simd.store(slots, (out, lane), random_word(core.random_key, positions, (high << 32) | low))
    increment(machine, np.int64(RANDOM_WORDS_READ))
    return ~out


@helper
def _load_by_lane(machine: Machine, regions: np.ndarray, out: int, address: int, size: int) -> bool:
    core, cells, slots, _, _ = machine
    result = new_slot(machine)
    first, last, offset = _NO_SPAN
    for lane in range(core.lanes):
        if core.active[lane]:
            at = in_lane(machine, address, lane)
            if at < first or at > last:
                first, last, offset = _span_at(regions, at, size, False)
                if last < 0:
                    core.fault_address = at
                    return False
            cell = offset + (at >> 2)
            both = in_lane(machine, cells[cell], lane)
            if (at & 3) + size > 4:
                both |= in_lane(machine, cells[cell + 1], lane) << 32
            slots[result, lane] = (both >> 8 * (at & 3)) & ((1 << 8 * size) - 1)
    assign(machine, out, ~result)
    return True


@helper
def _load_part(machine: Machine, word: int, shift: int, mask: int) -> int:
    core, _, slots, _, _ = machine
    if word >= 0:
        return (word >> shift) & mask
    out = new_slot(machine)
    for lane in range(0, core.lanes, STEP):
        simd.store(slots, (out, lane), (simd.load(slots, (~word, lane), STEP) >> shift) & mask)
    return ~out


@inlined
def load(machine: Machine, regions: np.ndarray, out: int, address: int, size: int) -> bool:
    """Returns False, with `fault_address` set, if some lane's address is not mapped."""
    core, cells, _, _, _ = machine
    at = _shared_address(machine, address)
    cell = _cell_at(regions, at, size, False)
    if at == core.random_address:
        word = next_random_word(machine)
    elif cell >= 0 and (at & 3) + size <= 4:
        word = cells[cell]
    else:
        return _load_by_lane(machine, regions, out, address, size)
    hold(machine, word)
    assign(machine, out, word if size == 4 else _load_part(machine, word, 8 * (at & 3), (1 << 8 * size) - 1))
    release(machine, word)
    return True


@helper
def _own_slot(machine: Machine, cell: int) -> int:
    """A slot that only this cell holds, so that single lanes can be changed."""
    core, cells, slots, uses, _ = machine
    old = cells[cell]
    if old < 0 and uses[~old] == 1:
        return ~old
    source, mask = operand(machine, old, 0)
    own = new_slot(machine)
    for lane in range(0, core.lanes, STEP):
        simd.store(slots, (own, lane), simd.load(slots, (source, lane & mask), STEP))
    cells[cell] = hold(machine, ~own)
    release(machine, old)
    return own


@helper
def _store_by_lane(machine: Machine, regions: np.ndarray, address: int, value: int, size: int) -> bool:
    core, _, slots, _, _ = machine
    first, last, offset = _NO_SPAN
    for lane in range(core.lanes):
        if core.active[lane]:
            at = in_lane(machine, address, lane)
            if at < first or at > last:
                first, last, offset = _span_at(regions, at, size, True)
                if last < 0:
                    core.fault_address = at
                    return False
            cell = offset + (at >> 2)
            mask = ((1 << 8 * size) - 1) << 8 * (at & 3)
            bits = in_lane(machine, value, lane) << 8 * (at & 3)
            while mask:
                slot = _own_slot(machine, cell)
                slots[slot, lane] = (np.int64(slots[slot, lane]) & ~mask) | (bits & mask)
                cell, mask, bits = cell + 1, mask >> 32, bits >> 32
    return True


@helper
def _with_part(machine: Machine, word: int, value: int, shift: int, mask: int) -> int:
    core, _, slots, _, _ = machine
    if (word | value) >= 0:
        return (word & ~(mask << shift)) | ((value & mask) << shift)
    (word_slot, word_mask), (value_slot, value_mask) = operand(machine, word, 0), operand(machine, value, 1)
    out = new_slot(machine)
    for lane in range(0, core.lanes, STEP):
        kept = simd.load(slots, (word_slot, lane & word_mask), STEP) & ~(mask << shift)
        part = (simd.load(slots, (value_slot, lane & value_mask), STEP) & mask) << shift
        simd.store(slots, (out, lane), kept | part)
    return ~out


@inlined
def store(machine: Machine, regions: np.ndarray, address: int, value: int, size: int) -> bool:
    """Returns False, with `fault_address` set, if some lane's address is not writable."""
    at = _shared_address(machine, address)
    cell = _cell_at(regions, at, size, True)
    if cell < 0 or (at & 3) + size > 4:
        return _store_by_lane(machine, regions, address, value, size)
    if size < 4:
        value = _with_part(machine, machine[1][cell], value, 8 * (at & 3), (1 << 8 * size) - 1)
    assign(machine, cell, value)
    return True
