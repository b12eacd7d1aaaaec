"""Exports, reopened with the formats' own libraries; and the plot of `info`."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import trsfile

import sca_lab
from sca_lab.traces import ArraySource
from sca_lab.traces.overview import overview
from sca_lab.traces.store_writer import write_store


def stored(rng, dtype):
    count = 150
    fields = {
        name: rng.integers(0, 256, (count, 16), np.uint8) for name in ("plaintext", "ciphertext", "key")
    }
    fields["group"], fields["clipped"] = rng.integers(0, 2, count, np.uint8), rng.random(count) < 0.5
    fields["length"] = rng.integers(1, 31, count, np.uint32)
    fields["probe_x"] = rng.integers(0, 256, (count, 2, 3), np.uint8)
    source = ArraySource(rng.integers(0, 1 << 16, (count, 30)).astype(dtype), fields)
    source.scale = {"sample_interval": 1e-9, "time_unit": "s", "gain": 0.25, "offset": -1, "unit": "V"}
    return write_store(source, "s.zarr")


def with_trsfile(path):
    with trsfile.open(path) as file:
        assert file.get_header(trsfile.Header.SCALE_Y) == 0.25
        names = {"INPUT": "plaintext", "OUTPUT": "ciphertext"}
        return {"traces": [trace.samples for trace in file]} | {
            names.get(name, name.lower()): [trace.parameters[name].value for trace in file]
            for name in file[0].parameters
        }


@pytest.mark.parametrize(
    ("name", "dtype", "reopen"),
    [
        *(("e.trs", dtype, with_trsfile) for dtype in ("i1", "u1", "i2", "u2", "f4", "f8")),
        ("e.h5", "u2", h5py.File),
        ("e.ets", "f8", lambda path: {"traces": h5py.File(path)["traces"], **h5py.File(path)["metadata"]}),
        ("e.npz", "i2", np.load),
    ],
)
def test_exports_reopen_identically(name, dtype, reopen, rng, cli, monkeypatch):
    monkeypatch.setattr("sca_lab.traces.exporters._BATCH_BYTES", 5000)
    store = stored(rng, dtype)
    cli("export", "s.zarr", name)
    batch, theirs, again = store.read(), reopen(name), sca_lab.open_traces(name)
    ours = again.read()
    for field, values in {"traces": batch.traces, **batch.fields}.items():
        assert np.array_equal(np.reshape(theirs[field], values.shape), values)
        assert np.array_equal({"traces": ours.traces, **ours.fields}[field], values)
    assert (again.fields, again.scale) == (store.fields, store.scale)
    assert again.dtype == dtype or (name == "e.trs" and dtype in ("u1", "u2", "f8"))


def test_an_export_neither_rounds_nor_overwrites(rng, cli):
    np.save("t.npy", rng.normal(size=(5, 5)))
    assert "Export to .h5" in cli("export", "t.npy", "e.trs", code=2)
    assert [path.name for path in Path().iterdir()] == ["t.npy"]
    np.save("t.npy", np.float64([[np.inf, np.nan, 0.5]]))
    cli("export", "t.npy", "e.trs")
    assert np.array_equal(trsfile.open("e.trs")[0].samples, [np.inf, np.nan, 0.5], equal_nan=True)
    assert "never overwritten" in cli("export", "t.npy", "e.trs", code=2)
    assert "must end in" in cli("export", "t.npy", "e.doc", code=2)


def test_the_overview_keeps_peaks_and_marks_what_is_not_finite():
    traces = np.zeros((3, 25_000))
    traces[0, 12_345], traces[1, 20_001], traces[2, 24_000:] = 9, np.inf, 7
    view = overview(ArraySource(traces, {"length": [25_000, 25_000, 24_000]}), range(25_000))
    assert (view.traces[0].max(), view.samples[view.traces[0].argmax()], view.mean.max()) == (9, 12_340, 3)
    assert view.samples[view.not_finite].tolist() == [20_000]
    assert not view.mean[-100:].any()


def test_info_plots(rng, cli):
    stored(rng, "i2")
    assert "Plot: s.png" in cli("info", "s.zarr", "--plot")
    assert "s.png exists" in cli("info", "s.zarr", "--plot", code=2)
    cli("info", "s.zarr", "--plot", "p.svg", "--samples", "5:20")
    assert "Mean of 150 (V)" in Path("p.svg").read_text()


def test_the_manual_s_example():
    page = (Path(__file__).resolve().parents[1] / "docs" / "traces.md").read_text("utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert len(trsfile.open("capture.trs")[99].parameters["INPUT"].value) == 16
