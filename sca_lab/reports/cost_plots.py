"""Figures of what firmware costs, and of what that buys."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, NullLocator

from sca_lab.reports.cost_tables import by_design
from sca_lab.reports.plots import GREY, SERIES, Result

_MOST_DESIGNS = 30


def _styles() -> Any:
    return cycle({"color": colour, "marker": marker} for marker in "os^Dv" for colour in SERIES)


def _log_axes(height: float, x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(9.6, height), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label, xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(EngFormatter(sep=""))
        axis.set_minor_formatter(NullFormatter())
    axes.margins(0.05)
    axes.grid(color="#e4e6ea", linewidth=0.6)
    return axes


def _with_legend(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    axes.figure.legend(loc="outside right upper", fontsize=8.5)
    return axes.figure


def cycles_by_shares(runs: Sequence[Result]) -> Figure | None:
    designs = [(name, rows) for name, rows in by_design(runs).items() if len(rows) > 1][:_MOST_DESIGNS]
    if not designs:
        return None
    axes = _log_axes(max(4.4, 0.6 + 0.19 * len(designs)), "Shares", "Cycles (this lab's are modelled)")
    for (name, rows), style in zip(designs, _styles(), strict=False):
        axes.plot(list(rows), [row["cost"]["cycles"] for row in rows.values()], label=name, **style)
        published = {
            n: cycles for n, row in rows.items() if (cycles := (row["published"] or {}).get("cycles"))
        }
        if published:
            axes.plot(
                list(published),
                list(published.values()),
                "--",
                label="    as published",
                fillstyle="none",
                **style,
            )
    counts = sorted({count for _, rows in designs for count in rows})
    axes.set_xticks(counts, list(map(str, counts)))
    axes.xaxis.set_minor_locator(NullLocator())
    return _with_legend(axes)


def cycles_against_traces(runs: Sequence[Result]) -> Figure | None:
    designs = list(by_design([run for run in runs if run["sasca"]]).items())[:_MOST_DESIGNS]
    if not designs:
        return None
    origins = " and ".join(sorted({run["origin"] for run in runs if run["sasca"]}))
    axes = _log_axes(5.6, "Cycles (modelled)", f"Traces to rank 1 ({origins})")
    for (name, rows), style in zip(designs, _styles(), strict=False):
        points = [
            (row["cost"]["cycles"], row["sasca"]["traces_to_rank_1"] or row["sasca"]["traces"])
            for row in rows.values()
        ]
        axes.plot(*zip(*points, strict=True), label=name, linewidth=0.7, markersize=6, **style)
        for point, (count, row) in zip(points, rows.items(), strict=True):
            text = f"{count}" + ("" if row["sasca"]["traces_to_rank_1"] else " ↑")
            axes.annotate(text, point, xytext=(5, -3), textcoords="offset points", fontsize=7.5, color=GREY)
    axes.set_title("Each point has its share count; ↑ means not reached within so many traces", loc="left")
    return _with_legend(axes)
