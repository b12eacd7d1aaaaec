"""Misalignment and clipping are found where they hide a leak, and not where there is none of either."""

import io
import json
import zipfile

import numpy as np
import pytest
from helpers.campaigns import write
from helpers.captures import LEAK, capture, judge, pattern
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter1d

import sca_lab
from sca_lab.traces import ArraySource
from sca_lab.tvla import assess
from sca_lab.tvla.blind_spots import inspect


def faults(traces):
    found = inspect(ArraySource(traces), range(traces.shape[1]))
    return bool(found.misalignment), list(found.clipped_at)


def jittered(traces, shifts):
    reach = np.abs(shifts).max()
    return np.take_along_axis(traces, np.arange(reach, traces.shape[1] - reach) + shifts[:, None], 1)


@pytest.mark.parametrize("fault", [{"jitter": 1}, {"jitter": 3}, {"jitter": 60}, {"delays": 6}])
def test_jitter_that_hides_a_leak_is_no_pass(fault):
    steady, moved = (capture(np.random.default_rng(3), effect=0.3, **how)[:2] for how in ({}, fault))
    assert assess(ArraySource(steady[0], {"group": steady[1]})).summary["orders"]["1"]["leaks"]
    results = judge(*moved)
    assert (results.verdict, len(results["gaps"])) == ("inconclusive", 1)
    assert "misaligned" in results["reason"]
    assert "preprocess: {align: true}" in results["reason"]


