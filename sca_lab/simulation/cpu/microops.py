"""The engine's instruction set: what the lifter writes and the interpreter runs.

Operands are *cells*, each of which holds one 32-bit value a trace. Registers, buses, temporaries,
constants and memory words are all cells.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple


class Op(IntEnum):
    # out = a OP b. Shifts by 32 or more shift everything out; division by zero gives zero.
    ADD = 0
    SUB = 1
    AND = 2
    OR = 3
    XOR = 4
    ROTATE_RIGHT = 5
    SHIFT_LEFT = 6
    SHIFT_RIGHT = 7
    SHIFT_RIGHT_SIGNED = 8
    MULTIPLY = 9
    MULTIPLY_HIGH = 10
    DIVIDE = 11
    DIVIDE_SIGNED = 12
    EQUAL = 13
    NOT_EQUAL = 14
    LESS = 15
    LESS_SIGNED = 16
    LEADING_ZEROS = 17
    COUNT_ONES = 18

    COPY = 19  # out = a
    LOAD = 20  # out = `detail` bytes at address a
    STORE = 21  # `detail` bytes at address a = b
    LEAK = 22  # leak the Hamming distance from b to a, as component `detail`
    DRIVE = 23  # put a on the bus `out`, which held b, and leak as LEAK does
    RETIRE = 24  # end the instruction at address `detail`, and with it a sample
    JUMP_IF = 25  # go to `detail` where a is not zero
    JUMP_TO = 26  # go to the instruction whose address is a
    HALT = 27
    FAULT = 28  # the instruction at `detail` cannot be emulated
    RANDOM = 29  # out = the next random word


class Component(IntEnum):
    """The parts of the processor that add to a sample."""

    RESULT = 0
    REGISTER = 1
    OPERAND_A = 2
    OPERAND_B = 3
    DATA_BUS = 4
    ADDRESS_BUS = 5
    MEMORY = 6


MODELS = {"value": (Component.RESULT,), "transition": tuple(Component)}


class Status(IntEnum):
    FINISHED = 0
    UNLIFTED_CODE = 1
    BAD_INSTRUCTION = 2
    BAD_READ = 3
    BAD_WRITE = 4
    TOO_MANY_INSTRUCTIONS = 5


class Scratch(NamedTuple):
    """A temporary that is never live across a jump, so other traces' lanes in it do not matter."""

    number: int


# A constant, a named cell (register, bus or counter) or a temporary.
Cell = int | str | Scratch

# Cells with fixed numbers, which the interpreter reads for itself.
FIXED_CELLS = ("sample", "random words read", "trace low", "trace high")
SAMPLE, RANDOM_WORDS_READ, TRACE_LOW, TRACE_HIGH = range(len(FIXED_CELLS))
# Outside the window, instructions are counted from this sample number, which no trace reaches.
OUTSIDE_WINDOW = 1 << 31


@dataclass(slots=True)
class MicroOp:
    op: Op
    out: Cell | None = None
    a: Cell = 0
    b: Cell = 0
    # For JUMP_IF, a label: an instruction's address, or anything else that the lifter placed.
    detail: Hashable = 0


class Label(NamedTuple):
    name: Hashable


Code = list[MicroOp | Label]
