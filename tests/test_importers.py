from pathlib import Path

import h5py
import numpy as np
import pytest
import trsfile
from hypothesis import given, settings
from hypothesis import strategies as st

import sca_lab


@pytest.fixture
def arrays(rng):
    return rng.normal(size=(40, 12)).astype(np.float32), rng.integers(0, 256, (40, 32), np.uint8)


def write_trs(path, traces, data):
    from trsfile.parametermap import TraceParameterMap
    from trsfile.traceparameter import ByteArrayParameter

    with trsfile.trs_open(path, "w") as file:
        for samples, row in zip(traces, data, strict=True):
            parameters = TraceParameterMap()
            parameters["INPUT"], parameters["OUTPUT"] = (
                ByteArrayParameter(row[:16].tobytes()),
                ByteArrayParameter(row[16:].tobytes()),
            )
            file.append(trsfile.Trace(trsfile.SampleCoding.FLOAT, samples, parameters))


def write_hdf5(path, traces, data):
    with h5py.File(path, "w") as file:
        file["Traces"], file["metadata/PlainText"], file["metadata/out"] = (
            traces,
            data[:, :16].astype(int),
            data[:, 16:],
        )


@pytest.mark.parametrize(
    ("name", "write", "fields"),
    [
        ("set.TRS", write_trs, {}),
        ("set.trs", write_trs, {"plaintext": "0:16", "ciphertext": "data:16:32"}),
        ("set.ets", write_hdf5, {"ciphertext": "out"}),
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.npy"], "no file missing.npy"),
        (["traces.doc"], "must end in"),
        (["pickled.npy"], "Cannot read pickled.npy"),
        (["one.npy"], "shaped (traces, samples)"),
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
        "one": traces[0],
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


@pytest.mark.parametrize(
    ("name", "write"), [("f.trs", write_trs), ("f.npy", lambda path, traces, _: np.save(path, traces))]
)
def test_damaged_files_give_clean_errors(name, write, arrays):
    write(name, *arrays)
    original = Path(name).read_bytes()

    @settings(max_examples=150)
    @given(
        st.lists(st.tuples(st.integers(0, 130), st.integers(0, 255)), max_size=3),
        st.none() | st.integers(0, len(original)),
    )
    def check(changes, cut):
        content = bytearray(original)
        for position, value in changes:
            content[position] = value
        Path(name).write_bytes(content[:cut])
        try:
            source = sca_lab.open_traces(name)
            assert source.read().traces.shape == (source.n_traces, source.n_samples)
        except sca_lab.LabError as error:
            assert name in str(error) or "Field" in str(error)

    check()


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
