"""Each step against its definition, and the ways in which a step could make or hide leakage."""

import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers.campaigns import write
from helpers.captures import LEAK, WIDTH, capture, judge, pattern
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

import sca_lab
from sca_lab import InputError, preprocess
from sca_lab.campaign.schema import Campaign
from sca_lab.reports.preprocessing import doubts
from sca_lab.sasca import correlation_attack
from sca_lab.traces import ArraySource
from sca_lab.traces.preprocessing import Part
from sca_lab.traces.preprocessing.matching import correlations
from sca_lab.tvla import assess

TOO_HIGH = pattern()[69:354].max() + 1
EVERY_STEP = {
    "filter": {"lowpass": 0.3},
    "align": {"max_shift": 30},
    "elastic": {"max_shift": 8},
    "window": "5:290",
    "reject": {"above": TOO_HIGH},
    "decimate": 2,
}


class InBatches(ArraySource):
    batch_traces = 64


def test_correlations_are_pearsons(rng):
    wanted, regions = rng.normal(size=(1, 20)), rng.normal(size=(3, 50)) + 1e6
    expected = [[np.corrcoef(wanted[0], row[at : at + 20])[0, 1] for at in range(31)] for row in regions]
    assert_allclose(correlations(wanted, regions), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("band", "kept"),
    [
        ({"lowpass": 0.1}, [1, 0, 0]),
        ({"highpass": 0.1}, [0, 1, 1]),
        ({"highpass": "50 MHz", "lowpass": "150M", "sample_rate": "500MHz"}, [0, 1, 0]),
    ],
)
def test_a_filter_keeps_its_band_and_delays_nothing(band, kept):
    tones = np.sin(2 * np.pi * np.outer([0.02, 0.2, 0.4], np.arange(2500)))
    values = preprocess(ArraySource(tones), {"filter": band}).read().traces
    assert_allclose(values[:, 50:-50], (tones * np.c_[kept])[:, 50:-50], atol=0.01)


def test_filter_window_and_decimation_match_scipy(rng):
    traces = rng.integers(30_000, 65_000, (70, 1100), np.uint16)
    source = preprocess(ArraySource(traces), {"filter": {"lowpass": 0.1}, "window": "7:1100", "decimate": 4})
    smooth = ndimage.convolve1d(traces.astype(float), signal.firwin(41, 0.1, fs=1), mode="nearest")
    assert_allclose(source.read().traces, smooth[:, 7:1099].reshape(70, -1, 4).mean(axis=2), rtol=1e-6)
    assert source.record["window"] == [7, 1099]


def test_static_alignment_finds_the_shifts_and_only_moves_samples(rng):
    traces, _, early = capture(rng, 200, jitter=30)
    traces = (traces * 100).astype(np.int16)
    source = preprocess(ArraySource(traces), {"align": True})
    batch = source.read()
    assert_array_equal(batch.fields["alignment_shift"], -early)
    assert source.record["align"]["covered"] == [30, WIDTH - 30]
    assert batch.traces.dtype == np.int16
    assert_array_equal(
        batch.traces[:, 30:-30], np.take_along_axis(traces, np.arange(30, 270) - early[:, None], 1)
    )
    assert np.ptp(batch.traces[early > 0, 0]) == 0  # what they lack is the same in all


@pytest.mark.parametrize("clock", [0, 5])
def test_alignment_leaves_traces_that_are_in_step(clock, rng):
    traces = rng.normal(size=(500, 400)) + clock * np.sin(np.arange(400) * np.pi / 4)
    assert preprocess(ArraySource(traces), {"align": True}).record["align"]["moved"] <= 5


def test_a_second_dataset_is_aligned_to_the_first(rng):
    traces, _, early = capture(rng, 200, jitter=20)
    first, second = Part(ArraySource(traces), 0, 100), Part(ArraySource(traces), 100)
    assert early[100]
    shifts = preprocess(second, {"align": True}, reference=first).read().fields["alignment_shift"]
    assert_array_equal(shifts, -early[100:])


