"""Commands that run one analysis on a store or trace file, without a campaign."""

from collections.abc import Callable, Iterable
from typing import Any

import click

import sca_lab
from sca_lab.cli.common import field_option, json_option, parse_fields, show
from sca_lab.reports import text

# Each option, and the setting of a campaign's `preprocess` section that it stands for.
_STEPS = {
    "window": "window",
    "lowpass": "filter.lowpass",
    "highpass": "filter.highpass",
    "decimate": "decimate",
    "align": "align",
    "elastic": "elastic",
    "reject_clipped": "reject.clipped",
}
_STEP_OPTIONS = (
    click.option("--window", metavar="START:STOP", help="Keep these samples, and count from START."),
    click.option("--lowpass", metavar="F", help="Keep frequencies below this share of the sample rate."),
    click.option("--highpass", metavar="F", help="Keep frequencies above it."),
    click.option("--decimate", metavar="N", help="Take the mean of every N samples."),
    click.option("--align", is_flag=True, help="Shift each trace to match the first."),
    click.option("--elastic", is_flag=True, help="Warp each trace to match the first."),
    click.option("--reject-clipped", is_flag=True, help="Leave out clipped traces."),
    click.option(
        "--preprocess",
        multiple=True,
        metavar="a.b=VALUE",
        help="Any setting of preprocessing, such as align.pattern=700:1500.",
    ),
)


def _analysis_command(function: Callable[..., None]) -> click.Command:
    decorators = (
        json_option,
        *reversed(_STEP_OPTIONS),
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


def _preprocessing(options: dict[str, Any]) -> Callable[[Any], Any]:
    """Takes its options out of the others, and checks them before any file is opened."""
    from sca_lab.support.documents import Document, parse
    from sca_lab.traces.preprocessing import Preprocessed, PreprocessSettings
    from sca_lab.traces.preprocessing.steps import Steps

    document = Document("Bad option", {})
    for name, setting in _STEPS.items():
        if value := options.pop(name):
            document.assign(tuple(setting.split(".")), value, document.source)
    for assignment in options.pop("preprocess"):
        (setting, _, value), place = assignment.partition("="), f"--preprocess {assignment}"
        if not value.strip():
            raise sca_lab.InputError(f"{place}: expected a setting and a value, such as align.max_shift=700.")
        document.assign(tuple(setting.strip().split(".")), parse(value, place).data, place)
    settings = PreprocessSettings.from_document(document)
    return lambda source: Preprocessed.of(source, Steps(settings, source)) if settings.has_steps else source


def _show(result: dict[str, Any], source: Any, as_json: bool, lines: Callable[[Any], Iterable[str]]) -> None:
    from sca_lab.traces.preprocessing import Preprocessed
    from sca_lab.tvla.blind_spots import misalignment_in

    if "misalignment" not in result:
        result["misalignment"] = misalignment_in(source, result["samples"])
    result["preprocessing"] = source.record if isinstance(source, Preprocessed) else None
    show(result, as_json, lambda _: [*lines(result), *text.preparation(result)])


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

    prepare = _preprocessing(options)
    selector, orders, pairs = (options.pop(name) for name in ("groups", "orders", "pairs"))
    settings = TvlaSettings.from_arguments(
        orders=orders and orders.split(","), pairs=pairs and {"samples": pairs}, **options
    )
    source, model = _open(store, fields, cipher)
    grouping, source = groups.choose(source, selector, model), prepare(source)
    _show(assess(source, grouping, settings).summary, source, as_json, text.tvla)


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

    prepare, settings = _preprocessing(options), SnrSettings.from_arguments(**options)
    source, model = _open(store, fields, cipher)
    source = prepare(source)
    _show(survey(source, model, settings).summary, source, as_json, text.snr)


@_analysis_command
@click.option(
    "--model", metavar="NAME", help="first-round, or for AES last-round.  [default: whichever works]"
)
@click.option("--step", metavar="N", help="Rank the key every N traces.")
def cpa(store: str, cipher: str | None, fields: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Recover the key by correlation."""
    from sca_lab.sasca.cpa import CpaSettings, correlation_attack

    prepare, settings = _preprocessing(options), CpaSettings.from_arguments(**options)
    source, model = _open(store, fields, cipher)
    if model is None:
        raise sca_lab.InputError(
            f"CPA needs to know the cipher. Add --cipher with one of: {', '.join(sca_lab.ciphers.names())}."
        )
    source = prepare(source)
    _show(correlation_attack(source, model, settings), source, as_json, text.cpa)
