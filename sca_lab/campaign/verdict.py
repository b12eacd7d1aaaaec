"""From results to one of the four verdicts. Only `none-detected` has to be earned."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sca_lab.reports import preprocessing
from sca_lab.reports.text import attacked_key

LEAKAGE, NONE_DETECTED, INCONCLUSIVE, INVALID = "leakage", "none-detected", "inconclusive", "invalid"
GATE_EXIT_CODES = {NONE_DETECTED: 0, INVALID: 1, LEAKAGE: 3, INCONCLUSIVE: 4}

Results = dict[str, Any]
_CURES = {"align": "'preprocess: {align: true}'", "elastic": "'elastic: true'"}


class _Success(NamedTuple):
    order: int
    text: str


def invalid(reason: str) -> Results:
    return {
        "verdict": INVALID,
        "reason": reason,
        "findings": [],
        "above_claim": [],
        "gaps": [],
        "cleared": [],
    }


def decide(results: Results) -> Results:
    claimed = results["claimed_order"]
    successes = list(_successes(results))
    findings = [success.text for success in successes if success.order <= claimed]
    gaps, cleared = list(_gaps(results)), list(_cleared(results))
    if findings:
        verdict, reason = LEAKAGE, f"{findings[0]} This breaks the claim of order {claimed}."
        if results["target"].get("without_randomness"):
            reason += (
                " The manifest names no 'randomness', so any masks that the code draws are always the same."
            )
        reason = " ".join([reason, *_limits_of_a_finding(results)])
        gaps = list(_failed_negative_control(results))
    elif gaps:
        verdict = INCONCLUSIVE
        reason = f"No leakage was shown up to order {claimed}, but that is not a pass. {gaps[0]}"
    else:
        verdict, tvla = NONE_DETECTED, results["tvla"]
        reason = (
            f"No leakage up to the claimed order {claimed} in {tvla['traces']:,} {tvla['origin']} traces. "
            f"A difference of {tvla['effect_size']:g} standard deviations at any of {_extent(results, tvla)} "
            "would have been found with 95% probability or more, and both controls passed."
        )
        reason = " ".join([reason, *_limits_of_a_pass(results)])
    reason = " ".join([reason, *_public_inputs(results)])
    above = [success.text for success in successes if success.order > claimed]
    return {
        "verdict": verdict,
        "reason": reason,
        "findings": findings,
        "above_claim": above,
        "gaps": gaps,
        "cleared": cleared,
    }


def _record(results: Results, analysis: Results) -> Results | None:
    """What preprocessing did to the analysis's dataset."""
    record: Results | None = results["datasets"][analysis["dataset"]]["preprocessing"]
    return record


def _limits_of_a_finding(results: Results) -> Iterator[str]:
    record = results["tvla"] and _record(results, results["tvla"])
    if record and preprocessing.is_nonlinear(record):
        yield "Alignment and rejection depend on the samples, so they can make leakage show at a lower order."


def _public_inputs(results: Results) -> Iterator[str]:
    inputs = results["tvla"] and results["datasets"][results["tvla"]["dataset"]]["inputs"]
    if not (inputs and (public := results["target"].get("public_inputs"))):
        return

    def listed(names: Iterable[str], random: bool) -> str:
        chosen = (name for name in names if name in inputs and ("random" in inputs[name]) == random)
        return " and ".join("associated data" if name == "ad" else name for name in chosen)

    if varied := listed(public, True):
        yield f"The {varied}, public and unmasked, varied, and so shows as leakage itself."
    elif secrets := listed(("key", "plaintext"), True):
        yield f"The {listed(public, False)}, public and unmasked, stayed fixed; the {secrets} varied."


def _limits_of_a_pass(results: Results) -> Iterator[str]:
    target = results["target"]
    if "message_bytes" in target:
        lengths = f"{target['message_bytes']} bytes of message and {target['ad_bytes']} of associated data"
        yield f"Only {lengths} were tested; other lengths run other code."
    if target.get("outputs_unconfirmed"):
        yield "The outputs agree across masks, but no model or vector confirms that they are right."
    if "operation" in target:
        yield "This is about decryption, of valid ciphertexts."
    tvla = results["tvla"]
    inputs = results["datasets"][tvla["dataset"]]["inputs"]
    if record := _record(results, tvla):
        yield from preprocessing.limits_of_a_pass(record, tvla)
    if inputs and "key" in inputs and "random" not in inputs["key"]:
        yield "The key never varied, so its own handling was not tested; 'vary: key' does that."
    if results["claimed_order"] > (across := 2 if tvla["pairs"] else 1):
        yield f"Above order {across}, only shares that leak at the same sample were tested."


def _exceeds(test: Results, threshold: float) -> str:
    return (
        f"|t| = {test['max_abs_t']:.1f} against a threshold of {threshold:.2f}, from "
        f"{test['detected_at']:,} traces on"
    )