def test_a_few_stray_traces_and_a_slow_drift_are_found(rng):
    traces = pattern() + rng.normal(size=(5000, len(pattern())))
    assert faults(jittered(traces, 17 * (rng.random(5000) < 0.1))) == (True, [])
    assert faults(jittered(traces, np.arange(5000) // 1000)) == (True, [])


@pytest.mark.parametrize(("dtype", "scale"), [("float32", 1), ("float64", -1 / 1024), ("int16", 4)])
@pytest.mark.parametrize("steps", [False, {"filter": {"lowpass": 0.3}, "decimate": 2}])
def test_clipping_that_hides_a_leak_is_no_pass(dtype, scale, steps, rng):
    traces, groups, _ = capture(rng, effect=0.3)
    traces[:, LEAK] += 50 - traces[:, LEAK].mean()
    assert assess(ArraySource(traces, {"group": groups})).summary["orders"]["1"]["leaks"]
    results = judge((traces.clip(max=48.5) * scale).astype(dtype), groups, steps)
    assert (results.verdict, results["tvla"]["clipped_at"]) == ("inconclusive", [48.5 * scale])
    assert results["tvla"]["clipped_traces"] == np.count_nonzero(traces[:, LEAK] >= 48.5)
    assert "lower the gain" in results["gaps"][-1]
    outside = sca_lab.analyze("c.yaml", overrides={"preprocess.window": "0:150"})
    assert outside.verdict == "none-detected"


def sound_traces(rng, width):
    noise, time = rng.normal(size=(200, width)), np.arange(width)
    clock = np.sin(time * np.pi / 4)
    phases = 2 * np.pi * rng.uniform(0, 0.25, 20) * (time + rng.random((200, 1)))[..., None]
    return {
        "white": noise,
        "smooth": gaussian_filter1d(noise, 20),
        "random walk": noise.cumsum(axis=1),
        "clock": noise + 5 * clock,
        "heavy tails": rng.standard_t(2, noise.shape) + 9 * clock,
        "spikes": noise + 50 * (rng.random(noise.shape) < 0.003),
        "coarse ADC": np.round(noise * rng.uniform(0.2, 2) + 20 * np.sin(time / 7)).astype(np.int16),
        "weights without noise": rng.binomial(8, 0.5, noise.shape).astype(float),
        "gain and offset": (noise + pattern(width)) * rng.uniform(0.5, 2, (200, 1)) + noise[:, :1],
        "free-running sampling": noise / 20 + np.sin(phases + rng.uniform(0, 7, 20)).sum(axis=-1),
    }


@pytest.mark.parametrize("width", [1, 24, 300, 1100])
def test_sound_traces_raise_no_alarm(width, rng):
    with np.errstate(invalid="ignore", divide="ignore"):
        kinds = sound_traces(rng, width)
    assert [name for name, traces in kinds.items() if faults(traces) != (False, [])] == []


def test_emulated_traces_raise_no_alarm_as_a_bare_array():
    target, datasets = (
        {"cipher": "pyjamask-128", "window": "first-round"},
        {"fixed-vs-random": {"traces": 600}},
    )
    store = sca_lab.acquire(write(target=target, datasets=datasets))["fixed-vs-random"]
    traces = sca_lab.open_traces(store).read().traces
    assert faults(traces) == (False, [])
    assert faults(jittered(traces, np.arange(600) % 3)) == (True, [])


def em_traces(folder):
    return np.array([loadmat(next(folder.rglob(f"Trace ({n}).mat")))["A"][:, 0] for n in range(1, 101)])


def measured(folder, name):
    if name == "stm32f0-em-mat":
        return em_traces(folder / name)
    if name.startswith("12."):
        with zipfile.ZipFile(folder / "opentitan-aes/aes_128_ecb_static.zip") as archive:
            member = next(file for file in archive.namelist() if file.endswith(f"{name}_0traces.npy"))
            return np.load(io.BytesIO(archive.read(member)))[:100]
    return sca_lab.open_traces(next(folder.glob(name))).read().traces


@pytest.mark.parametrize(
    ("name", "clipped_at"),
    [
        ("cw-projects/Tutorial_B5.cwp", []),
        ("cw-two-class/*traces.npy", []),
        ("12.45.53", []),
        ("12.46.27", []),
        ("stm32f0-em-mat", []),
        ("xmega-ets/*.ets", [-0.5]),
    ],
)
def test_measured_traces_are_in_step_until_shifted(name, clipped_at, third_party, rng):
    traces = measured(third_party, name)
    assert faults(traces) == (False, clipped_at)
    assert faults(jittered(traces, rng.integers(-3, 4, len(traces))))[0]


@pytest.mark.parametrize("name", ["dpa-v2-ets/*.ets", "trs-files/aes*.trs", "trs-files/90*.trs"])
def test_other_third_party_traces_raise_no_alarm(name, third_party):
    assert faults(measured(third_party, name)) == (False, [])


def test_over_range_samples_of_a_picoscope_count_as_clipping(third_party):
    traces = em_traces(third_party / "stm32f0-em-mat")[:, 1000:]
    summary = assess(ArraySource(traces, {"group": np.arange(100) % 2})).summary
    assert summary["clipped_traces"] == np.isinf(traces).any(axis=1).sum() > 0


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("row", [0, 77])
def test_a_sample_that_is_not_finite_never_wins(bad, row, rng, cli):
    key, texts = bytes(range(16)), rng.integers(0, 256, (300, 16), np.uint8)
    sbox = sca_lab.ciphers.get("aes-128").intermediates(key, texts)["sbox"]
    traces = rng.normal(0, 0.3, (300, 17)).astype(np.float32)
    traces[:, 1:] += np.unpackbits(sbox[..., None], axis=2).sum(axis=2)
    traces[row, 0] = bad
    np.savez("set.npz", traces=traces, plaintext=texts, key=np.frombuffer(key, np.uint8))
    attack, survey, test = (
        cli(command, "set.npz", "--cipher", "aes-128", *more, "--json")
        for command, *more in (["cpa"], ["snr", "--classes=weight"], ["tvla", "--groups=sbox[2].0"])
    )
    assert attack["peak_sample"] == list(range(1, 17))
    assert [byte["sample"] for byte in survey["signals"][1]["bytes"]] == list(range(1, 17))
    assert (test["orders"]["1"]["sample"], test["clipped_traces"]) == (3, 1)
    json.dumps([attack, survey, test], allow_nan=False)