@pytest.mark.parametrize("steps", [EVERY_STEP, EVERY_STEP | {"elastic": False}])
def test_results_depend_on_neither_tiles_batches_threads_nor_labels(steps, rng, monkeypatch):
    traces, groups, _ = capture(rng, 400, jitter=10, delays=4)
    stored, numbers = traces.copy(), np.arange(400)
    whole = preprocess(ArraySource(traces, {"group": groups, "number": numbers}), steps).read()
    assert 200 < len(whole.traces) < 400
    assert (traces[np.delete(numbers, whole.fields["number"])].max(axis=1) > TOO_HIGH).all()
    assert_array_equal(whole.fields["group"], groups[whole.fields["number"]])
    for threads in "13":
        monkeypatch.setenv("SCA_LAB_THREADS", threads)
        source = preprocess(InBatches(traces, {"group": rng.permutation(groups)}), steps)
        assert_array_equal(source.read().traces, whole.traces)
        for rows, columns in (
            (range(61, 150), range(3)),
            (range(7, 8), range(50, 142)),
            (range(0), range(9)),
        ):
            assert_array_equal(source.read(rows, columns).traces, whole.traces[np.ix_(rows, columns)])
    assert_array_equal(traces, stored)


@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        ({"jitter": 20}, {"align": True}),
        ({"delays": 24}, {"elastic": {"max_shift": 40}}),
        ({"jitter": 15, "delays": 6}, {"align": True, "elastic": {"max_shift": 16}}),
    ],
)
@pytest.mark.parametrize("effect", [0, 0.4])
def test_alignment_shows_a_hidden_leak_and_makes_none(fault, cure, effect, rng):
    traces, groups, _ = capture(rng, effect=effect, **fault)
    before, after = judge(traces, groups), judge(traces, groups, cure | {"window": "25:250"})
    assert (before.verdict, "misaligned" in before["reason"]) == ("inconclusive", True)
    assert after.verdict == ("leakage" if effect else "none-detected")
    if effect:
        assert f"at sample {LEAK - 25} (stored sample {LEAK})" in after["reason"]
        assert after["tvla"]["orders"]["1"]["max_abs_t"] == pytest.approx(effect * 4000**0.5 / 2, abs=3)


def test_alignment_that_falls_short_is_no_pass(rng):
    results = judge(*capture(rng, effect=0.4, delays=24)[:2], {"align": True})
    assert (results.verdict, "elastic: true" in results["reason"]) == ("inconclusive", True)


def test_a_warp_that_cannot_reach_is_no_pass(third_party):
    source = sca_lab.open_traces(third_party / "cw-projects/jittertime.cwp")
    for steps, count in (({"elastic": True}, 1), ({"elastic": True, "align": True}, 0)):
        assert sum("safely reaches" in doubt for doubt in doubts(preprocess(source, steps).record)) == count


def test_elastic_alignment_undoes_random_delays_in_measured_traces(third_party, rng):
    batch, aes = (
        sca_lab.open_traces(third_party / "cw-projects/Tutorial_B5.cwp").read(),
        sca_lab.ciphers.get("aes-128"),
    )
    idle = np.tile(batch.traces[0, 200:204], 2 * 20)
    delayed = [np.insert(trace, rng.integers(0, 5000, 20).repeat(8), idle)[:2200] for trace in batch.traces]
    source = ArraySource(np.array(delayed), {name: batch.fields[name] for name in ("plaintext", "key")})
    warped = preprocess(source, {"elastic": {"max_shift": 96}})
    before, after = (correlation_attack(traces, aes)["words_correct"] for traces in (source, warped))
    assert (before < 3, after, list(doubts(warped.record))) == (True, 16, [])


def test_ends_that_few_aligned_traces_have_name_the_window(rng):
    traces, groups, early = capture(rng, jitter=60)
    results = judge(
        traces,
        groups,
        {"align": {"max_shift": 130, "pattern": "130:230"}, "reference_trace": int(early.argmin())},
    )
    assert (results.verdict, "keep preprocess.window within 120:300" in results["reason"]) == (
        "inconclusive",
        True,
    )


@pytest.mark.parametrize(("step", "gap"), [("align", "no clear match"), ("elastic", "follows noise")])
def test_aligning_noise_is_no_pass(step, gap, rng):
    results = judge(rng.normal(size=(4000, 60)).astype(np.float32), rng.integers(0, 2, 4000), {step: True})
    assert (results.verdict, gap in results["reason"]) == ("inconclusive", True)


def test_cycles_that_cannot_be_told_apart_are_no_pass(rng):
    phases = np.arange(WIDTH) + rng.integers(0, 40, (4000, 1))
    traces = (np.tile(pattern(10), 40)[phases] + rng.normal(size=phases.shape)).astype(np.float32)
    results = judge(traces, rng.integers(0, 2, 4000), {"align": True})
    assert (results.verdict, "no clear match" in results["reason"]) == ("inconclusive", True)


