"""The files of a comparison: its page, its tables, and its figures."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from sca_lab.reports import cost_tables, tables
from sca_lab.reports.html import write_page

OUTPUTS = (
    "report.html",
    "figures",
    *(f"{stem}.{suffix}" for stem in ("table", "cost", "shares") for suffix in tables.FORMATS),
)
_SUMMARIES = ("overview", "cycles-by-shares", "cycles-against-traces")
_MOST_FIGURES = 48


def write_comparison(comparison: dict[str, Any], runs: Iterable[dict[str, Any]], folder: Path) -> None:
    """`runs` are the full results behind the comparison's rows."""
    from sca_lab.reports import comparison_plots, cost_plots, plots

    rows, figures = comparison["runs"], folder / "figures"
    made = cost_tables.tables_of(rows)
    for stale in [*folder.iterdir(), *figures.glob("*")]:
        drawn = stale.parent == figures and stale.name.startswith(("run-", *_SUMMARIES))
        if drawn or (stale.name in OUTPUTS[2:] and stale.parent == folder):
            stale.unlink()
    for stem, table in made.items():
        tables.write_table(table, folder / stem)
    figures.mkdir(exist_ok=True)

    def kept(figure: Any, name: str) -> str:
        plots.save(figure, figures / name)
        return plots.inline_svg(figure)

    with plots.styled():
        panels = [
            (row, kept(comparison_plots.run_panels(results), f"run-{number}"))
            for number, (row, results) in enumerate(islice(zip(rows, runs, strict=True), _MOST_FIGURES), 1)
            if results["datasets"]
        ]
        drawn_figures = (
            comparison_plots.overview(rows[:_MOST_FIGURES]) if "table" in made else None,
            cost_plots.cycles_by_shares(rows),
            cost_plots.cycles_against_traces(rows),
        )
        summaries = {
            name: kept(figure, name) for name, figure in zip(_SUMMARIES, drawn_figures, strict=True) if figure
        }
        write_page(
            "comparison.html",
            comparison,
            folder / "report.html",
            tables=made,
            panels=panels,
            figures=summaries,
        )
