"""The trigger window and the probes, as micro-operations that run before an instruction and leak nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sca_lab.simulation.cpu.microops import OUTSIDE_WINDOW, Code, Label, MicroOp, Op, Scratch

# Cells that the hooks read or write, and the emulator sets or collects.
RUN_TO_END, WINDOW_END = "run to end", "window end"


class Moment(NamedTuple):
    """Just before the `visit`-th time, from 1, that any of these instructions runs."""

    addresses: tuple[int, ...]
    visit: int = 1


class Probe(NamedTuple):
    """Consecutive words of memory at a moment."""

    moment: Moment
    address: int
    words: int


def probe_cell(probe: int, word: int) -> str:
    return f"probe {probe} word {word}"


def reached_cell(probe: int) -> str:
    return f"probe {probe} reached"


def make_hooks(start: Moment, stop: Moment, probes: Sequence[Probe]) -> dict[int, Code]:
    hooks: dict[int, Code] = defaultdict(list)
    actions: dict[Moment, Code] = defaultdict(list)
    actions[start].append(MicroOp(Op.COPY, "sample", 0))
    for number, probe in enumerate(probes):
        actions[probe.moment].append(MicroOp(Op.COPY, reached_cell(number), 1))
        for word in range(probe.words):
            read = MicroOp(Op.LOAD, probe_cell(number, word), probe.address + 4 * word, detail=4)
            actions[probe.moment].append(read)
    # The end comes last, even where it shares an address with a probe, since it may halt.
    ending = actions.pop(stop, [])
    ending += [MicroOp(Op.ADD, WINDOW_END, "sample", 1), MicroOp(Op.COPY, "sample", OUTSIDE_WINDOW)]
    for number, (moment, action) in enumerate([*actions.items(), (stop, ending)]):
        visits, not_yet = f"visits {number}", Scratch(0)
        for address in moment.addresses:
            done = Label((address, number))
            hooks[address] += [
                MicroOp(Op.ADD, visits, visits, 1),
                MicroOp(Op.NOT_EQUAL, not_yet, visits, moment.visit),
                MicroOp(Op.JUMP_IF, a=not_yet, detail=done.name),
                *action,
                *(
                    [MicroOp(Op.JUMP_IF, a=RUN_TO_END, detail=done.name), MicroOp(Op.HALT)]
                    if action is ending
                    else []
                ),
                done,
            ]
    return hooks
