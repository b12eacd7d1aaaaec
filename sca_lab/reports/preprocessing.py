"""Sentences about preprocessing, and about the faults that call for it."""

from collections.abc import Iterator
from typing import Any

Result = dict[str, Any]

_RULES = {
    "clipped": "clipped",
    "below": "too low",
    "above": "too high",
    "correlation": "unlike the reference",
}
# Beyond these, preprocessing may have thrown the leakage away.
_UNSURE_SHARE = _REJECTED_SHARE = 0.05
_LEAST_EXPLAINED = 0.75


def _span(ends: list[int]) -> str:
    return "{}:{}".format(*ends)


def stored_span(record: Result | None, span: list[int]) -> list[int]:
    return [record["window"][0] + end * record["decimate"] for end in span] if record else span


def _band(settings: Result) -> str:
    sides = (("above", settings["highpass"]), ("below", settings["lowpass"]))
    unit, digits = (" of the sample rate", "g") if settings["sample_rate"] == 1 else (" Hz", ",.10g")
    return "frequencies " + " and ".join(f"{side} {at:{digits}}" for side, at in sides if at) + unit


def _rejected(record: Result) -> int:
    return sum((record["rejected"] or {}).values())


def steps(record: Result) -> Iterator[tuple[str, str]]:
    """Each step that ran, in their order, with what it did."""
    reference = record["reference"] and "trace {trace} of {dataset}".format(**record["reference"])
    if settings := record["filter"]:
        yield "Filter", f"Keeps {_band(settings)}, with {settings['taps']:,} taps and no delay."
    if align := record["align"]:
        yield (
            "Static alignment",
            f"Samples {_span(align['pattern'])} of {reference}, sought within ±{align['max_shift']:,}. "
            f"{align['moved']:,} of {record['stored_traces']:,} traces moved; shifts run from "
            f"{align['shifts'][0]:,} to {align['shifts'][1]:,}. {align['unsure']:,} had no clear match.",
        )
    if elastic := record["elastic"]:
        yield (
            "Elastic alignment",
            f"Warped onto {reference}, by up to ±{elastic['max_shift']:,} samples. The warped traces have "
            f"{elastic['explained']:.1%} of their variance in common.",
        )
    if record["window"] != [0, record["stored_samples"]]:
        yield "Window", f"Stored samples {_span(record['window'])} of {record['stored_samples']:,}."
    if record["rejected"] is not None:
        reasons = "".join(f"; {count:,} {_RULES[rule]}" for rule, count in record["rejected"].items())
        yield "Rejection", f"{_rejected(record):,} of {record['stored_traces']:,} traces{reasons}."
    if record["decimate"] > 1:
        yield "Decimation", f"Each sample is the mean of {record['decimate']:,} stored ones."


def numbering(record: Result) -> str | None:
    first, factor = record["window"][0], record["decimate"]
    if (first, factor) == (0, 1):
        return None
    formula = f"{first} + " * bool(first) + f"{factor} × " * (factor > 1)
    return f"Sample n in these results is stored sample {formula}n."


def limits_of_a_pass(record: Result, tvla: Result) -> Iterator[str]:
    tested = stored_span(record, tvla["samples"])
    if tested != [0, record["stored_samples"]]:
        yield f"Only stored samples {_span(tested)} of {record['stored_samples']:,} were tested."
    if (align := record["align"]) and not align["covered"][0] <= tested[0] <= tested[1] <= align["covered"][
        1
    ]:
        yield (
            f"After alignment only stored samples {_span(align['covered'])} are in every trace, and the "
            "power holds only there."
        )
    if record["elastic"]:
        yield "Elastic alignment skips what a trace has beyond the reference, and that was not tested."
    if record["filter"]:
        yield f"Only {_band(record['filter'])} were tested."
    if record["decimate"] > 1:
        yield f"Only means of {record['decimate']:,} samples were tested, which weakens a shorter leak."
    if _rejected(record):
        first, second = tvla["rejected"]["by_group"]
        yield (
            f"{_rejected(record):,} of {record['stored_traces']:,} traces were rejected and are not covered: "
            f"{first:,} of the first group and {second:,} of the second."
        )


def is_nonlinear(record: Result) -> bool:
    """Whether what happened to a trace depended on its samples."""
    return bool(record["elastic"] or _rejected(record) or (record["align"] and record["align"]["moved"]))


def misalignment(found: Result, record: Result | None, cures: dict[str, str]) -> str:
    """`cures` says how to ask for `align` and for `elastic`."""
    if record and record["elastic"]:
        cure = "raise elastic.max_shift, or test a window that is in step"
    elif record and record["align"]:
        cure = f"raise align.max_shift, choose another align.pattern, or add {cures['elastic']}"
    else:
        cure = f"align them with {cures['align']}"
    lag = found["typical_lag"] * (record["decimate"] if record else 1)
    return (
        f"The traces are misaligned, which can hide leakage: at stored samples "
        f"{_span(stored_span(record, found['samples']))}, {found['pairs_apart']} of {found['pairs']} pairs "
        f"match better when shifted, typically by {lag:,}; {cure}."
    )


def clipping(tvla: Result, cure: str) -> str:
    levels = " and ".join(f"{level:g}" for level in tvla["clipped_at"])
    where = levels and f" at {levels}"
    return f"{tvla['clipped_traces']:,} traces were clipped{where}, which can hide leakage; {cure}."


def doubts(record: Result, tvla: Result | None = None) -> Iterator[str]:
    """The ways in which these steps may themselves have hidden leakage."""
    kept = record["stored_traces"] - _rejected(record)
    if (align := record["align"]) and align["unsure"] > _UNSURE_SHARE * kept:
        yield (
            f"Alignment found no clear match for {align['unsure']:,} of {kept:,} traces, which can hide "
            "leakage; choose an align.pattern that occurs only once, a smaller align.max_shift, or another "
            "reference_trace."
        )
    if (elastic := record["elastic"]) and elastic["explained"] < _LEAST_EXPLAINED:
        yield (
            f"The warped traces have only {elastic['explained']:.0%} of their variance in common, so elastic "
            "alignment follows noise and can hide leakage; filter them, or align statically."
        )
    elif elastic and elastic["falls_short"]:
        yield (
            f"The traces lie further apart than the ±{elastic['max_shift']:,} that elastic alignment safely "
            f"reaches, which can hide leakage; raise elastic.max_shift{'' if align else ', or add align'}."
        )
    if not tvla:
        return
    first, stop = stored_span(record, tvla["samples"])
    if align and max(first, align["covered"][0]) >= min(stop, align["covered"][1]):
        yield "After alignment, no tested sample is in every trace; move the window away from the ends."
    if (shifts := tvla["shifts"]) and shifts["differs"]:
        yield (
            f"Alignment shifts the groups differently (|t| = {shifts['max_abs_t']:.1f}), so it may have "
            "removed a leak in their timing; test without it too."
        )
    if (rejected := tvla["rejected"]) and rejected["differs"]:
        first, second = rejected["by_group"]
        yield (
            f"Rejection hits the groups differently ({first:,} and {second:,} traces, |t| = "
            f"{rejected['max_abs_t']:.1f}), so it may have removed a leak; test without it too."
        )
    elif _rejected(record) > _REJECTED_SHARE * record["stored_traces"]:
        yield (
            f"{_rejected(record):,} of {record['stored_traces']:,} traces were rejected, more than "
            f"{_REJECTED_SHARE:.0%}, which can trim a leak away; reject fewer, or capture again."
        )
