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


THIRD_ORDER = ("target.shares=3", "datasets={fixed-vs-random: {traces: 100M, vary: text, store: false}}")
CASES = (
    ("hardened-2-shares", "datasets.fixed-vs-random.traces=1M"),
    ("hardened-2-shares",),
    ("gate-level", *THIRD_ORDER, "scope.model=toggle"),
)


def run() -> Iterator[str]:
    for campaign, *settings in CASES:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "sca_lab", "run", campaign, "--out", folder]
            began = time.perf_counter()
            overrides = [f"--set={setting}" for setting in settings]
            measured = subprocess.check_output([sys.executable, "-c", MEASURE, *command, *overrides])
            seconds = time.perf_counter() - began
            results = json.loads(Path(folder, "results.json").read_text())
        peak = int(measured) / (1e6 if sys.platform == "darwin" else 1e3)
        largest = ", ".join(f"{test['max_abs_t']:.2f}" for test in results["tvla"]["orders"].values())
        yield (
            f"{campaign}, {results['tvla']['traces']:,} traces: {seconds:4.0f} s, peak {peak:,.0f} MB; "
            f"{results['verdict']}, |t| by order = {largest}"
        )
