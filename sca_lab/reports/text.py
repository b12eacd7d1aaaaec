"""Results as lines for a terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

from sca_lab.reports import preprocessing
from sca_lab.reports.cost_tables import cost_table, tables_of
from sca_lab.reports.tables import Table

Result = dict[str, Any]
_LISTED_LEAKS, _LISTED_NAMES = 5, 8
_ONLY_IN_FILES = ("Cipher", "Parallelism", "Cycles", "Mean", "Key bits", "Published", "Model", "Added")
_CURES = {"align": "--align", "elastic": "--elastic"}


def count(value: int | None) -> str:
    return "not reached" if value is None else f"{value:,}"


def attacked_key(attack: Result) -> str:
    bits, whole = attack["attacked_key_bits"], attack["key_bits"]
    return f"the full key ({bits} bits)" if bits == whole else f"{bits} of the {whole} key bits"


def _table(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(f"{cell!s:{width}}" for cell, width in zip(row, widths, strict=True)).rstrip()


def _wrapped(sentence: str, first: str = "") -> str:
    return textwrap.fill(
        sentence,
        100,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )


def verdict(results: Result) -> Iterator[str]:
    origins = sorted({dataset["origin"] for dataset in results["datasets"].values()})
    yield f"Verdict: {results['verdict']}" + (f" ({' and '.join(origins)} traces)" if origins else "")
    yield _wrapped(results["reason"])
    headings = {
        "findings": "Also found",
        "gaps": "Missing",
        "cleared": "Tested without a finding",
        "above_claim": "Above the claimed order",
    }
    for key, heading in headings.items():
        if sentences := [sentence for sentence in results[key] if sentence not in results["reason"]]:
            yield f"\n{heading}:"
            yield from (_wrapped(sentence, "  - ") for sentence in sentences)
    if (sasca := results["sasca"]) and (attack := results["cpa"]):
        yield from _both_attacks(sasca, attack)
    if leaks := [
        leak for leak in results["leaks"] if leak["order"] <= results["claimed_order"] and leak.get("address")
    ]:
        yield "\nStrongest leaks:"
        rows = [
            (
                "",
                f"|t| {leak['abs_t']:.1f}",
                f"{leak['file']}:{leak['line']}"
                if leak["file"]
                else f"{leak['function']} at {leak['address']}",
                leak["instruction"],
                ", ".join(part["name"] for part in leak["components"]),
            )
            for leak in leaks[:_LISTED_LEAKS]
        ]
        yield from _table(rows)
    if "cycle_method" in (results["target"] or {}).get("cost", {}):
        yield ""
        yield from table(cost_table([results["target"]]))
    if nets := _leaking_nets(results):
        yield "\nLeaking nets:"
        rows = [
            (
                "",
                f"|t| {net['abs_t']:.1f}",
                f"{net['model']}, cycle {net['cycle']}",
                net["name"],
                net["source"],
            )
            for net in nets[:_LISTED_LEAKS]
        ]
        yield from _table(rows)


def _both_attacks(sasca: Result, attack: Result) -> Iterator[str]:
    if attack["dataset"] != sasca["dataset"] or attack["log2_key_rank"] is None:
        return
    shared = ", under the key of the profiling set" * sasca["shared_key"]
    yield f"\nAttacks on {sasca['traces']:,} traces{shared}:"
    best = max(sasca["information"], key=lambda signal: signal["bits"])
    rows = [
        (
            "LDA + SASCA",
            sasca,
            sasca["traces_to_rank_1"],
            f"{best['bits']:.3g} ± {best['error']:.2g}, held out",
        ),
        ("CPA", attack, attack["traces_needed"], f"{attack['information']:.3g}, at the best sample"),
    ]
    yield from _table(
        [
            ("", "attack", "key rank", "traces to rank 1", "bits a trace and word"),
            *(
                ("", name, f"2^{it['log2_key_rank']:.1f}", count(traces), bits)
                for name, it, traces, bits in rows
            ),
        ]
    )


def _leaking_nets(results: Result) -> list[Result]:
    alone = ((results["tvla"] or {}).get("nets") or {}).get("strongest")
    return alone or [leak | net for leak in results["leaks"] for net in leak.get("nets", ())]


def table(content: Table, without: Sequence[str] = ()) -> Iterator[str]:
    rows = [content.header, *content.texts(empty="-")]
    shown = [not title.startswith(tuple(without)) for title in content.header]
    yield from _table([list(compress(row, shown)) for row in rows])
    yield _wrapped(content.caption)


def comparison(results: Result) -> Iterator[str]:
    made = tables_of(results["runs"])
    if "table" not in made:
        yield from table(made["cost"], ("Published:", "Rounds"))
        return
    yield from table(made["table"], _ONLY_IN_FILES)
    yield f"\nVerdict: {results['verdict']}. {results['reason']}"


def preview(plan: Result) -> Iterator[str]:
    if "runs" in plan:
        yield f"{plan['name']} is a sweep of {len(plan['runs'])} runs."
        yield from (line for run in plan["runs"] for line in ("", *preview(run)))
        return
    yield f"{plan['name']} is valid. It claims order {plan['claimed_order']}, and runs in {plan['folder']}."
    if target := plan["target"]:
        yield (
            f"Target: {target['name']}, {target['shares']}-share, {target['variant'] or 'no variant'}, "
            f"on {target['platform']}; its outputs are right."
        )
    rows = [
        (
            name,
            f"{d['traces']:,}",
            f"{d['samples']:,}",
            d["origin"],
            d["window"] or "-",
            "yes" if d["stored"] else "no",
        )
        for name, d in plan["datasets"].items()
    ]
    yield from _table([("dataset", "traces", "samples", "origin", "window", "stored"), *rows])
    yield (
        f"Analyses: {', '.join(plan['analyses']) or 'none'}. Disk still needed: at most "
        f"{plan['disk_bytes'] / 1e6:,.0f} MB."
    )
    if test := plan["tvla"]:
        yield (
            f"TVLA makes {test['tests']:,} tests; 95% power for an effect of {test['effect_size']:g} "
            f"needs {test['traces_for_effect_size']:,} traces."
        )


def dataset(about: Result) -> Iterator[str]:
    yield (
        f"{about['name']}: {about['traces']:,} {about['origin']} traces × "
        f"{about['samples']:,} samples, {about['dtype']}"
    )
    if about.get("planned", 0) > about["traces"]:
        yield f"Unfinished: {about['planned']:,} are planned. Run the command that made it again to resume."
    provenance = about["provenance"]
    rows = [
        (
            name,
            field["dtype"],
            " × ".join(map(str, field["shape"])) or "1",
            provenance.get("fields", {}).get(name, ""),
        )
        for name, field in about["fields"].items()
    ]
    yield from (
        _table([("field", "type", "per trace", "from" * ("fields" in provenance)), *rows])
        if rows
        else ["No fields."]
    )
    if "data" in about["fields"] and "plaintext" not in about["fields"]:
        yield (
            "The file does not say what 'data' holds. Name its parts on import, "
            "such as --field plaintext=0:16."
        )
    if target := provenance.get("target"):
        built = "netlist" if target["platform"] == "rtl" else "binary"
        yield (
            f"Target: {target['name']}, {target['shares']}-share, {target['variant']}"
            f"{', decrypting' * ('operation' in target)}; {built} "
            f"{target[f'{built}_sha256'][:16]}"
        )
    if "format" in about:
        yield f"Store format {about['format']}, {about['bytes_on_disk'] / 1e6:,.1f} MB on disk."


def verification(outcome: Result) -> Iterator[str]:
    yield from outcome["damage"]
    if outcome["intact"]:
        yield (
            f"{outcome['store']} is intact: {outcome['traces']:,} "
            f"traces{'' if outcome['complete'] else ', unfinished'}."
        )


def preparation(result: Result) -> Iterator[str]:
    """What an analysis command says after its result."""
    record, test = result["preprocessing"], result if "orders" in result else None
    sentences = [f"{step}: {outcome}" for step, outcome in preprocessing.steps(record)] if record else []
    if test and test["rejected"]:
        sentences.append("Rejected in each group: {:,} and {:,}.".format(*test["rejected"]["by_group"]))
    if record:
        sentences += filter(None, [preprocessing.numbering(record), *preprocessing.doubts(record, test)])
    if result["misalignment"]:
        sentences.append(preprocessing.misalignment(result["misalignment"], record, _CURES))
    if test and test["clipped_traces"]:
        sentences.append(preprocessing.clipping(test, "lower the gain, or use --window or --reject-clipped"))
    yield from map(_wrapped, sentences)


def tvla(test: Result) -> Iterator[str]:
    first, second = test["group_sizes"]
    yield f"{test['traces']:,} {test['origin']} traces; {test['groups']}: {first:,} and {second:,}."
    yield f"Threshold {test['threshold']:.2f}, for α = {test['alpha']:g} over {test['tests']:,} tests."
    tests = [(f"order {order}", result["sample"], result) for order, result in test["orders"].items()]
    tests += [("pairs", "{} and {}".format(*test["pairs"]["pair"]), test["pairs"])] if test["pairs"] else []
    tests += [("timing", "-", test["timing"])] if test["timing"] else []
    rows = [
        (name, f"{t['max_abs_t']:.2f}", at, "yes" if t["leaks"] else "no", count(t["detected_at"]))
        for name, at, t in tests
    ]
    yield from _table([("test", "max |t|", "sample", "leaks", "detected at"), *rows])
    if untested := max(result["untested_samples"] for result in test["orders"].values()):
        yield (
            f"{untested:,} samples could not be tested: they hold infinite or NaN values, "
            "or too few traces reach them."
        )
    if test["origin"] != "simulated" and test.get("outlier_samples"):
        yield f"At {test['outlier_samples']:,} samples, a few extreme values drown out all others."
    if not all(result["leaks"] for *_, result in tests):
        yield (
            f"'no' is not a pass: it rules out only effects from {test['detectable_effect']:.3g} "
            "standard deviations, and no control ran."
        )


def snr(survey: Result) -> Iterator[str]:
    yield (
        f"SNR of the {survey['of']} by byte {survey['classes']}, from "
        f"{survey['traces']:,} {survey['origin']} traces."
    )
    yield f"Noise alone gives about {survey['noise_floor']:.3g}."
    if survey["noise_floor"] > 0.1:
        yield (
            "With so few traces in each class, peaks may be chance or clipping. Use "
            "more, or --classes weight."
        )
    rows = [(s["name"], s["share"], f"{s['max']:.4g}", s["sample"]) for s in survey["signals"]]
    yield from _table([("signal", "share", "max SNR", "sample"), *rows])


def cpa(attack: Result) -> Iterator[str]:
    words = len(attack["guesses"])
    yield f"Best guess for {attacked_key(attack)}: {attack['key']}"
    yield (
        f"Model {attack['model']}, {attack['traces']:,} {attack['origin']} traces; chance gives |r| "
        f"up to {attack['significant_r']:.3f}."
    )
    if attack["words_correct"] is not None:
        needed = (
            f" All are right with at most {attack['traces_needed']:,} traces."
            if attack["traces_needed"]
            else ""
        )
        yield f"{attack['words_correct']} of {words} words match the stored key.{needed}"
    elif attack["words_recovered"]:
        yield "This key turns the first plaintext into its ciphertext."
    if attack["words_unconfirmed"]:
        yield (
            f"{attack['words_unconfirmed']} of {words} words stand out from chance, but "
            "no known key confirms them."
        )
    yield f"The words of the {attack['model']} key:"
    columns = zip(
        attack["guesses"], attack["peak_r"], attack["peak_sample"], attack["runner_up_r"], strict=True
    )
    rows = [
        (word, f"{guess:02x}", f"{r:+.4f}", sample, f"{other:.4f}")
        for word, (guess, r, sample, other) in enumerate(columns)
    ]
    yield from _table([("word", "guess", "r", "sample", "next best |r|"), *rows])


def known_answers(outcome: Result) -> Iterator[str]:
    yield from (
        f"Vector {failure['vector']} ({failure['cipher']}) failed." for failure in outcome["failures"]
    )
    yield from (
        f"Skipped {n} of {name}, which this platform lacks." for name, n in outcome["skipped_ciphers"].items()
    )
    yield f"{outcome['passed']} passed, {outcome['failed']} failed, {outcome['skipped']} skipped"


def catalogue(shipped: Result) -> Iterator[str]:
    listed = shipped["ciphers"]
    sizes = ("block", "key", "tweak", "nonce", "tag")
    rows = [
        (
            name,
            *(cipher[f"{size}_bits"] or "-" for size in sizes),
            ", ".join(cipher["platforms"]),
            ", ".join(cipher["windows"]),
        )
        for name, cipher in listed.items()
    ]
    yield from _table([("cipher", *sizes, "platforms", "windows"), *rows])
    yield "\nVariants; the first is the default:"
    for platform in ("cortex-m4", "rtl"):
        variants = {
            name: ", ".join(c["variants_by_platform"].get(platform, ())) for name, c in listed.items()
        }
        yield from _grouped(variants, f"{platform}, ")
    yield "\nThese are targets for evaluation, not protection for real data. Known weaknesses:"
    yield from _grouped({name: cipher["weakness"] for name, cipher in listed.items()})
    yield ""
    yield from _table([("campaign", "what it shows"), *shipped["campaigns"].items()])


def _grouped(texts: Mapping[str, str | None], lead: str = "") -> Iterator[str]:
    """Each text once, after the names that have it; many names are just "all others"."""
    names = {text: [name for name in texts if texts[name] == text] for text in texts.values() if text}
    for text, having in sorted(names.items(), key=lambda item: len(item[1]) > _LISTED_NAMES):
        yield _wrapped(
            f"{lead}{', '.join(having) if len(having) <= _LISTED_NAMES else 'all others'}: {text}", "  - "
        )
