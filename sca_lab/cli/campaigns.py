"""Commands that take a campaign."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import sca_lab
from sca_lab.cli.common import json_option, show
from sca_lab.reports import text

gate_option = click.option("--gate", is_flag=True, help="Exit with 3 on leakage and 4 if inconclusive.")


def _campaign_command(function: Callable[..., None]) -> click.Command:
    decorators = (
        json_option,
        click.option("--set", "overrides", multiple=True, metavar="a.b=VALUE", help="Change one setting."),
        click.option("--out", metavar="DIR", help="The run folder.  [default: runs/NAME]"),
        click.argument("campaign"),
    )
    for decorate in decorators:
        function = decorate(function)
    return click.command(function)


def _conclude(results: Any, written: str, as_json: bool, gate: bool) -> None:
    from sca_lab.campaign.verdict import GATE_EXIT_CODES, INVALID

    lines = text.comparison if "runs" in results else text.verdict
    show(results, as_json, lambda results: [*lines(results), "", f"Wrote {results.folder / written}"])
    if results.verdict == INVALID and as_json:
        click.echo(f"Error: {results['reason']}", err=True)
    if gate or results.verdict == INVALID:
        raise SystemExit(GATE_EXIT_CODES[results.verdict])


@_campaign_command
@gate_option
def run(campaign: str, out: str | None, overrides: tuple[str, ...], as_json: bool, gate: bool) -> None:
    """Acquire, analyse and report. Running again resumes.

    CAMPAIGN is a YAML file, the name of a shipped campaign (see `sca-lab targets`), or a run folder.
    """
    _conclude(sca_lab.run(campaign, out, overrides), "report.html", as_json, gate)


@_campaign_command
def check(campaign: str, out: str | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """Validate a campaign and say what it would do."""
    show(sca_lab.check(campaign, out, overrides), as_json, text.preview)


@_campaign_command
def acquire(campaign: str, out: str | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """First stage of run: record the stored datasets."""
    stores = {name: path and str(path) for name, path in sca_lab.acquire(campaign, out, overrides).items()}
    show(
        stores,
        as_json,
        lambda _: (f"{name}: {path or 'read during analysis'}" for name, path in stores.items()),
    )


@_campaign_command
@gate_option
def analyze(campaign: str, out: str | None, overrides: tuple[str, ...], as_json: bool, gate: bool) -> None:
    """Second stage of run: write results.json."""
    _conclude(sca_lab.analyze(campaign, out, overrides), "results.json", as_json, gate)


@_campaign_command
def report(campaign: str, out: str | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """Last stage of run: write report.html."""
    show(
        {"report": str(sca_lab.report(campaign, out, overrides))},
        as_json,
        lambda done: [f"Wrote {done['report']}"],
    )


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN_DIR...")
@click.option("--out", required=True, metavar="DIR", help="The folder for the tables, figures and report.")
@json_option
def compare(runs: tuple[str, ...], out: str, as_json: bool) -> None:
    """Put finished runs side by side, in HTML, CSV, Markdown and LaTeX."""
    results = sca_lab.compare(runs, out)
    show(results, as_json, lambda _: [*text.comparison(results), "", f"Wrote {Path(out, 'report.html')}"])
