"""Traces that other people measured, against the figures that come with them."""

import json

import numpy as np
import pytest

from sca_lab.traces.store import Store

JLSCA = "aes128_sb_ciph_0fec9ca47fb2f2fd4df14dcb93aa4967.trs"
FILES = {
    "xmega-ets": "AES_xmega_traces_set_NewAE.ets",
    "dpa-v2-ets": "dpa_v2_sub.ets",
    "cw-two-class": "lab3_1_traces.npy",
    "trs-files": JLSCA,
}
TARGET_VALUES = {"xmega-ets": "sbox", "dpa-v2-ets": "last-round-change"}


@pytest.fixture
def imported(third_party, cli):
    """Imports a set to s.zarr, and returns what is expected of it."""

    def load(name, file=None):
        file = file or FILES[name]
        fields = {
            "lab3_1_traces.npy": [f"plaintext={third_party / name / 'lab3_1_textin.npy'}"],
            JLSCA: ["plaintext=0:16", "ciphertext=16:32"],
        }
        cli(
            "import",
            third_party / name / file,
            "s.zarr",
            *(f"--field={field}" for field in fields.get(file, [])),
        )
        return json.loads((third_party / "expected.json").read_text())["sets"][name]["items"][file]

    return load


@pytest.mark.parametrize(
    ("name", "file"), [*FILES.items(), ("trs-files", "example.trs"), ("trs-files", "90x500xfloat.trs")]
)
def test_contents(name, file, imported):
    expected = imported(name, file)
    batch = Store("s.zarr").read()
    assert (list(batch.traces.shape), batch.traces.dtype.name) == (expected["shape"], expected["dtype"])
    assert batch.traces.sum(dtype=np.float64) == pytest.approx(expected["sum"], rel=1e-9)
    assert [batch.traces.min(), batch.traces.max(), *batch.traces[0, :4]] == [
        expected["min"],
        expected["max"],
        *expected["first_samples"],
    ]
    for field in ("plaintext", "ciphertext", "key", "data"):
        if f"first_{field}" in expected:
            assert batch.fields[field][0].tobytes().hex() == expected[f"first_{field}"]


@pytest.mark.parametrize("name", FILES)
def test_cpa(name, imported, cli):
    expected = imported(name)
    cpa = expected["cpa"]
    steps = ["--step", cpa["step"]] if name in TARGET_VALUES else []
    result = cli("cpa", "s.zarr", "--cipher", "aes-128", *steps, "--json")
    compared = slice(1 if name == "cw-two-class" else 0, None)
    assert bytes(result["guesses"][compared]).hex() == cpa["recovered"].strip("?")
    assert result["peak_r"][compared] == pytest.approx(cpa["peak_r"][compared], abs=1e-6)
    if name != "trs-files":  # without noise, several samples tie
        assert result["peak_sample"][compared] == cpa["peak_sample"][compared]
    if "key" in expected:
        assert result["key"] == expected["key"]
    if steps:
        assert (result["traces_needed"], result["words_correct"]) == (cpa["traces_needed"], 16)


@pytest.mark.parametrize("name", ["xmega-ets", "dpa-v2-ets", "cw-two-class"])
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
    assert result["orders"]["1"]["leaks"] == (name == "cw-two-class")


@pytest.mark.parametrize("name", TARGET_VALUES)
def test_snr(name, imported, cli):
    expected = imported(name)["snr"]
    signals = cli("snr", "s.zarr", "--cipher", "aes-128", "--classes", "weight", "--json")["signals"]
    first_byte = next(signal for signal in signals if signal["name"] == TARGET_VALUES[name])["bytes"][0]
    assert first_byte == {"max": pytest.approx(expected["max"], abs=1e-6), "sample": expected["sample"]}
