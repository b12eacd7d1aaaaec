"""Cycles of a Cortex-M4 with memory that never waits, by the rules of its Technical Reference Manual.

Where the manual gives a range, this takes the middle for a branch and the worst for the rest.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sca_lab.simulation.cpu.lifter import Instruction
from sca_lab.simulation.cpu.microops import Component, MicroOp, Op

REFILL = 2  # of the pipeline, after a jump
_SLOW = {"mla": 2, "mls": 2, "sdiv": 12, "udiv": 12}
_MULTIPLE = ("ldm", "stm", "push", "pop", "ldrd", "strd")
_REGISTER = re.compile(r"\b(?:r\d+|sp|lr|pc)\b")


class _Access(NamedTuple):
    words: int
    loads: bool
    multiple: bool
    address_registers: list[str]


def _access(instruction: Instruction) -> _Access:
    ops = [op for op in instruction.code if isinstance(op, MicroOp)]
    words = sum(op.op == Op.DRIVE and op.detail == Component.DATA_BUS for op in ops)
    text, loads = instruction.text, all(op.op != Op.STORE for op in ops)
    if text.startswith(("push", "pop")):
        base = "sp"
    else:
        base = text.partition("[")[2].partition("]")[0] if "[" in text else text.partition("{")[0]
    return _Access(words, loads, text.startswith(_MULTIPLE), _REGISTER.findall(base) or ["pc"])


def cycles_after(previous: Instruction, instruction: Instruction) -> int:
    """With the refill of a jump that led here."""
    refill = REFILL * (previous.address + previous.size != instruction.address)
    before, access = _access(previous), _access(instruction)
    if not access.words:
        return refill + next((count for name, count in _SLOW.items() if instruction.text.startswith(name)), 1)
    waits_for_address = not refill and bool(set(previous.destinations) & set(access.address_registers))
    overlaps = before.words and before.loads and not (before.multiple or refill or waits_for_address)
    if access.multiple:
        cycles = 1 + access.words
    elif "pc" in access.address_registers:  # it competes with the fetch
        cycles = 3
    elif not access.loads and len(access.address_registers) == 1:  # the write buffer takes it
        cycles = 1
    else:
        cycles = 1 if overlaps else 2
    # A computed address is not forwarded.
    return refill + cycles + (waits_for_address and not before.words)


def cycles_of(path: NDArray[np.int64], instruction_at: Callable[[int], Instruction]) -> NDArray[np.int64]:
    """Of each instruction after the first, given the addresses in the order in which they ran."""
    steps, numbers = np.unique(path[:-1] << 32 | path[1:], return_inverse=True)
    costs = [
        cycles_after(instruction_at(step >> 32), instruction_at(step & 0xFFFFFFFF)) for step in steps.tolist()
    ]
    return np.array(costs, np.int64)[numbers]
