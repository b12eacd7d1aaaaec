"""Masked and unmasked firmware leak where theory says, and nowhere else. campaigns/ has the long versions."""

from pathlib import Path

import pytest
from helpers.campaigns import detection, edited_pyjamask, write

import sca_lab
from sca_lab.acquisition.firmware_scope import FirmwareScope
from sca_lab.acquisition.plans import DEFAULT_KEY, InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import SimulatedSettings
from sca_lab.support.files import shipped
from sca_lab.targets.firmware import Firmware
from sca_lab.targets.platforms import for_cipher
from sca_lab.tvla import assess, groups
from sca_lab.tvla.settings import TvlaSettings

CIPHERS = ["pyjamask-96", "pyjamask-128"]


def test_unmasked_code_leaks_at_order_1():
    results = detection(shares=1)
    assert results.verdict == "leakage"
    assert results["tvla"]["orders"]["1"]["detected_at"] <= 100


@pytest.mark.parametrize("cipher", CIPHERS)
def test_plain_code_is_clean_under_value_only(cipher):
    assert (
        detection(
            200_000, "cipher", cipher=cipher, variant="plain", scope={"model": "value"}, out="value"
        ).verdict
        == "none-detected"
    )
    results = detection(cipher=cipher, variant="plain", out="transition")
    assert results.verdict == "leakage"
    worst = results["leaks"][0]
    assert worst["order"] == 1
    assert worst["components"]
    assert f"{worst['file']}:{worst['line']}" in results["reason"]
    source = next(shipped("firmware").rglob(Path(worst["file"]).name))
    assert source.read_text().split("\n")[worst["line"] - 1].strip() == worst["source"]


@pytest.mark.parametrize("vary", ["text", "key"])
@pytest.mark.parametrize("cipher", CIPHERS)
def test_hardened_code_is_clean_without_noise_but_leaks_in_pairs(cipher, vary):
    pairs = {"pairs": {"window": "first-sbox", "traces": 5000}}
    results = detection(200_000, "cipher", pairs, {"vary": vary}, {"noise": 0}, cipher=cipher)
    assert results.verdict == "none-detected"
    assert results["tvla"]["pairs"]["leaks"]
    assert "order 2" in results["above_claim"][0]


def test_three_hardened_shares_pass_the_pair_test():
    results = detection(40_000, "first-sbox", {"effect_size": 0.1}, scope={"noise": 0}, shares=3)
    assert results.verdict == "none-detected"
    assert results["tvla"]["pairs"]["samples"] == results["tvla"]["samples"]


def test_a_planted_flaw_is_traced_to_its_line_and_bus():
    flaw = '__asm__ volatile("ldr r0, [%0]\\n ldr r1, [%0, #4]" :: "r"(&state[2]) : "r0", "r1"); end_share();'
    manifest = edited_pyjamask(("SCA_LABEL(head_done);", f"SCA_LABEL(head_done); {flaw}"))
    (leak,) = [leak for leak in detection(manifest=manifest)["leaks"] if leak["order"] == 1]
    assert flaw in Path("mine/pyjamask.c").read_text().split("\n")[leak["line"] - 1]
    assert (leak["function"], leak["instruction"][:6]) == ("encrypt_block", "ldr r1")
    assert [part["name"] for part in leak["components"]] == ["data bus"]


def attack(shares, traces, cipher="pyjamask-128"):
    datasets = {
        "profiling": {"traces": 20_000, "store": False},
        "attack": {"traces": traces, "store": False, "key": "c0ffee" * 5 + "01"},
    }
    file = write(
        target={"cipher": cipher, "shares": shares}, datasets=datasets, analyses={"sasca": {"repeats": 2}}
    )
    return sca_lab.analyze(file, f"{cipher}-{shares}")


def test_the_profiled_attack_needs_more_traces_for_each_share():
    results = [attack(1, 1000), attack(2, 10_000), attack(3, 120_000)]
    one, two, three = (result["sasca"]["traces_to_rank_1"] for result in results)
    assert 4 * one < two < three / 4
    assert [result.verdict for result in results] == ["leakage", "inconclusive", "inconclusive"]
    assert "the full key" in results[1]["above_claim"][0]


@pytest.mark.parametrize(("cipher", "key_bytes"), [("pyjamask-96", 12), ("pyjamask-128", 16)])
def test_cpa_breaks_only_unmasked_firmware(cipher, key_bytes):
    file = write(target={"cipher": cipher}, datasets={"attack": {"traces": 20_000, "store": False}})
    unmasked, masked = (sca_lab.analyze(file, f"{n}", {"target.shares": n}) for n in (1, 2))
    assert (unmasked["cpa"]["key"], unmasked.verdict) == (DEFAULT_KEY[:key_bytes].hex(), "leakage")
    assert (masked["cpa"]["words_recovered"], masked.verdict) == (0, "inconclusive")


def test_pyjamask_96_gives_up_only_96_key_bits():
    results = attack(2, 10_000, "pyjamask-96")
    assert (results["sasca"]["attacked_key_bits"], results["sasca"]["log2_key_rank"]) == (96, 0)
    assert "96 of the 128 key bits" in results["above_claim"][0]


def test_random_against_random_stays_clean_over_200_seeds():
    scope = FirmwareScope(Firmware(for_cipher("pyjamask-128"), 2), SimulatedSettings())
    peaks = []
    for seed in range(200):
        source = scope.capture(
            Request(
                InputPlan.usual(scope.target.cipher, "random-vs-random", seed, "null"), 2000, "first-round"
            )
        )
        orders = assess(source, groups.choose(source), TvlaSettings(orders=[1, 2, 3, 4])).summary["orders"]
        assert not any(test["leaks"] for test in orders.values())
        peaks.append(orders["1"]["max_abs_t"])
    assert len(set(peaks)) == 200
    assert 3 < sum(peaks) / 200 < 3.7  # the largest of about 700 normal values
