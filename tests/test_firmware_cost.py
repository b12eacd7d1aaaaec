"""The cycle model against sequences counted from the manual's rules, and the costs built on it."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers.assembly import RAM, assemble
from helpers.campaigns import edited_pyjamask, write

import sca_lab
from sca_lab.simulation.cpu import timing
from sca_lab.simulation.cpu.emulator import Emulator, Recording
from sca_lab.targets import firmware_cost


@pytest.mark.parametrize(
    ("code", "cycles"),
    [
        ("eor r0, r1, r2, ror #3; umull r0, r4, r1, r2; mla r0, r1, r2, r3", [1, 1, 2]),
        ("ldr r0, [r1]; ldr r4, [r2]; ldrb r5, [r3, #4]", [2, 1, 1]),
        ("ldr r0, [r1]; adds r0, #1; ldr r4, [r2]", [2, 1, 2]),
        ("ldr r0, [r1, r7]; str r0, [r3, #20]; str r0, [r3, r7]; ldr r0, [r1]", [2, 1, 2, 2]),
        ("str r1, [r1]; ldr r0, [r1]; ldr r4, [r0]", [1, 2, 2]),
        ("adds r1, #4; ldr r0, [r1]", [1, 3]),
        (
            "ldrd r4, r5, [r1]; ldr r0, [r1]; stm r2!, {r4, r5, r6}; push {r4, r5}; pop {r4, r5}",
            [3, 2, 4, 3, 3],
        ),
        ("movs r0, #2; 1: subs r0, #1; bne 1b; udiv r0, r1, r2", [1, 1, 1, 3, 1, 12]),
        ("ldr r0, =0x12345678; ldr r4, [r1]", [3, 1]),
    ],
)
def test_cycles_of_short_sequences(code, cycles):
    emulator = Emulator(assemble(f"nop; {code}"))
    inputs = ["r1", "r2", "r3", "r7"], np.array([[RAM, RAM + 16, RAM + 64, 8]], np.uint32)
    path = emulator.run(range(1), inputs, Recording(range(len(cycles) + 1)), random_key=None).addresses
    assert timing.cycles_of(path, emulator.instruction).tolist() == cycles


def test_each_figure_follows_a_change_that_is_counted_by_hand():
    before = sca_lab.cost(edited_pyjamask(), shares=1)
    assembly = (
        "push {r0, r1}; movw r0, #0x808; movt r0, #0x5006; nop; .rept 3; ldr r1, [r0]; .endr;"
        "sub sp, #400; nop; str r0, [sp]; add sp, #400; pop {r0, r1}"
    )
    edit = (
        "SCA_LABEL(end);\n}\n\nvoid decrypt",
        f'__asm__ volatile("{assembly}"); SCA_LABEL(end); }} void decrypt',
    )
    after = sca_lab.cost(edited_pyjamask(edit), shares=1)
    change = {key: after[key] - before[key] for key in before if isinstance(before[key], int)}
    assert (change["instructions"], change["random_words"], change["cycles"]) == (12, 3, 18)
    assert change["cycles_slow_generator"] == 18 + 2 * 64
    assert 26 <= change["code_bytes"] <= 32  # with padding
    assert 400 - 96 <= change["ram_bytes"] <= 408  # less the stack that was wiped anyway


def test_long_runs_are_counted_in_pieces(monkeypatch):
    whole = sca_lab.cost("noekeon", shares=3, variant="plain")
    monkeypatch.setattr(firmware_cost, "_PIECE", 1000)
    assert sca_lab.cost("noekeon", shares=3, variant="plain") == whole
    assert (whole["and_gadgets"], whole["random_words"], whole["and_gates"]) == (64, 64 * 3, 2048)
    assert whole["cycles_slow_generator"] > 65 * (whole["random_words"] - 1)


@pytest.mark.parametrize(
    ("shares", "limit"), [(4, 23_500), (8, 53_000), (16, 133_000), (32, 379_000), (64, 2_398_000)]
)
def test_plain_pyjamask_against_its_paper(cli, shares, limit):
    cost = cli(
        "cost", "pyjamask-128", "--platform", "cortex-m4", "--shares", shares, "--variant", "plain", "--json"
    )
    assert cost["instructions"] < cost["cycles"] <= limit
    assert cost["random_words"] == 56 * shares * (shares - 1) // 2


def test_unmasked_fantomas_against_its_paper():
    cost = sca_lab.cost("fantomas-cbc", shares=1, variant="plain")
    assert cost["cycles"] / 128 == pytest.approx(cost["cycles_per_byte"], abs=0.01)
    assert cost["cycles_per_byte"] <= 245


def test_squarings_are_counted():
    cost = sca_lab.cost("small-psquare-0", variant="plain", operation="decrypt")
    assert (cost["squarings"], cost["random_words"], cost["and_gadgets"]) == (432, 864, None)


def test_a_sweep_of_costs_and_its_regeneration_from_a_checkout(cli):
    file = write(
        target={"cipher": "noekeon", "variant": "plain"},
        analyses={"cost": {}},
        published={"source": "A paper"},
        sweep=[{"target.shares": 1}, {"target.shares": 2, "published.cycles": "50k"}],
    )
    assert "not measured" in cli("run", file, "--out", "kept")
    rows = list(csv.DictReader(Path("kept/shares.csv").read_text().splitlines()))
    cycles = sca_lab.cost("noekeon", variant="plain")["cycles"]
    assert [(row["From"], row["2 shares"]) for row in rows[:2]] == [
        ("this lab", str(cycles)),
        ("published", "50000"),
    ]
    assert "say nothing about leakage" in (page := Path("kept/report.html").read_text())
    assert not Path("kept/table.csv").exists()
    Path("kept/run.json").unlink()
    shutil.rmtree("kept/shares-1")
    cli("run", file, "--out", "kept")
    assert Path("kept/report.html").read_text() == page


def test_targets_states_the_weaknesses(cli):
    assert "Invariant subspaces" in cli("targets")
    assert "Lanes never mix" in cli("targets", "--json")["ciphers"]["ape-bs-80"]["weakness"]
