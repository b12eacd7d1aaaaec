"""The figure of `sca-lab info --plot`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from sca_lab.reports.plots import BLUE, GREY, RED, SERIES, Result, styled
from sca_lab.support.errors import InputError
from sca_lab.traces.overview import Overview

_SUFFIXES = (".png", ".svg", ".pdf")


def plot_traces(view: Overview, about: Result, path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot draw {path}: its name must end in one of {', '.join(_SUFFIXES)}.")
    scale = about.get("scale", {})
    gain, offset, unit = scale.get("gain", 1), scale.get("offset", 0), scale.get("unit")
    suffix = f" ({unit})" if unit else ""
    with styled():
        figure = Figure(figsize=(11, 6.5), layout="constrained")
        top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=(2, 1, 1))
        figure.suptitle(f"{Path(about['name']).name}: {about['traces']:,} {about['origin']} traces")
        for number, (trace, colour) in enumerate(zip(view.traces, SERIES, strict=False)):
            top.plot(
                view.samples, trace * gain + offset, color=colour, linewidth=0.6, label=f"trace {number}"
            )
        if len(marked := view.samples[view.not_finite]):
            edge = top.get_xaxis_transform()
            top.plot(marked, np.full(len(marked), 0.98), "v", color=RED, transform=edge, label="not finite")
        figure.legend(loc="outside lower center", ncols=6)
        middle.plot(view.samples, view.mean * gain + offset, color=BLUE, linewidth=0.6)
        bottom.plot(view.samples, view.deviation * abs(gain), color=GREY, linewidth=0.6)
        top.set(ylabel=f"Value{suffix}")
        middle.set(ylabel=f"Mean of {view.averaged:,}{suffix}")
        bottom.set(ylabel=f"Deviation{suffix}", xlabel="Sample")
        if (interval := scale.get("sample_interval")) and scale.get("time_unit") == "s":
            start = scale.get("start", 0)
            to_time = (lambda sample: start + sample * interval, lambda time: (time - start) / interval)
            top.secondary_xaxis("top", functions=to_time).xaxis.set_major_formatter(EngFormatter("s"))
        figure.savefig(path, dpi=130)
