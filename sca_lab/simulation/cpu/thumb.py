"""All that the engine knows about ARMv7-M beyond what pypcode's description says."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from sca_lab.simulation.cpu.image import Image

SHIFTER_CARRY, CARRY = "shift_carry", "CY"
LANGUAGE = "ARM:LE:32:Cortex"
STACK_POINTER, LINK_REGISTER, PROGRAM_COUNTER = "sp", "lr", "pc"
REGISTERS = (*(f"r{number}" for number in range(13)), STACK_POINTER, LINK_REGISTER)
FLAGS = ("NG", "ZR", "CY", "OV", "Q", "GE1", "GE2", "GE3", "GE4")
# pypcode's placeholders for what has no effect on one core without interrupts or a cache.
HARMLESS_CALLS = frozenset(
    {
        "setISAMode",
        "DataMemoryBarrier",
        "DataSynchronizationBarrier",
        "InstructionSynchronizationBarrier",
        "HintPreloadData",
        "HintYield",
        "enableIRQinterrupts",
        "disableIRQinterrupts",
    }
)
_REGISTER_NAME = re.compile(r"\b(?:r\d+|sp|lr)\b")


class Decoded(NamedTuple):
    address: int
    size: int
    text: str
    pcode: list[Any] | None  # None where the bytes are not an instruction that can be emulated
    encoding: int = 0  # the first halfword above the second

    # Three places where pypcode's description differs from the ARMv7-M manual.

    @property
    def forgets_shifter_carry(self) -> bool:
        """A 32-bit logical instruction that sets flags; several leave the carry as it was."""
        shifted_register, immediate = self.encoding >> 25 == 0x75, self.encoding & 0xFA008000 == 0xF0000000
        return (
            (shifted_register or immediate)
            and self.encoding >> 21 & 0xF <= 4
            and bool(self.encoding >> 20 & 1)
        )

    @property
    def misreads_shift_by_32(self) -> bool:
        """`lsr.w #32`, which it takes for a shift by 0."""
        return self.encoding & 0xFFEF70F0 == 0xEA4F0010

    @property
    def transfers_backwards(self) -> bool:
        """It lists these from the highest address down. The processor always goes up, and the bus shows
        it."""
        return self.text.startswith(("push", "stmdb", "ldmdb"))


def code_address(pointer: int) -> int:
    """Pointers to Thumb code are odd."""
    return pointer & ~1


def code_pointer(address: int) -> int:
    return address | 1


def program_counter_value(address: int) -> int:
    return address + 4


def _it_block_length(halfword: int) -> int:
    mask = halfword & 0xF
    return 5 - (mask & -mask).bit_length() if halfword >> 8 == 0xBF and mask else 0


def _decode_one(context: Any, image: Image, address: int) -> Decoded:
    import pypcode

    raw = image.read(address, 4)
    first, second = int.from_bytes(raw[:2], "little"), int.from_bytes(raw[2:], "little")
    size = 4 if first >= 0xE800 else 2
    unknown = Decoded(address, size, f"bytes {raw[:size].hex()}" if raw else "unmapped memory", None)
    # pypcode can crash on coprocessor encodings, and on whatever follows a switch to ARM state.
    coprocessor, leaves_thumb = (
        first & 0xEC00 == 0xEC00,
        first & 0xF800 == 0xF000 and second & 0xD000 == 0xC000,
    )
    if len(raw) < size or coprocessor or leaves_thumb:
        return unknown._replace(text=f"{unknown.text} (floating point)") if coprocessor else unknown
    try:
        listed = context.disassemble(raw[:size], address, max_instructions=1).instructions[0]
        pcode = context.translate(raw[:size], address, max_instructions=1).ops[1:]
    except (pypcode.BadDataError, pypcode.UnimplError, pypcode.LowlevelError, IndexError):
        return unknown
    text = f"{listed.mnem} {listed.body.replace(', ', ',').replace(',', ', ')}".strip()
    return Decoded(address, size, text, pcode, first << 16 | second if size == 4 else first)


def decode(context: Any, image: Image, address: int) -> list[Decoded]:
    """One instruction, or a whole IT block: its members get their conditions only if decoded in turn."""
    unit = [_decode_one(context, image, address)]
    for _ in range(_it_block_length(int.from_bytes(image.read(address, 2), "little"))):
        unit.append(_decode_one(context, image, unit[-1].address + unit[-1].size))
    return unit


def in_bus_order(text: str, sources: Collection[str]) -> list[str]:
    """Source registers as they reach the operand buses: as written, but addresses before stored data.

    >>> in_bus_order("str r0, [r1, #0x4]", {"r0", "r1"}), in_bus_order("eor r2, r1, r2", {"r1", "r2"})
    (['r1', 'r0'], ['r1', 'r2'])
    """
    before, bracket, after = text.partition("[")
    named = _REGISTER_NAME.findall(f"{after} {before}")
    if not bracket:  # a destination that is also a source counts where it is named last
        named = list(dict.fromkeys(reversed(named)))[::-1]
    implied = sorted(set(sources) - set(named))
    return [name for name in dict.fromkeys(implied + named) if name in sources]
