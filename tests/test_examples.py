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
