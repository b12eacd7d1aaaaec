"""The files of a comparison: its page, its tables, and one figure for each run."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from sca_lab.reports import tables
from sca_lab.reports.html import write_page

OUTPUTS = (
    "report.html",
    "figures",
    *(f"{stem}.{suffix}" for stem in ("table", "cost") for suffix in tables.FORMATS),
)
_MOST_FIGURES = 48


def write_comparison(comparison: dict[str, Any], runs: Iterable[dict[str, Any]], folder: Path) -> None:
    """`runs` are the full results behind the comparison's rows."""
    from sca_lab.reports import comparison_plots, plots

    rows, figures = comparison["runs"], folder / "figures"
    made = {"table": tables.security_table(rows)}
    if designs := [row for row in rows if row["cost"]]:
        made["cost"] = tables.cost_table(designs)
    for stale in (*folder.glob("cost.*"), *figures.glob("run-*")):
        if stale.parent == figures or stale.name in OUTPUTS:
            stale.unlink()
    for stem, table in made.items():
        tables.write_table(table, folder / stem)
    figures.mkdir(exist_ok=True)
    with plots.styled():
        panels = []
        for number, (row, results) in enumerate(islice(zip(rows, runs, strict=True), _MOST_FIGURES), 1):
            if results["datasets"]:
                figure = comparison_plots.run_panels(results)
                plots.save(figure, figures / f"run-{number}")
                panels.append((row, plots.inline_svg(figure)))
        overview = comparison_plots.overview(rows[:_MOST_FIGURES])
        plots.save(overview, figures / "overview")
        write_page(
            "comparison.html",
            comparison,
            folder / "report.html",
            tables=made,
            panels=panels,
            overview=plots.inline_svg(overview),
        )
