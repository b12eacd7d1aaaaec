"""Joining synthesised modules into one checked netlist."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sca_lab.simulation.gates.netlist import ONE, ZERO, Kind, Netlist, Signal
from sca_lab.support import limits
from sca_lab.support.errors import InputError, suggest
from sca_lab.targets.rtl.modules import Module


class _Hierarchy:
    """Every instance's wires, numbered in one sequence. Ports join several of them into one net."""

    def __init__(self, modules: dict[str, Any], top: str, is_netlist: bool) -> None:
        self.module: Callable[[str], Module] = cache(
            lambda name: Module(modules[name], modules, self.module, is_netlist)
        )
        self.count_cells = cache(self._count_cells)
        if (cells := self.count_cells(top).total()) > limits.GATES:
            raise InputError(
                f"It has {cells:,} gates and flip-flops, and the limit is "
                f"{limits.GATES:,}. Test a part of it."
            )
        self.size = 2
        self.signals: list[Signal] = []
        self.drivers: dict[int, str] = {}
        self.gates: list[np.ndarray] = []
        self.joins = [np.zeros((0, 2), np.int32)]
        self.details = [np.zeros((2, 4), np.int32)]  # of each wire: owner, its bit, named, initial
        self.top = self._instantiate(self.module(top), "")

    def spare_wire(self) -> int:
        """One that nothing reads."""
        self.size += 1
        return self.size - 1

    def _count_cells(self, name: str) -> Counter[str]:
        module = self.module(name)
        return sum((self.count_cells(instance.module) for instance in module.instances), module.cells)

    def _instantiate(self, module: Module, path: str) -> dict[str, np.ndarray]:
        """Returns the wires of its ports."""
        wires = np.concatenate([[ZERO, ONE], self.size + np.arange(module.size - 2)], dtype=np.int32)
        self.size += module.size - 2
        details = [len(self.signals) + module.owners, module.owner_bits, module.named, module.initial]
        self.details.append(np.column_stack(details)[2:])
        self.signals += [s._replace(name=path + s.name, nets=wires[s.nets]) for s in module.signals]
        self.gates.append(
            np.column_stack([module.gates[:, 0], wires[module.gates[:, 1:4]], module.gates[:, 4]])
        )
        self.drivers |= {int(wires[net]): path + cell for net, cell in module.drivers.items()}
        for instance in module.instances:
            inner = self._instantiate(self.module(instance.module), f"{path}{instance.name}.")
            self.joins += [
                np.column_stack([wires[nets], inner[port][: len(nets)]])
                for port, nets in instance.ports.items()
            ]
        return {name: wires[nets] for name, nets in module.ports.items()}


def _clock_phases(rows: np.ndarray, joined: np.ndarray, clock_wire: int) -> np.ndarray:
    """For each net, 1 if buffers and inverters make it the clock, −1 if its inverse, and else 0."""
    passes = (rows[:, 0] == Kind.NOT) | (rows[:, 0] == Kind.OR) & (rows[:, 3] == ZERO)
    signs = np.where(rows[passes, 0] == Kind.NOT, -1, 1)
    outputs, inputs = joined[rows[passes, 1]], joined[rows[passes, 2]]
    phases = np.zeros(len(joined), np.int8)
    phases[joined[clock_wire]] = 1
    while (reached := (phases[inputs] != 0) & (phases[outputs] == 0)).any():
        phases[outputs[reached]] = phases[inputs[reached]] * signs[reached]
    return phases


