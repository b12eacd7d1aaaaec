"""Netlists of library cells: simulated as they are, or refused by name."""

from pathlib import Path

import numpy as np
import pytest
from helpers.designs import screen
from helpers.own_designs import LEAD, MASKS, TRACE, built, design, register_models, waves
from helpers.verilog import icarus

from sca_lab import InputError
from sca_lab.simulation.gates.program import MODELS
from sca_lab.targets.answers import check_target, random_inputs
from sca_lab.targets.platforms import read_manifest
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.rtl.cost import cost_of

WITH_MODELS = ("yaml", "liberty: cells.lib", "cells: cells.v")
PINS = {"BUF": "A", "INV": "A", "TIE": "", "AOI": "ABC", "ADD": "ABC"} | dict.fromkeys(
    ("NAND", "NOR", "XOR", "BOTH"), "AB"
)


@pytest.fixture(autouse=True)
def models(monkeypatch):
    register_models(monkeypatch)


def random_netlist(rng, stored=12, cells=150):
    """Some cells repeat another, some have a constant input, and some drive nothing."""
    nets = [*(f"{port}[{bit}]" for port in "abz" for bit in range(8)), *(f"q{at}" for at in range(stored))]
    lines, counted = [], nets[:]
    for number in range(cells):
        if number % 10 != 9:
            kind = rng.choice(list(PINS))
            read = [f".{pin}({rng.choice([*nets[-40:], '1' + chr(39) + 'b1'])})" for pin in PINS[kind]]
        outputs = {pin: f"w{number}{pin}" for pin in ("YZ" if kind in ("ADD", "BOTH") else "Y")}
        driven = [f".{pin}({net})" for pin, net in outputs.items()]
        lines.append(f"wire {', '.join(outputs.values())}; {kind} u{number} ({', '.join(read + driven)});")
        nets += outputs.values()
    counted = nets[:]
    for at in range(stored):
        cell, reset = ("DFFR", ", .RN(1'b1)") if at % 2 else ("DFF", "")
        lines.append(f"{cell} r{at} (.D({rng.choice(nets)}), .CK(clk), .Q(q{at}){reset});")
    wires = ", ".join(f"q{at}" for at in range(stored))
    head = f"module mapped (input clk, input [7:0] a, b, z, output [7:0] y); wire {wires}; assign y = a;"
    return "\n".join([head, *lines, "endmodule"]), counted


@pytest.mark.parametrize("library", [[], [WITH_MODELS]], ids=["liberty", "models"])
def test_each_cell_counts_once_and_takes_one_unit_of_time_as_in_icarus(library, rng):
    edits = [
        ("yaml", "bits: 1", "bits: 4"),
        ("yaml", "reset: rst_n, ", ""),
        ("yaml", "latency: 1", "latency: 10"),
    ]
    manifest, (text, nets) = Path(design("mapped", *edits, *library)), random_netlist(rng)
    manifest.with_suffix(".v").write_text(text)
    circuit = Circuit(read_manifest(manifest), 2)
    simulator = circuit.simulator(MODELS, np.zeros(len(circuit.netlist), int), np.arange(3).reshape(3, 1, 1))
    inputs, cycles = random_inputs(circuit.cipher, 1), circuit.cycles(None)
    counts = circuit.run(TRACE, inputs, MASKS, simulator, cycles)[0].reshape(-1, 3)

    # Icarus starts in cycle 0, from the flip-flops' values then.
    ours = waves(circuit, ["a", "b", "z", *(f"q{at}" for at in range(12))])
    begin = "".join(f"core.r{at}.Q = {ours[f'q{at}'][LEAD]};" for at in range(12))
    every = ", ".join(f"core.{net}" for net in nets)
    steps = "".join(
        f"clk = {int(cycle > 0)}; {''.join(f'{port} <= {ours[port][LEAD + cycle]};' for port in 'abz')}"
        f'repeat (60) begin #1 $display("%b", {{{every}}}); #1 clk = 0; end\n'
        for cycle in cycles
    )
    bench = f"""module bench; reg clk = 0; reg [7:0] a, b, z; mapped core (clk, a, b, z, );
        initial begin #2 {begin} {steps} end endmodule"""
    lines = np.array([list(line) for line in icarus(bench, manifest.with_suffix(".v"), "designs/cells.v")])
    passing = (lines[1:] != lines[:-1]).sum(axis=1)[59:].reshape(-1, 60).sum(axis=1)
    settled = lines[119::60] != lines[59:-1:60]
    assert counts[1:].T.tolist() == [
        settled[:, 24:36].sum(axis=1).tolist(),
        settled.sum(axis=1).tolist(),
        passing.tolist(),
    ]
    assert (passing > settled.sum(axis=1)).any()


