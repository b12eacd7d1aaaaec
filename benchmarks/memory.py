"""Time and peak memory of whole campaigns through the command line, as the trace count grows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path


def run() -> Iterator[str]:
    for traces in ("1M", "10M"):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "sca_lab", "run", "hardened-2-shares", "--out", folder]
            began = time.perf_counter()
            process = subprocess.Popen(
                [*command, "--set", f"datasets.fixed-vs-random.traces={traces}"], stdout=subprocess.DEVNULL
            )
            *_, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            results = json.loads(Path(folder, "results.json").read_text())
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        largest = results["tvla"]["orders"]["1"]["max_abs_t"]
        yield (
            f"hardened-2-shares, {traces:>3} traces: {seconds:4.0f} s, peak {peak:,.0f} MB; "
            f"{results['verdict']}, order 1 |t| = {largest:.2f}"
        )
