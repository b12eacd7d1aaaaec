"""ARMv7-M, and with it ARMv6-M."""

import re
from typing import Any

from sca_lab.simulation.cpu.isa import Decoded, Isa, Reader, translated, unknown

SHIFTER_CARRY, CARRY, SATURATED = "shift_carry", "CY", "Q"
PROGRAM_COUNTER, STATUS = "pc", "cpsr"
_REGISTERS = (*(f"r{number}" for number in range(13)), "sp", "lr")
_GIVING_ZERO = (
    *("setISAMode", "HintPreloadData", "HintPreloadInstruction", "HintYield"),
    *("DataMemoryBarrier", "DataSynchronizationBarrier", "InstructionSynchronizationBarrier"),
    *("enableIRQinterrupts", "disableIRQinterrupts", "isIRQinterruptsEnabled"),
    *("enableFIQinterrupts", "disableFIQinterrupts", "isFIQinterruptsEnabled"),
    *("setBasePriority", "getBasePriority", "getCurrentExceptionNumber"),
    *("ExclusiveAccess", "ClearExclusiveLocal"),
)
_GIVING_ONE = ("hasExclusiveAccess", "isCurrentModePrivileged", "isThreadModePrivileged", "isUsingMainStack")


def _forgets_shifter_carry(encoding: int) -> bool:
    """A 32-bit logical instruction that sets flags; several leave the carry as it was."""
    shifted_register, immediate = encoding >> 25 == 0x75, encoding & 0xFA008000 == 0xF0000000
    return (shifted_register or immediate) and encoding >> 21 & 0xF <= 4 and bool(encoding >> 20 & 1)


def _saturation(mnemonic: str, encoding: int) -> tuple[int, int] | None:
    greatest = (1 << (encoding & 31)) - 1
    if mnemonic[1:4] != "sat" or "16" in mnemonic:
        return None
    return (-greatest - 1 if mnemonic[0] == "s" else 0), greatest


def _operands(decoded: Decoded) -> tuple[str, ...]:
    """As written, but a store's address before its data. A register that is named twice is read twice."""
    sources, written, doubled = set[str](), set[str](), set[str]()
    for op in decoded.pcode or ():
        read = [name for name in map(_register, op.inputs) if name and name not in written]
        sources.update(read)
        doubled.update(read[:1] if len(read) == 2 and read[0] == read[1] else ())
        written.update(filter(None, [op.output and _register(op.output)]))
    before, _, address = (re.findall(r"\w+", part) for part in decoded.text.partition("["))
    for name in written - doubled if len(before) == 3 else written:  # `eors r0, r0` has two sources
        if name in before and (before + address).count(name) > 1:
            before.remove(name)
    named = [name for name in address + before if name in sources]
    return (*sorted(sources - set(named)), *named)


def _register(node: Any) -> str | None:
    name = node.getRegisterName() if node.space.name == "register" else None
    return name if name in _REGISTERS else None


def _it_block_length(halfword: int) -> int:
    mask = halfword & 0xF
    return 5 - (mask & -mask).bit_length() if halfword >> 8 == 0xBF and mask else 0


def _decode_one(context: Any, read: Reader, address: int) -> Decoded:
    raw = read(address, 4)
    first, second = int.from_bytes(raw[:2], "little"), int.from_bytes(raw[2:], "little")
    size = 4 if first >= 0xE800 else 2
    # pypcode can crash on coprocessor encodings, and on whatever follows a switch to ARM state.
    if first & 0xEC00 == 0xEC00:
        return unknown(raw, address, ", floating point: build with -mfloat-abi=soft")
    if len(raw) < size or (first & 0xF800 == 0xF000 and second & 0xD000 == 0xC000):
        return unknown(raw[:size], address)
    decoded, encoding = translated(context, raw[:size], address), first << 16 | second if size == 4 else first
    return decoded._replace(
        operands=_operands(decoded),
        forgets_shifter_carry=_forgets_shifter_carry(encoding),
        misreads_shift_by_32=encoding & 0xFFEF70F0 == 0xEA4F0010,  # it takes `lsr.w #32` for a shift by 0
        transfers_backwards=decoded.text.startswith(("push", "stmdb", "ldmdb")),
        saturates_to=_saturation(decoded.text.split()[0], encoding),
    )


def _decode(context: Any, read: Reader, address: int) -> list[Decoded]:
    """The members of an IT block get their conditions only if they are decoded in turn."""
    unit = [_decode_one(context, read, address)]
    for _ in range(_it_block_length(int.from_bytes(read(address, 2), "little"))):
        unit.append(_decode_one(context, read, unit[-1].address + unit[-1].size))
    return unit


ISA = Isa(
    "ARM:LE:32:Cortex",
    _decode,
    registers=_REGISTERS,
    link_register="lr",
    arguments=("r0", "r1", "r2", "r3"),
    flags=("NG", "ZR", CARRY, "OV", SATURATED, "GE1", "GE2", "GE3", "GE4"),
    pointer_bit=1,
    placeholders={
        **dict.fromkeys(_GIVING_ZERO, 0),
        **dict.fromkeys(_GIVING_ONE, 1),
        "getMainStackPointer": "sp",
    },
)
