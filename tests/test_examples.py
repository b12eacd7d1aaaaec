"""What `sca-lab init` writes: each example is clean, and its flaw is traced to its line."""

import shutil
import subprocess
from pathlib import Path

import pytest

FEW = "--set", "datasets.fixed-vs-random.traces=6000", "--set", "controls.traces=2000"


def line_of(leak):
    return Path(leak["file"]).read_text().split("\n")[leak["line"] - 1]


@pytest.mark.parametrize(
    ("example", "variant", "line", "component"),
    [
        ("c", "hardened-flawed", "spare = state[0].share[SHARES - 1]", "overwritten memory"),
        ("risc-v", "flawed", "_share1, 4(", "data bus"),
    ],
)
def test_firmware(cli, example, variant, line, component):
    cli("init", "--example", example)
    cli("run", "campaign.yaml", "--gate")
    flawed = cli(
        "run", "campaign.yaml", *FEW, "--set", f"target.variant={variant}", "--out", "flawed", "--json"
    )
    assert flawed["verdict"] == "leakage"
    assert line in line_of(leak := flawed["leaks"][0])
    assert component in [each["name"] for each in leak["components"]]


@pytest.mark.parametrize(("example", "net"), [("verilog", "cross0"), ("dom-sbox", "high_halves")])
def test_hardware(cli, example, net):
    cli("init", "--example", example)
    assert cli("analyze", "campaign.yaml", "--json")["verdict"] == "none-detected"
    flawed = cli("run", "campaign.yaml", "--set", "target.variant=flawed", "--out", "flawed", "--json")
    assert flawed["verdict"] == "leakage"
    assert net in flawed["tvla"]["nets"]["strongest"][0]["name"]


def test_a_variant_has_its_own_latency_and_a_function_makes_no_flip_flop(cli):
    cli("init", "--example", "verilog")
    design, manifest = Path("dom_and.v"), Path("target.yaml")
    later = """function [7:0] sum(input [7:0] a, b); sum = a ^ b; endfunction
        reg [7:0] z0, z1; always @(posedge clk) {z0, z1} <= {sum(inner0, cross0), sum(inner1, cross1)};
        assign {y0, y1} = FLAWED ? {z0, z1} : {inner0 ^ cross0, inner1 ^ cross1}; endmodule"""
    design.write_text(design.read_text().split("assign y0")[0] + later)
    manifest.write_text(manifest.read_text().replace("flawed: {", "flawed: {latency: 2, "))
    cost = cli("cost", manifest, "--variant", "flawed", "--json")
    assert (cost["cycles"], cost["flip_flops"]) == (2, 48)


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="arm-none-eabi-gcc is not on PATH")
def test_the_table_masked_aes_is_clean_only_under_value(cli):
    cli("init", "--example", "table-aes")

    def outcome(out, flaw, model):
        subprocess.run(["make", "-s", f"FLAW={flaw}"], check=True)
        settings = (
            *FEW,
            "--set",
            f"scope.model={model}",
            "--set",
            "analyses.tvla={orders: 1, effect_size: 0.3}",
        )
        return cli("analyze", "campaign.yaml", *settings, "--out", out, "--json")

    assert outcome("clean", 0, "value")["verdict"] == "none-detected"
    for results in (outcome("transition", 0, "transition"), outcome("flawed", 1, "value")):
        assert results["verdict"] == "leakage"
        leak = next(leak for leak in results["leaks"] if leak["file"] == "aes.c")
        assert leak["source"] == line_of(leak).strip() != ""


def test_init_overwrites_nothing(cli):
    assert "cd 'my project'" in cli("init", "my project")
    Path("my project/chi.c").unlink()
    Path("my project/target.yaml").write_text("mine")
    assert "exists already" in cli("init", "my project", code=2)
    assert not Path("my project/chi.c").exists()
    assert "is a file" in cli("init", "my project/target.yaml", code=2)
    assert "Did you mean 'risc-v'" in cli("init", "--example", "riscv", code=2)
