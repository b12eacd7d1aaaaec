"""The stages of a campaign. `run` is `acquire`, `analyze` and `report` in turn.

Each takes a campaign file, the name of a shipped campaign, or a run folder. `out` is the run folder
(by default `runs/NAME`), and `overrides` are settings as for `--set`, or a mapping of them.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.campaign import comparison, verdict
from sca_lab.campaign.evaluation import evaluate, without_analyses
from sca_lab.campaign.folder import Results, RunFolder
from sca_lab.campaign.plan import Plan
from sca_lab.campaign.schema import Campaign
from sca_lab.reports.html import write_report
from sca_lab.support.errors import InputError, InvalidData
from sca_lab.support.files import replacing, require_free_disk
from sca_lab.support.progress import announce
from sca_lab.traces.store import Store
from sca_lab.traces.store_writer import write_store

Overrides = Sequence[str] | Mapping[str, Any]


def load(campaign: str | Path, out: str | Path | None, overrides: Overrides) -> tuple[Campaign, RunFolder]:
    if isinstance(overrides, Mapping):
        overrides = [f"{setting}={json.dumps(value)}" for setting, value in overrides.items()]
    if (folder := RunFolder(campaign)).record.is_file():
        return folder.campaign(list(overrides)), RunFolder(out or campaign)
    loaded = Campaign.load(campaign, overrides)
    return loaded, RunFolder(out or loaded.default_run_folder)


def run(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> Results:
    """Run a campaign to its results and report, resuming whatever the folder holds."""
    return _run(*load(campaign, out, overrides), whole=True)


def acquire(
    campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()
) -> dict[str, Path | None]:
    """Record the stored datasets. Returns each dataset's store; None for those that are read during
    analysis."""
    stores: dict[str, Path | None] = {}
    for label, (single, folder) in single_runs(*load(campaign, out, overrides)).items():
        plan = Plan(single)
        require_disk(plan, folder)
        with folder.claimed_for(single, plan.identities):
            _acquire(plan, folder)
        for name, dataset in plan.datasets.items():
            stores[f"{label}/{name}".lstrip("/")] = folder.store(name) if dataset.stored else None
    return stores


def analyze(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> Results:
    """Analyse acquired datasets, streaming those that are not stored, and write results.json."""
    return _run(*load(campaign, out, overrides), whole=False)


def report(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> Path:
    """Write report.html from results.json."""
    loaded, folder = load(campaign, out, overrides)
    for single, its_folder in single_runs(loaded, folder).values():
        write_report(_current_results(single, its_folder), its_folder.report)
    if loaded.sweep:
        comparison.write_outputs(_current_results(loaded, folder))
    return folder.report


def single_runs(campaign: Campaign, folder: RunFolder) -> dict[str, tuple[Campaign, RunFolder]]:
    """Those of a sweep by their labels, or else the campaign itself under an empty label."""
    if not campaign.sweep:
        if folder.holds_sweep:
            raise InputError(
                f"{folder.path} is the folder of a sweep, and this is a single run. Choose another --out."
            )
        return {"": (campaign, folder)}
    comparison.require_free(folder)
    return {label: (single, RunFolder(folder.path / label)) for label, single in campaign.runs().items()}


def _current_results(campaign: Campaign, folder: RunFolder) -> Results:
    results = folder.read_results()
    if results["campaign"] != campaign.without_secrets():
        raise InputError(f"The results in {folder.path} are for other settings. Run `sca-lab analyze` first.")
    return Results(results, folder)


def _run(campaign: Campaign, folder: RunFolder, whole: bool) -> Results:
    """With `whole`, it acquires before the analysis, and reports after it."""
    runs = single_runs(campaign, folder)
    if not campaign.sweep:
        results = _evaluate(campaign, folder, acquiring=whole)
        if whole:
            write_report(results, folder.report)
        return results
    for single, _ in runs.values():  # a mistake in the last run should not wait for all the others
        with suppress(InvalidData):
            Plan(single, calibrating=False)
    with folder.claimed_for(campaign, {}):
        for number, (label, (single, its_folder)) in enumerate(runs.items(), 1):
            announce(f"Run {number} of {len(runs)}: {label}")
            _run(single, its_folder, whole)
        paths = [its_folder.path for _, its_folder in runs.values()]
        results = comparison.summarise(campaign.name, paths, folder, campaign.without_secrets())
        if whole:
            comparison.write_outputs(results)
    return results


def bytes_to_acquire(plan: Plan, folder: RunFolder) -> int:
    """Before compression."""
    needed = 0
    for name, dataset in plan.datasets.items():
        if dataset.stored:
            done = Store(folder.store(name)).n_traces if folder.store(name).exists() else 0
            needed += dataset.source.nbytes // dataset.source.n_traces * (dataset.source.n_traces - done)
    return needed


def require_disk(plan: Plan, folder: RunFolder) -> None:
    folder.known_datasets(plan.identities)  # the disk is not the problem if the folder is another campaign's
    cure = (
        "Set 'store: false' on the largest dataset to analyse it as it streams, or "
        "choose another disk with --out."
    )
    require_free_disk(folder.path, bytes_to_acquire(plan, folder), cure)


def _acquire(plan: Plan, folder: RunFolder) -> None:
    for name, dataset in plan.datasets.items():
        if dataset.stored:
            write_store(dataset.source, folder.store(name))


def _evaluate(campaign: Campaign, folder: RunFolder, acquiring: bool) -> Results:
    try:
        plan = Plan(campaign)
        if acquiring:
            require_disk(plan, folder)
        with folder.claimed_for(campaign, plan.identities):
            if acquiring:
                _acquire(plan, folder)
            results, curves = evaluate(plan, folder)
            results = folder.write_results(results)
            if curves:
                with replacing(folder.curves) as scratch, scratch.open("wb") as file:
                    np.savez(file, **curves)  # type: ignore[arg-type]
    except InvalidData as error:
        with folder.claimed_for(campaign, {}):
            results = folder.write_results(verdict.invalid(str(error)) | without_analyses(campaign))
    return Results(results, folder)