def _where(results: Results, order: int, sample: int) -> str:
    leak: Results = next((leak for leak in results["leaks"] if leak["order"] == order), {})
    if "cycle" in leak:
        net = f", most of all at {leak['nets'][0]['name']}" if leak.get("nets") else ""
        return f"in cycle {leak['cycle']} under the {leak['model']} model, in {leak['group']}{net}"
    line = f", in {leak['function']} at {leak['file']}:{leak['line']}" if leak.get("file") else ""
    if not line and leak.get("address"):
        line = f", in {leak['function']} at {leak['address']}"
    stored = preprocessing.stored_span(_record(results, results["tvla"]), [sample])[0]
    return f"at sample {sample}{f' (stored sample {stored})' * (stored != sample)}{line}"


def _successes(results: Results) -> Iterator[_Success]:
    if tvla := results["tvla"]:
        for order, test in tvla["orders"].items():
            if test["leaks"]:
                where = _where(results, int(order), test["sample"])
                yield _Success(
                    int(order), f"Order {order} leaks {where}: {_exceeds(test, tvla['threshold'])}."
                )
        if (nets := tvla["nets"]) and nets["leaks"]:
            net = nets["strongest"][0]
            yield _Success(
                1,
                f"On their own, nets leak at order 1, most of all {net['name']} ({net['source']}) in cycle "
                f"{net['cycle']} under the {net['model']} model: {_exceeds(nets, nets['threshold'])}.",
            )
        if (timing := tvla["timing"]) and timing["leaks"]:
            yield _Success(
                1, f"The running time differs between the groups: {_exceeds(timing, tvla['threshold'])}."
            )
        if (pairs := tvla["pairs"]) and pairs["leaks"]:
            first, second = pairs["pair"]
            yield _Success(
                2,
                f"Samples {first} and {second} leak together, at order 2: "
                f"{_exceeds(pairs, pairs['threshold'])}.",
            )
    if (cpa := results["cpa"]) and cpa["words_recovered"] > cpa["words_unconfirmed"]:
        found = f"{cpa['words_recovered']} of {len(cpa['guesses'])} key words"
        traces = cpa["traces_needed"] or cpa["traces"]
        yield _Success(1, f"CPA, an attack of order 1, recovers {found} with at most {traces:,} traces.")
    if sasca := results["sasca"]:
        shared = " and profiled under the very key that it attacks" * sasca["shared_key"]
        attack = f"The profiled attack, of order {sasca['order']}{shared},"
        if sasca["traces_to_rank_1"]:
            yield _Success(
                sasca["order"],
                f"{attack} recovers {attacked_key(sasca)} with {sasca['traces_to_rank_1']:,} traces.",
            )
        elif _beats_chance(sasca):
            left = f"2^{sasca['log2_key_rank']:.0f} guesses for {attacked_key(sasca)}"
            yield _Success(sasca["order"], f"{attack} leaves {left} after {sasca['traces']:,} traces.")


def _beats_chance(sasca: Results) -> bool:
    """Without leakage the rank is uniform, so it falls in the first 2⁻²⁰ of the keys once in a million."""
    return bool(sasca["log2_key_rank_bounds"][1] <= sasca["attacked_key_bits"] - 20)


def _gaps(results: Results) -> Iterator[str]:
    """What keeps a clean result from being a pass."""
    claimed, tvla = results["claimed_order"], results["tvla"]
    if (cpa := results["cpa"]) and cpa["words_unconfirmed"]:
        yield (
            f"CPA has strong peaks for {cpa['words_unconfirmed']} key words that no "
            "known key confirms. Give the "
            "right key in the field 'key', and leave out samples where the plaintext "
            "or ciphertext itself leaks."
        )
    yield from _alignment_gaps(results)
    if not tvla:
        yield "No t-test was run; add 'tvla' to the analyses."
        return
    if missing := [str(order) for order in range(1, min(claimed, 4) + 1) if str(order) not in tvla["orders"]]:
        yield f"Order {', '.join(missing)} was not tested; add it to analyses.tvla.orders."
    if tvla["detectable_effect"] > tvla["effect_size"]:
        yield f"{tvla['traces']:,} traces {_too_few(tvla, tvla)}"
    yield from _data_gaps(tvla, _record(results, tvla))
    in_software = results["target"]["platform"] != "rtl"
    if claimed > 4 and not in_software:
        yield "The t-test ends at order 4; set target.claimed_order to that."
    if claimed >= 2 and (in_software or tvla["pairs"]):
        yield from _pair_gaps(tvla)
    if claimed >= 3 and in_software:
        yield (
            f"Order {claimed} needs a test over {claimed} samples at once, and pairs are the most that is "
            "tested; set target.claimed_order to 2."
        )
    yield from _control_gaps(results)


def _alignment_gaps(results: Results) -> Iterator[str]:
    """Once for each dataset, whatever the number of its analyses."""
    analyses = filter(None, (results[name] for name in ("sasca", "cpa", "tvla")))
    for analysis in reversed({analysis["dataset"]: analysis for analysis in analyses}.values()):
        record = _record(results, analysis)
        if analysis["misalignment"]:
            yield preprocessing.misalignment(analysis["misalignment"], record, _CURES)
        if record:
            yield from preprocessing.doubts(record, analysis if analysis is results["tvla"] else None)


