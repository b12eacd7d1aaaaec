"""What a board's tools read: its wrapper, and the screened netlist written out as Verilog.

They never see the RTL, so the bitstream starts from the very gates and registers that campaigns simulate.
"""

from typing import Any, NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import ZERO, Kind
from sca_lab.support.errors import InputError
from sca_lab.support.files import shipped
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.rtl.ports import Value

EXPRESSIONS = {
    Kind.NOT: "~n{a}",
    Kind.AND: "n{a} & n{b}",
    Kind.AND_NOT: "n{a} & ~n{b}",
    Kind.OR: "n{a} | n{b}",
    Kind.XOR: "n{a} ^ n{b}",
}
# The wrapper's name for each input of a core.
PORT_OF = {"plaintext": "text", "state": "text", "key": "key", "tweak": "tweak"}
REGISTER_BYTES = 256
_WARM_UP_STEPS, _DRAIN_AND_HANDSHAKES = 1152, 32


class Bus(NamedTuple):
    """A port of the written core."""

    width: int
    nets: dict[int, int]  # of the screened netlist, by the port's bit


def _register(value: Value) -> Bus:
    """A byte for each word, and the last byte first, as ChipWhisperer's classes send them."""
    words = value.placed(value.nets).reshape(-1, value.shape[2])[::-1].tolist()
    bits = {8 * at + bit: net for at, w in enumerate(words) for bit, net in enumerate(w) if net != ZERO}
    return Bus(8 * len(words), bits)


def _require_drivable(circuit: Circuit) -> None:
    if circuit.manifest.sequence:
        raise circuit.manifest.error(
            ("sequence",),
            "a board's wrapper cannot play a sequence: it applies whole inputs with the start, and reads the "
            "output once. For a board, give a top module that loads and unloads the core.",
        )
    taken = [PORT_OF.get(name) for name in circuit.ports.inputs]
    for name, register in zip(circuit.ports.inputs, taken, strict=True):
        if register is None or taken.count(register) > 1:
            raise circuit.manifest.error(
                ("inputs", name), "a board has no register for it. Name the inputs plaintext, key and tweak."
            )


def buses(circuit: Circuit) -> dict[str, Bus]:
    _require_drivable(circuit)
    ports, word_bits = circuit.ports, circuit.ports.coding.bits
    random, unit = ports.random.tolist(), word_bits if ports.coding.prime else 1
    found = {
        **dict.fromkeys(PORT_OF.values(), Bus(8, {})),
        **{PORT_OF[name]: _register(value) for name, value in ports.inputs.items()},
        "result": _register(ports.output),
    }
    if (size := max(bus.width for bus in found.values()) // 8) > REGISTER_BYTES:
        raise InputError(
            f"With {circuit.shares} shares, {circuit.manifest.name} needs a register of {size} bytes, and a "
            f"board's hold {REGISTER_BYTES}. Use fewer shares."
        )
    return found | {"random": Bus(max(len(random) + -len(random) % unit, unit), dict(enumerate(random)))}


def flip_flops(circuit: Circuit) -> list[int]:
    return list(np.flatnonzero(circuit.netlist.kinds == Kind.FLIP_FLOP).tolist())


def design_id(circuit: Circuit) -> str:
    return circuit.netlist.sha256[:16]


def _max_run_cycles(circuit: Circuit) -> int:
    """From GO to its end. Words modulo 127 are drawn first, one a cycle; a quarter more covers redrawing."""
    cycles = circuit.manifest.reset_cycles + circuit.latency + _DRAIN_AND_HANDSHAKES
    words = buses(circuit)["random"].width // 7 * circuit.ports.coding.prime
    return _WARM_UP_STEPS + cycles + cycles * words * 5 // 4


def host_facts(circuit: Circuit) -> dict[str, Any]:
    """What a program that talks to the board must know."""
    sizes = {name: bus.width // 8 for name, bus in buses(circuit).items() if bus.nets and name != "random"}
    return {
        "design_id": design_id(circuit),
        "register_bytes": sizes,
        "trigger_cycles": circuit.latency + 2,
        "max_run_cycles": _max_run_cycles(circuit),
    } | ({"zero_code": int(circuit.manifest.zero_code)} if circuit.ports.coding.prime else {})


def _core(circuit: Circuit) -> str:
    netlist, ports, inputs = circuit.netlist, circuit.ports, buses(circuit)
    result = inputs.pop("result")
    values = dict.fromkeys(np.flatnonzero(netlist.kinds == Kind.INPUT).tolist(), "1'b0")
    values |= {net: f"1'b{level}" for net, level in ports.tied.items()}
    values |= dict.fromkeys(ports.reset.tolist(), "!" * (circuit.manifest.reset_active == "high") + "active")
    # Said twice, so that a core which gates its inputs with the start needs no second gate on them.
    values |= dict.fromkeys(ports.start.tolist(), "start & active")
    for name, bus in inputs.items():
        values |= {net: f"{name}[{bit}]" + " & active" * (name != "random") for bit, net in bus.nets.items()}
    stored = flip_flops(circuit)
    # A kept register starts at 0, so it holds the inverse of one that starts at 1.
    inverse = {net: "~" * bool(netlist.initial[net]) for net in stored}
    values |= {net: f"{inverse[net]}q{net}" for net in stored}
    for net in netlist.gate_order.tolist():
        values[net] = EXPRESSIONS[Kind(netlist.kinds[net])].format(a=netlist.a[net], b=netlist.b[net])
    declared = "".join(f"input [{bus.width - 1}:0] {name}, " for name, bus in inputs.items())
    return "\n".join(
        [
            f"// The netlist {netlist.sha256}, written by sca-lab.",
            "// Its inputs are zero, and it is held in reset, unless it is `active`.",
            "/* verilator lint_off UNUSED */",
            '(* keep_hierarchy = "yes" *)',
            "module screened_core (input clk, input active, input start,",
            f"    {declared}output [{result.width - 1}:0] result);",
            "wire n0 = 1'b0, n1 = 1'b1;",
            *(f"wire q{net};" for net in stored),
            *(f"wire n{net} = {value};" for net, value in values.items()),
            *(
                f"kept_register r{net} (clk, {inverse[net]}n{netlist.a[net]}, q{net});  "
                f"// holds {netlist.name(net)!a}"
                for net in stored
            ),
            *(f"assign result[{bit}] = n{result.nets.get(bit, 0)};" for bit in range(result.width)),
            "endmodule\n",
        ]
    )


def _header(circuit: Circuit) -> str:
    widths = {name.upper(): bus.width for name, bus in buses(circuit).items()}
    figures = {
        "RANDOM_BITS": widths.pop("RANDOM"),
        **{f"{name}_BYTES": width // 8 for name, width in widths.items()},
        "MOD_127": int(circuit.ports.coding.prime),
        "ZERO_CODE": circuit.manifest.zero_code,
        "RESET_CYCLES": circuit.manifest.reset_cycles,
        "LATENCY": circuit.latency,
        "DESIGN_ID": f"64'h{design_id(circuit)}",
    }
    defines = "".join(f"`define {name} {value}\n" for name, value in figures.items())
    return f"`ifndef DESIGN_VH\n`define DESIGN_VH\n{defines}`endif\n"


def board_sources(circuit: Circuit, family: str) -> dict[str, bytes]:
    boards = shipped("bitstreams") / "boards"
    paths = [*boards.glob("*.v"), *(boards / family).iterdir(), boards.parent / "gadgets" / "counter.v"]
    written = {"screened_core.v": _core(circuit).encode(), "design.vh": _header(circuit).encode()}
    return {path.name: path.read_bytes() for path in sorted(paths)} | written
