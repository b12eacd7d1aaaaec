"""Users' designs: share layouts, sequences and latencies, against Icarus Verilog and planted flaws."""

import re
from pathlib import Path

import pytest
from helpers.designs import screen
from helpers.own_designs import DESIGNS, LEAD, MASKS, TRACE, built, design, register_models, shares_of, waves
from helpers.verilog import icarus
from hypothesis import given, settings
from hypothesis import strategies as st

from sca_lab import InputError
from sca_lab.support import documents
from sca_lab.targets.answers import check_target, random_inputs
from sca_lab.targets.fpga.sources import board_sources
from sca_lab.targets.rtl import layouts
from sca_lab.targets.rtl.circuit import OUTPUT, Circuit
from sca_lab.targets.rtl.manifest import Port, Probe, RtlManifest, Step


@pytest.fixture(autouse=True)
def models(monkeypatch):
    register_models(monkeypatch)


def assert_as_in_icarus(circuit, cycles, shown, random=(), clock="clk", resetting=""):
    """`cycles` has the assignments of each cycle, written out here and not taken from the manifest."""
    ports, ours = circuit.netlist.inputs, waves(circuit, [*shown, *random])
    assert len(cycles) == len(circuit.cycles(None))
    assert all(len(set(ours[port])) > 2 for port in random)
    cycles = [
        each + "".join(f"{port} = {ours[port][at]};" for port in random)
        for at, each in enumerate([resetting] * LEAD + cycles)
    ]
    display = "".join(f'$display("%d", core.{name});' for name in shown)
    connections = [f".{name}({name})" for name in ports] + [f".{clock}(clock)"] * bool(clock)
    bench = f"""module bench; reg clock = 0;
        {"".join(f"reg [{len(nets) - 1}:0] {name} = 0;" for name, nets in ports.items())}
        {circuit.top} core ({", ".join(connections)});
        task tick; begin #1 clock = 1; #1 clock = 0; end endtask
        initial begin {"".join(f"{each} #1 {display} tick;" for each in cycles)} end
        endmodule"""
    lines = icarus(bench, *(circuit.manifest.folder / source for source in circuit.manifest.sources))
    for at, name in enumerate(shown):
        theirs = lines[at :: len(shown)]
        assert theirs[LEAD + circuit.latency].isdecimal()
        assert [
            str(our) if their.isdecimal() else their for our, their in zip(ours[name], theirs, strict=True)
        ] == theirs
    check_target(circuit)


def test_a_pipeline_with_a_port_for_each_share():
    circuit = built("pipeline")
    (x0, x1), (k0, k1) = (shares_of(circuit)[name] for name in ("plaintext", "key"))
    cycles = [f"x0 = {x0[0]}; x1 = {x1[0]}; k0 = {k0[0]}; k1 = {k1[0]};", "{x0, x1, k0, k1} = 0;", "", "", ""]
    assert_as_in_icarus(
        circuit,
        cycles,
        ["x0", "k1", "middle0", "second.gadget.cross1", "y0", "y1"],
        ["z_first", "z_second"],
        "ck",
    )


def test_a_gadget_without_a_clock_whose_shares_are_interleaved():
    circuit = built("threshold")
    cycle = "".join(
        f"{port}[{3 * bit + number}] = {share[0] >> bit & 1};"
        for port, name in (("a", "plaintext"), ("b", "key"))
        for number, share in enumerate(shares_of(circuit)[name])
        for bit in range(4)
    )
    assert_as_in_icarus(circuit, [cycle, ""], ["a", "b", "c"], clock=None)


def test_a_byte_serial_core():
    circuit = built("serial")
    shares = shares_of(circuit)
    cycles = [
        f"rst_n = 1; {{load_key, load_text}} = {loading}; in0 = {first}; in1 = {second};"
        for name, loading in (("key", 2), ("plaintext", 1))
        for first, second in zip(*shares[name], strict=True)
    ]
    cycles += ["go = 1; {load_text, in0, in1} = 0;", "go = 0;", *[""] * 33]
    assert_as_in_icarus(circuit, cycles, ["key0", "text1", "count", "valid", "out"], ["fresh"])
    assert circuit.timeline.reads == list(range(50, 66))
    probed = circuit.run(TRACE, random_inputs(circuit.cipher, 1), MASKS, read=("text",))[1]["text"]
    assert list(map(bytes, probed[0])) == shares["plaintext"]


