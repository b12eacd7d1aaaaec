"""Whether the mapping kept what masking relies on.

A glitch can show every register and input that reaches a wire without passing another register. So each
register must still be there, and its logic may draw on nothing that it did not in the screened netlist.
"""

from collections import defaultdict
from typing import Any

from sca_lab.simulation.ice40 import Chip, nets_of
from sca_lab.support.errors import InvalidData
from sca_lab.targets.fpga.ice40 import CORE
from sca_lab.targets.fpga.sources import buses, flip_flops
from sca_lab.targets.rtl.circuit import Circuit

_CURE = "The bitstream would not be the design that was screened. Use the lab's own Yosys."


def check_registers(circuit: Circuit, mapped: dict[str, Any]) -> int:
    """Returns how many there are."""
    netlist, chip, ports = circuit.netlist, Chip(mapped), buses(circuit)
    # Pairs of the same net, screened and mapped: where logic begins, and, with a name, where it ends.
    sources, ends = [], []
    for net in flip_flops(circuit):
        cell = mapped["cells"].get(f"{CORE}r{net}.flop")
        if not cell or cell["type"] != "SB_DFF":
            raise InvalidData(f"The mapping lost the register {netlist.located(net)}. {_CURE}")
        sources.append((net, nets_of(cell["connections"]["Q"])[0]))
        ends.append((net, int(netlist.a[net]), nets_of(cell["connections"]["D"])[0]))
    for name, bus in ports.items():
        wires = chip.nets(CORE + name)
        if name == "result":
            ends += [(net, net, wires[bit]) for bit, net in bus.nets.items()]
        else:
            sources += [(net, wires[bit]) for bit, net in bus.nets.items()]

    # Each net's sources, as the bits of a number.
    before: dict[int, int] = defaultdict(int, {net: 1 << at for at, (net, _) in enumerate(sources)})
    after: dict[int, int] = defaultdict(int)
    for at, (_, net) in enumerate(sources):
        after[net] |= 1 << at
    order, cells = netlist.gate_order, chip.cells
    for net, a, b in zip(order.tolist(), netlist.a[order].tolist(), netlist.b[order].tolist(), strict=True):
        before[net] = before[a] | before[b]
    for net, inputs in zip(cells.outputs[: cells.n_luts].tolist(), cells.inputs.tolist(), strict=False):
        for read in inputs:
            after[net] |= after[read]
    for named, screened, now in ends:
        if extra := after[now] & ~before[screened]:
            raise InvalidData(
                f"After the mapping, {netlist.name(sources[extra.bit_length() - 1][0])} also reaches "
                f"{netlist.located(named)}. {_CURE}"
            )
    return len(flip_flops(circuit))
