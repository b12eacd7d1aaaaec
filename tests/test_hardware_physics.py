"""Masked hardware leaks where theory says, and seeded faults are found and named."""

from pathlib import Path

import numpy as np
import pytest
import zarr
from helpers.campaigns import write
from helpers.designs import FAULTS, edited_design, screen

import sca_lab


def leaking_orders(results):
    return [int(order) for order, test in results["tvla"]["orders"].items() if test["leaks"]]


@pytest.mark.parametrize(
    ("cipher", "variant", "shares"),
    [
        *(("and-gadget", variant, shares) for variant in ("hpc2", "hpc3") for shares in (2, 3, 4)),
        ("square-gadget", None, 2),
        ("square-gadget", None, 3),
    ],
)
def test_a_gadget_leaks_at_exactly_its_share_count(cipher, variant, shares):
    results = screen(1_000_000 if variant is None else 300_000, cipher=cipher, variant=variant, shares=shares)
    assert (results.verdict, leaking_orders(results)) == ("none-detected", [shares])
    assert any(leak["group"].endswith("gadget") for leak in results["leaks"])


@pytest.mark.parametrize(
    ("cipher", "variant"), [("small-psquare-1", "half-round"), ("skinny-128-256", "128-bit")]
)
def test_two_share_cores_pass_and_leak_at_order_2(cipher, variant):
    results = screen(160_000, cipher=cipher, variant=variant)
    assert (results.verdict, leaking_orders(results)) == ("none-detected", [2])
    assert results["scope"]["model"] == "registers, toggle, glitch"
    assert all(model["leaks"] for model in results["tvla"]["orders"]["2"]["models"].values())
    assert results["tvla"]["nets"]["max_abs_t"] > 3.5  # the largest of so many tests cannot be small


@pytest.mark.parametrize("cipher", ["pyjamask-128", "fantomas", "robin", "primate-80", "aes-128", "noekeon"])
def test_round_based_cores_leak_and_break_only_at_order_2(cipher):
    results = sca_lab.analyze(
        "cores",
        "run",
        {
            "sweep": False,
            "target.cipher": cipher,
            "datasets.fixed-vs-random.traces": "20k",
            "datasets.profiling.traces": "30k",
            "datasets.attack.traces": "25k",
            "analyses.cost": False,
            "controls.traces": 2000,
        },
    )
    assert (leaking_orders(results), results["tvla"]["nets"]["leaks"]) == ([2], False)
    assert results["controls"]["positive"]["passed"]
    assert results["sasca"]["log2_key_rank"] < 8


def test_masks_off_names_share_0(cli):
    results = screen(
        12_000, {"model": "registers"}, {"masks": False}, cipher="skinny-128-256", window="first-round"
    )
    assert (results.verdict, list(results["tvla"]["orders"]["1"]["models"])) == ("leakage", ["registers"])
    assert results["tvla"]["nets"]["first_cycle"] == 1
    names = [net["name"] for leak in results["leaks"] for net in leak.get("nets", ())]
    assert names and not any(".share[1].own" in name for name in names)
    assert (
        results["tvla"]["nets"]["strongest"][0]["name"]
        in Path(cli("report", results.folder, "--json")["report"]).read_text()
    )


def test_a_reused_random_bit_is_named():
    results = screen(12_000, manifest=edited_design(*FAULTS["reused random bit"]), variant="hpc3")
    assert results.verdict == "leakage"
    named = {net["name"] for leak in results["leaks"] for net in leak.get("nets", ())}
    assert {"hpc3.gadget.c[0]", "hpc3.gadget.c[1]"} <= named
    assert {net["name"] for net in results["tvla"]["nets"]["strongest"]} == named


def test_a_removed_register_shows_only_with_glitches():
    design = {"manifest": edited_design(*FAULTS["removed register"]), "variant": "half-round"}
    results = screen(40_000, **design)
    assert results.verdict == "leakage"
    for net in results["tvla"]["nets"]["strongest"]:
        assert (net["model"], ".two.product." in net["name"]) == ("glitch", True)
    assert "two.product" in results["reason"]
    assert not screen(40_000, {"model": ["registers", "toggle"]}, **design)["findings"]


def test_a_second_order_fault_names_both_nets():
    """Two registers that between them hold all three shares of a bit. Neither leaks alone."""
    spies = "reg spy_a, spy_b; always @(posedge clk) {spy_a, spy_b} <= {a[0] ^ a[1], a[2]};\n  if (HPC == 2)"
    manifest = edited_design("and-gadget", [("and_alone.v", "  if (HPC == 2)", spies)])
    results = screen(50_000, {"model": "registers"}, manifest=manifest, shares=3)
    assert (results.verdict, leaking_orders(results)[0], results["tvla"]["nets"]["leaks"]) == (
        "leakage",
        2,
        False,
    )
    assert {net["name"] for net in results["leaks"][0]["nets"]} == {"spy_a", "spy_b"}