@pytest.mark.parametrize("library", [[], [WITH_MODELS]], ids=["liberty", "models"])
def test_a_mapped_gadget_with_a_clock_tree(library):
    circuit = built("mapped", *library)
    check_target(circuit)
    assert "gadget" in circuit.groups.names
    assert [cost_of(circuit)[name] for name in ("gates", "flip_flops", "logic_depth")] == [8, 4, 2]


def test_a_file_saved_on_windows_and_models_beside_the_liberty_file():
    wrong = ("cells.lib", '"!(A & B)"', '"A"')
    windows = [("v", "\n", "\r\n"), ("v", "// A", "\ufeff// A")]
    mended = built("mapped", wrong, *windows, ("yaml", "top:", "cells: cells.v\ntop:"))
    assert mended.netlist.sha256 == built("mapped", WITH_MODELS).netlist.sha256


def test_a_leak_that_optimisation_would_remove_names_its_cell():
    dataset = {"key": "01", "plaintext": "00"}
    assert screen(130_000, dataset=dataset, manifest=design("mapped")).verdict == "none-detected"
    detour = "wire n10, n11; XOR U9 (.A(a[0]), .B(a[1]), .Y(n10)); XOR U10 (.A(n10), .B(a[1]), .Y(n11));"
    edit = ("v", "NAND U1 (.A(a[0]),", f"{detour} NAND U1 (.A(n11),")
    results = screen(11_000, dataset=dataset, manifest=design("mapped", edit))
    assert results.verdict == "leakage"
    assert results["tvla"]["nets"]["strongest"][0]["name"] == "U9 (XOR) before gadget/inner[0]"


def test_a_netlist_of_operators_keeps_repeated_and_dead_gates():
    edit = ("v", "  genvar i;", "wire twin = a[1] & b[1], dead = a[0] ^ a[1] ^ 1'b0; genvar i;")
    gates = cost_of(built("threshold", edit, ("yaml", "shares: 3", "shares: 3\nnetlist: true")))["gates"]
    assert (cost_of(built("threshold", edit))["gates"], gates) == (60, 63)


TREE = "BUF tree3 (.A(clk), .Y(n9));"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([("v", TREE, "LATCH hold (.D(z), .G(clk), .Q(n9));")], r"hold \(mapped.v:10\), a LATCH, is a latch"),
        ([("v", TREE, "LATCH hold (.D(z), .G(clk), .Q(n9));"), WITH_MODELS], "a LATCH, is a latch"),
        ([("v", TREE, "GATE gate (.CK(clk), .E(z), .Y(n9));")], "unknown cell GATE, as gate .* clock gate"),
        ([("v", TREE, "NAND gate (.A(n7), .B(z), .Y(n9));")], r"crossed\[0\] .* without clock gating"),
        ([("v", TREE, "INV tree3 (.A(clk), .Y(n9));")], r"crossed\[0\] .* falling edge of clk"),
        ([("v", TREE, "assign n9 = z;")], r"crossed\[0\] .* has a second clock, z"),
        ([("v", "NAND U1", "TRI U1")], "U1 .* a TRI, has three states"),
        ([("v", "NAND U1", "NAND9 U1")], "unknown cell NAND9, as U1 in mapped. Add .* 'liberty'"),
        ([("v", ".A(a[0]), .B(b[0]),", ".A(a[0]),")], r"U1.B \(mapped.v:12\) is undriven"),
        ([("v", ".B(b[0]), .Y(n1)", ".B(typo), .Y(n1)")], "typo .* is undriven"),
        ([("v", ".B(b[0]), .Y(n1)", ".B(n8), .Y(n1)")], "is the clock, but is read as data"),
        ([("v", ".B(b[0]), .Y(n1)", ".B(n1), .Y(n1)")], r"combinational loop through U1 \(NAND\)"),
        ([("v", ".Y(n2)", ".Y(n1)")], "n1 .* has several drivers"),
        (
            [("cells.v", "module FILL;", "primitive p (y, a);\nmodule FILL;"), WITH_MODELS],
            "primitives. Give the Liberty",
        ),
        ([("cells.lib", "cell (FILL) {", "cell (FILL {")], "does not build: .* liberty file on line 5"),
        ([("cells.lib", '"!A"', '"!IQ"')], "IQ in INV.\nRemove that cell"),
        ([("yaml", "cells.lib", "other.lib")], "line 4: liberty.0: there is no file"),
    ],
)
def test_faults_of_a_netlist_are_named(edits, message):
    with pytest.raises(InputError, match=message):
        built("mapped", *edits)