def test_a_core_behind_a_register_bus():
    circuit = built("peripheral")
    shares, masks = shares_of(circuit), waves(circuit, ["wdata"])["wdata"][LEAD + 8 : LEAD + 10]
    words = [
        f"'h{share[at : at + 4].hex()}" for share in shares["plaintext"] + shares["key"] for at in (0, 4)
    ]
    writes = [*enumerate(words), *((14, f"32'd{mask}") for mask in masks), (12, 0)]
    cycles = [f"rst = 0; write = 1; address = {address}; wdata = {word};" for address, word in writes]
    cycles += ["write = 0; address = 13;", "", "", ""]
    cycles += [f"address = {address};" for address in (8, 15, 9, 15, 10, 15, 11, 15, 15)]
    assert_as_in_icarus(
        circuit, cycles, ["wdata", "address", "busy", "gadget.cross0", "rdata"], resetting="rst = 1;"
    )
    assert len({0, *masks}) == 3


@pytest.mark.parametrize(
    ("settings", "widths", "expected"),
    [
        ({}, [64], ["b3 b2 b1 b0 a3 a2 a1 a0"]),
        ({"layout": "bytes"}, [64], ["b3 a3 b2 a2 b1 a1 b0 a0"]),
        ({"layout": 16, "byte_order": "big"}, [64], ["b0 b1 a0 a1 b2 b3 a2 a3"]),
        ({"byte_order": "big"}, [32, 32], ["b0 b1 b2 b3 a0 a1 a2 a3"]),
        ({}, [16], ["a1 a0", "a3 a2", "b1 b0", "b3 b2"]),
        ({"last_first": True}, [16], ["a3 a2", "a1 a0", "b3 b2", "b1 b0"]),
        ({"layout": 16, "byte_order": "big"}, [16], ["a0 a1", "b0 b1", "a2 a3", "b2 b3"]),
        ({"byte_order": "big"}, [16, 16], ["b0 b1 a0 a1", "b2 b3 a2 a3"]),
        ({"layout": "byte", "bits": 16}, [8], ["a0", "b0", "a1", "b1"]),
    ],
)
def test_layouts_as_written_in_verilog(settings, widths, expected):
    """a2 is byte 2 of share 0."""
    pieces = layouts.pieces(Port(port="p", **settings), widths, (2, 4, 8), in_sequence=True)
    assert (pieces.reshape(-1, 8) % 8 == range(8)).all()
    assert [" ".join(f"{'ab'[at // 32]}{at % 32 // 8}" for at in row[::-8]) for row in pieces] == expected


def test_waiting_until_a_net_is_low():
    edits = ("v", "valid = count == 18", "valid = count != 18"), ("yaml", "wait: valid", "wait: not valid")
    assert built("serial", *edits).timeline.reads == list(range(50, 66))


@pytest.mark.parametrize(
    ("name", "probe"),
    [
        ("threshold", "{nets: a, at: 0, layout: bit, bits: 4}"),
        ("peripheral", "{nets: [gadget.a0, gadget.a1], at: done, layout: net, byte_order: big}"),
    ],
)
def test_probes_take_layouts_too(name, probe):
    circuit = built(name, ("yaml", "inputs:", f"probes: {{text: {probe}}}\ninputs:"))
    probed = circuit.run(TRACE, random_inputs(circuit.cipher, 1), MASKS, read=("text",))[1]["text"]
    kept = 15 if name == "threshold" else 255
    assert probed[0].tolist() == [[byte & kept for byte in row] for row in shares_of(circuit)["plaintext"]]


def test_slices_of_one_bus_in_either_direction():
    edits = [
        ("v", "input [11:0] a, b,", "input [4:29] all,"),
        ("v", "  genvar i;", "wire [11:0] a = all[18:29], b = all[6:17] & {12{all[4] & !all[5]}}; genvar i;"),
        ("yaml", "port: a,", "port: ['all[24:29]', 'all[18:23]'],"),
        ("yaml", "port: b,", "port: 'all[6:17]',"),
    ]
    with pytest.raises(InputError, match=r"nothing drives the input all\[5\]"):
        built("threshold", *edits)
    check_target(
        built("threshold", *edits, ("yaml", "shares: 3", "shares: 3\nconstants: {'all[4:5]': 2'b10}"))
    )


ONE_BUS = [
    ("v", "input [7:0] in0, in1, fresh,", "input [7:0] in0, fresh,"),
    (
        "v",
        "wire working",
        "reg [7:0] before; always @(posedge clk) before <= in0; wire [7:0] in1 = before; wire working",
    ),
    ("yaml", "port: [in0, in1]", "port: in0, layout: byte"),
    (
        "yaml",
        "{set: {load_key: 1}, send: key, cycles: 16}",
        f"{{set: {{load_key: {[0, 1] * 16}}}, send: key, cycles: 32}}",
    ),
    (
        "yaml",
        "load_text: 1}, send: plaintext, cycles: 16",
        f"load_text: {[0, 1] * 16}}}, send: plaintext, cycles: 32",
    ),
    ("yaml", ", in1: 0", ""),
]


