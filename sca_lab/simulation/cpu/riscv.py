"""RV32IMC.

>>> ISA.in_bus_order("sw a0, 0x4(a1)", {"a0", "a1"})
['a1', 'a0']
"""

from typing import Any

from sca_lab.simulation.cpu.isa import Decoded, Isa, Reader, translated, unknown

_ARGUMENTS = tuple(f"a{number}" for number in range(8))


def _decode(context: Any, read: Reader, address: int) -> list[Decoded]:
    raw = read(address, 4)
    size = 4 if raw and raw[0] & 3 == 3 else 2
    return [translated(context, raw[:size], address) if len(raw) >= size else unknown(raw, address)]


ISA = Isa(
    "RISCV:LE:32:RV32IMC",
    _decode,
    registers=(
        "ra",
        "sp",
        "gp",
        "tp",
        *_ARGUMENTS,
        *(f"t{n}" for n in range(7)),
        *(f"s{n}" for n in range(12)),
    ),
    link_register="ra",
    arguments=_ARGUMENTS,
    quotient_by_zero=0xFFFFFFFF,
    placeholders={"fence": 0},
)
