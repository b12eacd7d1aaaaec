"""RV32IMC."""

from typing import Any

from sca_lab.simulation.cpu.isa import Decoded, Isa, Reader, translated, unknown

_ARGUMENTS = tuple(f"a{number}" for number in range(8))
_BY_NUMBER = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", *_ARGUMENTS),
    *(f"s{number}" for number in range(2, 12)),
    *("t3", "t4", "t5", "t6"),
)
_ZERO, _SP = 0, 2
_SOURCE_COUNTS = {0x33: 2, 0x23: 2, 0x63: 2, 0x13: 1, 0x03: 1, 0x67: 1}  # by opcode


def _sources(encoding: int) -> tuple[int, ...]:
    """rs1 and rs2; for a compressed instruction, those of the one that it stands for."""
    if encoding & 3 == 3:
        return (encoding >> 15 & 31, encoding >> 20 & 31)[: _SOURCE_COUNTS.get(encoding & 127, 0)]
    first, second = encoding >> 7 & 31, encoding >> 2 & 31
    short = 8 + first % 8, 8 + second % 8
    by_quadrant_and_function = {
        (0, 0): (_SP,),
        (0, 2): short[:1],
        (0, 6): short,
        (1, 0): (first,),
        (1, 2): (_ZERO,),
        (1, 3): (_SP,) * (first == _SP),
        (1, 4): short if encoding >> 10 & 3 == 3 else short[:1],
        (1, 6): (short[0], _ZERO),
        (1, 7): (short[0], _ZERO),
        (2, 0): (first,),
        (2, 2): (_SP,),
        (2, 4): (first if encoding >> 12 & 1 else _ZERO, second) if second else (first,),
        (2, 6): (_SP, second),
    }
    return by_quadrant_and_function.get((encoding & 3, encoding >> 13), ())


def _decode(context: Any, read: Reader, address: int) -> list[Decoded]:
    raw = read(address, 4)
    if len(raw) < (size := 4 if raw and raw[0] & 3 == 3 else 2):
        return [unknown(raw, address)]
    operands = tuple(_BY_NUMBER[number] for number in _sources(int.from_bytes(raw[:size], "little")))
    return [translated(context, raw[:size], address)._replace(operands=operands)]


ISA = Isa(
    "RISCV:LE:32:RV32IMC",
    _decode,
    registers=_BY_NUMBER[1:],
    link_register="ra",
    arguments=_ARGUMENTS,
    quotient_by_zero=0xFFFFFFFF,
    placeholders={"fence": 0},
)
