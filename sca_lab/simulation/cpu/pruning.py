"""Removing micro-operations that cannot matter: most flag updates, and jumps to the next line."""

from collections.abc import Collection, Hashable
from typing import Any

from sca_lab.simulation.cpu.microops import Cell, Code, Label, MicroOp, Op, Scratch

_ARITHMETIC, _LABEL, _LEAVES, _JUMP, _BRANCH, _OTHER = range(6)
_KINDS = {op: _ARITHMETIC for op in Op if op <= Op.COPY} | dict.fromkeys(
    (Op.JUMP_TO, Op.HALT, Op.FAULT), _LEAVES
)


def _without_idle_jumps(code: Code) -> Code:
    kept: Code = []
    for item in code:
        last = kept[-1] if kept else None
        if (
            isinstance(item, Label)
            and isinstance(last, MicroOp)
            and (last.op, last.detail) == (Op.JUMP_IF, item.name)
        ):
            kept.pop()
        kept.append(item)
    return kept


def prune(code: Code, flags: Collection[str]) -> Code:
    """Drop the arithmetic whose temporary or flag is never read. Flags count as read where the code ends
    or jumps to a computed address."""
    code = _without_idle_jumps(code)[::-1]
    # Sets of temporaries and flags are the bits of a number; other cells have no bit.
    bit_of: dict[Any, int] = {flag: 1 << number for number, flag in enumerate(flags)}
    all_flags = sum(bit_of.values())

    def bit(cell: Cell | None) -> int:
        return bit_of.setdefault(cell, 1 << len(bit_of)) if type(cell) is Scratch else bit_of.get(cell, 0)

    steps = [
        (_LABEL, item.name, 0, 0, item)
        if isinstance(item, Label)
        else (_kind(item), item.detail, bit(item.out), bit(item.a) | bit(item.b), item)
        for item in code
    ]
    live_at: dict[Hashable, int] = {}
    while True:
        kept, live, settled = Code(), 0, True
        for kind, label, written, read, item in steps:
            if kind == _ARITHMETIC:
                if written and not written & live:
                    continue
            elif kind == _LABEL:
                settled &= live_at.get(label) == live
                live_at[label] = live
            elif kind == _LEAVES:
                live = all_flags
            elif kind != _OTHER:
                live = live_at.get(label, 0) | (live if kind == _BRANCH else 0)
            live = live & ~written | read
            kept.append(item)
        if settled:
            return kept[::-1]


def _kind(op: MicroOp) -> int:
    if op.op == Op.JUMP_IF:
        return _JUMP if op.a == 1 else _BRANCH
    return _KINDS.get(op.op, _OTHER)
