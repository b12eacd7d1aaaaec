"""Writing a store and testing from it, against zarr and SCALib. Files stay in the page cache."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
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


def our_ttest(path: Path) -> None:
    store = Store(path)
    assess(store, groups.choose(store), TvlaSettings(orders=[1]))


def ttest_with_zarr(path: Path) -> None:
    """Four chunks at a time, so that zarr decodes on every core."""
    group, test = zarr.open_group(path, mode="r"), metrics.Ttest(1)
    traces, labels = group["traces"], group["group"][:].astype(np.uint16)
    step = 4 * traces.chunks[0]
    for first in range(0, len(labels), step):
        test.fit_u(traces[first : first + step], labels[first : first + step])
    test.get_ttest()


def size_of(path: Path) -> float:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file()) / 1e6


def measure(batch: Batch, ours: Path, theirs: Path) -> Iterator[str]:
    samples, shape = batch.traces.size, "{:,} × {:,}".format(*batch.traces.shape)
    peer = Side("zarr defaults", partial(write_with_zarr, batch, theirs), samples)
    yield compare(
        f"write, {shape}", Side("ours", partial(write_ours, batch, ours), samples), peer, 5, rounds=2
    )
    yield (
        f"  on disk: {size_of(ours):,.0f} MB against {size_of(theirs):,.0f} MB, from "
        f"{2 * samples / 1e6:,.0f} MB"
    )
    peer = Side("zarr + SCALib", partial(ttest_with_zarr, ours), samples)
    yield compare(f"t-test from the store, {shape}", Side("ours", partial(our_ttest, ours), samples), peer, 2)


def run() -> Iterator[str]:
    for cipher, shares, count in (("pyjamask-128", 2, 50_000), ("pyjamask-96", 1, 150_000)):
        with tempfile.TemporaryDirectory() as folder:
            batch = dataset(cipher, shares, "hardened", count).read()
            yield from measure(batch, Path(folder, "ours.zarr"), Path(folder, "theirs.zarr"))