@pytest.mark.parametrize(
    ("name", "edits", "culprit"),
    [
        ("pipeline", [("v", "x1 ^ k1, z_first", "x1 ^ k1, 5'd0")], "first.gadget.y|middle"),
        (
            "threshold",
            [
                (
                    "v",
                    "x[1] & y[1] ^ x[1] & y[2] ^",
                    "(x[0] ^ x[1] ^ x[2]) & y[1] ^ x[0] & y[1] ^ x[2] & y[1] ^ x[1] & y[2] ^",
                )
            ],
            r"c\[",
        ),
        ("serial", ONE_BUS, "in0|before"),
        (
            "peripheral",
            [
                (
                    "yaml",
                    "{port: wdata, byte_order: big}\n  key",
                    "{port: wdata, byte_order: big, layout: word}\n  key",
                ),
                ("yaml", '"0:4"', "[0, 2, 1, 3]"),
            ],
            "wdata|word",
        ),
    ],
)
def test_clean_until_a_flaw_is_planted(name, edits, culprit):
    size = built(name).cipher.block_bytes
    settings = {
        "dataset": {"key": "ff" * size, "plaintext": "00" * size},
        "tvla": {"orders": [1], "effect_size": 0.2},
        "claimed_order": 1,
    }
    assert screen(11_000, manifest=design(name), **settings).verdict == "none-detected"
    flawed = screen(11_000, manifest=design(name, *edits), **settings)
    assert flawed.verdict == "leakage"
    assert re.match(culprit, flawed["tvla"]["nets"]["strongest"][0]["name"].removeprefix("logic before "))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("pipeline", "latency: 3", "latency: 2", "line 14: latency: in cycle 2 .* alone is 3"),
        ("pipeline", "latency: 3", "", "no net 'done'.* 'latency'"),
        ("pipeline", "clock: ck, ", "", "no input 'clk'. Name the clock in ports.clock. Did you mean 'ck'"),
        ("pipeline", "clock: ck,", "clock: ck, done: y0,", "is not used beside 'latency'"),
        ("pipeline", "z_*", "z_first", "nothing drives the input z_second"),
        ("pipeline", "z_*", "[z_*, x0]", "z_. . x0 is named twice"),
        (
            "pipeline",
            "[x0, x1], bits: 5",
            "[x0, x1]",
            "x0 . x1 has 10 bits, but 2 × 1 words of 8 bits make 16",
        ),
        ("pipeline", "[x0, x1], bits: 5", "[x0, x1], bits: 9", "the value has only 8"),
        (
            "pipeline",
            "[x0, x1]",
            "['x0[0:4]', x1]",
            r"declared as \[4:0\]. Write the slice in that direction",
        ),
        ("pipeline", "[x0, x1]", "['x0[5:1]', x1]", "Keep the slice within that"),
        ("pipeline", "[x0, x1]", "[x0, y1]", "no input 'y1'"),
        ("pipeline", "x0: 0,", "x0: 32,", "sequence.1: 0x20 does not fit x0"),
        ("pipeline", "x0: 0,", "x0: key,", "expected a number"),
        ("pipeline", "[plaintext, key]", "[text, key]", "no input 'text'. Did you mean 'plaintext'"),
        (
            "threshold",
            "a, layout: bit",
            "a, layout: byte",
            "takes 8 bits of a share at a time, but a share has 4",
        ),
        ("threshold", "a, layout: bit", "a, layout: nibble", "expected share, bit, byte, word or a number"),
        (
            "serial",
            "send: key, cycles: 16",
            "send: key, cycles: 15",
            "sends key in 15 cycles, but .* take 16",
        ),
        ("serial", "output, cycles: 16", "output, cycles: 8", "reads the output in 8 cycles"),
        ("threshold", "port: b,", "port: a,", "a is named twice.* if a 'sequence' sends them"),
        ("serial", "read: output, ", "", "A narrow port needs a 'sequence'"),
        ("serial", "send: key,", "send: [key, plaintext],", r"gives in0\[0\] two values at once"),
        ("serial", "go: 1", "go: 0", "line 16: sequence.3: valid stays low for 19,967 cycles, from cycle 33"),
        ("serial", "wait: valid", "wait: count", "has more than one bit"),
        ("serial", "wait: valid", "wait: 'text0[0]'", "depends on the data or the masks"),
        ("serial", "wait: valid", "wait: !valid ", "write 'wait: not busy'"),
        ("serial", "shares: 2", "shares: 2\nmax_cycles: 20", "past cycle 20. Raise max_cycles"),
        ("serial", "shares: 2", "shares: 2\nlatency: 20", "is not used where the sequence reads"),
        ("serial", "random: fresh", "random: fresh, start: go", "is not used with a 'sequence'"),
        ("serial", "[text0, text1]", "[text0, count]", "text0 is not the first of 2 nets of one width"),
        ("peripheral", '"0:4"', '"0:3"', "sequence.0.set.address: has 3 values, but the step has 4 cycles"),
        ("peripheral", '"0:4"', '"0:4:0"', "expected START:STOP"),
        ("peripheral", "repeat: 4", "cycles: 4", "only 'repeat' may stand beside 'steps'"),
        ("peripheral", "random}, cycles: 2", "random}, cycles: 600", "limit of 16,384 random bits"),
    ],
)
def test_faults_of_a_manifest_are_named(name, old, new, message):
    with pytest.raises(InputError, match=message):
        built(name, ("yaml", old, new))