def flatten(synthesised: dict[str, Any], clock: str, is_clock_named: bool, is_netlist: bool) -> Netlist:
    modules = synthesised["modules"]
    top = next(name for name, module in modules.items() if "top" in module["attributes"])
    tree, directions = (
        _Hierarchy(modules, top, is_netlist),
        {n: p["direction"] for n, p in modules[top]["ports"].items()},
    )
    inputs = {name: wires for name, wires in tree.top.items() if directions[name] == "input"}
    outputs = {name: wires for name, wires in tree.top.items() if directions[name] != "input"}
    if clock not in inputs and (is_clock_named or tree.count_cells(top)["DFF"]):
        raise InputError(
            f"It has no input '{clock}'. Name the clock in ports.clock. {suggest(clock, inputs)}"
        )
    clock_wire = inputs.pop(clock)[0] if clock in inputs else tree.spare_wire()

    def sources(kind: Kind, wires: Any) -> np.ndarray:
        return np.array([(kind, wire, ZERO, ZERO, False) for wire in wires], np.int32).reshape(-1, 5)

    inputs_first = [sources(Kind.INPUT, wires) for wires in inputs.values()]
    rows = np.concatenate([sources(Kind.CONSTANT, [ZERO, ONE]), *inputs_first, *tree.gates])
    joins, details = np.concatenate(tree.joins), np.concatenate(tree.details)
    graph = coo_array((np.ones(len(joins), np.bool_), tuple(joins.T)), shape=(tree.size, tree.size))
    joined = connected_components(graph, directed=False)[1]

    def refuse(wires: np.ndarray, problem: str) -> None:
        if len(wires):
            owner, bit, is_named = details[wires[0], :3]
            signal = tree.signals[owner]
            for other in () if is_named else tree.signals:  # it may have a name that synthesis made up
                if wires[0] in other.nets:
                    signal, bit = other, other.nets.tolist().index(wires[0])
                    break
            index = f"[{signal.indices[bit]}]" if len(signal.nets) > 1 else ""
            raise InputError(f"{signal.name}{index} ({signal.source}) {problem}")

    drivers = np.bincount(joined[np.append(rows[:, 1], clock_wire)], minlength=tree.size)[joined]
    refuse(2 + np.flatnonzero(drivers[2:] > 1), "has several drivers. Keep one.")
    phases = _clock_phases(rows, joined, clock_wire)
    kinds, driven, a, b, is_inner = rows[phases[joined[rows[:, 1]]] == 0].T  # without the clock's own tree
    is_flip_flop = kinds == Kind.FLIP_FLOP
    refuse(
        driven[is_flip_flop & (phases[joined[b]] < 0)],
        f"is clocked on a falling edge of {clock}. Use the rising edge of the one clock.",
    )
    strays = np.flatnonzero(is_flip_flop & (phases[joined[b]] == 0))
    for name, wires in inputs.items() if len(strays) else ():
        if joined[b[strays[0]]] in joined[wires]:
            refuse(
                driven[strays], f"has a second clock, {name}. Only one can be simulated: use {clock} for all."
            )
    refuse(
        driven[strays],
        f"is not clocked straight from {clock}. Use that one clock, with an enable in place of a gate or "
        "divider; synthesise a netlist without clock gating.",
    )
    b = np.where(is_flip_flop, ZERO, b)
    read = np.concatenate([a, b, *outputs.values()])
    # Of the wires that ports join to it, the outermost is where the driver is missing.
    refuse(
        np.flatnonzero(np.isin(joined, joined[read[drivers[read] == 0][:1]])),
        "is undriven, but is read. Drive it, or check its spelling.",
    )
    refuse(
        read[phases[joined[read]] != 0],
        "is the clock, but is read as data. Only flip-flops may take it.",
    )

    numbers = np.full(tree.size, ZERO, np.int32)
    numbers[joined[driven]] = np.arange(len(driven))
    net_of = numbers[joined]
    owners, bits, named, initial = details[driven].T
    netlist = Netlist(
        kinds.astype(np.uint8),
        net_of[a],
        net_of[b],
        initial.astype(np.bool_) & is_flip_flop,
        {name: net_of[wires] for name, wires in inputs.items()},
        {name: net_of[wires] for name, wires in outputs.items()},
        [signal._replace(nets=net_of[signal.nets]) for signal in tree.signals],
        owners,
        bits,
        named.astype(np.bool_),
        dict(sorted(tree.count_cells(top).items())),
        np.flatnonzero(is_inner).astype(np.int32),
        {int(net_of[wire]): cell for wire, cell in tree.drivers.items() if net_of[wire] != ZERO},
    )
    netlist.gate_order  # noqa: B018 (it refuses loops)
    return netlist
