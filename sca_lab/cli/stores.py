"""Commands that make and inspect stores."""

from typing import Any

import click

import sca_lab
from sca_lab.cli.common import field_option, json_option, parse_fields, show
from sca_lab.reports import text
from sca_lab.support.errors import InvalidData


@click.command("import")
@click.argument("source")
@click.argument("store")
@field_option
@click.option(
    "--origin", type=click.Choice(["measured", "simulated"]), help="How the traces were made, for reports."
)
@json_option
def import_(source: str, store: str, fields: tuple[str, ...], origin: Any, as_json: bool) -> None:
    """Copy a .npy, HDF5, ETS or TRS file into a store.

    \b
    Arrays with their usual names are found by themselves. For the rest:
      sca-lab import traces.npy out.zarr --field plaintext=textin.npy
      sca-lab import set.trs out.zarr --field plaintext=0:16 --field ciphertext=16:32
    """
    show(sca_lab.import_traces(source, store, parse_fields(fields), origin).describe(), as_json, text.dataset)


@click.command()
@click.argument("store")
@field_option
@json_option
def info(store: str, fields: tuple[str, ...], as_json: bool) -> None:
    """Say what a store or trace file holds."""
    show(sca_lab.open_traces(store, parse_fields(fields)).describe(), as_json, text.dataset)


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
