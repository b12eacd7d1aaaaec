"""Every family of firmware hides its first order, and gives up its key at its own. campaigns/ has the
long versions."""

import shutil
from pathlib import Path

import pytest
from helpers.campaigns import detection, write

import sca_lab
from sca_lab import InputError, ciphers
from sca_lab.acquisition.firmware_scope import FirmwareScope
from sca_lab.acquisition.plans import InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import SimulatedSettings
from sca_lab.ciphers.bits import planes
from sca_lab.support.files import shipped
from sca_lab.targets import toolchain
from sca_lab.targets.firmware import Firmware
from sca_lab.targets.platforms import for_cipher

SHORT = {"tvla": {"orders": [1], "effect_size": 0.35}, "scope": {"noise": 0}, "controls": {"traces": 200}}
FAMILIES = [
    "fantomas",
    "robin-star",
    "noekeon",
    "aes-128",
    "skinny-128-256",
    "small-psquare-0",
    "mid-psquare-1",
]


@pytest.mark.parametrize("operation", ["encrypt", "decrypt"])
@pytest.mark.parametrize("cipher", [*FAMILIES, "pyjamask-96-aead", "ape-80"])
def test_hardened_code_is_clean_in_both_directions(cipher, operation):
    results = detection(2500, None, dataset={"vary": "both"}, cipher=cipher, operation=operation, **SHORT)
    assert results.verdict == "none-detected"


@pytest.mark.parametrize("cipher", ["aes-128", "small-psquare-0"])
def test_plain_code_is_clean_under_value_and_leaks_under_transition(cipher):
    settings = SHORT | {"cipher": cipher, "variant": "plain"}
    assert detection(2500, **settings | {"scope": {"model": "value"}}, out="value").verdict == "none-detected"
    assert detection(2500, **settings, out="transition").verdict == "leakage"


def test_three_shares_of_a_squaring_pass_the_pair_test():
    results = detection(
        40_000, tvla={"effect_size": 0.1}, scope={"noise": 0}, cipher="mid-psquare-0", shares=3
    )
    assert results.verdict == "none-detected"
    assert detection(40_000, tvla={"pairs": {}}, cipher="mid-psquare-0", out="two")["tvla"]["pairs"]["leaks"]


def test_spilled_shares_leak_unless_the_stack_is_wiped(monkeypatch):
    shutil.copytree(shipped("firmware"), "firmware")
    steps = Path("firmware/gadgets/steps_hardened.h")
    steps.write_text(steps.read_text().replace(".rept 4", ".rept 0").replace("#96", "#0"))
    monkeypatch.setattr(toolchain, "shipped", lambda name: Path(name).absolute())
    results = detection(2500, cipher="aes-128", **SHORT)
    assert results.verdict == "leakage"
    assert "overwritten memory" in [part["name"] for leak in results["leaks"] for part in leak["components"]]


@pytest.mark.parametrize(
    ("cipher", "public", "varied"),
    [
        ("primate-80", "nonce", ["key"]),
        ("fantomas-ctr", "nonce", ["key", "plaintext"]),
        ("skinny-128-256", "tweak", ["key", "plaintext"]),
    ],
)
def test_a_public_input_stays_fixed_and_the_key_varies(cipher, public, varied):
    results = detection(2500, cipher=cipher, **SHORT)
    inputs = results["datasets"]["fixed-vs-random"]["inputs"]
    assert [name for name in ("key", "plaintext", public) if "random" in inputs.get(name, "")] == varied
    assert results.verdict == "none-detected"
    said = f"The {public}, public and unmasked, stayed fixed; the {' and '.join(varied)} varied."
    assert said in results["reason"]


def test_a_nonce_that_is_varied_on_request_is_named_as_the_leak():
    results = detection(2500, dataset={"vary": "text"}, cipher="primate-80", **SHORT)
    assert (results.verdict, "shows as leakage itself" in results["reason"]) == ("leakage", True)


@pytest.mark.parametrize(
    ("cipher", "shares", "bits"),
    [
        ("robin-star", 2, 128),
        ("noekeon-indirect", 1, 128),
        ("aes-128", 1, 128),
        ("skinny-128-384", 2, 64),
        ("small-psquare-2", 2, 42),
        ("primate-80", 1, 80),
        ("fantomas-cbc", 1, 128),
        ("ape-80", 1, 160),
    ],
)
def test_the_profiled_attack_finds_the_key(cipher, shares, bits):
    datasets = {"profiling": {"traces": 8000, "store": False}, "attack": {"traces": 1500, "store": False}}
    file = write(
        target={"cipher": cipher, "shares": shares}, datasets=datasets, analyses={"sasca": {"repeats": 1}}
    )
    attack = sca_lab.analyze(file)["sasca"]
    assert (attack["log2_key_rank"], attack["attacked_key_bits"], attack["order"]) == (0, bits, shares)


def test_cpa_gives_the_key_of_unmasked_fantomas():
    datasets = {"attack": {"traces": 3000, "store": False, "key": "c0ffee" * 5 + "01"}}
    results = sca_lab.analyze(write(target={"cipher": "fantomas", "shares": 1}, datasets=datasets))
    assert results["cpa"]["key"] == "c0ffee" * 5 + "01"


@pytest.mark.parametrize(
    ("target", "analysis", "message"),
    [
        ({"cipher": "mid-psquare-0"}, "sasca", "too wide to attack"),
        ({"cipher": "ape-80"}, "cpa", "has no model for ape-80"),
        ({"cipher": "robin", "operation": "decrypt"}, "sasca", "attacks encryption only"),
        ({"cipher": "primate-80", "operation": "decrypt"}, "tvla", "does not decrypt"),
        ({"cipher": "robin", "message_bytes": 32}, "tvla", "is not a mode"),
        (
            {"cipher": "robin-cbc", "message_bytes": 20},
            "tvla",
            "target.message_bytes: robin-cbc does not pad",
        ),
        ({"cipher": "robin-ctr", "ad_bytes": 1}, "tvla", "takes no associated data"),
        ({"cipher": "robin-ctr", "message_bytes": 513}, "tvla", "Send fewer bytes"),
    ],
)
def test_what_cannot_be_run_is_refused(target, analysis, message):
    with pytest.raises(InputError, match=message):
        sca_lab.check(write(target=target, analyses={analysis: {}}))


@pytest.mark.parametrize("cipher", ciphers.names())
def test_probes_read_the_intermediates(cipher):
    """Taking a profiling set checks each probe against the model. Inlined code is where labels move most."""
    firmware = Firmware(for_cipher(cipher), 1, "plain")
    plan = InputPlan.usual(firmware.cipher, "profiling", 1, "probes")
    FirmwareScope(firmware, SimulatedSettings()).capture(Request(plan, 1, firmware.manifest.probe_window))
    named = firmware.cipher.intermediates(*firmware.cipher.inputs_in(plan.inputs(range(1))))
    assert firmware.probe_shapes and firmware.probe_shapes.keys() <= named.keys() | planes(named).keys()
