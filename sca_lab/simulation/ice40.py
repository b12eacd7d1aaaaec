"""A netlist mapped to the iCE40, cycle by cycle. Only cells whose inputs change are worked out."""

from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import ONE, ZERO
from sca_lab.support.errors import LabError
from sca_lab.support.jit import inlined, kernel

_RAM = "SB_RAM40_4K"
# Where each port begins in a row of `rams`; the row ends with the read and the write mode.
_RAM_PORTS = {"RE": 1, "RCLKE": 1, "WE": 1, "WCLKE": 1, "RADDR": 11, "WADDR": 11}
_RAM_PORTS |= {"MASK": 16, "WDATA": 16, "RDATA": 16}
_RE, _RCLKE, _WE, _WCLKE, _RADDR, _WADDR, _MASK, _WDATA, _RDATA, _MODES = (
    int(place) for place in np.cumsum([0, *_RAM_PORTS.values()])
)
_FLIP_FLOPS = {f"SB_DFF{enable}{reset}" for enable in ("", "E") for reset in ("", "SR", "SS")}


class Cells(NamedTuple):
    """Tables of four inputs: the LUTs, each after those that it reads, then the flip-flops' next values."""

    inputs: np.ndarray
    tables: np.ndarray
    outputs: np.ndarray
    n_luts: int
    readers: np.ndarray  # of all nets, one after the other
    first_reader: np.ndarray  # of each net
    rams: np.ndarray


class State(NamedTuple):
    values: np.ndarray  # of the nets
    stale: np.ndarray  # a flag for each cell
    flipping: np.ndarray  # room for the nets that change at an edge
    memory: np.ndarray  # RAMs × rows × columns


@inlined
def _flip(cells: Cells, state: State, net: int) -> None:
    state.values[net] ^= 1
    for at in range(cells.first_reader[net], cells.first_reader[net + 1]):
        state.stale[cells.readers[at]] = 1


@inlined
def _settle(cells: Cells, state: State, eights: Any) -> int:
    """Returns how many flip-flops will change."""
    values, count = state.values, 0
    for eight in range(len(eights)):
        for cell in range(8 * eight, 8 * eight + 8 * (eights[eight] != 0)):
            if not state.stale[cell]:
                continue
            state.stale[cell], entry, net = 0, 0, cells.outputs[cell]
            for pin in range(4):
                entry |= values[cells.inputs[cell, pin]] << pin
            if cells.tables[cell] >> entry & 1 == values[net]:
                continue
            if cell < cells.n_luts:
                _flip(cells, state, net)
            else:
                state.flipping[count], count = net, count + 1
    return count


@inlined
def _locate(values: Any, ram: Any, port: int, mode: int) -> tuple[int, int]:
    """The row, and the column within each group of 2^mode, which share one data pin."""
    address = 0
    for bit in range(8 + mode):
        address |= values[ram[port + bit]] << bit
    return address & 255, address >> 8


@inlined
def _clock_ram(state: State, ram: Any, memory: Any, count: int) -> int:
    values = state.values
    if values[ram[_RE]] and values[ram[_RCLKE]]:
        mode = ram[_MODES]
        row, column = _locate(values, ram, _RADDR, mode)
        for group in range(0, 16, 1 << mode):
            net = ram[_RDATA + group + ((1 << mode) - 1 >> 1)]
            if net > ONE and values[net] != memory[row, group + column]:
                state.flipping[count], count = net, count + 1
    if values[ram[_WE]] and values[ram[_WCLKE]]:
        mode = ram[_MODES + 1]
        row, column = _locate(values, ram, _WADDR, mode)
        for group in range(0, 16, 1 << mode):
            if mode or not values[ram[_MASK + group]]:
                memory[row, group + column] = values[ram[_WDATA + group + ((1 << mode) - 1 >> 1)]]
    return count


@kernel
def _run(cells: Cells, state: State, eights: Any, driven: int, levels: Any, watched: Any, seen: Any) -> None:
    for cycle in range(len(levels)):
        if state.values[driven] != levels[cycle]:
            _flip(cells, state, driven)
        count = _settle(cells, state, eights)
        for number in range(len(watched)):
            seen[number, cycle] = state.values[watched[number]]
        for number in range(len(cells.rams)):
            count = _clock_ram(state, cells.rams[number], state.memory[number], count)
        for number in range(count):
            _flip(cells, state, state.flipping[number])