@pytest.mark.parametrize("step", ["align", "elastic"])
def test_a_timing_leak_that_alignment_removes_is_no_pass(step, rng):
    traces, _, early = capture(rng, jitter=5)
    results = judge(traces, (early > 0).astype(int), {step: True, "window": "30:270"})
    assert results["tvla"]["shifts"]["differs"]
    assert results.verdict == "leakage" or "shifts the groups differently" in results["reason"]


def test_rejection_is_counted_for_each_group_and_narrows_the_pass(rng):
    traces, groups, _ = capture(rng)
    traces[:30, 7], traces[20:50, 9], traces[70, 3] = np.inf, 500 + np.arange(30), -500
    assert judge(traces, groups).verdict == "inconclusive"
    Path("runs").rename("before")
    results = judge(traces, groups, {"reject": {"clipped": True, "above": 100, "below": -100}}, whole=True)
    counts = np.bincount(groups[[*range(50), 70]]).tolist()
    assert (results.verdict, results["tvla"]["rejected"]["by_group"]) == ("none-detected", counts)
    assert results["tvla"]["group_sizes"] == (np.bincount(groups) - counts).tolist()
    rejected = results["datasets"]["fixed-vs-random"]["preprocessing"]["rejected"]
    assert rejected == {"clipped": 30, "above": 20, "below": 1}
    assert "51 of 4,000 traces were rejected and are not covered" in results["reason"]
    assert "51 of 4,000 traces; 30 clipped" in Path("runs/c/report.html").read_text()


def test_a_trace_unlike_the_reference_is_rejected(rng):
    traces = capture(rng, 100, jitter=10)[0]
    traces[[5, 60]] = rng.normal(size=(2, WIDTH))
    source = preprocess(
        ArraySource(traces, {"n": np.arange(100)}), {"align": True, "reject": {"correlation": 0.8}}
    )
    assert set(range(100)) - set(source.read().fields["n"]) == {5, 60}


@pytest.mark.parametrize(
    ("of_group", "gap"), [([0, 0.05], "hits the groups differently"), ([0.2, 0.2], "trim")]
)
def test_rejection_that_could_remove_a_leak_is_no_pass(of_group, gap, rng):
    traces, groups, _ = capture(rng)
    traces[rng.random(4000) < np.take(of_group, groups), LEAK] += 200
    results = judge(traces, groups, {"reject": {"above": 100}})
    assert (results.verdict, gap in results["reason"]) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("steps", "limit"),
    [
        ({"window": "10:150"}, "Only stored samples 10:150 of 300"),
        ({"decimate": 100}, "Only means of 100 samples"),
        ({"filter": {"lowpass": 0.005}, "decimate": 3}, "Only frequencies below 0.005"),
    ],
)
def test_a_pass_names_the_step_that_lost_the_leak(steps, limit, rng):
    traces, groups, _ = capture(rng, effect=0.4)
    stored = judge(traces, groups)
    digest = hashlib.sha256(Path("t.npy").read_bytes()).digest()
    results = sca_lab.analyze("c.yaml", overrides={"preprocess": steps})
    assert (stored.verdict, results.verdict, limit in results["reason"]) == ("leakage", "none-detected", True)
    assert hashlib.sha256(Path("t.npy").read_bytes()).digest() == digest


def test_a_window_hides_no_difference_in_length_and_padding_stays_out(rng):
    traces, groups, _ = capture(rng, 400)
    lengths = 250 + groups
    traces[np.arange(WIDTH) >= lengths[:, None]] = 1e9
    source = preprocess(
        ArraySource(traces, {"group": groups, "length": lengths}), {"window": "100:300", "decimate": 4}
    )
    batch = source.read()
    assert set(batch.fields["length"]) == {38}
    assert np.abs(batch.traces[:, :38]).max() < 100
    assert assess(source).summary["timing"]["leaks"]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"windw": "0:5"}, "Did you mean 'window'"),
        ({"window": "0:301"}, "has no 0:301"),
        ({"window": "0:3", "decimate": 4}, "Decimate less"),
        ({"filter": {"lowpass": "20M"}}, "sample_rate"),
        ({"filter": {"lowpass": 0.1, "highpass": 0.2}}, "nothing through"),
        ({"filter": {"lowpass": 1e-9}}, "at least 0.0005"),
        ({"filter": True}, "needs 'lowpass'"),
        ({"align": {"pattern": "0:4"}}, "16 samples or more"),
        ({"align": True, "reference_trace": 40}, "no trace 40"),
        ({"elastic": {"max_shift": "1M"}}, "smaller max_shift"),
        ({"reject": True}, "names nothing"),
        ({"reject": {"correlation": 0.5}}, "Add 'align: true'"),
        ({"reject": {"above": -1000}}, "Every trace"),
    ],
)
def test_bad_settings_name_their_cure(steps, message, rng):
    with pytest.raises(InputError, match=message):
        preprocess(ArraySource(capture(rng, 40)[0]), steps)


