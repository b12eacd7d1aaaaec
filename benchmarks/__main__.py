import argparse
import importlib
import platform
from importlib.metadata import version

from sca_lab.support.threads import thread_count

SUITES = (
    "emulation",
    "gates",
    "statistics",
    "attack",
    "store",
    "importing",
    "preprocessing",
    "memory",
    "streams",
    "faults",
    "cores",
)

parser = argparse.ArgumentParser(
    "python -m benchmarks", description="Run these when nothing else is running."
)
parser.add_argument("suites", nargs="*", metavar="NAME", help=f"any of {', '.join(SUITES)}; by default all")
chosen = parser.parse_args().suites or SUITES
if unknown := set(chosen) - set(SUITES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scalib", "zarr"))
print(f"{platform.machine()}, {thread_count()} threads, Python {platform.python_version()}, {libraries}")
for suite in chosen:
    print(f"\n{suite}")
    for line in importlib.import_module(f"benchmarks.{suite}").run():
        print(f"  {line}", flush=True)
