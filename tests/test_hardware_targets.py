"""Hardware manifests, synthesis and cost."""

import json
from pathlib import Path

import pytest
from helpers.designs import edited_design, screen
from helpers.verilog import icarus

import sca_lab
from sca_lab import InputError
from sca_lab.support import limits
from sca_lab.support.files import shipped
from sca_lab.targets.rtl.cost import area_ge
from sca_lab.targets.rtl.modules import Module
from sca_lab.targets.rtl.synthesis import Sources, synthesise

DATA = Path(__file__).with_name("data")
ALONE, PRODUCT = "and_alone.v", "wire [SHARES-1:0] a, b, product;"
FINISH = "delay #(1, CYCLES) finish (clk, start && !rst, done);"


@pytest.mark.parametrize("family", ["small-psquare", "skinny"])
@pytest.mark.parametrize(("shares", "only"), [(1, ()), (2, ()), (3, ("--variant", "serial"))])
def test_every_variant_passes_every_vector(cli, family, shares, only):
    outcome = cli("kat", DATA / f"{family}.json", "--platform", "rtl", "--shares", shares, *only, "--json")
    assert (outcome["passed"], outcome["failed"], outcome["skipped"]) == (24, 0, 0)


@pytest.mark.parametrize(
    ("family", "passed"),
    [("pyjamask", 16), ("ls-designs", 24), ("primates", 16), ("aes", 2), ("noekeon", 16)],
)
@pytest.mark.parametrize(("shares", "variant"), [(1, "round"), (2, "round"), (2, "serial")])
def test_the_other_cores_pass_their_vectors(cli, family, passed, shares, variant):
    """For PRIMATEs, those of the four permutations. `benchmarks.cores` tries all shares and variants."""
    options = "--platform", "rtl", "--shares", shares, "--variant", variant, "--json"
    outcome = cli("kat", DATA / f"{family}.json", *options)
    assert (outcome["passed"], outcome["failed"]) == (passed, 0)


def test_the_parity_instruction(rng):
    unit = shipped("bitstreams") / "ls-designs" / "parity_instruction.v"
    cases = [(*rng.integers(1 << 32, size=2).tolist(), number % 8) for number in range(400)]
    steps = "".join(f'a = {a}; b = {b}; n = {n}; #1 $display("%d", y);' for a, b, n in cases)
    bench = f"""module bench; reg [31:0] a, b; reg [2:0] n; wire [31:0] y;
        parity_instruction unit (a, b, n, y); initial begin {steps} end endmodule"""
    for (a, b, n), found in zip(cases, icarus(bench, unit), strict=True):
        size = 2 << min(n, 4)
        parities = (((a & b) >> at & (1 << size) - 1).bit_count() % 2 << at for at in range(0, 32, size))
        assert int(found) == sum(parities)
    modules = synthesise("parity", Sources([unit]), "parity_instruction", {})["modules"]
    assert area_ge(Module(modules["parity_instruction"], modules).cells) == 183  # as in docs/hardware.md


def test_a_wrong_tweak_fails_and_a_word_of_127_is_refused(cli):
    vector = json.loads((DATA / "small-psquare.json").read_text())["vectors"][8]
    Path("v.json").write_text(json.dumps([vector, vector | {"tweak": "01" * 16}]))
    assert cli("kat", "v.json", "--platform", "rtl", "--json", code=1)["failures"][0]["vector"] == 2
    Path("v.json").write_text(json.dumps([vector | {"key": "7f" * 16}]))
    assert "from 0 to 126" in cli("kat", "v.json", code=2)


@pytest.mark.parametrize(
    ("cipher", "variant", "cycles", "per_round", "random_bits"),
    [
        ("small-psquare-1", "round", 128, 2, [168, 420, 1008]),
        ("small-psquare-1", "half-round", 256, 4, [84, 210, 504]),
        ("skinny-128-256", "128-bit", 432, 9, [128, 384, 768]),
        ("skinny-128-256", "32-bit", 2160, 45, [32, 96, 192]),
    ],
)
def test_cycles_and_randomness_are_the_papers(cipher, variant, cycles, per_round, random_bits):
    costs = [sca_lab.cost(cipher, "rtl", shares, variant) for shares in (2, 3, 4)]
    assert {(cost["cycles"], cost["cycles_per_round"]) for cost in costs} == {(cycles, per_round)}
    assert [cost["random_bits_per_cycle"] for cost in costs] == random_bits


