"""The report's figures, as SVG text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

Result = dict[str, Any]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#555b66",
)
_SERIES = (_BLUE, _ORANGE, _GREEN, _PINK, _SKY, "#000000")
_MARKERS = "os^Dv*"
_WIDTH = 9.6  # inches
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sca-lab",
    "font.size": 9.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.xmargin": 0.005,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.4,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def _axes(
    height: float, x_label: str, y_label: str, width: float = _WIDTH, left: float = 0.75, right: float = 0.15
) -> Axes:
    """Margins are fixed, in inches, so that the sample axes of different figures line up."""
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((left / width, 0.48 / height, 1 - (left + right) / width, 1 - 0.74 / height))
    axes.set(xlabel=x_label, ylabel=y_label)
    return axes


def _svg(axes: Axes, legend: bool = False) -> str:
    if legend:
        axes.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=6,
            borderaxespad=0,
            borderpad=0.2,
            columnspacing=1.2,
        )
    text = io.StringIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    # The page sets the size and the font, and HTML needs no namespaces.
    svg = re.sub(
        r"<svg[^>]*?(viewBox=\"[^\"]*\")[^>]*>", r'<svg \1 role="img">', svg[svg.index("<svg") :], count=1
    )
    return re.sub(r"font-family: [^;\"]*;?|(?<=\d\.\d\d)\d{4}(?= )", "", svg)


def _positions(curve: Result) -> np.ndarray:
    return curve["first"] + curve["step"] * np.arange(len(curve["high"]))


def _draw_envelope(axes: Axes, curve: Result, colour: str) -> None:
    if curve["step"] == 1:
        axes.plot(_positions(curve), curve["high"], color=colour, linewidth=0.7)
    else:
        axes.fill_between(_positions(curve), curve["low"], curve["high"], color=colour, linewidth=0.6)


def _trace_counts(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    axes.margins(x=0.02)
    axes.grid(alpha=0.25)


def _log_y(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())


def sample_trace(dataset: Result) -> str:
    simulated = dataset["window"] is not None or dataset["inputs"]
    axes = _axes(
        2.1,
        "Sample (one for each instruction)" if simulated else "Sample",
        "ADC code" if simulated else "Value as stored",
    )
    _draw_envelope(axes, dataset["first_trace"], _GREY)
    return _svg(axes)


def t_curve(test: Result, threshold: float) -> str:
    axes = _axes(2.4, "Sample", "t")
    _draw_envelope(axes, test["curve"], _BLUE)
    axes.axhline(threshold, color=_RED, linestyle="--", linewidth=1, label=f"threshold ±{threshold:.2f}")
    axes.axhline(-threshold, color=_RED, linestyle="--", linewidth=1)
    if test["leaks"]:
        axes.plot(
            test["sample"],
            test["t"],
            "o",
            markersize=8,
            markerfacecolor="none",
            color="black",
            label="strongest",
        )
    reach = 1.15 * max(threshold, test["max_abs_t"])
    axes.set_ylim(-reach, reach)
    return _svg(axes, legend=True)


def t_growth(tvla: Result) -> str:
    axes = _axes(3.0, "Traces", "Largest |t|")
    tests = {f"order {order}": test for order, test in tvla["orders"].items()}
    tests |= {name: tvla[name] for name in ("pairs", "timing") if tvla[name]}
    for (name, test), colour, marker in zip(tests.items(), _SERIES, _MARKERS, strict=False):
        axes.plot(
            test["growth"]["traces"],
            np.maximum(test["growth"]["max_abs_t"], 0.1),
            color=colour,
            marker=marker,
            label=name,
        )
    growth = next(iter(tests.values()))["growth"]
    axes.plot(growth["traces"], growth["threshold"], color=_RED, linestyle="--", label="threshold")
    _trace_counts(axes)
    if max(test["max_abs_t"] for test in tests.values()) > 60:
        _log_y(axes)
    else:
        axes.set_ylim(bottom=0)
    return _svg(axes, legend=True)


def pair_map(pairs: Result) -> str:
    axes = _axes(4.3, "Later sample", "Earlier sample", width=5.6, right=1.1)
    cells = np.array(pairs["map"]["max_abs_t"])
    first, stop = pairs["map"]["first"], pairs["map"]["first"] + pairs["map"]["step"] * len(cells)
    shown = np.ma.masked_where(np.tri(len(cells), k=-1, dtype=bool), cells)
    top = max(cells.max(), 1.2 * pairs["threshold"])
    image = axes.imshow(
        shown,
        cmap="Blues",
        vmin=0,
        vmax=top,
        origin="lower",
        extent=(first, stop, first, stop),
        aspect="auto",
        interpolation="none",
    )
    bar = axes.figure.colorbar(
        image, cax=axes.inset_axes((1.04, 0, 0.04, 1)), label="Largest |t| (the line is the threshold)"
    )
    bar.ax.axhline(pairs["threshold"], color=_RED, linewidth=2)
    return _svg(axes)


def snr_curves(survey: Result) -> str:
    """One row for each signal, all on one scale."""
    names = list(dict.fromkeys(signal["name"] for signal in survey["signals"]))
    axes = _axes(
        0.9 + max(0.36 * len(names), 1.5), "Sample", "", left=max(0.75, 0.2 + 0.075 * max(map(len, names)))
    )
    shares = 1 + max(signal["share"] for signal in survey["signals"])
    for signal in survey["signals"]:
        heights = np.array(signal["curve"]["high"]) / max(survey["max"], 1e-30) * 0.9 - names.index(
            signal["name"]
        )
        labelled = signal["name"] == names[0] and 1 < shares <= len(_SERIES)
        style = {
            "color": _SERIES[signal["share"] % len(_SERIES)],
            "label": f"share {signal['share']}" if labelled else None,
        }
        axes.plot(_positions(signal["curve"]), heights, linewidth=0.9, **style)  # type: ignore[arg-type]
    axes.set_yticks(-np.arange(len(names)), names)
    axes.set_ylim(0.85 - len(names), 1)
    return _svg(axes, legend=1 < shares <= len(_SERIES))


def key_rank(sasca: Result) -> str:
    axes, growth = _axes(3.0, "Attack traces", "Key rank (log₂)"), sasca["growth"]
    axes.fill_between(
        growth["traces"],
        growth["log2_lower"],
        growth["log2_upper"],
        color=_SKY,
        alpha=0.5,
        linewidth=0,
        label="bounds",
    )
    axes.plot(
        growth["traces"], growth["log2_key_rank"], color=_BLUE, marker="o", label="mean over the attacks"
    )
    axes.set_ylim(-0.03 * sasca["attacked_key_bits"], 1.03 * sasca["attacked_key_bits"])
    axes.set_yticks(np.linspace(0, sasca["attacked_key_bits"], 5))
    _trace_counts(axes)
    return _svg(axes, legend=True)


def word_ranks(counts: list[int], ranks: list[list[float]]) -> str:
    axes = _axes(2.5, "Attack traces", "Rank of each word")
    axes.plot(counts, ranks, color=_BLUE, alpha=0.45, linewidth=0.9)
    _trace_counts(axes)
    if np.max(ranks) > 32:
        _log_y(axes)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _svg(axes)


def cpa_peaks(cpa: Result) -> str:
    axes, words = _axes(2.5, "Key word", "Peak |r|"), np.arange(len(cpa["guesses"]))
    axes.bar(words - 0.2, np.abs(cpa["peak_r"]), 0.4, color=_BLUE, label="best guess")
    axes.bar(words + 0.2, cpa["runner_up_r"], 0.4, color=_ORANGE, label="next best")
    axes.axhline(cpa["significant_r"], color=_RED, linestyle="--", linewidth=1, label="limit of chance")
    axes.set_xticks(words)
    return _svg(axes, legend=True)
