"""Commands about the implementations themselves."""

import click

import sca_lab
from sca_lab.cli.common import json_option, show
from sca_lab.reports import text


@click.command()
@json_option
def targets(as_json: bool) -> None:
    """List the ciphers, their firmware and the shipped campaigns."""
    from sca_lab.targets.catalogue import catalogue

    show(catalogue(), as_json, text.catalogue)


@click.command()
@click.argument("vectors")
@click.option("--platform", default="python", show_default=True, metavar="NAME", help="python or cortex-m4.")
@click.option("--shares", type=int, default=2, show_default=True, help="For firmware.")
@click.option("--variant", metavar="NAME", help="For firmware: hardened (the default) or plain.")
@json_option
def kat(vectors: str, platform: str, shares: int, variant: str | None, as_json: bool) -> None:
    """Run known-answer vectors from a JSON file."""
    outcome = sca_lab.kat(vectors, platform, shares, variant)
    show(outcome, as_json, text.known_answers)
    if outcome["failed"] or not outcome["passed"]:
        raise SystemExit(1)
