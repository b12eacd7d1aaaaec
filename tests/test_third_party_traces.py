"""Traces that other people measured, against the figures that come with them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import sca_lab
from sca_lab.traces.store import Store

JLSCA = "aes128_sb_ciph_0fec9ca47fb2f2fd4df14dcb93aa4967.trs"
OPENTITAN = "opentitan-aes/aes_128_ecb_static.zip"
FIXED_KEY = "segment 2023.10.12-12.45.53_0"
# By item of expected.json: its file if that has another name, and the fields that cannot be inferred.
FILES = {"Traces": "stm32f0-em-mat", FIXED_KEY: OPENTITAN, "segment 2023.10.12-12.46.27_0": OPENTITAN}
FIELDS = {
    "lab3_1_traces.npy": ["plaintext={folder}/lab3_1_textin.npy"],
    JLSCA: ["plaintext=0:16", "ciphertext=16:32"],
    FIXED_KEY: ["traces=12.45.53_0"],
    "20260427_143337_SCA_DB.h5": ["plaintext=i_p", "key=i_k", "ciphertext=o"],
}
TARGET_VALUES = {
    "AES_xmega_traces_set_NewAE.ets": "sbox",
    "Tutorial_B5.cwp": "sbox",
    "Traces": "sbox",
    "dpa_v2_sub.ets": "last-round-change",
}


def expectations(third_party):
    sets = json.loads((third_party / "expected.json").read_text())["sets"]
    return {item: (name, figures) for name in sets for item, figures in sets[name]["items"].items()}


@pytest.fixture
def imported(third_party, cli):
    """Imports an item to s.zarr, and returns what is expected of it."""

    def load(item):
        name, expected = expectations(third_party)[item]
        fields = [f"--field={field.format(folder=third_party / name)}" for field in FIELDS.get(item, [])]
        shutil.rmtree("s.zarr", ignore_errors=True)
        cli("import", third_party / FILES.get(item, f"{name}/{item}"), "s.zarr", *fields)
        return expected

    return load


def test_contents(third_party, imported):
    for item in expectations(third_party):
        check_contents(imported(item), Store("s.zarr"))


def check_contents(expected, store):
    batch = store.read()
    traces, is_finite = batch.traces, np.isfinite(batch.traces)
    finite = traces[is_finite].astype(np.float64)
    assert (list(traces.shape), traces.dtype.name) == (expected["shape"], expected["dtype"])
    assert finite.sum() == pytest.approx(expected["sum"], rel=1e-9)
    assert [finite.min(), finite.max()] == [expected["min"], expected["max"]]
    assert traces[0, :4].tolist() == expected["first_samples"]
    found = {
        "non_finite_values": np.isinf(traces).sum(),
        "non_finite_columns": (~is_finite).any(axis=0).sum(),
        "sum_volts": (finite * store.scale.get("gain", 1) + store.scale.get("offset", 0)).sum(),
        "sum_per_channel": traces.sum(axis=1, where=is_finite).tolist(),
        "sample_interval_s": store.scale.get("sample_interval"),
        "start_s": store.scale.get("start"),
        "vertical_gain": store.scale.get("gain"),
    }
    for figure in found.keys() & expected.keys():
        assert found[figure] == pytest.approx(expected[figure], rel=1e-9, abs=0), figure
    for figure, field in {
        "output": "ciphertext",
        **{f: f for f in ("plaintext", "ciphertext", "key", "data")},
    }.items():
        if f"first_{figure}" in expected:
            assert batch.fields[field][0].tobytes().hex() == expected[f"first_{figure}"]
    if "rows_where_aes_matches" in expected:
        key = batch.fields["key"] if "key" in batch.fields else bytes.fromhex(expected["key"])
        outputs = sca_lab.ciphers.get("aes-128").encrypt(key, batch.fields["plaintext"])
        assert (outputs == batch.fields["ciphertext"]).all(axis=1).sum() == expected["rows_where_aes_matches"]


@pytest.mark.parametrize("name", [*TARGET_VALUES, "jittertime.cwp", "lab3_1_traces.npy", JLSCA])
def test_cpa(name, imported, cli):
    expected = imported(name)
    cpa = expected["cpa"]
    steps = ["--step", 70 if name == "Traces" else cpa["step"]] if name in TARGET_VALUES else []
    model = ["--model", "first-round"] * name.endswith(".cwp")
    result = cli("cpa", "s.zarr", "--cipher", "aes-128", *steps, *model, "--json")
    compared = slice(1 if name == "lab3_1_traces.npy" else 0, None)
    assert bytes(result["guesses"][compared]).hex() == cpa["recovered"].strip("?")
    assert result["peak_r"][compared] == pytest.approx(cpa["peak_r"][compared], abs=1e-6)
    if name != JLSCA:  # without noise, several samples tie
        assert result["peak_sample"][compared] == cpa["peak_sample"][compared]
    if cpa["bytes_correct"] == 16:
        assert result["key"] == expected["key"]
    if steps:
        assert (result["traces_needed"], result["words_correct"]) == (cpa["traces_needed"], 16)


@pytest.mark.parametrize("name", [*TARGET_VALUES, "lab3_1_traces.npy", FIXED_KEY])
def test_tvla(name, imported, cli):
    expected = imported(name)["ttest"]
    specific = (
        ["--cipher", "aes-128", "--groups", f"{TARGET_VALUES[name]}[0].0"] if name in TARGET_VALUES else []
    )
    result = cli("tvla", "s.zarr", *specific, "--json")
    assert result["group_sizes"] == [expected["n_a"], expected["n_b"]]
    for order in ("1", "2"):
        ours, theirs = result["orders"][order], expected[f"order{order}"]
        assert (ours["t"], ours["max_abs_t"]) == pytest.approx(
            (theirs["t_signed"], theirs["max_abs_t"]), abs=1e-6
        )
        assert (ours["sample"], ours["samples_over_4_5"]) == (theirs["sample"], theirs["samples_over_4_5"])
        assert result["constant_samples"] + ours["untested_samples"] == theirs["undefined_samples"]
    assert result["orders"]["1"]["leaks"] == (name == "lab3_1_traces.npy")


@pytest.mark.parametrize("name", TARGET_VALUES)
def test_snr(name, imported, cli):
    expected = imported(name)["snr"]
    signals = cli("snr", "s.zarr", "--cipher", "aes-128", "--classes", "weight", "--json")["signals"]
    first_byte = next(signal for signal in signals if signal["name"] == TARGET_VALUES[name])["bytes"][0]
    assert first_byte == {"max": pytest.approx(expected["max"], abs=1e-6), "sample": expected["sample"]}


def test_over_range_samples_never_pass(third_party, cli):
    folder = third_party / "stm32f0-em-mat"
    dataset = {"file": str(folder / "Traces"), "groups": "sbox[0].0"}
    dataset["fields"] = {"plaintext": str(folder / "pText.txt"), "key": str(folder / "key.txt")}
    campaign = {"target": {"cipher": "aes-128"}, "datasets": {"fixed-vs-random": dataset}}
    Path("c.yaml").write_text(json.dumps(campaign | {"analyses": {"tvla": {"orders": [1]}}}))
    results = cli("analyze", "c.yaml", "--json")
    assert (results["verdict"], results["tvla"]["orders"]["1"]["untested_samples"]) == ("inconclusive", 42)
