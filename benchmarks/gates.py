"""Gate-level traces on one core: against Verilator on the same netlist, and `glitch` against `toggle`."""

import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import Side, compare, one_thread
from sca_lab.acquisition.netlist_scope import NetlistDataset, NetlistScope
from sca_lab.acquisition.plans import InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import SimulatedSettings
from sca_lab.simulation.gates.program import glitching_gates
from sca_lab.support.files import cache_folder
from sca_lab.support.threads import split
from sca_lab.targets.platforms import for_cipher
from sca_lab.targets.rtl.circuit import Circuit
from tests.helpers.verilog import as_verilog

VERILATOR_TRACES = 400
UNIT = "gate evaluations"
# It only has its toggles counted. It need not add them up for each cycle, add noise, or share its inputs.
DRIVER = """
#include <cstdlib>
#include <random>
#include "Vflat.h"
std::mt19937 generator;
template <class Port> void draw(Port &port, int bits) {
    auto *words = reinterpret_cast<uint32_t *>(&port);
    for (int at = 0; at < bits; at += 32)
        words[at / 32] = generator() >> (bits - at < 32 ? 32 - bits + at : 0);
}
int main(int, char **arguments) {
    Vflat core;
    for (int trace = atoi(arguments[1]); trace > 0; trace--)
        for (int cycle = -%(lead)d; cycle < %(cycles)d; cycle++) {
            core.clk = 1;
            core.eval();
            core.clk = 0, core.rst = cycle < 0, core.start = cycle == 0;
            draw(core.random, %(random)d);
            if (cycle == 0) draw(core.plaintext, %(plaintext)d), draw(core.key, %(key)d);
            core.eval();
        }
}
"""


def dataset(circuit: Circuit, model: str, traces: int) -> NetlistDataset:
    plan = InputPlan.usual(circuit.cipher, "fixed-vs-random", 1, "benchmark")
    return NetlistScope(circuit, SimulatedSettings(model=model)).capture(Request(plan, traces, "two-rounds"))


def read_all(source: NetlistDataset) -> None:
    for traces in split(range(source.n_traces), source.batch_traces):
        source.read(traces, fields=["group"])


def verilated(source: NetlistDataset) -> Path:
    """Building takes minutes, so the program is kept in the cache."""
    netlist = source.circuit.netlist
    folder = cache_folder("verilator", netlist.sha256)
    if not (program := folder / "obj_dir/Vflat").exists():
        sizes = {name: len(nets) for name, nets in netlist.inputs.items()}
        sizes |= {"lead": source.circuit.manifest.reset_cycles, "cycles": len(source.cycles)}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "flat.v").write_text(as_verilog(netlist))
        (folder / "driver.cpp").write_text(DRIVER % sizes)
        options = "--cc --exe --build -O3 --coverage-toggle --x-assign fast --x-initial fast -Wno-fatal"
        compiler = ["-CFLAGS", "-march=native", "-MAKEFLAGS", "OPT_FAST=-O2", "--output-split-cfuncs", "2000"]
        command = [
            "verilator",
            *options.split(),
            *compiler,
            "-j",
            str(os.cpu_count()),
            "flat.v",
            "driver.cpp",
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return program


def run() -> Iterator[str]:
    """Both sides simulate the reset cycles too, and neither gets credit for them."""
    for cipher, variant, shares in (("small-psquare-1", "half-round", 3), ("skinny-128-256", "128-bit", 2)):
        circuit, work = (
            Circuit(for_cipher(cipher, "rtl"), shares, variant),
            f"{cipher}, {variant}, {shares} shares",
        )
        toggle, glitch = dataset(circuit, "toggle", 1 << 18), dataset(circuit, "glitch", 1 << 15)
        netlist, cycles = circuit.netlist, len(toggle.cycles)
        settled = len(netlist) * cycles
        passing = (
            sum(map(len, glitching_gates(netlist, netlist.gate_order))) + np.sum(~netlist.is_gate)
        ) * cycles
        ours = Side("toggle", partial(read_all, toggle), toggle.n_traces * settled)
        job = partial(subprocess.run, [verilated(toggle), str(VERILATOR_TRACES)], check=True)
        glitching = Side("glitch", partial(read_all, glitch), glitch.n_traces * passing)
        with one_thread():
            lines = [
                compare(work, ours, Side("Verilator", job, VERILATOR_TRACES * settled), 1000, 3, UNIT),
                compare(
                    f"  glitch, {passing / settled:.1f} times the evaluations", glitching, ours, 0.5, 3, UNIT
                ),
            ]
        yield from lines
