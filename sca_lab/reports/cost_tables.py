"""Tables of what designs cost. A design has a `cipher`, `variant`, `shares` and `cost`, and may have
`published` figures."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sca_lab.reports.tables import Row, Table, at, published_sources, security_table, table_of

_FIRMWARE_FIGURES = {
    "Cycles": "cycles",
    "Cycles, slow generator": "cycles_slow_generator",
    "Cycles per byte": "cycles_per_byte",
    "Code (bytes)": "code_bytes",
    "RAM (bytes)": "ram_bytes",
    "Random words": "random_words",
    "Rounds": "rounds",
    "ANDs": "and_gates",
    "AND gadgets": "and_gadgets",
    "Squarings": "squarings",
}
_HARDWARE_FIGURES = {
    "Area (GE)": "area_ge",
    "Gates": "gates",
    "Flip-flops": "flip_flops",
    "Logic depth": "logic_depth",
    "Latency (cycles)": "cycles",
    "Cycles per round": "cycles_per_round",
    "Random bits per cycle": "random_bits_per_cycle",
    "LUTs": "luts",
    "Logic cells": "logic_cells",
    "Block RAMs": "block_rams",
    "Max. frequency (MHz)": "fmax_mhz",
}
_BY_SHARES = ("Cycles", "Cycles, slow generator", "RAM (bytes)", "Code (bytes)")
_IDENTITY = ("cipher", "variant", "operation", "message_bytes", "ad_bytes")


def is_firmware(design: Row) -> bool:
    return "cycle_method" in (design["cost"] or {})


def label(design: Row) -> str:
    """All that tells it from other designs, except the share count."""
    cipher, variant, operation, message, ad = map(design.get, _IDENTITY)
    parts = cipher, variant, operation, message and f"{message} bytes", ad and f"{ad} of data"
    return ", ".join(filter(None, parts))


def _distinct(designs: Sequence[Row]) -> list[Row]:
    return list({str([label(d), d["shares"], d["cost"], d.get("published")]): d for d in designs}.values())


def _caption(designs: Sequence[Row]) -> str:
    methods = {
        "area_method": "Hardware cost, estimated from synthesis. Area: ",
        "fpga_method": "Hardware on an FPGA: ",
        "cycle_method": "Firmware cost. Cycles are not measured. ",
    }
    said = dict.fromkeys(
        lead + d["cost"][key] for key, lead in methods.items() for d in designs if key in d["cost"]
    )
    quoted = [d for d in designs if is_firmware(d) or at("published", "area_ge")(d)]
    return " ".join(said) + published_sources(quoted)


def _speed_up(design: Row) -> float | None:
    published = design.get("published") or {}
    key = next((key for key in ("cycles", "cycles_per_byte") if published.get(key)), None)
    return published[key] / design["cost"][key] if key and design["cost"].get(key) else None


def cost_table(designs: Sequence[Row]) -> Table:
    def of(firmware: bool, *path: str) -> Any:
        return lambda design: at(*path)(design) if is_firmware(design) == firmware else None

    decrypts = any(design.get("operation") for design in designs)
    columns = {
        "Cipher": at("cipher"),
        "Variant": at("variant"),
        "Operation": lambda design: design.get("operation") or ("encrypt" if decrypts else None),
        "Message (bytes)": at("message_bytes"),
        "Parallelism": at("cost", "parallelism"),
        "Shares": at("shares"),
        **{title: of(False, "cost", key) for title, key in _HARDWARE_FIGURES.items()},
        **{title: of(True, "cost", key) for title, key in _FIRMWARE_FIGURES.items()},
        **{f"Published: {title}": of(True, "published", key) for title, key in _FIRMWARE_FIGURES.items()},
        "Published: Area (GE)": of(False, "published", "area_ge"),
        "Published / modelled cycles": _speed_up,
    }
    return table_of(_caption(designs), _distinct(designs), columns)


def by_design(designs: Sequence[Row]) -> dict[str, dict[int, Row]]:
    """The firmware among them, by its label and then by rising share count."""
    grouped: dict[str, dict[int, Row]] = defaultdict(dict)
    for design in filter(is_firmware, designs):
        grouped[label(design)][design["shares"]] = design
    return {name: dict(sorted(by_shares.items())) for name, by_shares in grouped.items()}


def shares_table(designs: Sequence[Row]) -> Table | None:
    """One column for each share count; None unless some firmware comes with several."""
    grouped = {name: by_shares for name, by_shares in by_design(designs).items() if len(by_shares) > 1}
    counts = sorted({count for by_shares in grouped.values() for count in by_shares})
    rows = [
        [title, name, source, *cells]
        for title in _BY_SHARES
        for name, by_shares in grouped.items()
        for source, part in (("this lab", "cost"), ("published", "published"))
        if any(cells := [at(part, _FIRMWARE_FIGURES[title])(by_shares.get(count, {})) for count in counts])
    ]
    header = ["Figure", "Design", "From", *(f"{count} share{'s' * (count > 1)}" for count in counts)]
    return Table(_caption([d for d in designs if is_firmware(d)]), header, rows) if rows else None


def tables_of(runs: Sequence[Row]) -> dict[str, Table]:
    """A comparison's, by the names of their files. Runs that only give costs have no table of attacks."""
    designs = [run for run in runs if run["cost"]]
    only_costs = len(designs) == len(runs) and not any(run["origin"] for run in runs)
    made = {
        "table": None if only_costs else security_table(runs),
        "cost": cost_table(designs) if designs else None,
        "shares": shares_table(designs),
    }
    return {stem: table for stem, table in made.items() if table}
