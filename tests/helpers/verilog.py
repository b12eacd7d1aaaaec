"""A flat netlist as Verilog, for other simulators to run. Net k is the wire nk."""

import numpy as np

from sca_lab.simulation.gates.netlist import Kind

EXPRESSIONS = {
    Kind.NOT: "~n{a}",
    Kind.AND: "n{a} & n{b}",
    Kind.AND_NOT: "n{a} & ~n{b}",
    Kind.OR: "n{a} | n{b}",
    Kind.XOR: "n{a} ^ n{b}",
}


def as_verilog(netlist, delay=""):
    """The module `flat`. `delay` is that of every gate, such as "#1"."""
    sides = {"input": netlist.inputs, "output": netlist.outputs}
    ports = [
        f"{side} [{len(nets) - 1}:0] {name}" for side, named in sides.items() for name, nets in named.items()
    ]
    lines = [f"module flat(input clk, {', '.join(ports)});", "wire n0 = 0, n1 = 1;"]
    flip_flops, gates = np.flatnonzero(netlist.kinds == Kind.FLIP_FLOP), netlist.gate_order
    lines += [
        f"wire n{net} = {name}[{bit}];"
        for name, nets in netlist.inputs.items()
        for bit, net in enumerate(nets)
    ]
    lines += [f"reg n{net} = {int(netlist.initial[net])};" for net in flip_flops]
    for net in gates:
        expression = EXPRESSIONS[Kind(netlist.kinds[net])].format(a=netlist.a[net], b=netlist.b[net])
        lines.append(f"wire n{net}; assign {delay} n{net} = {expression};")
    lines += ["always @(posedge clk) begin", *(f"n{net} <= n{netlist.a[net]};" for net in flip_flops), "end"]
    lines += [
        f"assign {name} = {{{', '.join(f'n{net}' for net in nets[::-1])}}};"
        for name, nets in netlist.outputs.items()
    ]
    return "\n".join([*lines, "endmodule", ""])
