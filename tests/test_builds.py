"""The `build` command, and costs and vectors on a board."""

import copy
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.designs import edited_design
from helpers.verilog import icarus

import sca_lab
from sca_lab import InvalidData
from sca_lab.targets.fpga import boards, fitting, ice40
from sca_lab.targets.fpga.sources import flip_flops
from sca_lab.targets.fpga.survival import check_registers
from sca_lab.targets.platforms import for_cipher, read_manifest
from sca_lab.targets.rtl.circuit import Circuit

DATA = Path(__file__).with_name("data")


def test_a_bitstream_with_its_cost_and_vectors(cli):
    built = cli("build", "and-gadget", "--platform", "rtl", "--board", "iCE40", "--json")
    bitstream = Path(built["file"]).read_bytes()
    assert built["file"] == str(Path("builds/and-gadget-hpc2-2-ice40/bitstream.bin"))
    assert b"\x7e\xaa\x99\x7e" in bitstream[:64]  # Lattice's synchronisation word
    assert len(bitstream) > 100_000
    assert built["register_bytes"] == {"text": 6, "key": 6, "result": 6}
    assert "keeps all 16 registers" in cli("build", "and-gadget", "--board", "ice40")

    cost = cli("cost", "and-gadget", "--board", "ice40", "--out", "here", "--json")
    assert 48 <= cost["luts"] < cost["logic_cells"]  # one for each bit of the output, at least
    assert cost["fmax_mhz"] == built["fmax_mhz"] > 7.3728
    assert "Max. frequency (MHz)" in Path("here/cost.csv").read_text()

    right = {"cipher": "and-gadget", "key": "000000", "plaintext": "010100", "ciphertext": "010101"}
    Path("v.json").write_text(json.dumps([right, right | {"ciphertext": "010100"}]))
    outcome = cli("kat", "v.json", "--board", "ice40", "--json", code=1)
    assert (outcome["passed"], outcome["failures"][0]["vector"]) == (1, 2)
    assert outcome["variants"] == {"and-gadget": ["hpc2"]}

    Path("c.yaml").write_text(
        "target: {cipher: and-gadget, platform: rtl}\nanalyses: {cost: {board: ice40}}\n"
        "sweep: [{name: one, published: {source: A paper, area_ge: 5200}}]"
    )
    cli("run", "c.yaml")
    assert f"{cost['luts']},{cost['logic_cells']},2," in (table := Path("runs/c/cost.csv").read_text())
    assert table.endswith(",5200\n")
    assert f"up to {cost['fmax_mhz']:g} MHz" in Path("runs/c/one/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("LOGIC_CELLS", 500, "does not fit the iCE40UP5K. With its wrapper it needs 1,"),
        ("BLOCK_RAMS", 1, "and 2 of 1 block RAMs. Options: --variant hpc3; fewer --shares; --board cw305"),
        ("CLOCK_MHZ", 500, "reaches only"),
    ],
)
def test_a_design_that_misses_a_limit_gets_its_size_and_the_options(cli, monkeypatch, limit, value, message):
    for module in (ice40, fitting):
        monkeypatch.setattr(module, limit, value)
    assert message in cli("build", "and-gadget", "--variant", "hpc2", "--board", "ice40", code=1)
    assert not Path("builds").exists()


def test_a_design_that_misses_the_clock_is_mapped_again(monkeypatch):
    small = ice40.Ice40Build(Circuit(for_cipher("and-gadget", "rtl"), 2))
    assert small.in_time() is small
    monkeypatch.setattr(ice40, "CLOCK_MHZ", 500)
    assert small.in_time().placed["fmax_mhz"] > small.placed["fmax_mhz"]


def test_the_first_variant_that_fits_is_taken(monkeypatch):
    large = "variants:\n  large: {parameters: {HPC: 3}}\n"
    manifest = read_manifest(Path(edited_design("and-gadget", [("target.yaml", "variants:\n", large)])))
    monkeypatch.setattr(ice40.Ice40Build, "fits", property(lambda build: build.circuit.variant != "large"))
    assert fitting.best_fit(manifest, 2, None).circuit.variant == "hpc2"
    assert fitting.best_fit(manifest, 2, "large").circuit.variant == "large"