def test_campaigns_that_cannot_be_preprocessed_are_refused(rng):
    with pytest.raises(InputError, match="applies to traces from files"):
        sca_lab.check(
            write(target={"cipher": "pyjamask-96", "window": "first-round"}, preprocess={"decimate": 2})
        )
    judge(*capture(rng, 100)[:2])
    with pytest.raises(InputError, match=r"tvla\.samples.*samples 0:50"):
        sca_lab.check(
            "c.yaml", overrides={"preprocess.window": "100:150", "analyses.tvla.samples": "100:120"}
        )


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_degenerate_traces_go_through_every_step(value):
    source = ArraySource(np.full((30, WIDTH), value, np.float32), {"group": np.arange(30) % 2})
    summary = assess(preprocess(source, EVERY_STEP | {"reject": False})).summary
    assert summary["constant_samples"] + summary["orders"]["1"]["untested_samples"] == 142
    json.dumps(summary, allow_nan=False)


def test_the_commands_take_every_step(cli, rng):
    traces, groups, _ = capture(rng, 1000, effect=2, jitter=10)
    np.savez("set.npz", traces=traces, group=groups, plaintext=groups[:, None].astype(np.uint8))
    assert "align them with --align" in " ".join(cli("tvla", "set.npz").split())
    steps = ["--align", "--elastic", "--lowpass=0.4", "--window=100:250", "--decimate=2", "--reject-clipped"]
    steps += ["--preprocess", "elastic.max_shift=4"]
    test, survey = (cli(command, "set.npz", *steps, "--json") for command in ("tvla", "snr"))
    assert test["orders"]["1"]["sample"] == survey["signals"][0]["sample"] == (LEAK - 100) // 2
    assert test["preprocessing"] == survey["preprocessing"]
    assert test["preprocessing"]["elastic"]["max_shift"] == 4
    assert "stored sample 100 + 2 × n" in cli("tvla", "set.npz", *steps)
    assert "--preprocess align" in cli("tvla", "set.npz", "--preprocess", "align", code=2)


def test_jittertime_gives_its_key_once_aligned(third_party, cli):
    project = third_party / "cw-projects/jittertime.cwp"
    expected = json.loads((third_party / "expected.json").read_text())["sets"]["cw-projects"]["items"][
        project.name
    ]
    attack = ("cpa", project, "--cipher", "aes-128", "--model", "first-round", "--json")
    before, after = cli(*attack), cli(*attack, "--align", "--step", 11)
    assert (before["words_correct"], bool(before["misalignment"])) == (0, True)
    assert (after["key"], after["misalignment"]) == (expected["key"], None)
    theirs = expected["after_alignment"]
    assert after["peak_r"] == pytest.approx(theirs["cpa"]["peak_r"], abs=1e-6)
    assert (after["peak_sample"], after["traces_needed"]) == (theirs["cpa"]["peak_sample"], 33)
    aligned = preprocess(sca_lab.open_traces(project), {"align": True})
    assert aligned.read().fields["alignment_shift"].tolist() == theirs["shifts"]


def test_the_examples_of_the_manual_run(capsys):
    page = (Path(__file__).resolve().parents[1] / "docs/preprocessing.md").read_text("utf-8")
    campaign, program = re.findall(r"```(?:yaml|python)\n(.*?)```", page, re.DOTALL)
    Path("c.yaml").write_text(campaign)
    assert Campaign.load("c.yaml").preprocess.filter.cutoffs == [0.1]
    exec(program, {})
    assert capsys.readouterr().out.startswith("(100, 150) ")
