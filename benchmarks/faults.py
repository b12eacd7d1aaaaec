"""After how many traces each seeded fault shows at order 1: in a sum of nets, and in a net alone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.helpers.designs import FAULTS, edited_design, screen

SETTLED = ["registers", "toggle"]
CASES = (
    ("reused random bit", SETTLED, 10**6),
    ("reused random word", SETTLED, 10**7),
    ("removed register", ["glitch"], 10**6),
    ("random words in 0..126", SETTLED, 10**8),
    ("crossed outputs", SETTLED, 10**7),
    ("crossed outputs", ["glitch"], 10**7),
)


def run() -> Iterator[str]:
    """With 2 shares: the HPC3 gadget, or the first round of half-round small-pSquare."""
    for fault, models, traces in CASES:
        cipher, edits = FAULTS[fault]
        design = (
            {"variant": "hpc3"}
            if cipher == "and-gadget"
            else {"variant": "half-round", "window": "first-round"}
        )
        with tempfile.TemporaryDirectory() as folder:
            manifest, settings = (
                edited_design(cipher, edits, Path(folder, "design")),
                {"orders": [1], "nets": {"traces": traces}},
            )
            tvla = screen(
                traces, {"model": models}, tvla=settings, folder=Path(folder), manifest=manifest, **design
            )["tvla"]
        outcomes = [
            f"{name} |t| = {test['max_abs_t']:.1f}, "
            + (f"from {test['detected_at']:,}" if test["leaks"] else "not found")
            for name, test in (("sums", tvla["orders"]["1"]), ("nets", tvla["nets"]))
        ]
        named = "".join(
            f"; {net['name']}, {net['model']}, cycle {net['cycle']}" for net in tvla["nets"]["strongest"][:2]
        )
        yield f"{fault}, {traces:,} traces under {', '.join(models)}: {'; '.join(outcomes)}{named}"
