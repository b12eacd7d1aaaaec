"""One module of Yosys's JSON, as arrays of simple gates with the RTL names of their nets."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import ONE, ZERO, Kind, Signal
from sca_lab.support.errors import InputError
from sca_lab.targets.rtl.cells import LIBRARY_CELL, Cell, as_cell

_CONSTANTS = {"0": ZERO, "1": ONE, "x": ZERO}
_GATES = {
    "$_NOT_": Kind.NOT,
    "$_AND_": Kind.AND,
    "$_OR_": Kind.OR,
    "$_XOR_": Kind.XOR,
    "$_ANDNOT_": Kind.AND_NOT,
}
_INVERTED = {"$_NAND_": Kind.AND, "$_NOR_": Kind.OR, "$_XNOR_": Kind.XOR}
_FLIP_FLOP = "$_DFF_P_"
_MADE_UP = re.compile(r"(?:.*[./])?(?:_\d+_|(?:n|N|net)_?\d+)")  # as synthesis tools name wires
_PROBLEMS = {
    r"\$_(DLATCH|SR)": "is a latch, and only flip-flops can be simulated. Assign it on every path, or at the "
    "clock's rising edge. If it gates a clock, use an enable, or synthesise without clock gating.",
    r"\$_DFF": "is clocked on a falling edge. Use the rising edge of the one clock.",
    r"\$(_TBUF|tribuf)": "has three states, and only 0 and 1 can be simulated. Use a multiplexer.",
}


class _Unsupported(InputError):
    def __init__(self, subject: str, problem: str) -> None:
        super().__init__(f"{subject} {problem}")
        self.problem = problem


class Instance(NamedTuple):
    name: str
    module: str
    ports: dict[str, np.ndarray]


def _as_written(name: str) -> str:
    """Without the scopes that Yosys makes up for each `else` of a generate block."""
    return re.sub(r"\bgenblk\d+\.", "", name)


def _source(item: dict[str, Any]) -> str:
    place = re.match(r"([^:|]+:\d+)", item["attributes"].get("src", ""))
    return place[1] if place else "no source line"


class Module:
    """Nets are numbered within the module, from 2 on."""

    def __init__(
        self,
        content: dict[str, Any],
        modules: dict[str, Any],
        library: Callable[[str], "Module"] | None = None,
        is_netlist: bool = False,
    ) -> None:
        """`library` gives the module of a library's cell."""
        self._numbers: dict[Any, int] = dict(_CONSTANTS)
        self.size = 2
        self.ports = {name: self._nets(port["bits"]) for name, port in content["ports"].items()}
        self.instances: list[Instance] = []
        self.cells: Counter[str] = Counter()
        # Kind, output, a, b, and whether it is inside a cell. A flip-flop's b is its clock.
        self._gates: list[tuple[int, int, int, int, bool]] = []
        self.drivers: dict[int, str] = {}  # the library cell behind a net
        self._high_at_first: list[int] = []
        self._same_as: dict[int, int] = {}  # a flip-flop inside a cell, and the output that shows it
        self._outputs = [name for name, port in content["ports"].items() if port["direction"] != "input"]
        wires = {name: wire for name, wire in content["netnames"].items() if "$" not in name}
        # The best name for a net comes first: that of its register, or else the least nested.
        self.signals = [
            self._signal(name, wires[name])
            for name in sorted(
                wires, key=lambda n: ("register" not in wires[n]["attributes"], n.count("."), n)
            )
        ]
        for name, cell in content["cells"].items():
            if library and LIBRARY_CELL in modules.get(cell["type"], {}).get("attributes", ()):
                self._add_library_cell(name, cell, library)
            else:
                self._add_cell(_as_written(name), cell, modules)
        self.gates = np.array(self._gates, np.int32).reshape(-1, 5)
        self.initial = np.zeros(self.size, np.bool_)
        self.initial[self._high_at_first] = True
        for wire in content["netnames"].values():
            for bit, value in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False):
                self.initial[self._numbers.get(bit, ZERO)] |= value == "1"
        self.owners, self.owner_bits, self.named = self._name_nets(is_netlist)

    @cached_property
    def _as_cell(self) -> Cell:
        return as_cell(self, self._outputs)

    def _new_net(self) -> int:
        self.size += 1
        return self.size - 1

    def _nets(self, bits: list[Any]) -> np.ndarray:
        for bit in bits:
            if bit not in self._numbers:  # a floating 'z' too, which is then a net without a driver
                self._numbers[bit] = self._new_net()
        return np.array([self._numbers[bit] for bit in bits], np.int32)

    def _signal(self, name: str, wire: dict[str, Any]) -> Signal:
        indices = range(wire.get("offset", 0), wire.get("offset", 0) + len(wire["bits"]))
        indices = indices[::-1] if wire.get("upto") else indices
        return Signal(_as_written(name), self._nets(wire["bits"]), indices, _source(wire))

    def _gate(self, kind: Kind, a: int, b: int = ZERO, output: int | None = None) -> int:
        output = self._new_net() if output is None else output
        self._gates.append((kind, output, a, b, False))
        return output

    def _add_library_cell(
        self, name: str, instance: dict[str, Any], library: Callable[[str], "Module"]
    ) -> None:
        kind = re.sub(r"^\$paramod[^\\]*\\([^\\]+).*", r"\1", instance["type"])
        try:
            module = library(instance["type"])
        except _Unsupported as error:
            raise InputError(f"{name} ({_source(instance)}), a {kind}, {error.problem}") from None
        cell, nets = module._as_cell, {ZERO: ZERO, ONE: ONE}
        for pin, bits in instance["connections"].items():
            for inside, outside in zip(cell.pins[pin], self._nets(bits).tolist(), strict=False):
                if inside in (ZERO, ONE):  # a tie cell
                    self._gate(Kind.OR, inside, ZERO, outside)
                else:
                    nets[inside] = outside
        for pin, bits in cell.pins.items():
            if loose := [net for net in bits if net not in nets]:  # named, for the message if it is read
                nets |= {net: self._new_net() for net in loose}
                if pin not in cell.outputs or not cell.stored:
                    wires = np.array([nets[net] for net in bits], np.int32)
                    self.signals.append(Signal(f"{name}.{pin}", wires, range(len(bits)), _source(instance)))
        nets |= {net: self._new_net() for net in range(cell.size) if net not in nets}
        for gate, output, a, b, is_inner in cell.gates:
            self._gates.append((gate, nets[output], nets[a], nets[b], is_inner))
            if not is_inner:
                self.drivers[nets[output]] = f"{name} ({kind})"
        self._high_at_first += [nets[net] for net in cell.high_at_first]
        shown = [nets[cell.pins[pin][0]] for pin in sorted(cell.outputs) if instance["connections"].get(pin)]
        if len(cell.stored) == 1 and shown:
            self._same_as[nets[cell.stored[0]]] = shown[0]
        self.cells += module.cells

    def _add_cell(self, name: str, cell: dict[str, Any], modules: dict[str, Any]) -> None:
        kind, ports = cell["type"], {port: self._nets(bits) for port, bits in cell["connections"].items()}
        if kind in modules and "blackbox" not in modules[kind]["attributes"]:
            self.instances.append(Instance(name, kind, ports))
            self.signals += [
                Signal(f"{name}.{port}", nets, range(len(nets)), _source(cell))
                for port, nets in ports.items()
            ]
            return
        if kind == "$anyconst":  # what an undriven variable became
            return
        pins = {port: int(nets[0]) for port, nets in ports.items() if len(nets)}
        if kind in _GATES:
            self._gate(_GATES[kind], pins["A"], pins.get("B", ZERO), pins["Y"])
        elif kind in _INVERTED:
            self._gate(Kind.NOT, self._gate(_INVERTED[kind], pins["A"], pins["B"]), output=pins["Y"])
        elif kind == "$_MUX_":
            low, high = (
                self._gate(Kind.AND_NOT, pins["A"], pins["S"]),
                self._gate(Kind.AND, pins["B"], pins["S"]),
            )
            self._gate(Kind.OR, low, high, pins["Y"])
        elif kind == _FLIP_FLOP:
            self._gate(Kind.FLIP_FLOP, pins["D"], pins["C"], pins["Q"])
        else:
            raise self._refusal(name, cell, pins.get("Q", pins.get("Y")))
        self.cells[kind.strip("$_").removesuffix("_P")] += 1

    def _refusal(self, name: str, cell: dict[str, Any], output: int | None) -> InputError:
        kind, place = cell["type"], _source(cell)
        held = next((signal.name for signal in self.signals if output in signal.nets), "a register")
        for pattern, problem in _PROBLEMS.items():
            if re.match(pattern, kind):
                return _Unsupported(f"{held} ({place})", problem)
        instance = "" if name.startswith("$") else f", as {name},"
        return InputError(
            f"There is the unknown cell {kind}{instance} at {place}. Give its logic in Verilog."
        )

    def _name_nets(self, is_netlist: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A net without a name borrows that of the nearest net that it leads to. So does one of a gate
        netlist whose name says nothing, unless it leads to none."""
        owners, bits = np.full(self.size, -1, np.int32), np.zeros(self.size, np.int32)
        named = np.zeros(self.size, np.bool_)
        made_up = [is_netlist and bool(_MADE_UP.fullmatch(signal.name)) for signal in self.signals]
        for turn in sorted(set(made_up)):
            is_open = owners < 0
            for number, signal in reversed(list(enumerate(self.signals))):
                if made_up[number] == turn:
                    (free,) = np.nonzero(is_open[signal.nets])
                    owners[signal.nets[free]], bits[signal.nets[free]] = number, free
            for inside, shown in self._same_as.items():
                if owners[inside] < 0:
                    owners[inside], bits[inside] = owners[shown], bits[shown]
            named |= is_open & (owners >= 0)
            self._lend_names(owners, bits)
        return owners.clip(0), bits, named

    def _lend_names(self, owners: np.ndarray, bits: np.ndarray) -> None:
        drivers = np.full((self.size, 2), ZERO)
        drivers[self.gates[:, 1]] = self.gates[:, 2:4]
        reached = np.flatnonzero(owners >= 0)
        while len(reached):
            readers, read = np.repeat(reached, 2), drivers[reached].ravel()
            readers, read = readers[owners[read] < 0], read[owners[read] < 0]
            owners[read], bits[read] = owners[readers], bits[readers]
            reached = np.unique(read)
