"""Commands that run one analysis on a store or trace file, without a campaign."""

from collections.abc import Callable
from typing import Any

import click

import sca_lab
from sca_lab.cli.common import field_option, json_option, parse_fields, show
from sca_lab.reports import text


def _analysis_command(function: Callable[..., None]) -> click.Command:
    decorators = (
        json_option,
        field_option,
        click.option("--samples", metavar="START:STOP", help="Use only these samples."),
        click.option(
            "--cipher", metavar="NAME", help="See `sca-lab targets`. A simulated store knows its own."
        ),
        click.argument("store"),
    )
    for decorate in decorators:
        function = decorate(function)
    return click.command(function)


def _open(store: str, fields: tuple[str, ...], cipher: str | None) -> tuple[Any, Any]:
    source = sca_lab.open_traces(store, parse_fields(fields))
    name = cipher or source.cipher_name
    if name and source.cipher_name not in (None, name.lower()):
        raise sca_lab.InputError(f"{store} holds traces of {source.cipher_name}. Leave --cipher out.")
    return source, sca_lab.ciphers.get(name) if name else None


@_analysis_command
@click.option("--orders", metavar="1,2", help="Orders to test, from 1 to 4.  [default: 1,2]")
@click.option(
    "--groups",
    metavar="NAME[BYTE].BIT",
    help="What parts the traces.  [default: the group field, or inferred]",
)
@click.option("--pairs", metavar="START:STOP", help="Also test all pairs of these samples.")
@click.option("--alpha", metavar="P", help="Chance of a false alarm over all tests.  [default: 1e-5]")
def tvla(store: str, cipher: str | None, fields: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Welch's t-test between two groups of traces."""
    from sca_lab.tvla import assess, groups
    from sca_lab.tvla.settings import TvlaSettings

    selector, orders, pairs = (options.pop(name) for name in ("groups", "orders", "pairs"))
    settings = TvlaSettings.from_arguments(
        orders=orders and orders.split(","), pairs=pairs and {"samples": pairs}, **options
    )
    source, model = _open(store, fields, cipher)
    show(assess(source, groups.choose(source, selector, model), settings).summary, as_json, text.tvla)


@_analysis_command
@click.option(
    "--classes",
    type=click.Choice(["value", "weight"]),
    default="value",
    show_default=True,
    help="Group each byte by its value or its Hamming weight.",
)
def snr(store: str, cipher: str | None, fields: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Signal-to-noise ratio of each probe or intermediate."""
    from sca_lab.sasca.snr import SnrSettings, survey

    show(
        survey(*_open(store, fields, cipher), SnrSettings.from_arguments(**options)).summary,
        as_json,
        text.snr,
    )


@_analysis_command
@click.option(
    "--model", metavar="NAME", help="first-round, or for AES last-round.  [default: whichever works]"
)
@click.option("--step", metavar="N", help="Rank the key every N traces.")
def cpa(store: str, cipher: str | None, fields: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Recover the key by correlation."""
    from sca_lab.sasca.cpa import CpaSettings, correlation_attack

    source, model = _open(store, fields, cipher)
    if model is None:
        raise sca_lab.InputError(
            f"CPA needs to know the cipher. Add --cipher with one of: {', '.join(sca_lab.ciphers.names())}."
        )
    show(correlation_attack(source, model, CpaSettings.from_arguments(**options)), as_json, text.cpa)
