"""Commands that make and inspect stores."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import sca_lab
from sca_lab.cli.common import field_option, json_option, parse_fields, show, show_notes
from sca_lab.reports import text
from sca_lab.support.errors import InputError, InvalidData, LabError


@click.command("import")
@click.argument("source")
@click.argument("store")
@field_option
@click.option(
    "--origin", type=click.Choice(["measured", "simulated"]), help="How the traces were made, for reports."
)
@json_option
def import_(source: str, store: str, fields: tuple[str, ...], origin: Any, as_json: bool) -> None:
    """Copy a trace file or folder into a store.

    It reads ChipWhisperer projects (.cwp, .zip), .trs, .ets, HDF5, .npy, .npz, .mat, LeCroy .trc,
    Tektronix .wfm, CSV, zarr, and folders with a file for each trace.

    \b
    Arrays with their usual names are found by themselves. For the rest:
      sca-lab import traces.npy out.zarr --field plaintext=textin.npy
      sca-lab import set.trs out.zarr --field plaintext=0:16 --field ciphertext=16:32
      sca-lab import captures/ out.zarr --field plaintext=inputs.txt
    """
    from sca_lab.traces.store_writer import write_store

    show_notes(False)
    opened = sca_lab.open_traces(source, parse_fields(fields), origin)
    notes = opened.describe().get("notes", [])
    show(_about(write_store(opened, store)) | {"notes": notes}, as_json, _dataset_lines)


@click.command()
@click.argument("store")
@click.argument("file")
@field_option
@json_option
def export(store: str, file: str, fields: tuple[str, ...], as_json: bool) -> None:
    """Write a store or trace file as .trs, .h5, .ets or .npz, keeping every value."""
    show(sca_lab.export_traces(store, file, parse_fields(fields)), as_json, _export_lines)


@click.command()
@click.argument("store")
@field_option
@click.option(
    "--plot",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Draw traces, their mean and their spread, as .png, .svg or .pdf.  [default: STORE's name, .png]",
)
@click.option("--samples", metavar="START:STOP", help="Plot only these samples.")
@json_option
def info(store: str, fields: tuple[str, ...], plot: str | None, samples: str | None, as_json: bool) -> None:
    """Say what a store or trace file holds."""
    show_notes(False)
    if samples and plot is None:
        raise InputError("--samples chooses what to plot. Add --plot.")
    source = sca_lab.open_traces(store, parse_fields(fields))
    about = _about(source)
    if plot is not None:
        about["plot"] = str(_plot(source, plot, samples))
    show(about, as_json, _dataset_lines)


def _plot(source: Any, file: str, samples: str | None) -> Path:
    from sca_lab.reports.trace_plot import plot_traces
    from sca_lab.support.settings import parse_span
    from sca_lab.traces.overview import overview

    try:
        window = source.sample_range(parse_span(samples) if samples else None)
    except ValueError as error:
        raise InputError(f"--samples: {error}") from None
    path = Path(file or f"{Path(source.name).resolve().stem}.png")
    if not file and path.exists():
        raise InputError(f"{path} exists. To replace it, or to choose another name, use --plot FILE.")
    plot_traces(overview(source, window), source.describe(), path)
    return path


def _about(source: Any) -> dict[str, Any]:
    """With the groups that a t-test would take, if any."""
    from sca_lab.tvla import groups

    about = source.describe()
    if source.n_traces and "fields" in about["provenance"]:  # the traces came from a file
        with suppress(LabError):
            about["groups"] = groups.choose(source).description
    return dict(about)


def _dataset_lines(about: dict[str, Any]) -> Iterator[str]:
    yield from text.dataset(about)
    scale = about.get("scale", {})
    if interval := scale.get("sample_interval"):
        unit = scale.get("time_unit", "")
        rate = f" ({1e-6 / interval:,.6g} MS/s)" * (unit == "s")
        yield f"Sample interval: {f'{interval:.6g} {unit}'.strip()}{rate}."
    if "gain" in scale:
        yield f"{scale.get('unit', 'Value')} = sample × {scale['gain']:.6g} + {scale.get('offset', 0):.6g}"
    elif "unit" in scale:
        yield f"Unit: {scale['unit']}."
    if "groups" in about:
        yield f"Groups for a t-test: {about['groups']}."
    yield from about.get("notes", [])
    if "plot" in about:
        yield f"Plot: {about['plot']}"


def _export_lines(about: dict[str, Any]) -> Iterator[str]:
    yield f"{about['file']}: {about['traces']:,} traces × {about['samples']:,} samples, {about['dtype']}"
    if about["fields"]:
        yield f"Fields: {', '.join(about['fields'].values())}"


@click.command()
@click.argument("store")
@json_option
def verify(store: str, as_json: bool) -> None:
    """Check every file of a store against its checksum."""
    from sca_lab.traces.store import Store

    try:
        opened = Store(store)
        outcome = {"traces": opened.n_traces, "complete": opened.is_complete}
        damage = [str(error) for error in opened.damage()]
    except InvalidData as error:
        outcome, damage = {}, [str(error)]
    show({"store": store, "intact": not damage, **outcome, "damage": damage}, as_json, text.verification)
    if damage:
        raise SystemExit(1)
