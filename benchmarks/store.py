"""Writing a store and testing from it, against zarr's defaults and a zarr + SCALib loop. Files stay in the page cache."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import zarr
from scalib import metrics

from benchmarks.emulation import dataset
from benchmarks.timing import Side, compare
from sca_lab.traces.batch import ArraySource, Batch
from sca_lab.traces.store import Store
from sca_lab.traces.store_writer import write_store
from sca_lab.tvla import assess, groups
from sca_lab.tvla.settings import TvlaSettings


class InMemory(ArraySource):
    """Like a scope, and unlike a bare array, it need not hash its traces to say what they are."""

    provenance = {"benchmark": True}  # noqa: RUF012


def write_ours(batch: Batch, path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    write_store(InMemory(batch.traces, batch.fields), path)


def write_with_zarr(batch: Batch, path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    group = zarr.create_group(path)
    for name, values in {"traces": batch.traces, **batch.fields}.items():
        group.create_array(name, data=values)


def test_ours(path: Path) -> None:
    store = Store(path)
    assess(store, groups.choose(store), TvlaSettings(orders=[1]))


def test_with_zarr(path: Path) -> None:
    """Four chunks at a time, so that zarr decodes on every core."""
    group, test = zarr.open_group(path, mode="r"), metrics.Ttest(1)
    traces, labels = group["traces"], group["group"][:].astype(np.uint16)
    step = 4 * traces.chunks[0]
    for first in range(0, len(labels), step):
        test.fit_u(traces[first : first + step], labels[first : first + step])
    test.get_ttest()


def size_of(path: Path) -> float:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file()) / 1e6


def run() -> Iterator[str]:
    for cipher, shares, count in (("pyjamask-128", 2, 50_000), ("pyjamask-96", 1, 150_000)):
        batch = dataset(cipher, shares, "hardened", count).read()
        samples, shape = batch.traces.size, f"{count:,} × {batch.traces.shape[1]:,}"
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = Path(folder, "ours.zarr"), Path(folder, "theirs.zarr")
            writers = (
                Side("ours", lambda: write_ours(batch, ours), samples),
                Side("zarr defaults", lambda: write_with_zarr(batch, theirs), samples),
            )
            yield compare(f"write, {shape}", *writers, 5, rounds=2)
            yield f"  on disk: {size_of(ours):,.0f} MB against {size_of(theirs):,.0f} MB, from {2 * samples / 1e6:,.0f} MB"
            readers = (
                Side("ours", lambda: test_ours(ours), samples),
                Side("zarr + SCALib", lambda: test_with_zarr(ours), samples),
            )
            yield compare(f"t-test from the store, {shape}", *readers, 2)
