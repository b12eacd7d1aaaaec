"""The trigger window and the probes, as micro-operations around the instructions that leak nothing."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sca_lab.simulation.cpu.isa import Isa
from sca_lab.simulation.cpu.lifter import Instruction
from sca_lab.simulation.cpu.microops import OUTSIDE_WINDOW, Code, Label, MicroOp, Op, Scratch

# Cells that the hooks read or write, and the emulator sets or collects.
RUN_TO_END, WINDOW_END = "run to end", "window end"


class Reaching(NamedTuple):
    """Just before the `visit`-th time, from 1, that any of these instructions runs."""

    addresses: tuple[int, ...]
    visit: int = 1


class Returning(NamedTuple):
    """Just after the call that begins at that moment has returned."""

    call: Reaching


class Writing(NamedTuple):
    """Just after the `visit`-th store to an address; with a `value`, only stores of it count."""

    address: int
    value: int | None
    visit: int


Moment = Reaching | Returning | Writing


class Probe(NamedTuple):
    """Words of memory at a moment."""

    moment: Moment
    addresses: Sequence[int]


def probe_cell(probe: int, word: int) -> str:
    return f"probe {probe} word {word}"


def reached_cell(probe: int) -> str:
    return f"probe {probe} reached"


def _if_equal(cell: str, value: int | str, code: Code) -> Code:
    differs, past = Scratch(0), Label(object())
    return [
        MicroOp(Op.NOT_EQUAL, differs, cell, value),
        MicroOp(Op.JUMP_IF, a=differs, detail=past.name),
        *code,
        past,
    ]


def _relabelled(code: Code) -> Code:
    """A copy that can stand elsewhere in the same program."""
    names = {item.name: object() for item in code if isinstance(item, Label)}
    return [
        Label(names[item.name])
        if isinstance(item, Label)
        else MicroOp(item.op, item.out, item.a, item.b, names.get(item.detail, item.detail))
        for item in code
    ]


def _at_visit(number: int, moment: Reaching | Writing, action: Code) -> Code:
    visits = f"visits {number}"
    return [MicroOp(Op.ADD, visits, visits, 1), *_if_equal(visits, moment.visit, action)]


def _watching_stores(code: Code, number: int, moment: Writing, action: Code) -> Code:
    """The store only leaves a note, since a jump inside an instruction would lose its temporaries."""
    noted, watched, has_store = f"written {number}", Code(), False
    hit, matches = Scratch(-1), Scratch(-2)  # apart from the instruction's own
    for item in code:
        watched.append(item)
        if isinstance(item, MicroOp) and item.op == Op.STORE:
            watched.append(MicroOp(Op.EQUAL, hit, item.a, moment.address))
            if moment.value is not None:
                watched += [
                    MicroOp(Op.EQUAL, matches, item.b, moment.value),
                    MicroOp(Op.AND, hit, hit, matches),
                ]
            watched.append(MicroOp(Op.OR, noted, noted, hit))
            has_store = True
    if not (has_store and isinstance(last := watched[-1], MicroOp) and last.op == Op.JUMP_IF):
        return code
    watched[-1:-1] = _if_equal(
        noted, 1, [MicroOp(Op.COPY, noted, 0), *_relabelled(_at_visit(number, moment, action))]
    )
    return watched


class Hooks:
    def __init__(self, isa: Isa, start: Moment, stop: Moment, probes: Sequence[Probe]) -> None:
        self._isa = isa
        self._actions: list[tuple[Moment, Code]] = [(start, [MicroOp(Op.COPY, "sample", 0)])]
        for number, (moment, addresses) in enumerate(probes):
            reads = (MicroOp(Op.LOAD, probe_cell(number, n), at, detail=4) for n, at in enumerate(addresses))
            self._actions.append((moment, [MicroOp(Op.COPY, reached_cell(number), 1), *reads]))
        # The end comes last, even where it shares an address with a probe, since it may halt.
        ending = [MicroOp(Op.ADD, WINDOW_END, "sample", 1), MicroOp(Op.COPY, "sample", OUTSIDE_WINDOW)]
        self._actions.append((stop, [*ending, *_if_equal(RUN_TO_END, 0, [MicroOp(Op.HALT)])]))

    def _before(
        self, number: int, moment: Reaching | Returning, action: Code, returns: list[int]
    ) -> dict[int, Code]:
        if isinstance(moment, Reaching):
            return dict.fromkeys(moment.addresses, _at_visit(number, moment, action))
        link, stack, pointer = f"link {number}", f"stack {number}", self._isa.stack_pointer
        noting: Code = [MicroOp(Op.COPY, link, self._isa.link_register), MicroOp(Op.COPY, stack, pointer)]
        # The stack tells the call from those inside it that return to the same place.
        back = _if_equal(stack, pointer, [MicroOp(Op.COPY, link, 0), *action])
        hooks = {address: _if_equal(link, address | self._isa.pointer_bit, back) for address in returns}
        for address in moment.call.addresses:
            hooks[address] = [*hooks.get(address, ()), *_at_visit(number, moment.call, noting)]
        return hooks

    def around(self, instructions: Collection[Instruction]) -> dict[int, Code]:
        """Each instruction's code, with its hooks."""
        returns = [each.returns_to for each in instructions if each.returns_to]
        before: dict[int, Code] = defaultdict(list)
        codes = {each.address: each.code for each in instructions}
        for number, (moment, action) in enumerate(self._actions):
            if isinstance(moment, Writing):
                codes = {
                    address: _watching_stores(code, number, moment, action) for address, code in codes.items()
                }
            else:
                for address, hook in self._before(number, moment, action, returns).items():
                    before[address] += _relabelled(hook)
        return {address: before[address] + code for address, code in codes.items()}