def nets_of(bits: list[Any]) -> list[int]:
    """Yosys numbers nets from 2 on, and spells out constants."""
    return [bit if isinstance(bit, int) else ONE if bit == "1" else ZERO for bit in bits]


def _pin(cell: dict[str, Any], name: str, default: int = ZERO) -> int:
    return nets_of(cell["connections"].get(name) or [default])[0]


def _lut(cell: dict[str, Any]) -> list[int]:
    return [
        *(_pin(cell, f"I{pin}") for pin in range(4)),
        int(cell["parameters"]["LUT_INIT"], 2),
        _pin(cell, "O"),
    ]


def _flip_flop(cell: dict[str, Any]) -> list[int]:
    """Its inputs are D, the set or reset, the enable and its own output."""
    sets = cell["type"].endswith("SS")
    pins = _pin(cell, "D"), _pin(cell, "S" if sets else "R"), _pin(cell, "E", ONE), _pin(cell, "Q")
    return [*pins, 0xEFE0 if sets else 0x2F20, pins[3]]


def _ram(cell: dict[str, Any]) -> list[int]:
    unconnected = {
        port: [ONE if port.endswith("CLKE") else ZERO] * width for port, width in _RAM_PORTS.items()
    }
    nets = [net for port in _RAM_PORTS for net in nets_of(cell["connections"].get(port) or unconnected[port])]
    return [*nets, *(int(cell["parameters"].get(f"{side}_MODE", "0"), 2) for side in ("READ", "WRITE"))]


def _compile(module: dict[str, Any]) -> Cells:
    cells = list(module["cells"].values())
    if unknown := {cell["type"] for cell in cells} - {"SB_LUT4", _RAM, *_FLIP_FLOPS}:
        raise LabError(
            f"The mapped netlist has cells that cannot be simulated: {', '.join(sorted(unknown))}."
        )
    luts = {row[5]: row for row in (_lut(cell) for cell in cells if cell["type"] == "SB_LUT4")}
    order = TopologicalSorter({net: row[:4] for net, row in luts.items()}).static_order()
    rows = np.array(
        [luts[net] for net in order if net in luts]
        + [_flip_flop(c) for c in cells if c["type"] in _FLIP_FLOPS],
        np.int32,
    )
    rams = np.array([_ram(cell) for cell in cells if cell["type"] == _RAM], np.int32).reshape(-1, _MODES + 2)
    n_nets = 1 + max(net for wire in module["netnames"].values() for net in nets_of(wire["bits"]))
    inputs = rows[:, :4].copy()
    by_net = np.argsort(inputs, axis=None)
    first_reader = np.searchsorted(inputs.ravel()[by_net], np.arange(n_nets + 1))
    return Cells(inputs, rows[:, 4].copy(), rows[:, 5].copy(), len(luts), by_net // 4, first_reader, rams)


class Chip:
    """From Yosys's JSON for one flat module with one clock. It starts as after configuration: all at 0."""

    def __init__(self, module: dict[str, Any]) -> None:
        self.cells, self._wires = _compile(module), module["netnames"]
        count, rams = len(self.cells.tables), len(self.cells.rams)
        self._state = State(
            np.zeros(len(self.cells.first_reader), np.uint8),
            np.pad(np.ones(count, np.uint8), (0, -count % 8)),
            np.empty(count + 16 * rams, np.int32),
            np.zeros((rams, 256, 16), np.uint8),
        )
        self._state.values[ONE] = 1

    def nets(self, wire: str) -> list[int]:
        return nets_of(self._wires[wire]["bits"])

    def run(self, driven: str, levels: np.ndarray, watched: list[int]) -> np.ndarray:
        """One cycle for each level of the input `driven`. Returns watched nets × cycles, before each edge."""
        seen, eights = np.empty((len(watched), len(levels)), np.uint8), self._state.stale.view(np.uint64)
        inputs = self.nets(driven)[0], np.array(levels, np.uint8), np.array(watched, np.int64)
        _run(self.cells, self._state, eights, *inputs, seen)
        return seen
