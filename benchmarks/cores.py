"""Every hardware core against its vectors, and three bitstreams against theirs over the serial pins."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import sca_lab

VECTORS = Path(__file__).resolve().parents[1] / "tests" / "data"
FAMILIES = ("pyjamask", "ls-designs", "primates", "small-psquare", "aes", "skinny", "noekeon")
ON_THE_BOARD = {"pyjamask": "pyjamask-128", "skinny": "skinny-128-256", "small-psquare": "small-psquare-1"}


def _counts(family: str, **choices: object) -> str:
    outcome = sca_lab.kat(VECTORS / f"{family}.json", "rtl", **choices)
    return f"{outcome['passed']} passed, {outcome['failed']} failed"


def run() -> Iterator[str]:
    for family, cipher in ON_THE_BOARD.items():
        began = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            built = sca_lab.build(cipher, board="ice40", out=folder)
        yield (
            f"{cipher}, {built['variant']}: {built['logic_cells']:,} logic cells, {built['fmax_mhz']} MHz, "
            f"{built['registers_kept']} registers kept, {time.perf_counter() - began:.0f} s"
        )
        yield f"{family} over the serial pins: {_counts(family, variant=built['variant'], board='ice40')}"
    for family in FAMILIES:
        counts = (_counts(family, shares=shares) for shares in (1, 2, 3, 4))
        yield f"{family}, all variants with 1 to 4 shares: {'; '.join(counts)}"
