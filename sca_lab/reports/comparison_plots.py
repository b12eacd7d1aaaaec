"""The figures of a comparison."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sca_lab.reports import plots
from sca_lab.reports.plots import BLUE, GREY, ORANGE, RED, SERIES, Result, TimeAxis


def _short(name: str) -> str:
    return name if len(name) <= 40 else f"{name[:19]}…{name[-20:]}"


def _trace_panel(axes: Axes, results: Result) -> None:
    dataset = results["datasets"][
        results["tvla"]["dataset"] if results["tvla"] else next(iter(results["datasets"]))
    ]
    plots.draw_first_trace(axes, dataset)


def _snr_panel(axes: Axes, results: Result) -> None:
    survey = results["snr"]
    time, name = TimeAxis.of(results["datasets"][survey["dataset"]]), survey["signals"][0]["name"]
    for signal in survey["signals"]:
        if signal["name"] == name:
            axes.plot(
                time.of_curve(signal["curve"]),
                signal["curve"]["high"],
                color=SERIES[signal["share"] % len(SERIES)],
                linewidth=0.9,
            )
    axes.set(xlabel=time.label, ylabel="SNR", ylim=(0, None))
    axes.set_title(f"Each share of {name}, {survey['traces']:,} traces", loc="left")


def _tvla_panel(axes: Axes, results: Result) -> None:
    tvla = results["tvla"]
    time = TimeAxis.of(results["datasets"][tvla["dataset"]])
    for (order, test), colour in zip(tvla["orders"].items(), SERIES, strict=False):
        magnitude = np.maximum(test["curve"]["high"], np.negative(test["curve"]["low"]))
        axes.plot(
            time.of_curve(test["curve"]), magnitude, color=colour, linewidth=0.9, label=f"order {order}"
        )
    axes.axhline(tvla["threshold"], color=RED, linestyle="--", linewidth=1)
    axes.set(xlabel=time.label, ylabel="|t|", ylim=(0, 1.35 * axes.get_ylim()[1]))
    axes.set_title(f"t-test, {tvla['traces']:,} traces", loc="left")
    axes.legend(loc="upper right", ncols=4, columnspacing=0.8, handlelength=1, borderpad=0, borderaxespad=0.1)


def _rank_panel(axes: Axes, results: Result) -> None:
    plots.draw_key_rank(axes, results["sasca"])
    axes.set_title(f"Profiled attack on {results['sasca']['attacked_key_bits']} key bits", loc="left")


def run_panels(results: Result) -> Figure:
    """From top to bottom: a trace, the SNR, the t-tests and the key rank."""
    parts = {"datasets": _trace_panel, "snr": _snr_panel, "tvla": _tvla_panel, "sasca": _rank_panel}
    panels = [draw for part, draw in parts.items() if results[part]]
    figure = Figure(figsize=(4.8, 0.4 + 1.65 * len(panels)), layout="constrained")
    origins = " and ".join(sorted({dataset["origin"] for dataset in results["datasets"].values()}))
    figure.suptitle(f"{_short(results['name'])} ({origins})", fontsize=9.5, fontweight="bold")
    for draw, axes in zip(panels, figure.subplots(len(panels), squeeze=False)[:, 0], strict=True):
        draw(axes, results)
    return figure


def _mark(axes: Axes, row: int, count: Any, limit: int, colour: str) -> None:
    axes.plot(
        count or limit,
        row,
        "o" if count else ">",
        color=colour,
        markersize=6,
        fillstyle="full" if count else "none",
    )


def overview(runs: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(9.6, 1.1 + 0.26 * len(runs)), layout="constrained")
    counts = [("Traces to detect", "tvla", "detected_at"), ("Traces to rank 1", "sasca", "traces_to_rank_1")]
    counts = [count for count in counts if any(run[count[1]] for run in runs)] or counts[:1]
    for axes, (title, part, key) in zip(
        figure.subplots(1, len(counts), sharey=True, squeeze=False)[0], counts, strict=True
    ):
        for row, run in enumerate(runs):
            if run[part]:
                _mark(axes, row, run[part][key], run[part]["traces"], BLUE)
            if published := (run["published"] or {}).get(title.lower().replace(" ", "_")):
                beyond = isinstance(published, str)
                _mark(axes, row, None if beyond else published, int(published[1:]) if beyond else 0, ORANGE)
        axes.set_xlabel(title)
        if axes.has_data():
            plots.trace_counts(axes)
            axes.margins(x=0.06)
        axes.set_yticks(range(len(runs)), [_short(run["name"]) for run in runs])
        axes.set_ylim(len(runs) - 0.5, -0.5)
    legend = [(BLUE, "o", "full", "this lab"), (GREY, ">", "none", "not reached within so many")]
    legend += [(ORANGE, "o", "full", "published")] * any(run["published"] for run in runs)
    for colour, marker, fill, label in legend:
        axes.plot([], [], marker, color=colour, markersize=6, fillstyle=fill, label=label)
    figure.legend(loc="outside upper right", ncols=3)
    return figure
