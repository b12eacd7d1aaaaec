"""The report's figures, as SVG text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

Result = dict[str, Any]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#555b66",
)
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, "#000000")
_MARKERS = "os^Dv*"
_WIDTH = 9.6  # inches
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sca-lab",
    "font.size": 9.5,
    "text.parse_math": False,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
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
    assert isinstance(axes.figure, Figure)
    return inline_svg(axes.figure)


def _svg_text(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()


def inline_svg(figure: Figure) -> str:
    svg = _svg_text(figure)
    # The page sets the size and the font, and HTML needs no namespaces.
    svg = re.sub(
        r"<svg[^>]*?(viewBox=\"[^\"]*\")[^>]*>", r'<svg \1 role="img">', svg[svg.index("<svg") :], count=1
    )
    return re.sub(r"font-family: [^;\"]*;?|(?<=\d\.\d\d)\d{4}(?= )", "", svg)


def save(figure: Figure, stem: Path) -> None:
    """As SVG for Markdown, and PDF for LaTeX."""
    stem.with_suffix(".svg").write_text(_svg_text(figure), encoding="utf-8")
    figure.set_layout_engine("none")  # it is laid out now, which took most of the time
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


class TimeAxis(NamedTuple):
    """Samples, or for a simulated netlist its cycles."""

    label: str
    first: int = 0
    channels: int = 1

    @classmethod
    def of(cls, dataset: Result) -> "TimeAxis":
        return (
            cls("Cycle", dataset["cycles"][0], dataset["channels"])
            if dataset.get("cycles")
            else cls("Sample")
        )

    def of_sample(self, sample: Any) -> Any:
        return self.first + sample // self.channels

    def of_curve(self, curve: Result) -> np.ndarray:
        return np.asarray(self.of_sample(curve["first"] + curve["step"] * np.arange(len(curve["high"]))))


def _draw_envelope(axes: Axes, curve: Result, time: TimeAxis, colour: str) -> None:
    positions = time.of_curve(curve)
    if curve["step"] == 1:
        axes.plot(
            positions, curve["high"], color=colour, linewidth=0.7, marker="o" if len(positions) < 50 else ""
        )
    elif len(positions) < 200:
        axes.vlines(
            positions, curve["low"], curve["high"], color=colour, linewidth=min(300 / len(positions), 12)
        )
        axes.margins(x=0.02)
    else:
        axes.fill_between(positions, curve["low"], curve["high"], color=colour, linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def trace_counts(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    axes.margins(x=0.02)
    axes.grid(alpha=0.25)


def _log_y(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())


def draw_first_trace(axes: Axes, dataset: Result) -> None:
    time = TimeAxis.of(dataset)
    if dataset.get("cycles"):
        axes.set(xlabel=time.label, ylabel="Transitions")
    elif dataset["window"] is not None or dataset["inputs"]:
        axes.set(xlabel="Sample (one for each instruction)", ylabel="ADC code")
    else:
        axes.set(xlabel=time.label, ylabel="Value" if dataset.get("preprocessing") else "Value as stored")
    _draw_envelope(axes, dataset["first_trace"], time._replace(channels=1), GREY)


def sample_trace(dataset: Result) -> str:
    axes = _axes(2.1, "", "")
    draw_first_trace(axes, dataset)
    return _svg(axes)


def t_curve(test: Result, threshold: float, dataset: Result) -> str:
    time = TimeAxis.of(dataset)
    axes = _axes(2.4, time.label, "t")
    _draw_envelope(axes, test["curve"], time, BLUE)
    axes.axhline(threshold, color=RED, linestyle="--", linewidth=1, label=f"threshold ±{threshold:.2f}")
    axes.axhline(-threshold, color=RED, linestyle="--", linewidth=1)
    if test["leaks"]:
        axes.plot(
            time.of_sample(test["sample"]),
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
    for (name, test), colour, marker in zip(tests.items(), SERIES, _MARKERS, strict=False):
        axes.plot(
            test["growth"]["traces"],
            np.maximum(test["growth"]["max_abs_t"], 0.1),
            color=colour,
            marker=marker,
            label=name,
        )
    growth = next(iter(tests.values()))["growth"]
    axes.plot(growth["traces"], growth["threshold"], color=RED, linestyle="--", label="threshold")
    trace_counts(axes)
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
    bar.ax.axhline(pairs["threshold"], color=RED, linewidth=2)
    return _svg(axes)


def snr_curves(survey: Result, dataset: Result) -> str:
    """One row for each signal, all on one scale."""
    names, time = list(dict.fromkeys(signal["name"] for signal in survey["signals"])), TimeAxis.of(dataset)
    axes = _axes(
        0.9 + max(0.36 * len(names), 1.5), time.label, "", left=max(0.75, 0.2 + 0.075 * max(map(len, names)))
    )
    shares = 1 + max(signal["share"] for signal in survey["signals"])
    for signal in survey["signals"]:
        heights = np.array(signal["curve"]["high"]) / max(survey["max"], 1e-30) * 0.9 - names.index(
            signal["name"]
        )
        labelled = signal["name"] == names[0] and 1 < shares <= len(SERIES)
        style = {
            "color": SERIES[signal["share"] % len(SERIES)],
            "label": f"share {signal['share']}" if labelled else None,
        }
        axes.plot(time.of_curve(signal["curve"]), heights, linewidth=0.9, **style)  # type: ignore[arg-type]
    axes.set_yticks(-np.arange(len(names)), names)
    axes.set_ylim(0.85 - len(names), 1)
    return _svg(axes, legend=1 < shares <= len(SERIES))


def draw_key_rank(axes: Axes, sasca: Result) -> None:
    axes.set(xlabel="Attack traces", ylabel="Key rank (log₂)")
    growth = sasca["growth"]
    axes.fill_between(
        growth["traces"],
        growth["log2_lower"],
        growth["log2_upper"],
        color=SKY,
        alpha=0.5,
        linewidth=0,
        label="bounds",
    )
    axes.plot(
        growth["traces"], growth["log2_key_rank"], color=BLUE, marker="o", label="mean over the attacks"
    )
    axes.set_ylim(-0.03 * sasca["attacked_key_bits"], 1.03 * sasca["attacked_key_bits"])
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 8, 10]))
    trace_counts(axes)


def key_rank(sasca: Result) -> str:
    axes = _axes(3.0, "", "")
    draw_key_rank(axes, sasca)
    return _svg(axes, legend=True)


def word_ranks(counts: list[int], ranks: list[list[float]]) -> str:
    axes = _axes(2.5, "Attack traces", "Rank of each word")
    axes.plot(counts, ranks, color=BLUE, alpha=0.45, linewidth=0.9)
    trace_counts(axes)
    if np.max(ranks) > 32:
        _log_y(axes)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _svg(axes)


def cpa_peaks(cpa: Result) -> str:
    axes, words = _axes(2.5, "Key word", "Peak |r|"), np.arange(len(cpa["guesses"]))
    axes.bar(words - 0.2, np.abs(cpa["peak_r"]), 0.4, color=BLUE, label="best guess")
    axes.bar(words + 0.2, cpa["runner_up_r"], 0.4, color=ORANGE, label="next best")
    axes.axhline(cpa["significant_r"], color=RED, linestyle="--", linewidth=1, label="limit of chance")
    axes.set_xticks(words)
    return _svg(axes, legend=True)