def test_a_mapping_that_loses_or_bypasses_a_register_is_refused():
    built = ice40.Ice40Build(Circuit(for_cipher("and-gadget", "rtl"), 2))
    netlist, stored = built.circuit.netlist, flip_flops(built.circuit)
    assert check_registers(built.circuit, built.mapped) == len(stored) == 16
    first, second = (
        next(f"{ice40.CORE}r{net}.flop" for net in stored if f"share[{share}]" in netlist.name(net))
        for share in (0, 1)
    )
    lost, crossed = copy.deepcopy(built.mapped), copy.deepcopy(built.mapped)
    del lost["cells"][first]
    with pytest.raises(InvalidData, match=r"lost the register hpc2.gadget.share\[0\]"):
        check_registers(built.circuit, lost)
    crossed["cells"][first]["connections"]["D"] = crossed["cells"][second]["connections"]["Q"]
    with pytest.raises(InvalidData, match=r"share\[1\].* also reaches hpc2.gadget.share\[0\]"):
        check_registers(built.circuit, crossed)


def test_a_core_that_works_only_once_is_refused(cli):
    """Its register also starts at 1, which the iCE40's cannot."""
    once = "reg fresh = 1; always @(posedge clk) if (done) fresh <= 0; delay #(1, CYCLES) finish"
    edits = [
        ("and_alone.v", "delay #(1, CYCLES) finish", once),
        ("and_alone.v", "a, b, random", "a & {2{fresh}}, b, random"),
    ]
    manifest = edited_design("and-gadget", edits)
    built = ice40.Ice40Build(Circuit(read_manifest(Path(manifest)), 2))
    ones = {"key": np.zeros((9, 3), np.uint8), "plaintext": np.ones((9, 3), np.uint8)}
    answers = fitting.SimulatedBoard(built.circuit, built.mapped).encrypt(range(9), ones, None)
    assert answers[:, 2].tolist() == [0] + [1] * 8
    with pytest.raises(InvalidData, match="one run follows another"):
        fitting.checked(built)
    assert "wrongly in run 2" in cli("build", manifest, "--board", "cw305", code=1)


CW305_BENCH = """module bench;
  reg usb_clk = 0, usb_running = 1, pll = 0, external = 0, rdn = 1, wrn = 1, cen = 1, go_pin = 0;
  reg [20:0] address = 0; reg [7:0] out = 0, in; reg [{bits}:0] wide; integer i, triggers = 0;
  wire trigger, clock_out, led; wire [7:0] data = wrn ? 8'bz : out;
  always #5 usb_clk = usb_running && !usb_clk;
  always #51 pll = !pll;
  always #67 external = !external;
  always @(posedge trigger) triggers = triggers + 1;
  cw305_top chip (
    usb_clk, data, address, rdn, wrn, cen, go_pin, 1'b0, 1'b0, pll, external, clock_out, trigger, led);
  task cycles(input integer count); repeat (count) @(posedge usb_clk) #2; endtask
  task write(input [13:0] register, input integer size, input [{bits}:0] value);
    for (i = 0; i < size; i = i + 1) begin
      address = (register << 7) + i; out = 8'h55; cen = 0; cycles(1);
      wrn = 0; cycles(1); out = value[8*i+:8]; cycles(1 + i % 2); wrn = 1; cen = 1; cycles(2);
    end
  endtask
  task read(input [13:0] register, input integer size);
    for (i = 0; i < size; i = i + 1) begin
      address = (register << 7) + i; cen = 0; rdn = 0; cycles(2);
      wide[8*i+:8] = data; rdn = 1; cen = 1; cycles(5);
    end
  endtask
  task show(input [13:0] register, input integer size);
    begin wide = 0; read(register, size); $display("%h", wide); end
  endtask
  initial begin
    cycles(3); show(4, 1); {loading}
    write(5, 1, 1); show(5, 1); while (wide[0]) read(5, 1); show(9, {size});
    write(0, 1, 5); write(6, {size}, 0); write('h12, 10, 99); cycles(50);
    usb_running = 0; go_pin = 1; #400 go_pin = 0; @(negedge trigger) #5000 usb_running = 1;
    cycles(3); show(5, 1); show(9, {size}); show('h14, 4); $display("%h", triggers); $finish;
  end
endmodule"""