def test_cost_of_a_gadget_counted_by_hand(cli):
    """HPC2 has 3 flip-flops a share and 4 for each ordered pair; `done` takes 2 more."""
    cost = cli("cost", "and-gadget", "--platform", "rtl", "--shares", 3, "--out", "here", "--json")
    cells = {"AND": 3 + 12 + 6 + 1, "DFF": 9 + 24 + 2, "NOT": 3 + 1, "XOR": 72 + 18 + 3}
    assert cost["cells"] == cells
    assert cost["area_ge"] == round((22 * 1.064 + 35 * 4.522 + 4 * 0.532 + 93 * 1.596) / 0.798)
    assert (cost["logic_depth"], cost["cycles"], cost["random_bits_per_cycle"]) == (4, 2, 3)
    assert "Nangate" in Path("here/cost.md").read_text()
    assert cli("cost", "skinny-128-128", "--platform", "rtl", "--shares", 1, "--json")["cycles"] == 40


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (ALONE, FINISH, "mystery finish (clk, start, done);", "unknown cell mystery, as finish in and_alone"),
        (
            ALONE,
            FINISH,
            "box u (start, done); endmodule (* blackbox *) module box (input a, output y);",
            "unknown cell box",
        ),
        (
            ALONE,
            FINISH,
            "reg held; always @* if (start) held = rst; assign done = held;",
            r"(held|done) \(and_alone.v:\d+\) is a latch",
        ),
        (ALONE, FINISH, "wire loose; assign done = start & loose;", r"loose \(and_alone.v:\d+\) is undriven"),
        (ALONE, FINISH, "delay finish (.clk(clk), .q(done));", r"finish\.(d|chain.taps\[0\]) .* is undriven"),
        (
            ALONE,
            FINISH,
            "wire ring = start ^ done; assign done = ring & rst;",
            "combinational loop through (ring|done)",
        ),
        (ALONE, FINISH, FINISH + FINISH.replace("finish", "again"), "done .* has several drivers"),
        (
            ALONE,
            FINISH,
            "reg late; always @(negedge clk) late <= start; assign done = late;",
            "late .* falling edge",
        ),
        (
            ALONE,
            "finish (clk,",
            "finish (clk & start,",
            "finish.chain.stages.* is not clocked straight from clk",
        ),
        (ALONE, "start && !rst", "start && clk", "is the clock, but is read as data"),
        (ALONE, "start && !rst", "1'b0", "done stays low for 20,000 cycles"),
        (ALONE, "start && !rst", "a[0]", "'done' depends on the data or the masks, first in cycle 2"),
        (
            ALONE,
            "start && !rst",
            "start && ~&plaintext[33:24] || start && ~&plaintext[37:34]",
            "first in cycle 2",
        ),
        (ALONE, PRODUCT, "wire wire;", r"does not build: and_alone.v:\d+: syntax error"),
        ("target.yaml", "top: and_alone", "top: and_along", "and_along"),
        ("target.yaml", "top: and_alone", "top: 'a; !ls'", "top: "),
        ("target.yaml", "{HPC: 2}", "{HCP: 2}", "has no parameter HCP"),
        ("target.yaml", "{port: key}", "{port: keys}", "line 10: inputs.key.port: .* Did you mean 'key'"),
        ("target.yaml", "{port: key}", "{port: key, shared: false}", "key has 48 bits, but 1 × 3 words"),
        ("target.yaml", "max_shares: 8", "max_shares: 1", "share count of 1 to 1, not 2"),
        ("target.yaml", "max_shares: 8", "ports: {clock: ck}", "no input 'ck'"),
        (ALONE, "random", "fresh", "nothing drives the input fresh"),
        ("target.yaml", "nets: x,", "nets: y,", "probes.x: no net is named 'y'"),
        ("target.yaml", "nets: x,", "nets: a,", "a has 2 bits, which are not 2 shares of 8-bit words"),
        ("target.yaml", "label: done,", "label: start, visit: 2,", "'start' has no visit 2"),
        ("target.yaml", "hpc*.gadget", "nothing", "groups: no pattern fits"),
        ("target.yaml", "name: and-gadget", "extends: ../other.yaml", "in the same folder"),
    ],
)
def test_faults_of_a_design_are_named(file, old, new, message):
    with pytest.raises(InputError, match=message):
        screen(100_000, manifest=edited_design("and-gadget", [(file, old, new)]))


