"""Commands about the implementations themselves."""

from itertools import product
from pathlib import Path
from typing import Any

import click

import sca_lab
from sca_lab.cli.common import json_option, show
from sca_lab.reports import build_text, cost_tables, tables, text


@click.command()
@json_option
def targets(as_json: bool) -> None:
    """List the ciphers, their implementations and the shipped campaigns."""
    from sca_lab.targets.catalogue import catalogue

    show(catalogue(), as_json, text.catalogue)


@click.command()
@click.argument("vectors")
@click.option("--platform", metavar="NAME", help="python, cortex-m4 or rtl.  [default: python]")
@click.option("--shares", type=int, default=2, show_default=True, help="For firmware and RTL.")
@click.option("--variant", metavar="NAME", help="[default: all; on ice40, the first that fits]")
@click.option("--board", metavar="NAME", help="ice40: over the serial pins of the mapped netlist.")
@json_option
def kat(
    vectors: str, platform: str | None, shares: int, variant: str | None, board: str | None, as_json: bool
) -> None:
    """Run known-answer vectors from a JSON file."""
    outcome = sca_lab.kat(vectors, platform, shares, variant, board)
    show(outcome, as_json, lambda _: [*build_text.variants_tried(outcome), *text.known_answers(outcome)])
    if outcome["failed"] or not outcome["passed"]:
        raise SystemExit(1)


_platform_option = click.option(
    "--platform", metavar="NAME", help="cortex-m4 or rtl.  [default: the board's, or the first that has it]"
)


@click.command()
@click.argument("cipher")
@_platform_option
@click.option("--shares", type=int, help="[default: 2]")
@click.option("--variant", metavar="NAME", help="[default: the first; on ice40, the first that fits]")
@click.option("--board", metavar="NAME", help="ice40, cw305 or cw305-35t.")
@click.option("--out", metavar="DIR", help="[default: a folder in builds/]")
@json_option
def build(as_json: bool, **choices: Any) -> None:
    """Write a bitstream, netlist or ELF file. CIPHER is a name or a manifest."""
    show(sca_lab.build(**choices), as_json, build_text.lines)


@click.command()
@click.argument("ciphers", nargs=-1, required=True, metavar="CIPHER...")
@_platform_option
@click.option("--shares", type=int, multiple=True, help="May be repeated.  [default: 2]")
@click.option(
    "--variant", "variants", multiple=True, metavar="NAME", help="May be repeated.  [default: the first]"
)
@click.option("--operation", default="encrypt", show_default=True, metavar="NAME", help="Or decrypt.")
@click.option("--bytes", "message_bytes", type=int, help="Of a mode's message.  [default: 128]")
@click.option("--board", metavar="NAME", help="ice40 adds LUTs and the frequency after place and route.")
@click.option("--out", metavar="DIR", help="Also write cost.csv, cost.md and cost.tex there.")
@json_option
def cost(
    ciphers: tuple[str, ...],
    platform: str | None,
    shares: tuple[int, ...],
    variants: tuple[str, ...],
    operation: str,
    message_bytes: int | None,
    board: str | None,
    out: str | None,
    as_json: bool,
) -> None:
    """Time, size and randomness of firmware or hardware. CIPHER is a name or a manifest."""
    designs = [
        sca_lab.cost(cipher, platform, count, variant, operation, message_bytes, board)
        for cipher, variant, count in product(ciphers, variants or [None], shares or [None])
    ]
    table = cost_tables.cost_table([design | {"cost": design} for design in designs])
    if out:
        tables.write_table(table, Path(out, "cost"), replace=False)
    show(designs[0] if len(designs) == 1 else {"designs": designs}, as_json, lambda _: text.table(table))