@pytest.mark.parametrize(("cipher", "shares"), [("square-gadget", 3), ("noekeon", 2)])
def test_the_cw305_wrapper_over_its_bus(cli, monkeypatch, rng, cipher, shares):
    """Started by a write on the PLL's clock; then by the pin on the other, with the USB clock off."""
    with monkeypatch.context() as patch:
        patch.setattr("shutil.which", lambda _: None)
        printed = cli("build", cipher, "--shares", shares, "--board", "cw305", "--out", "b")
    assert "no bitstream: Vivado is not on PATH" in printed
    model = sca_lab.ciphers.get(cipher)
    size = shares * model.block_bytes
    text, key = rng.integers(1, 127, (2, 1, shares, model.block_bytes), np.uint8)
    loading = "".join(
        f"write({at}, {size}, {8 * size}'h{v.tobytes().hex()});" for at, v in ((6, text), (10, key))
    )
    bench = CW305_BENCH.format(bits=max(8 * size, 80) - 1, size=size, loading=loading)
    words = [int(word, 16) for word in icarus(bench, "-Ib", *Path("b").glob("*.v"))]
    identity, busy, first, idle, second, runs, triggers = words
    assert (identity, busy, idle, runs, triggers) == (0x2E, 1, 0, 1, 2)
    for sent, answer in ((text, first), (0 * text, second)):
        output = np.frombuffer(answer.to_bytes(size), np.uint8).reshape(text.shape)
        assert (model.unshare(output) == model.encrypt(model.unshare(key), model.unshare(sent))).all()


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Vivado is a script")
def test_vivado_is_run_if_it_is_on_the_path(cli, monkeypatch):
    vivado = Path("tools/vivado")
    vivado.parent.mkdir()
    monkeypatch.setenv("PATH", str(vivado.parent))
    vivado.write_text(f"#!{sys.executable}\nprint('ERROR: no licence'); raise SystemExit(1)")
    vivado.chmod(0o755)
    command = "build", "and-gadget", "--board", "cw305-35t", "--out", "my board; $x"
    assert "ERROR: no licence" in cli(*command, code=1)
    vivado.write_text(
        f"#!{sys.executable}\nimport sys; print(*sys.argv[1:], file=open('bitstream.bit', 'w'))"
    )
    bitstream = Path(cli(*command, "--json")["file"])
    assert bitstream.read_text().endswith("-source build.tcl\n")
    assert (
        "set part {xc7a35tftg256-2}\nset flip_flops {16}\n" in bitstream.with_name("design.tcl").read_text()
    )
    assert "is of another design" in cli(*command, "--shares", 3, code=2)


def test_a_build_replaces_only_an_unedited_build(cli):
    assert Path(cli("build", "noekeon", "--out", "b", "--json")["file"]).read_bytes()[:4] == b"\x7fELF"
    Path("b/notes.txt").write_text("mine")
    netlist = Path(cli("build", "and-gadget", "--out", "b", "--json")["file"])
    assert sorted(os.listdir("b")) == ["build.json", "kept_register.v", "notes.txt", "screened_core.v"]  # noqa: PTH208
    netlist.write_text("edited")
    assert "was edited" in cli("build", "noekeon", "--out", "b", code=2)
    assert netlist.read_text() == "edited"
    for foreign in ("[]", '{"sha256": "0a1b"}', '{"sha256": {}}'):
        Path("b/build.json").write_text(foreign)
        assert "is not sca-lab's" in cli("build", "and-gadget", "--out", "b", code=2)
    assert "is a file" in cli("build", "and-gadget", "--out", "b/notes.txt", code=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "aes-128", "--board", "ice4"], "Did you mean 'ice40'"),
        (["build", "aes-128", "--platform", "cortex-m4", "--board", "ice40"], "is an FPGA"),
        (["build", "mid-psquare-1", "--board", "ice40"], "No rtl target"),
        (["build", "aes-128", "--platform", "python"], "Nothing is built for the platform"),
        (["cost", "and-gadget", "--board", "cw305"], "Only Vivado"),
        (["kat", DATA / "aes.json", "--platform", "python", "--board", "ice40"], "Choose the platform rtl"),
        (["build", "aes-128", "--board", "ice40"], "Install the extra 'fpga'"),
    ],
)
def test_choices_that_cannot_be_built(cli, monkeypatch, arguments, message):
    monkeypatch.setattr(boards, "NEXTPNR", "not_installed")
    assert message in cli(*arguments, code=2)
