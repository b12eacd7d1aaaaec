import hashlib
import json
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import zarr
from helpers import trace_files
from helpers.trace_files import mat_writer, named, write_hdf5, write_lecroy, write_trs, zarr_writer

import sca_lab


@pytest.fixture
def arrays(rng):
    return rng.normal(size=(40, 12)).astype(np.float32), rng.integers(0, 256, (40, 32), np.uint8)


@pytest.mark.parametrize(
    ("name", "write", "fields"),
    [
        ("set.TRS", write_trs, {}),
        ("set.trs", write_trs, {"plaintext": "0:16", "ciphertext": "data:16:32"}),
        ("set.ets", write_hdf5, {"ciphertext": "out"}),
        ("ascad.h5", trace_files.write_ascad, {"traces": "attack_traces"}),
        ("ascad.h5", trace_files.write_ascad, {"traces": "Attack_traces/traces", "plaintext": "plaintext"}),
        ("set.npz", lambda path, *arrays: np.savez(path, **named(*arrays)), {}),
        (
            "set.npz",
            lambda path, t, d: np.savez_compressed(path, power=t, textin_array=d[:, :16], d=d),
            {"ciphertext": "d:16:32"},
        ),
        ("set.cwp", trace_files.write_cwp, {}),
        ("set.zip", trace_files.write_cw_zip, {}),
        ("set.mat", mat_writer(format="4"), {}),
        (
            "set.mat",
            mat_writer(lambda arrays: arrays | {"note": "text", "cells": np.array([[1], "a"], object)}),
            {},
        ),
        ("set.mat", mat_writer(lambda arrays: {"capture": arrays}, do_compression=True), {}),
        ("set.mat", mat_writer(lambda arrays: {name: values.T for name, values in arrays.items()}), {}),
        ("set.mat", trace_files.write_mat_73, {}),
        ("other.zarr", zarr_writer(2), {}),
        ("other.zarr", zarr_writer(3), {}),
        ("captures", trace_files.write_folder, {}),
        (
            "set.npy",
            lambda path, traces, _: np.save(path, np.asfortranarray(traces).astype(">f4")),
            {"Plaintext": "data.npy:0:16", "ciphertext": "data.npy:16:32"},
        ),
    ],
)
def test_import_keeps_every_value(name, write, fields, arrays):
    traces, data = arrays
    write(name, traces, data)
    np.save("data.npy", data)
    batch = sca_lab.import_traces(name, "s.zarr", fields | {"key": "00" * 15 + "ff"}).read()
    assert batch.traces.dtype == np.float32
    assert np.array_equal(batch.traces, traces)
    assert np.array_equal(np.hstack([batch.fields["plaintext"], batch.fields["ciphertext"]]), data)
    assert (batch.fields["key"] == [0] * 15 + [255]).all()
    tile = sca_lab.open_traces(name, fields).read(range(20, 31), range(3, 7))
    assert np.array_equal(tile.traces, traces[20:31, 3:7])
    assert np.array_equal(tile.fields["plaintext"], data[20:31, :16])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.npy"], "no file missing.npy"),
        (["traces.doc"], "must end in"),
        (["pickled.npy"], "Cannot read pickled.npy"),
        (["cube.npy"], "shaped (traces, samples)"),
        (["free.h5"], "--field traces=NAME"),
        (["traces.npy", "--field", "plaintext=short.npy"], "one row for each trace"),
        (["traces.npy", "--field", "plaintext=traces.npy"], "outside 0 to 255"),
        (["traces.npy", "--field", "plaintext=0:16"], "neither a file"),
        (["traces.npy", "--field", "plaintext"], "NAME=WHERE"),
        (["traces.npy", "--field", "../up=short.npy"], "cannot name a field"),
        (["free.h5", "--field", "traces=t", "--field", "key=t:5:99"], "no columns 5:99"),
    ],
)
def test_bad_imports_name_the_cause_and_leave_nothing(arguments, message, arrays, cli):
    traces, data = arrays
    for name, values in {
        "traces": traces,
        "short": data[:9],
        "cube": traces.reshape(2, 20, -1),
        "pickled": np.array([{}], object),
    }.items():
        np.save(name, values)
    Path("traces.doc").write_text("1")
    with h5py.File("free.h5", "w") as file:
        file["t"], file["u"] = traces, traces
    assert message in cli("import", arguments[0], "s.zarr", *arguments[1:], code=2)
    assert not Path("s.zarr").exists()


def test_two_groups_of_one_file_are_different_data(arrays, cli):
    with h5py.File("two.h5", "w") as file:
        file["a/traces"], file["b/traces"] = arrays[0], -arrays[0]
    cli("import", "two.h5", "s.zarr", "--field", "traces=a/traces")
    assert "other traces" in cli("import", "two.h5", "s.zarr", "--field", "traces=b/traces", code=2)


