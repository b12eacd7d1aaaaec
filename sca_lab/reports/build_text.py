"""What `sca-lab build` and `kat` say about what they built."""

from collections.abc import Iterator
from typing import Any


def variants_tried(outcome: dict[str, Any]) -> Iterator[str]:
    yield from (f"{cipher}: {', '.join(tried)}" for cipher, tried in outcome["variants"].items())


def lines(built: dict[str, Any]) -> Iterator[str]:
    shares = f"{built['shares']} share{'s' * (built['shares'] > 1)}"
    yield ", ".join(filter(None, [built["name"], built["variant"], shares, built.get("board")]))
    if "luts" in built:
        yield (
            f"{built['luts']:,} LUTs in the core. With its wrapper: {built['logic_cells']:,} logic cells, "
            f"{built['block_rams']} block RAMs, up to {built['fmax_mhz']:g} MHz."
        )
        yield (
            f"The mapped netlist keeps all {built['registers_kept']:,} registers of the core, and answers "
            "rightly over its simulated serial pins."
        )
    if built["file"]:
        yield f"Wrote {built['file']}"
    else:
        yield f"Wrote the sources to {built['folder']}, but no bitstream: Vivado is not on PATH."
        yield "In that folder, run: vivado -mode batch -source build.tcl"
