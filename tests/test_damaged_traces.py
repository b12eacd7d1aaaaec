"""Damaged trace files give clean errors. SCA_LAB_FUZZ_ROUNDS makes the search longer."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import trace_files as files

import sca_lab

ROUNDS = int(os.environ.get("SCA_LAB_FUZZ_ROUNDS", 60))
INSERTS = (b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4), b"\n", b",", b'"', b";", b"9" * 12, b"1e999", b"#")


def codes(write):
    return lambda path, traces, _: write(path, traces[:3].astype(np.int16))


def write_scope_csv(path, traces, _):
    rows = np.column_stack([np.arange(40) / 8, traces[:, :2]])
    np.savetxt(path, rows, "%.3f", ",", header="Model,X\nTime,CH1,CH2\ns,V,V", comments="")


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(min(len(content), rng.choice([64, 900, 1 << 20])) + 1))
        new = INSERTS[rng.integers(len(INSERTS))] if rng.random() < 0.4 else rng.bytes(1)
        content[at : at + rng.choice([len(new), 0, 1 << 20], p=[0.85, 0.1, 0.05])] = new
    return content


@pytest.mark.parametrize(
    ("name", "write", "part"),
    [
        ("f.trs", files.write_trs, None),
        ("f.npy", lambda path, traces, _: np.save(path, traces), None),
        ("f.npz", lambda path, *arrays: np.savez(path, **files.named(*arrays)), None),
        ("f.zip", files.write_cw_zip, None),
        ("f.cwp", files.write_cwp, None),
        ("f.cwp", files.write_cwp, "f_data/traces/config_day_9.cfg"),
        ("f.h5", files.write_hdf5, None),
        ("f.mat", files.mat_writer(format="4"), None),
        ("f.mat", files.mat_writer(lambda arrays: {"set": arrays}), None),
        ("f.mat", files.mat_writer(do_compression=True), None),
        ("f.trc", codes(files.write_lecroy), None),
        ("f.wfm", codes(files.write_tektronix), None),
        ("f.csv", lambda path, traces, data: files.write_csv(path, traces[:9, :4], data[:9]), None),
        ("f.csv", write_scope_csv, None),
        ("f", lambda path, traces, data: files.write_folder(path, traces[:3], data[:3]), "f/pText.txt"),
        ("f", lambda path, traces, data: files.write_folder(path, traces[:3], data[:3]), "f/capture1.npy"),
        (
            "f",
            lambda path, traces, data: files.zarr_writer(2)(path, traces[:3], data[:3]),
            "f/traces/.zarray",
        ),
    ],
)
def test_damaged_files_give_clean_errors(name, write, part, rng):
    write(name, rng.normal(size=(40, 12)).astype(np.float32), rng.integers(0, 256, (40, 32), np.uint8))
    file, refused = Path(part or name), 0
    original = file.read_bytes()
    sca_lab.open_traces(name).read()
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            file.unlink()  # HDF5 would take a file that is still open for the same
            file.write_bytes(damaged(original, rng))
            try:
                source = sca_lab.open_traces(name)
                batch = source.read()
                assert batch.traces.shape == (source.n_traces, source.n_samples)
                source.describe()
            except sca_lab.LabError as error:
                assert name in str(error) or "Field" in str(error)
                refused += 1
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()
    assert refused