@pytest.mark.parametrize("lengths", [np.full(40, 13), np.full(40, np.nan), np.ones((40, 2), int)])
def test_lengths_must_fit_the_traces(lengths, arrays, cli):
    np.save("traces.npy", arrays[0])
    np.save("lengths.npy", lengths)
    assert "from 0 to 12" in cli("import", "traces.npy", "s.zarr", "--field", "length=lengths.npy", code=2)


def test_unwritten_hdf5_chunks_are_not_read_as_zeros(cli):
    with h5py.File("cut.h5", "w") as file:
        file.create_dataset("traces", (100, 8), "i2", chunks=(10, 8))[:50] = 1
    assert "never written" in cli("import", "cut.h5", "s.zarr", code=1)


def test_groups_are_inferred_only_beyond_doubt(arrays, cli):
    traces, data = arrays
    np.save("traces.npy", traces)
    np.save("random.npy", data[:, :16])
    np.save("mixed.npy", np.where(np.arange(40)[:, None] % 3 == 0, 7, data[:, :16]))
    np.save("labels.npy", np.repeat([[255], [3]], 20, axis=0))
    np.save("same.npy", np.zeros(40, int))
    assert cli("tvla", "traces.npy", "--field", "plaintext=mixed.npy", "--json")["group_sizes"] == [14, 26]
    assert "group = 3 against group = 255" in cli("tvla", "traces.npy", "--field", "group=labels.npy")
    assert "--groups" in cli("tvla", "traces.npy", "--field", "plaintext=random.npy", code=2)
    assert "only one value" in cli("tvla", "traces.npy", "--field", "group=same.npy", code=2)


def test_hdf5_data_kept_in_other_files_is_refused(arrays, cli):
    layout = h5py.VirtualLayout(arrays[0].shape, arrays[0].dtype)
    with h5py.File("part.h5", "w") as part, h5py.File("whole.h5", "w") as whole:
        layout[:] = h5py.VirtualSource(part.create_dataset("traces", data=arrays[0]))
        whole.create_virtual_dataset("traces", layout)
    assert "kept in other files" in cli("import", "whole.h5", "s.zarr", code=2)


def test_the_identity_of_a_file_stays_as_stores_and_run_folders_know_it(arrays, cli):
    write_trs("set.trs", *arrays)
    source = sca_lab.open_traces("set.trs")
    assert list(source.fields) == ["plaintext", "ciphertext", "data", "title"]
    assert source.provenance == {
        "files": [{"name": "set.trs", "sha256": hashlib.sha256(Path("set.trs").read_bytes()).hexdigest()}],
        "fields": {
            "traces": "traces",
            "plaintext": "INPUT",
            "ciphertext": "OUTPUT",
            "data": "data",
            "title": "title",
        },
    }
    trace_files.write_ascad("ascad.h5", *arrays)
    about = cli("info", "ascad.h5", "--field", "traces=Attack_traces/traces", "--json")
    assert {"labels", "plaintext", "ciphertext", "masks"} <= set(about["fields"])
    assert "with one of: Attack_traces, Profiling_traces" in cli("info", "ascad.h5", code=2)


def test_a_project_names_the_segments_that_it_leaves_out(arrays, cli):
    trace_files.write_cwp("set.cwp", *arrays)
    printed = cli("import", "set.cwp", "s.zarr")
    assert all(part in printed for part in ("--field traces=day_8", "knownkey.npy is pickled", "(4 MS/s)"))
    assert np.array_equal(sca_lab.open_traces("set.cwp", {"traces": "day_8"}).read().traces, arrays[0][3:9])
    np.save("set_data/traces/day_7textin", arrays[1][:15, 16:])
    assert "other traces" in cli("import", "set.cwp", "s.zarr", code=2)
    Path("set_data/traces/config_day_7.cfg").unlink()
    assert "config_day_7.cfg is missing" in cli("info", "set.cwp", code=2)


@pytest.mark.parametrize(
    ("name", "write", "dtype"),
    [
        ("a.trc", write_lecroy, "i2"),
        ("a.trc", write_lecroy, "i1"),
        ("a.trc", partial(write_lecroy, order=">"), "i2"),
        ("a.wfm", trace_files.write_tektronix, "i2"),
        ("a.wfm", partial(trace_files.write_tektronix, summary=True), "i2"),
    ],
)
def test_scope_files_keep_their_codes_and_scale(name, write, dtype, rng):
    write(name, codes := rng.integers(-100, 100, (5, 30)).astype(dtype))
    store = sca_lab.import_traces(name, "s.zarr")
    assert store.dtype == dtype
    assert np.array_equal(store.read().traces, codes)
    axes = {"sample_interval": pytest.approx(1e-9), "start": 0, "time_unit": "s"}
    assert store.scale == axes | {"gain": 0.5, "offset": -2, "unit": "V"}


