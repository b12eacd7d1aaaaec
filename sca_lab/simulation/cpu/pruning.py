"""Removing micro-operations that cannot matter: most flag updates, and jumps to the next line."""

from collections.abc import Collection, Hashable

from sca_lab.simulation.cpu.microops import Cell, Code, Label, MicroOp, Op, Scratch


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
    code = _without_idle_jumps(code)
    live_at: dict[Hashable, set[Cell]] = {}
    while True:
        kept: Code = []
        live: set[Cell] = set()
        settled = True
        for item in reversed(code):
            if isinstance(item, Label):
                settled &= live_at.get(item.name) == live
                live_at[item.name] = set(live)
            else:
                if item.op in (Op.JUMP_TO, Op.HALT, Op.FAULT):
                    live = set(flags)
                elif item.op == Op.JUMP_IF:
                    live = live_at.get(item.detail, set()) | (set() if item.a == 1 else live)
                elif item.op <= Op.COPY and item.out not in live and _is_optional(item.out, flags):
                    continue
                live -= {item.out}
                live.update(cell for cell in (item.a, item.b) if _is_optional(cell, flags))
            kept.append(item)
        if settled:
            return kept[::-1]


def _is_optional(cell: Cell | None, flags: Collection[str]) -> bool:
    return isinstance(cell, Scratch) or cell in flags