def test_shares_in_different_groups_are_found_by_pairs():
    spies = "reg spy; always @(posedge clk) spy <= a[0] ^ a[1];\n  if (HPC == 2)"
    edits = [
        ("and_alone.v", "  if (HPC == 2)", spies),
        ("target.yaml", '"hpc*.gadget"', "spy, 'hpc*.gadget'"),
    ]
    results = screen(200_000, {"model": "registers"}, manifest=edited_design("and-gadget", edits), shares=3)
    assert (results.verdict, results["tvla"]["pairs"]["leaks"]) == ("leakage", True)


def test_without_a_window_the_cycle_after_done_counts():
    spy = "reg spy; always @(posedge clk) if (done) spy <= ciphertext[0] ^ ciphertext[24];\nendmodule"
    edits = [("and_alone.v", "endmodule", spy), ("target.yaml", "windows:\n  gadget:", "#")]
    assert screen(12_000, manifest=edited_design("and-gadget", edits))["tvla"]["nets"]["strongest"][0][
        "name"
    ].endswith("spy")


def test_random_against_random_raises_few_alarms():
    """At α = 0.2, of which each net's test has half."""
    alarms = 0
    for seed in range(20):
        file = write(
            seed=seed,
            target={"cipher": "square-gadget", "platform": "rtl"},
            datasets={"random-vs-random": {"traces": 20_480, "store": False}},
            analyses={"tvla": {"alpha": 0.2}},
            controls={"positive": False, "negative": False},
        )
        alarms += sca_lab.analyze(file, f"run-{seed}")["tvla"]["nets"]["leaks"]
    assert alarms <= 5


def attack(target, scope, traces, store=False, **sasca):
    datasets = {
        name: {"traces": count, "store": store}
        for name, count in zip(("profiling", "attack"), traces, strict=True)
    }
    return sca_lab.run(
        write(
            target={"platform": "rtl", **target},
            scope=scope,
            datasets=datasets,
            analyses={"snr": {}, "sasca": sasca},
        )
    )


def test_the_attack_mod_127_from_stores(cli):
    results = attack({"cipher": "small-psquare-2"}, {"model": "toggle"}, (60_000, 4000), store=True)
    sasca, store = results["sasca"], results.folder / "profiling.zarr"
    assert (sasca["attacked_key_bits"], sasca["key_bits"], sasca["order"]) == (42, 112, 2)
    assert sasca["intermediates"] == ["x", "x-blinded", "x-mask", "square"]
    assert sasca["traces_to_rank_1"] > 10
    group = zarr.open(store, mode="r")
    assert (group["traces"].dtype, group["probe_x"][:].max(), group["key"][:].max()) == (np.float32, 126, 126)
    assert cli("snr", store, "--json")["noise_floor"] == pytest.approx(126 / 60_000, rel=0.01)
    assert "netlist" in cli("info", store)


def test_the_attack_on_two_share_skinny():
    """The serial core, whose registers leak every bit of a byte alike."""
    target, scope = {"cipher": "skinny-128-384", "variant": "32-bit"}, {"model": "registers", "groups": False}
    sasca = attack(target, scope, (400_000, 400_000), words=[1, 6])["sasca"]
    assert (sasca["attacked_key_bits"], sasca["key_bits"], sasca["order"]) == (16, 128, 2)
    assert sasca["traces_to_rank_1"] > 100


@pytest.mark.parametrize(
    ("cipher", "words"), [("small-psquare-1", [1, 2, 3, 9, 10, 11]), ("skinny-128-256", range(8))]
)
def test_cpa_breaks_unmasked_cores(cipher, words):
    key = bytes(range(20, 116, 6))
    datasets = {"attack": {"traces": 20_000, "key": key.hex(), "tweak": "35" * 16, "store": False}}
    results = sca_lab.analyze(
        write(
            target={"cipher": cipher, "platform": "rtl", "shares": 1},
            scope={"model": "toggle"},
            datasets=datasets,
        )
    )
    assert (results.verdict, results["cpa"]["key"]) == ("leakage", bytes(key[word] for word in words).hex())


@pytest.mark.parametrize(
    "target",
    [{"cipher": "small-psquare-1", "platform": "rtl"}, {"cipher": "pyjamask-96", "window": "first-sbox"}],
)
def test_noise_given_as_an_snr_gives_that_snr(target):
    scope = {"snr": 0.02, "model": "registers" if "platform" in target else "transition"}
    results = sca_lab.analyze(
        write(target=target, scope=scope, datasets={"profiling": {"traces": 150_000, "store": False}})
    )
    assert results["snr"]["first_signal"]["median"] - results["snr"]["noise_floor"] == pytest.approx(
        0.02, rel=0.12
    )
    assert results["scope"]["noise"] == results["scope"]["snr"]["noise"] > 1


def test_an_snr_above_the_designs_own_adds_no_noise_and_says_so():
    results = attack(
        {"cipher": "square-gadget"}, {"model": "toggle", "snr": 100}, (20_000, 100), words="strongest"
    )
    assert (results["scope"]["noise"], results["scope"]["groups"]) == (0, ["the whole design"])
    assert "the target was not reached" in (results.folder / "report.html").read_text()
