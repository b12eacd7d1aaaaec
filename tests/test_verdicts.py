"""Each way in which a clean-looking result falls short of a pass, and each way of being invalid."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers.campaigns import detection, edited_pyjamask, write

import sca_lab
from sca_lab.traces import ArraySource
from sca_lab.tvla import TvlaSettings, assess

ENOUGH = {"traces": 8000, "tvla": {"effect_size": 0.2}}


def test_the_baseline_passes():
    results = detection(**ENOUGH)
    assert (results.verdict, results["gaps"]) == ("none-detected", [])
    assert all(control["passed"] for control in results["controls"].values())


@pytest.mark.parametrize(
    ("change", "missing"),
    [
        ({"tvla": {}}, "0.04 needs about 1"),
        ({"tvla": {"effect_size": 0.2, "orders": [2]}}, "Order 1 was not tested"),
        ({"controls": {"positive": False}}, "No positive control"),
        ({"controls": {"negative": False}}, "switched off"),
        ({"scope": {"noise": 1000}}, "may be blind"),
        ({"scope": {"full_scale": 64}}, "clipped"),
        ({"dataset": {"plan": "random-vs-random"}}, "same kind of inputs"),
        ({"dataset": {"plan": "random-vs-random", "groups": "group"}}, "same kind of inputs"),
        ({"shares": 3, "tvla": {"effect_size": 0.2, "pairs": False}}, "needs the pair test"),
        (
            {"shares": 3, "tvla": {"effect_size": 0.2, "pairs": {"samples": "0:100"}}},
            "covers only samples 0:100",
        ),
        (
            {"shares": 3, "window": "first-sbox", "tvla": {"effect_size": 0.2, "pairs": {"traces": 500}}},
            "pair test's 500 traces",
        ),
        (
            {"shares": 4, "tvla": {"effect_size": 0.2, "pairs": {"samples": "0:9"}}},
            "Order 3 needs a test over 3 samples",
        ),
    ],
)
def test_what_is_missing_is_named(change, missing):
    results = detection(**ENOUGH | change)
    assert results.verdict == "inconclusive"
    assert any(missing in gap for gap in results["gaps"])
    assert results["cleared"]


def test_claiming_less_needs_less():
    assert detection(**ENOUGH, shares=3, claimed_order=1).verdict == "none-detected"


def test_masks_off_is_leakage():
    assert detection(dataset={"masks": False}).verdict == "leakage"


@pytest.mark.parametrize(
    ("settings", "code"),
    [([], 4), (["analyses.tvla.effect_size=0.5"], 0), (["target.shares=1"], 3)],
)
def test_gate_exit_codes(settings, code, cli):
    file = write(
        target={"cipher": "pyjamask-96", "window": "first-round"},
        datasets={"fixed-vs-random": {"traces": 2000}},
    )
    overrides = [f"--set={setting}" for setting in settings]
    cli("run", file, *overrides)
    cli("run", file, *overrides, "--gate", code=code)


def test_wrong_outputs_are_invalid(cli):
    file = write(
        target={"manifest": edited_pyjamask(("ROUNDS = 14", "ROUNDS = 13")), "window": "first-round"}
    )
    assert "pyjamask-128 gives" in cli("run", file, code=1)
    assert json.loads(Path("runs/c/results.json").read_text())["verdict"] == "invalid"
    assert "Invalid" in Path("runs/c/report.html").read_text()


def test_a_probe_on_the_wrong_word_is_invalid():
    manifest = Path(edited_pyjamask())
    manifest.write_text(manifest.read_text().replace("u0: {at: head_done", "u0: {at: substituted"))
    results = sca_lab.analyze(write(target={"manifest": str(manifest)}, analyses={"snr": {}}))
    assert (results.verdict, "probe u0" in results["reason"]) == ("invalid", True)


def test_damage_after_a_pass_is_invalid_and_the_old_results_are_kept():
    file = write(
        target={"cipher": "pyjamask-96", "window": "first-round"},
        datasets={"fixed-vs-random": {"traces": 8000}},
        analyses={"tvla": ENOUGH["tvla"]},
    )
    assert sca_lab.run(file).verdict == "none-detected"
    Path("runs/c/fixed-vs-random.zarr/traces/c.0.0").unlink()
    results = sca_lab.run(file)
    assert (results.verdict, "c.0.0 is missing" in results["reason"]) == ("invalid", True)
    assert (
        json.loads(next(Path("runs/c/earlier").glob("*/results.json")).read_text())["verdict"]
        == "none-detected"
    )


def waits_for(value):
    return (
        "SCA_LABEL(head_done);",
        f"SCA_LABEL(head_done); for (volatile uint32_t n = ({value}) & 3; n; n--) {{}}",
    )


def test_secret_dependent_time_is_leakage_and_random_delays_are_not():
    secret = detection(
        manifest=edited_pyjamask(waits_for("state[0].share[0] ^ state[0].share[1]")), out="secret"
    )
    assert (secret.verdict, secret["tvla"]["timing"]["leaks"]) == ("leakage", True)
    delayed = detection(
        32_000, tvla=ENOUGH["tvla"], manifest=edited_pyjamask(waits_for("*SCA_RANDOM")), out="random"
    )
    assert (delayed.verdict, delayed["tvla"]["timing"]["leaks"]) == ("none-detected", False)


def test_a_rare_long_trace_is_never_trimmed():
    manifest = edited_pyjamask(waits_for("(*SCA_RANDOM & 0xfff) == 5"))
    with pytest.raises(sca_lab.InputError, match=r"scope\.max_samples"):
        detection(40_000, manifest=manifest, out="first")
    assert not detection(40_000, manifest=manifest, scope={"max_samples": 2000}, out="second")["findings"]


def from_files(rng, spoil=lambda traces, groups: None, positive="control"):
    groups = rng.integers(0, 2, 8000)
    traces = rng.normal(size=(8000, 20))
    np.save("leaky.npy", traces + groups[:, None])
    spoil(traces, groups)
    np.save("traces.npy", traces)
    np.save("groups.npy", groups)
    datasets = {
        name: {"file": f"{file}.npy", "fields": {"group": "groups.npy"}}
        for name, file in (("fixed-vs-random", "traces"), ("control", "leaky"))
    }
    return sca_lab.run(
        write(
            datasets=datasets,
            analyses={"tvla": ENOUGH["tvla"] | {"orders": [1]}},
            controls={"positive": positive},
        )
    )


def test_imported_traces_pass_only_with_a_positive_control(rng):
    assert from_files(np.random.default_rng(2)).verdict == "none-detected"
    assert from_files(np.random.default_rng(2), positive=True).verdict == "inconclusive"


def set_column(column, values):
    return lambda traces, groups: traces.__setitem__((slice(None), column), values(groups))


@pytest.mark.parametrize(
    ("spoil", "verdict", "reason"),
    [
        (set_column(3, lambda groups: np.where(groups, np.inf, 0)), "inconclusive", "infinite or NaN"),
        (set_column(slice(None), lambda _: np.nan), "inconclusive", "infinite or NaN"),
        (set_column(slice(None), lambda _: 0), "inconclusive", "constant"),
        (set_column(3, lambda groups: groups), "leakage", "sample 3"),
        (set_column(3, lambda _: 0.5), "inconclusive", "as if saturated"),
        (set_column(3, lambda groups: np.append(groups[:-1], 9.9e37)), "inconclusive", "extreme values"),
    ],
)
def test_degenerate_imported_traces(spoil, verdict, reason, rng):
    results = from_files(rng, spoil)
    assert (results.verdict, reason in results["reason"]) == (verdict, True)


def test_power_is_that_of_the_sample_that_fewest_traces_reach(rng):
    lengths = np.where(np.arange(20_000) < 200, 20, 10)
    source = ArraySource(rng.normal(size=(20_000, 20)), {"group": np.arange(20_000) % 2, "length": lengths})
    whole, start = (assess(source, settings=TvlaSettings(samples=span)).summary for span in ("0:20", "0:10"))
    assert whole["detectable_effect"] == pytest.approx(10 * start["detectable_effect"], rel=0.03)


def test_imported_integers_at_the_end_of_their_range_count_as_clipped(rng):
    traces = rng.integers(-100, 100, (100, 5), np.int8)
    traces[3, 1], traces[7, :2] = 127, -128
    assert assess(ArraySource(traces, {"group": np.arange(100) % 2})).summary["clipped_traces"] == 2


def test_a_named_control_must_be_other_traces_from_the_same_set_up(rng):
    with pytest.raises(sca_lab.InputError, match="names the traces under test"):
        from_files(rng, positive="fixed-vs-random")
    np.save("leaky.npy", np.load("leaky.npy")[:, :1])
    with pytest.raises(sca_lab.InputError, match="same settings"):
        sca_lab.run("c.yaml", overrides={"controls.positive": "control"})
    with pytest.raises(sca_lab.InputError, match="their own control"):
        detection(controls={"positive": "fixed-vs-random"})


@pytest.mark.parametrize(
    ("leaking", "fields", "verdict"),
    [
        ("plaintext", {}, "inconclusive"),
        ("sbox", {}, "inconclusive"),
        ("sbox", {"key": "11" * 16}, "inconclusive"),
        ("sbox", {"ciphertext": "c.npy"}, "leakage"),
    ],
)
def test_cpa_is_leakage_only_once_the_key_is_confirmed(leaking, fields, verdict, rng):
    aes, texts = sca_lab.ciphers.get("aes-128"), rng.integers(0, 256, (20_000, 16), np.uint8)
    values = {"plaintext": texts, **aes.intermediates(bytes(16), texts)}[leaking]
    np.save("t.npy", np.unpackbits(values[..., None], axis=2).sum(axis=2))
    np.save("p.npy", texts)
    np.save("c.npy", aes.encrypt(bytes(16), texts))
    dataset = {"file": "t.npy", "fields": {"plaintext": "p.npy", **fields}}
    results = sca_lab.analyze(write(target={"cipher": "aes-128"}, datasets={"attack": dataset}))
    assert (results.verdict, "no known key confirms" in results["reason"]) == (verdict, verdict != "leakage")


def test_the_key_of_imported_traces_stays_out_of_the_report(rng):
    key, texts = rng.bytes(16), rng.integers(0, 256, (300, 16), np.uint8)
    sbox = sca_lab.ciphers.get("aes-128").intermediates(key, texts)["sbox"]
    np.save("t.npy", np.unpackbits(sbox[..., None], axis=2).sum(axis=2))
    np.save("p.npy", texts)
    dataset = {"file": "t.npy", "fields": {"plaintext": "p.npy", "key": key.hex()}}
    results = sca_lab.run(write(target={"cipher": "aes-128"}, datasets={"attack": dataset}))
    assert (results.verdict, results["cpa"]["key"]) == ("leakage", key.hex())
    assert key.hex() not in Path("runs/c/report.html").read_text()


def test_fields_out_of_step_are_invalid(rng):
    texts, key = rng.integers(0, 256, (50, 16), np.uint8), bytes(16)
    for name, values in {
        "t": rng.normal(size=(50, 4)),
        "p": texts,
        "c": np.roll(sca_lab.ciphers.get("aes-128").encrypt(key, texts), 1, 0),
    }.items():
        np.save(name, values)
    dataset = {"file": "t.npy", "fields": {"plaintext": "p.npy", "ciphertext": "c.npy", "key": key.hex()}}
    assert sca_lab.run(write(target={"cipher": "aes-128"}, datasets={"attack": dataset})).verdict == "invalid"


def test_imported_groups_with_identical_inputs_cannot_pass(rng):
    assert from_files(rng).verdict == "none-detected"
    fields = {"group": "groups.npy", "plaintext": "aa" * 16, "key": "bb" * 16}
    results = sca_lab.analyze("c.yaml", "same", {"datasets.fixed-vs-random.fields": fields})
    assert (results.verdict, "same kind of inputs" in results["reason"]) == ("inconclusive", True)
