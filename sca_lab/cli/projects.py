"""The command that starts a project."""

import shlex
from pathlib import Path

import click

import sca_lab


@click.command()
@click.argument("folder", default=".")
@click.option(
    "--example",
    default="c",
    show_default=True,
    metavar="NAME",
    help="c, verilog, table-aes, risc-v or dom-sbox.",
)
def init(folder: str, example: str) -> None:
    """Write a small working project to edit: code, a manifest and a campaign."""
    files = sca_lab.init(folder, example)
    click.echo(f"Wrote {', '.join(file.name for file in files)}. Next:")
    if Path(folder) != Path():
        click.echo(f"  cd {shlex.quote(folder)}")
    if Path(folder, "Makefile") in files:
        click.echo("  make")
    click.echo("  sca-lab run campaign.yaml")
