"""What the engine must know about an instruction set beyond what pypcode's description says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Reader = Callable[[int, int], bytes]  # from an address, up to so many bytes


class Decoded(NamedTuple):
    address: int
    size: int
    text: str
    pcode: list[Any] | None  # None where the bytes are not an instruction that can be emulated
    operands: tuple[str, ...] = ()  # the registers that it reads, as they reach the operand buses
    # Where pypcode's description differs from the processor's manual:
    forgets_shifter_carry: bool = False
    misreads_shift_by_32: bool = False
    transfers_backwards: bool = False  # the processor always goes up, and the bus shows it
    saturates_to: tuple[int, int] | None = None  # the least and the greatest result


@dataclass(frozen=True, eq=False)
class Isa:
    language: str  # pypcode's
    decode: Callable[[Any, Reader, int], list[Decoded]]  # one instruction, or several that belong together
    registers: tuple[str, ...]
    link_register: str
    arguments: tuple[str, ...]  # of a call; the first two also hold its result
    flags: tuple[str, ...] = ()
    stack_pointer: str = "sp"
    pointer_bit: int = 0  # set in every pointer to code
    quotient_by_zero: int = 0
    # pypcode's placeholders, with what they give on one core without interrupts or a cache.
    placeholders: Mapping[str, int | str] = field(default_factory=dict)


def translated(context: Any, raw: bytes, address: int) -> Decoded:
    import pypcode

    try:
        listed = context.disassemble(raw, address, max_instructions=1).instructions[0]
        pcode = context.translate(raw, address, max_instructions=1).ops[1:]
    except (pypcode.BadDataError, pypcode.UnimplError, pypcode.LowlevelError, IndexError):
        return unknown(raw, address)
    text = f"{listed.mnem} {listed.body.replace(', ', ',').replace(',', ', ')}".strip()
    return Decoded(address, len(raw), text, pcode)


def unknown(raw: bytes, address: int, note: str = "") -> Decoded:
    return Decoded(address, max(len(raw), 2), f"bytes {raw.hex()}{note}" if raw else "unmapped memory", None)
