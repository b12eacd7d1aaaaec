"""The stages of a campaign. `run` is `acquire`, `analyze` and `report` in turn.

Each takes a campaign file, the name of a shipped campaign, or a run folder. `out` is the run folder
(by default `runs/NAME`), and `overrides` are settings as for `--set`, or a mapping of them.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.campaign import verdict
from sca_lab.campaign.evaluation import evaluate, without_analyses
from sca_lab.campaign.folder import RunFolder
from sca_lab.campaign.plan import Plan
from sca_lab.campaign.schema import Campaign
from sca_lab.reports.html import write_report
from sca_lab.support.errors import InputError, InvalidData
from sca_lab.support.files import replacing, require_free_disk
from sca_lab.traces.store import Store
from sca_lab.traces.store_writer import write_store

Overrides = Sequence[str] | Mapping[str, Any]


class Results(dict[str, Any]):
    """The content of results.json; `folder` is where it is."""

    def __init__(self, content: dict[str, Any], folder: RunFolder) -> None:
        super().__init__(content)
        self.folder = folder.path

    @property
    def verdict(self) -> str:
        return str(self["verdict"])


def load(campaign: str | Path, out: str | Path | None, overrides: Overrides) -> tuple[Campaign, RunFolder]:
    if isinstance(overrides, Mapping):
        overrides = [f"{setting}={json.dumps(value)}" for setting, value in overrides.items()]
    if (folder := RunFolder(campaign)).record.is_file():
        return folder.campaign(list(overrides)), RunFolder(out or campaign)
    loaded = Campaign.load(campaign, overrides)
    return loaded, RunFolder(out or loaded.default_run_folder)


def run(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> Results:
    """Run a campaign to its results and report, resuming whatever the folder holds."""
    results = _evaluate(*load(campaign, out, overrides), acquiring=True)
    write_report(results, RunFolder(results.folder).report)
    return results


def acquire(
    campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()
) -> dict[str, Path | None]:
    """Record the stored datasets. Returns each dataset's store; None for those that are read during
    analysis."""
    loaded, folder = load(campaign, out, overrides)
    plan = Plan(loaded)
    require_disk(plan, folder)
    with folder.claimed_for(loaded, plan.identities):
        _acquire(plan, folder)
    return {name: folder.store(name) if dataset.stored else None for name, dataset in plan.datasets.items()}


def analyze(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> Results:
    """Analyse acquired datasets, streaming those that are not stored, and write results.json."""
    return _evaluate(*load(campaign, out, overrides), acquiring=False)


def report(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> Path:
    """Write report.html from results.json."""
    loaded, folder = load(campaign, out, overrides)
    results = folder.read_results()
    if results["campaign"] != loaded.without_secrets():
        raise InputError(f"The results in {folder.path} are for other settings. Run `sca-lab analyze` first.")
    write_report(results, folder.report)
    return folder.report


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
