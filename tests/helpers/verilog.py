"""Verilog for other simulators to run."""

import shutil
import subprocess
from pathlib import Path

import numpy as np

from sca_lab.simulation.gates.netlist import Kind
from sca_lab.support.files import shipped
from sca_lab.targets.fpga.sources import EXPRESSIONS


def as_verilog(netlist, delay=""):
    """The module `flat`, in which net k is the wire nk. `delay` is that of every gate, such as "#1"."""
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


def icarus(testbench, *sources):
    """What the module `bench` prints, word by word. It finds the gadget library."""
    if not shutil.which("iverilog"):
        import pytest  # the benchmarks use this file without it

        pytest.skip("Icarus Verilog is not installed")
    Path("bench.v").write_text(testbench)
    library = shipped("bitstreams") / "gadgets"
    gadgets = [path for path in library.glob("*.v") if path.name not in {Path(s).name for s in sources}]
    command = ["iverilog", "-I", library, "-s", "bench", "-o", "bench", *sources, *gadgets, "bench.v"]
    subprocess.run(command, check=True)
    return subprocess.run(["vvp", "-n", "bench"], check=True, capture_output=True, text=True).stdout.split()
