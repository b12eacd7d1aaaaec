import json
from pathlib import Path

import numpy as np
import pytest
import zarr

from sca_lab import InputError, InvalidData
from sca_lab.traces.batch import TILE_SAMPLES, ArraySource
from sca_lab.traces.store import Store
from sca_lab.traces.store_writer import sole_writer, write_store


class Numbered(ArraySource):
    """Small chunks, and an interruption at a chosen trace."""

    batch_traces = 64
    fail_at = None

    def __init__(self, count=300, width=9, dtype="int16"):
        traces = (np.arange(count)[:, None] * 3 + np.arange(width) % 100).astype(dtype)
        super().__init__(
            traces,
            {
                "group": np.arange(count, dtype=np.uint8) % 2,
                "shares": np.arange(count * 6).reshape(count, 2, 3),
            },
        )

    def _read(self, traces, samples, fields):
        if self.fail_at in traces:
            raise KeyboardInterrupt
        return super()._read(traces, samples, fields)


def contents(path):
    return {
        file.relative_to(path): file.read_bytes()
        for file in Path(path).rglob("*")
        if file.is_file() and file.name != ".lock"
    }


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int16", "float32", "float64"])
def test_numbered_traces_come_back_across_chunk_boundaries(dtype):
    source = Numbered(dtype=dtype)
    store, whole = write_store(source, "s.zarr"), source.read()
    plain = zarr.open("s.zarr", mode="r")
    assert plain["traces"].dtype == store.dtype == np.dtype(dtype)
    assert set(plain.array_keys()) == {"traces", "group", "shares", "checksums"}
    for name, values in {"traces": whole.traces, **whole.fields}.items():
        assert np.array_equal(plain[name][:], values)
    part = store.read(range(60, 200), range(2, 7))
    assert np.array_equal(part.traces, whole.traces[60:200, 2:7])
    assert np.array_equal(part.fields["shares"], whole.fields["shares"][60:200])


def test_long_traces_are_tiled():
    source = Numbered(3, TILE_SAMPLES + 500)
    store, across = write_store(source, "s.zarr"), range(TILE_SAMPLES - 9, TILE_SAMPLES + 9)
    assert np.array_equal(store.read(samples=across).traces, source.read(samples=across).traces)
    assert np.array_equal(zarr.open("s.zarr", mode="r")["traces"][:], source.read().traces)


def test_more_batches_than_one_chunk_of_checksums():
    source = Numbered(64 * 260, 1)
    assert np.array_equal(write_store(source, "s.zarr").read().traces, source.read().traces)


@pytest.mark.parametrize("fail_at", [1, 130, 299])
def test_an_interrupted_store_shows_only_whole_batches_and_resumes(fail_at):
    source = Numbered()
    write_store(source, "unbroken.zarr")
    source.fail_at = fail_at
    with pytest.raises(KeyboardInterrupt):
        write_store(source, "s.zarr")
    assert Store("s.zarr").n_traces == zarr.open("s.zarr", mode="r")["traces"].shape[0] == fail_at // 64 * 64
    source.fail_at = None
    write_store(source, "s.zarr")
    assert contents("s.zarr") == contents("unbroken.zarr")


def alter(file):
    content = bytearray(file.read_bytes())
    position = content.index(b"3") if file.suffix == ".json" else len(content) // 2
    content[position] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda file: file.write_bytes(file.read_bytes()[:-5]),
        lambda file: file.write_bytes(b""),
        alter,
    ],
)
def test_harm_to_any_file_is_named(harm, cli):
    write_store(Numbered(100), "s.zarr")
    files = contents("s.zarr")
    assert len(files) == 12
    for name, original in files.items():
        harm(Path("s.zarr", name))
        with pytest.raises(InvalidData, match=str(name)):
            Store("s.zarr").read()
        assert str(name) in cli("verify", "s.zarr", code=1)
        Path("s.zarr", name).write_bytes(original)
    assert cli("verify", "s.zarr", "--json")["intact"]


def test_a_chunk_in_the_wrong_place_is_noticed(cli):
    write_store(Numbered(), "s.zarr")
    Path("s.zarr/traces/c.1.0").write_bytes(Path("s.zarr/traces/c.2.0").read_bytes())
    assert "c.1.0 is not the chunk that was written there" in cli("tvla", "s.zarr", code=1)


def test_a_changed_count_is_noticed():
    write_store(Numbered(), "s.zarr")
    metadata = json.loads(Path("s.zarr/zarr.json").read_text())
    metadata["attributes"]["sca_lab"]["committed"] = 128
    Path("s.zarr/zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(InvalidData, match="altered"):
        Store("s.zarr")


def test_nothing_is_ever_overwritten():
    write_store(Numbered(), "s.zarr")
    before = contents("s.zarr")
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("keep")
    for path in ("s.zarr", "notes", "notes/mine.txt"):
        with pytest.raises(InputError, match="Choose another name"):
            write_store(Numbered(301), path)
    assert contents("s.zarr") == before
    assert contents("notes") == {Path("mine.txt"): b"keep"}


def test_a_store_of_format_1_still_opens():
    store, expected = Store(Path(__file__).with_name("data") / "format-1.zarr"), Numbered(100).read()
    store.verify()
    assert np.array_equal(store.read().traces, expected.traces)
    assert all(np.array_equal(store.read().fields[name], values) for name, values in expected.fields.items())


def test_a_second_writer_is_refused():
    with (
        sole_writer(Path("lock"), Path("here")),
        pytest.raises(InputError, match="Another sca-lab"),
        sole_writer(Path("lock"), Path("here")),
    ):
        pass
