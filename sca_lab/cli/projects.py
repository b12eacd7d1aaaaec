"""The command that starts a project."""

import shlex
from pathlib import Path

import click

import sca_lab
from sca_lab.cli.common import json_option, show


@click.command()
@click.argument("folder", default=".")
@click.option(
    "--example",
    default="c",
    show_default=True,
    metavar="NAME",
    help="c, verilog, table-aes, risc-v or dom-sbox.",
)
@json_option
def init(folder: str, example: str, as_json: bool) -> None:
    """Write a small working project to edit: code, a manifest and a campaign."""
    files = sca_lab.init(folder, example)
    steps = [
        *[f"cd {shlex.quote(folder)}"] * (Path(folder) != Path()),
        *["make"] * (Path(folder, "Makefile") in files),
        "sca-lab run campaign.yaml",
    ]
    said = [f"Wrote {', '.join(file.name for file in files)}. Next:", *(f"  {step}" for step in steps)]
    show({"files": list(map(str, files))}, as_json, lambda _: said)
