"""The two checks without which a clean result means nothing: the set-up can see a leak, and sees none
in noise."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sca_lab.campaign.plan import Plan
from sca_lab.traces.batch import FirstTraces, TraceSource
from sca_lab.tvla import groups
from sca_lab.tvla.assessment import assess
from sca_lab.tvla.settings import TvlaSettings

_FIRST_TRY = 4000


def _outcome(what: str, summary: dict[str, Any], must_leak: bool) -> dict[str, Any]:
    tests = [*summary["orders"].values(), *filter(None, [summary["timing"]])]
    leaks = any(test["leaks"] for test in (summary["orders"].values() if must_leak else tests))
    return {
        "what": what,
        "passed": leaks == must_leak,
        "origin": summary["origin"],
        "traces": summary["traces"],
        "max_abs_t": max(test["max_abs_t"] for test in tests),
        "threshold": summary["threshold"],
    }


def run_controls(plan: Plan, sources: dict[str, TraceSource], save_in: Path) -> dict[str, Any]:
    """Each is None if it was switched off or cannot be run."""
    assert plan.tvla
    settings = plan.tvla.model_copy(update={"pairs": None})
    return {
        "positive": _positive(plan, sources, settings, save_in),
        "negative": _negative(plan, sources, settings, save_in),
    }


def _positive(
    plan: Plan, sources: dict[str, TraceSource], settings: TvlaSettings, save_in: Path
) -> dict[str, Any] | None:
    assert plan.tvla
    choice, tested = plan.campaign.controls.positive, plan.datasets[str(plan.tvla.dataset)]
    settings = settings.model_copy(update={"orders": [1]})
    if isinstance(choice, str):
        summary = assess(
            sources[choice], plan.grouping(choice), settings, save_in, "Positive control", inspecting=False
        ).summary
        return _outcome(f"dataset {choice}", summary, must_leak=True)
    if not (choice and tested.request and plan.scope):
        return None
    # It usually leaks at once, but may use as many traces as the test that it vouches for.
    count = _FIRST_TRY
    while True:
        inputs = replace(tested.request.plan, dataset="masks off")
        source = plan.scope.capture(
            replace(tested.request, plan=inputs, traces=min(count, tested.request.traces), masks=False)
        )
        summary = assess(source, plan.grouping(tested.name), settings, save_in, "Control: masks off").summary
        outcome = _outcome("masks off", summary, must_leak=True)
        if outcome["passed"] or count >= tested.request.traces:
            return outcome
        count *= 10


def _negative(
    plan: Plan, sources: dict[str, TraceSource], settings: TvlaSettings, save_in: Path
) -> dict[str, Any] | None:
    assert plan.tvla
    controls, tested = plan.campaign.controls, plan.datasets[str(plan.tvla.dataset)]
    if not controls.negative:
        return None
    count = min(controls.traces, tested.source.n_traces)
    if tested.request and plan.scope:
        inputs = replace(tested.request.plan, kind="random-vs-random", dataset="random against random")
        source: TraceSource = plan.scope.capture(replace(tested.request, plan=inputs, traces=max(count, 100)))
        grouping = groups.by_group_field("random against random")
    else:
        source, grouping = FirstTraces(sources[tested.name], count), groups.shuffled(plan.campaign.seed)
    summary = assess(
        source, grouping, settings, save_in, f"Control: {grouping.description}", inspecting=False
    ).summary
    return _outcome(grouping.description, summary, must_leak=False)
