"""Time and peak memory of whole campaigns through the command line, as the trace count grows."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

# A process starts with its parent's peak, so a small one in between does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run() -> Iterator[str]:
    for traces in ("1M", "10M"):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "sca_lab", "run", "hardened-2-shares", "--out", folder]
            count = f"datasets.fixed-vs-random.traces={traces}"
            began = time.perf_counter()
            measured = subprocess.check_output([sys.executable, "-c", MEASURE, *command, "--set", count])
            seconds = time.perf_counter() - began
            results = json.loads(Path(folder, "results.json").read_text())
        peak = int(measured) / (1e6 if sys.platform == "darwin" else 1e3)
        largest = results["tvla"]["orders"]["1"]["max_abs_t"]
        yield (
            f"hardened-2-shares, {traces:>3} traces: {seconds:4.0f} s, peak {peak:,.0f} MB; "
            f"{results['verdict']}, order 1 |t| = {largest:.2f}"
        )