WORDS = st.sampled_from(
    ["x0", "y0", "z_first[1]", "x*", "key", "output", "random", "not x1[0]", "1", "3", "0:2"]
)
TEXTS = WORDS | st.text("0139:'bhx_-[] ", max_size=8)
STEPS = st.recursive(
    TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*Step.model_fields]) | WORDS, inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=80)
@given(st.sampled_from([*Step.model_fields]), STEPS | st.dictionaries(WORDS | TEXTS, STEPS, max_size=2))
def test_any_step_works_or_is_refused_cleanly(setting, value):
    document = documents.read(DESIGNS / "pipeline.yaml", "manifest")
    document.data["sequence"].append({setting: value})
    document.data["max_cycles"] = "20"
    try:
        circuit = Circuit(RtlManifest.of(document), 2)
    except InputError as error:
        assert "pipeline.yaml, line" in str(error)
    else:
        check_target(circuit)


def test_a_model_with_nothing_to_count_is_refused():
    with pytest.raises(InputError, match="no flip-flops"):
        screen(100, scope={"model": "registers"}, manifest=design("threshold"))


def test_systemverilog_with_a_package_and_an_interface():
    check_target(circuit := built("typed"))
    assert circuit.netlist.cells["DFF"] == 24  # with two rows that are alike, and that nothing reads


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("yaml", "reader: slang", ""), r"typed.sv:11: syntax error.*\n.*set 'reader: slang'"),
        (("yaml", "top: typed", "top: typed\nparameters: {DEPTH: 3}"), "has no parameter DEPTH"),
        (("yaml", "{WIDTH: 4}", "{WIDTH: '4; !ls'}"), "defines.WIDTH"),
        (("sv", "operands bus ();", '`include "bus.svh"'), r"bus.svh.*\n.*list it in 'sources'"),
        (("sv", "<= {2{z}};", "<= {z, loose}; "), "undeclared identifier 'loose'"),
        (("sv", "{unread, twin} <= {2{z}};", "twin <= unread;"), r"core.unread\[.\] .* is undriven"),
    ],
)
def test_faults_in_systemverilog_are_named(edit, message):
    with pytest.raises(InputError, match=message):
        built("typed", edit)


def test_the_manuals_examples_are_valid_and_it_has_every_setting():
    page = (Path(__file__).parents[1] / "docs" / "own-hardware.md").read_text("utf-8")
    first, *others = (
        documents.parse(text, "").data for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    )
    for changed in [{}, *others]:
        assert RtlManifest.from_document(documents.Document("example", first | changed)).top == "aes"
    settings = {name for kind in (RtlManifest, Port, Step, Probe) for name in kind.model_fields}
    assert [name for name in settings if f"`{name}" not in page] == []


def test_a_board_gets_each_share_where_the_manifest_has_it():
    """Its registers hold share after share, last byte first, however the core's ports do."""
    circuit = built("threshold")
    for name in ("screened_core.v", "kept_register.v"):
        Path(name).write_bytes(board_sources(circuit, "ice40")[name])
    shares = shares_of(circuit)
    text, key = (b"".join(shares[name]).hex() for name in ("plaintext", "key"))
    bench = f"""module bench; wire [23:0] result; initial #1 $display("%h", result);
        screened_core core (1'b0, 1'b1, 1'b0, 24'h{text}, 24'h{key}, 8'h0, 1'b0, result); endmodule"""
    expected = circuit.run(TRACE, random_inputs(circuit.cipher, 1), MASKS, read=(OUTPUT,))[1][OUTPUT]
    assert icarus(bench, "screened_core.v", "kept_register.v") == [expected.tobytes().hex()]
    assert expected.any()


def test_a_board_refuses_a_sequence():
    with pytest.raises(InputError, match="sequence: a board's wrapper cannot play"):
        board_sources(built("serial"), "ice40")