def test_a_folder_never_mixes_channels_gains_or_rates(rng, cli):
    Path("f").mkdir()
    codes = rng.integers(-100, 100, (3, 1, 70), np.int16)
    for number, gain in enumerate((1, 2, 1)):
        write_lecroy(f"f/C1Trace{number:05}.trc", codes[number], gain)
        write_lecroy(f"f/C2Trace{number:05}.trc", codes[number, :, : 70 - number])
    assert "with one of: c1trace#, c2trace#" in cli("info", "f", code=2)
    scaled = sca_lab.open_traces("f", {"traces": "C1Trace#"})
    assert np.array_equal(scaled.read().traces, codes[:, 0] * [[1], [2], [1]] - 2)
    assert "gain" not in scaled.scale
    assert sca_lab.open_traces("f", {"traces": "C2Trace#"}).read().lengths.tolist() == [70, 69, 68]
    write_lecroy("f/C1Trace00003.trc", codes[0], interval=2e-9)
    assert "sample rate" in cli("info", "f", "--field", "traces=C1Trace#", code=2)


def test_surplus_inputs_are_dropped_only_if_no_file_is_missing(arrays, cli):
    trace_files.write_folder("f", *arrays)
    Path("f/capture39.npy").unlink()
    assert "the first 39 of its 40 rows" in cli("info", "f")
    Path("f/capture7.npy").unlink()
    assert "one row for each trace" in cli("info", "f", code=2)


def test_fixed_and_random_sets_are_joined(arrays, cli):
    traces, data = arrays
    np.savez(
        "two.npz",
        traces_random=traces[15:],
        traces_fixed=traces[:15],
        pt_fixed=data[:15],
        pt_random=data[15:],
    )
    batch = sca_lab.open_traces("two.npz").read()
    assert np.array_equal(batch.traces, traces)
    assert np.array_equal(batch.fields["plaintext"], data)
    assert batch.fields["group"].tolist() == [0] * 15 + [1] * 25
    assert "Inferred: the rows of 'traces_fixed' are group 0" in cli("tvla", "two.npz")


def test_hex_strings_are_inputs(arrays):
    traces, data = arrays
    texts = [row.tobytes().hex() for row in data]
    np.savez("a.npz", traces=traces, plaintext=texts)
    with h5py.File("a.h5", "w") as file:
        file["t"], file["plaintext"] = traces, texts
    for name in ("a.npz", "a.h5"):
        assert np.array_equal(sca_lab.open_traces(name).read().fields["plaintext"], data)


def test_matlab_doubles_that_are_stored_as_bytes():
    scipy.io.savemat("a.mat", {"traces": np.arange(24, dtype=np.uint8).reshape(4, 6)})
    content = bytearray(Path("a.mat").read_bytes())
    content[144] = 6  # the class
    Path("a.mat").write_bytes(content)
    ours, theirs = (
        sca_lab.open_traces("a.mat").read().traces,
        scipy.io.loadmat("a.mat", mat_dtype=True)["traces"],
    )
    assert ours.dtype == theirs.dtype == np.float64
    assert np.array_equal(ours, theirs)


def test_zarr_with_holes_or_pickles_is_not_trusted(arrays, cli):
    zarr_writer(2)("z", *arrays)
    Path("z/traces/1.0").unlink()
    assert "chunks of traces are missing" in cli("info", "z", code=1)
    zarr.create_array("p", data=arrays[0], zarr_format=2)
    assert np.array_equal(sca_lab.open_traces("p").read().traces, arrays[0])
    metadata = json.loads(Path("p/.zarray").read_text()) | {"compressor": {"id": "pickle"}}
    Path("p/.zarray").write_text(json.dumps(metadata).replace("pickle", r"p\u0069ckle"))
    assert "pickled" in cli("info", "p", code=2)


def test_an_altered_npz_is_noticed(arrays, cli):
    np.savez("a.npz", traces=np.tile(arrays[0], 20))
    content = bytearray(Path("a.npz").read_bytes())
    content[20_000] ^= 1
    Path("a.npz").write_bytes(content)
    assert "CRC" in cli("import", "a.npz", "s.zarr", code=1)


def test_nothing_is_committed_before_the_file_is_hashed(arrays, monkeypatch):
    def unreadable(path):
        raise OSError

    np.save("t.npy", -arrays[0])
    with monkeypatch.context() as patch:
        patch.setattr("sca_lab.traces.importers.file_source._sha256", unreadable)
        with pytest.raises(OSError):
            sca_lab.import_traces("t.npy", "s.zarr")
    assert sca_lab.open_traces("s.zarr").n_traces == 0
    np.save("t.npy", arrays[0])
    store = sca_lab.import_traces("t.npy", "s.zarr")
    assert np.array_equal(store.read().traces, arrays[0])
    assert store.provenance == sca_lab.open_traces("t.npy").provenance
