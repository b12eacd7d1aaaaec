"""One module of Yosys's JSON, as arrays of simple gates with the RTL names of their nets."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import ONE, ZERO, Kind, Signal
from sca_lab.support.errors import InputError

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

    def __init__(self, content: dict[str, Any], modules: dict[str, Any]) -> None:
        self._numbers: dict[Any, int] = dict(_CONSTANTS)
        self.size = 2
        self.ports = {name: self._nets(port["bits"]) for name, port in content["ports"].items()}
        self.instances: list[Instance] = []
        self.cells: Counter[str] = Counter()
        self._gates: list[tuple[int, int, int, int]] = []  # kind, output, a, b; a flip-flop's b is its clock
        wires = {name: wire for name, wire in content["netnames"].items() if "$" not in name}
        # The best name for a net comes first: that of its register, or else the least nested.
        self.signals = [
            self._signal(name, wires[name])
            for name in sorted(
                wires, key=lambda n: ("register" not in wires[n]["attributes"], n.count("."), n)
            )
        ]
        for name, cell in content["cells"].items():
            self._add_cell(_as_written(name), cell, modules)
        self.gates = np.array(self._gates, np.int32).reshape(-1, 4)
        self.initial = np.zeros(self.size, np.bool_)
        for wire in content["netnames"].values():
            for bit, value in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False):
                self.initial[self._numbers.get(bit, ZERO)] |= value == "1"
        self.owners, self.owner_bits, self.named = self._name_nets()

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
        self._gates.append((kind, output, a, b))
        return output

    def _add_cell(self, name: str, cell: dict[str, Any], modules: dict[str, Any]) -> None:
        kind, ports = cell["type"], {port: self._nets(bits) for port, bits in cell["connections"].items()}
        if kind in modules and "blackbox" not in modules[kind]["attributes"]:
            self.instances.append(Instance(name, kind, ports))
            self.signals += [
                Signal(f"{name}.{port}", nets, range(len(nets)), _source(cell))
                for port, nets in ports.items()
            ]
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
            raise InputError(self._refusal(name, cell, pins.get("Q")))
        self.cells[kind.strip("$_").removesuffix("_P")] += 1

    def _refusal(self, name: str, cell: dict[str, Any], stored: int | None) -> str:
        kind, place = cell["type"], _source(cell)
        held = next((signal.name for signal in self.signals if stored in signal.nets), "a register")
        if re.match(r"\$_(DLATCH|SR)", kind):
            return (
                f"{held} ({place}) is a latch, and only flip-flops can be simulated. "
                "Assign it on every path, "
                "or at the clock's rising edge."
            )
        if kind.startswith("$_DFF"):
            return f"{held} ({place}) is clocked on a falling edge. Use the rising edge of the one clock."
        instance = "" if name.startswith("$") else f", as {name},"
        return f"There is the unknown cell {kind}{instance} at {place}. Give its logic in Verilog."

    def _name_nets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A net without a name borrows that of the nearest net that it leads to."""
        owners, bits = np.full(self.size, -1, np.int32), np.zeros(self.size, np.int32)
        for number, signal in reversed(list(enumerate(self.signals))):
            owners[signal.nets], bits[signal.nets] = number, np.arange(len(signal.nets))
        named, drivers = owners >= 0, np.full((self.size, 2), ZERO)
        drivers[self.gates[:, 1]] = self.gates[:, 2:]
        reached = np.flatnonzero(named)
        while len(reached):
            readers, read = np.repeat(reached, 2), drivers[reached].ravel()
            readers, read = readers[owners[read] < 0], read[owners[read] < 0]
            owners[read], bits[read] = owners[readers], bits[readers]
            reached = np.unique(read)
        return owners.clip(0), bits, named