def _data_gaps(tvla: Results, record: Results | None) -> Iterator[str]:
    real = (
        tvla["origin"] != "simulated"
    )  # a simulation can be constant, or have rare values, and still be right
    if not tvla["inputs_differ"]:
        yield "Both groups had the same kind of inputs, so no leakage could show; test fixed against random."
    if untested := max(test["untested_samples"] for test in tvla["orders"].values()):
        yield (
            f"{untested:,} samples could not be tested: they hold infinite or NaN "
            "values, or few traces reach them."
        )
    if (constant := tvla["constant_samples"]) == tvla["reached_samples"] or (real and constant):
        yield f"{constant:,} samples are constant, as if saturated, so they can show nothing; check the gain."
    if real and (outlying := tvla["outlier_samples"]):
        cure = "remove those traces with preprocess.reject"
        if record and record["align"] and (covered := record["align"]["covered"]) != record["window"]:
            cure = "keep preprocess.window within {}:{}, which every aligned trace has, or {}".format(
                *covered, cure
            )
        elif record and record["elastic"]:
            cure = f"lower elastic.max_shift in case the warp slipped, or {cure}"
        yield f"At {outlying:,} samples, a few extreme values drown out all others; {cure}."
    if tvla["clipped_traces"]:
        cure = (
            "lower the gain, leave those samples out with preprocess.window, or set preprocess.reject.clipped"
        )
        yield preprocessing.clipping(tvla, cure if real else "raise scope.full_scale")


def _too_few(test: Results, tvla: Results) -> str:
    # Scaling allows for unequal groups and lengths, but overstates the need while the threshold is
    # still falling.
    scaled = test["traces"] * (test["detectable_effect"] / tvla["effect_size"]) ** 2
    needed = max(tvla["traces_for_effect_size"], scaled if test["traces"] > 10_000 else 0)
    return (
        f"give 95% power only for an effect of {test['detectable_effect']:.3g} standard deviations; "
        f"{tvla['effect_size']:g} needs about {float(f'{needed * 1.01:.3g}'):,.0f}."
    )


def _pair_gaps(tvla: Results) -> Iterator[str]:
    if not (pairs := tvla["pairs"]):
        yield (
            "Software handles shares at different times, so order 2 needs the pair "
            "test; set analyses.tvla.pairs."
        )
        return
    (first, stop), (tested_first, tested_stop) = pairs["samples"], tvla["samples"]
    if first > tested_first or stop < tested_stop:
        yield (
            f"The pair test covers only samples {first}:{stop} of {tested_first}:{tested_stop}; "
            "widen it, or narrow target.window."
        )
    if pairs["detectable_effect"] > tvla["effect_size"]:
        yield f"The pair test's {pairs['traces']:,} traces {_too_few(pairs, tvla)}"
    if pairs["untested_pairs"]:
        yield f"{pairs['untested_pairs']:,} pairs could not be tested, as they hold infinite or NaN values."


def _control_gaps(results: Results) -> Iterator[str]:
    positive, negative = results["controls"]["positive"], results["controls"]["negative"]
    if not positive:
        yield (
            "No positive control shows that this set-up can see a leak; name a dataset that "
            "must leak in controls.positive."
        )
    elif not positive["passed"]:
        yield (
            f"The positive control ({positive['what']}) did not leak in {positive['traces']:,} "
            "traces, so this set-up may be blind."
        )
    if not negative:
        yield "The negative control was switched off."
    yield from _failed_negative_control(results)


def _failed_negative_control(results: Results) -> Iterator[str]:
    if (negative := (results["controls"] or {}).get("negative")) and not negative["passed"]:
        yield (
            f"The negative control ({negative['what']}) showed a difference where there is none, "
            "so the threshold cannot be trusted."
        )


def _extent(results: Results, test: Results) -> str:
    dataset = results["datasets"][results["tvla"]["dataset"]]
    extent = "samples {}:{}".format(*test["samples"])
    if record := dataset["preprocessing"]:
        stored = preprocessing.stored_span(record, test["samples"])
        extent += " (stored samples {}:{})".format(*stored) * (stored != test["samples"])
    if dataset["window"]:
        extent += f" of the window '{dataset['window']}'"
    if dataset["cycles"]:
        extent += (
            f" (cycles {dataset['cycles'][0]} to {dataset['cycles'][1] - 1}; {results['scope']['model']})"
        )
    return extent


def _cleared(results: Results) -> Iterator[str]:
    if not (tvla := results["tvla"]):
        return
    tests = [(f"Order {order}, one sample at a time", test, tvla) for order, test in tvla["orders"].items()]
    tests += [("Order 2, all pairs", tvla["pairs"], tvla["pairs"])] if tvla["pairs"] else []
    for name, test, scope in tests:
        if not test["leaks"]:
            effect = f"effects from {scope['detectable_effect']:.3g} standard deviations"
            yield f"{name}: {_extent(results, scope)}, {scope['traces']:,} traces, {effect}."
    if (nets := tvla["nets"]) and not nets["leaks"]:
        yield (
            f"Order 1, each net alone and without noise: {nets['tests']:,} tests, {nets['traces']:,} traces."
        )
