"""Importing a TRS file, against a trsfile loop that writes the same data with zarr's defaults.

SCA_LAB_IMPORT_GB sets the size of the file whose import is watched for memory; it needs twice that on disk.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import trsfile
import zarr

import sca_lab
from benchmarks.timing import Side, compare
from sca_lab.traces import ArraySource
from sca_lab.traces.importers.arrays import LazyArray, stacked

SAMPLES, BLOCK = 5000, 1024
# A child's ru_maxrss starts at its parent's size, so the import reports its own high-water mark.
IMPORT = """
import sys
from sca_lab.cli import main
main(["import", *sys.argv[1:]], standalone_mode=False)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def write_trs(path: Path, gigabytes: float, dtype: str) -> int:
    """A clock's shape under noise. No trace repeats, or a compressor would exploit it. Returns the size."""
    clock = (50 * np.sin(np.arange(SAMPLES) / 3)).astype(dtype)

    def block(number: int) -> LazyArray:
        first, second = np.random.default_rng(number).integers(-16, 16, (2, BLOCK, SAMPLES), np.int8)
        return LazyArray.of(clock + (first + second))

    blocks = int(np.ceil(gigabytes * 1e9 / (BLOCK * clock.nbytes)))
    inputs = np.random.default_rng(0).integers(0, 256, (2, blocks * BLOCK, 16), np.uint8)
    traces = stacked([(BLOCK, SAMPLES)] * blocks, dtype, block)
    sca_lab.export_traces(ArraySource(traces, {"plaintext": inputs[0], "ciphertext": inputs[1]}), path)
    return blocks * BLOCK * SAMPLES


def import_ours(source: Path, path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    sca_lab.import_traces(source, path)


def import_with_trsfile(source: Path, path: Path) -> None:
    """A whole row of chunks at a time, so that zarr writes none twice and codes them on every core."""
    shutil.rmtree(path, ignore_errors=True)
    group = zarr.create_group(path)
    with trsfile.open(str(source)) as file:
        count = len(file)
        traces = group.create_array("traces", shape=(count, SAMPLES), dtype=file[0].samples.dtype)
        fields = {name: np.empty((count, 16), np.uint8) for name in ("INPUT", "OUTPUT")}
        for first in range(0, count, step := traces.chunks[0]):
            rows = np.empty((min(step, count - first), SAMPLES), traces.dtype)
            for row in range(len(rows)):
                trace = file[first + row]
                rows[row] = trace.samples
                for name, values in fields.items():
                    values[first + row] = trace.parameters[name].value
            traces[first : first + step] = rows
    for name, values in fields.items():
        group.create_array(name, data=values)


def large_import(folder: Path, gigabytes: float) -> str:
    source = folder / "large.trs"
    write_trs(source, gigabytes, "int16")
    began = time.perf_counter()
    command = [sys.executable, "-c", IMPORT, str(source), str(folder / "large.zarr")]
    peak = int(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1]) * 1024 / 1e9
    return (
        f"import of {source.stat().st_size / 1e9:.1f} GB: {time.perf_counter() - began:.0f} s, "
        f"peak {peak:.2f} GB  target under 2 GB {'met' if peak < 2 else 'MISSED'}"
    )


def run() -> Iterator[str]:
    for dtype in ("int8", "int16", "float32"):
        with tempfile.TemporaryDirectory() as name:
            source, store = Path(name, "set.trs"), Path(name, "set.zarr")
            samples = write_trs(source, 0.5, dtype)
            ours = Side("ours", partial(import_ours, source, store), samples)
            peer = Side("trsfile + zarr", partial(import_with_trsfile, source, store), samples)
            yield compare(f"import, 0.5 GB of {dtype}", ours, peer, 2, rounds=2)
    with tempfile.TemporaryDirectory() as name:
        yield large_import(Path(name), float(os.environ.get("SCA_LAB_IMPORT_GB", 10)))