@pytest.mark.parametrize(
    ("limit", "message"),
    [("GATES", "has 86 gates and flip-flops"), ("GLITCH_EVALUATIONS", "set scope.model")],
)
def test_size_limits(limit, message, monkeypatch):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(InputError, match=message):
        screen(100, cipher="and-gadget")


@pytest.mark.parametrize(
    ("cipher", "file", "old", "new", "message"),
    [
        ("and-gadget", ALONE, "x[24*s+8]}", "x[24*s+9]}", "but and-gadget gives"),
        ("and-gadget", "target.yaml", "nets: x,", "nets: key,", "probe x do not add up"),
        (
            "square-gadget",
            "target.yaml",
            "gadget.mask, at: 0",
            "gadget.mask, at: 1",
            "x-blinded is not 2 × x",
        ),
    ],
)
def test_wrong_outputs_and_probes_are_invalid(cipher, file, old, new, message):
    results = screen(100, dataset={"plan": "profiling"}, manifest=edited_design(cipher, [(file, old, new)]))
    assert results.verdict == "invalid"
    assert message in results["reason"]


def test_other_conventions_and_awkward_file_names():
    """An active-low asynchronous reset, a tied input, a fixed share count and other port names."""
    edits = [
        (
            ALONE,
            FINISH,
            "reg [1:0] n = 3; always @(posedge clk or negedge rst) if (!rst) n <= 0; else n <= "
            "{n[0], start}; assign done = n[1] & mode[1];",
        ),
        (ALONE, " rst,", " rst, input [1:0] mode,"),
        (ALONE, "parameter SHARES = 2,", "localparam SHARES = 3,"),
        (ALONE, "start", "go"),
        (
            "target.yaml",
            "max_shares: 8",
            "shares: 3\nreset_active: LOW\nconstants: {mode: 2}\nports: {start: go}",
        ),
        ("target.yaml", "[and_alone.v]", "['-p a; \"b\" $x.sv']"),
    ]
    manifest = edited_design("and-gadget", edits, Path("my designs; v2"))
    Path(manifest).with_name(ALONE).rename(Path(manifest).with_name('-p a; "b" $x.sv'))
    assert sca_lab.cost(manifest)["cycles"] == 2
    assert screen(40_000, manifest=manifest)["tvla"]["orders"]["3"]["leaks"]


def test_headers_memory_images_printing_and_two_random_ports():
    rom = """`include "inc/size.vh"
        reg [`SIZE-1:0] rom[0:1]; initial $readmemh("rom.hex", rom);
        always @(posedge clk) $display("%d", start);"""
    edits = [
        (ALONE, PRODUCT, f"{PRODUCT}\n{rom}"),
        (ALONE, "start && !rst", "rom[start][1]"),
        (ALONE, " rst,", " rst, input more,"),
        (ALONE, "b, random, product", "b, random ^ more, product"),
        ("target.yaml", "max_shares: 8", "ports: {random: [random, more]}"),
    ]
    manifest = Path(edited_design("and-gadget", edits))
    (manifest.parent / "inc").mkdir()
    (manifest.parent / "inc/size.vh").write_text("`define SIZE 4\n")
    manifest.with_name("rom.hex").write_text("5\n2\n")
    cost = sca_lab.cost(manifest)
    assert (cost["cycles"], cost["random_bits_per_cycle"]) == (2, 2)


def test_cost_replaces_no_file(cli):
    Path("cost.tex").write_text("mine")
    assert "says something else" in cli("cost", "and-gadget", "--out", ".", code=2)
    assert [path.read_text() for path in Path().glob("cost.*")] == ["mine"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"platform": "cortex-m4"}, "Choose the platform rtl"),
        ({"optimisation": "O1"}, "applies only to firmware"),
        ({"scope": {"adc_bits": 8}}, "applies only to firmware"),
        ({"scope": {"model": "transition"}}, "Choose from: registers, toggle, glitch"),
        ({"scope": {"snr": 0.01}}, "scope.snr needs one model"),
        ({"scope": {"snr": 0.01, "noise": 2}}, "cannot stand beside 'noise'"),
        ({"dataset": {"key": "017f"}}, "from 0 to 126"),
        ({"dataset": {"tweak": "01"}}, "has 1 bytes, but square-gadget needs 0"),
        ({"tvla": {"nets": True}}, "needs 10,240 traces or more"),
        ({"shares": 5}, "share count of 1 to 4"),
    ],
)
def test_settings_that_do_not_fit(settings, message):
    with pytest.raises(InputError, match=message):
        screen(100, cipher="square-gadget", **settings)
