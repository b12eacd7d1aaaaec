"""Running a plan's analyses, and gathering them into results."""

from importlib.metadata import version
from typing import Any

import numpy as np

from sca_lab import __version__
from sca_lab.acquisition.outputs import check_recorded_outputs
from sca_lab.acquisition.simulated import SimulatedDataset
from sca_lab.campaign import verdict
from sca_lab.campaign.controls import run_controls
from sca_lab.campaign.folder import RunFolder
from sca_lab.campaign.leaks import locate_leaks
from sca_lab.campaign.plan import Plan, PlannedDataset
from sca_lab.campaign.schema import Campaign
from sca_lab.sasca import correlation_attack, profiled_attack, survey
from sca_lab.stats.summary import envelope
from sca_lab.support.errors import InputError
from sca_lab.traces.batch import TILE_SAMPLES, FirstTraces, TraceSource
from sca_lab.traces.store import Store
from sca_lab.tvla.assessment import assess
from sca_lab.tvla.groups import inputs_differ

_LIBRARIES = ("numpy", "numba", "scipy", "scalib", "pypcode")


def without_analyses(campaign: Campaign) -> dict[str, Any]:
    """Every key of results.json that follows the verdict, with nothing found yet."""
    return {
        "name": campaign.name,
        **dict.fromkeys(("claimed_order", "target", "scope")),
        "datasets": {},
        **dict.fromkeys(("tvla", "controls")),
        "leaks": [],
        **dict.fromkeys(("snr", "cpa", "sasca")),
        "campaign": campaign.without_secrets(),
        "versions": {"sca-lab": __version__, **{name: version(name) for name in _LIBRARIES}},
    }


def evaluate(plan: Plan, folder: RunFolder) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The results, and the t-values in full."""
    sources = {name: _open(dataset, folder) for name, dataset in plan.datasets.items()}
    save_in, cipher = folder.saved_states, plan.cipher
    results = without_analyses(plan.campaign) | {
        "claimed_order": plan.claimed_order,
        "target": plan.scope.firmware.describe()
        if plan.scope
        else {"cipher": cipher and cipher.name, "shares": plan.campaign.target.shares},
        "scope": plan.scope.settings() if plan.scope else None,
        "datasets": {name: _describe(plan, plan.datasets[name], source) for name, source in sources.items()},
    }
    curves = {}
    if plan.tvla:
        name = str(plan.tvla.dataset)
        grouping, simulated = plan.grouping(name), plan.datasets[name].source
        assessment = assess(
            sources[name], grouping, plan.tvla, save_in, find_outliers=sources[name].origin != "simulated"
        )
        results["leaks"] = locate_leaks(
            assessment, simulated if isinstance(simulated, SimulatedDataset) else None, grouping, save_in
        )
        results["tvla"] = {
            "dataset": name,
            "inputs_differ": inputs_differ(sources[name], grouping),
            **assessment.summary,
        }
        results["controls"] = run_controls(plan, sources, save_in)
        curves = {f"order_{order}": t for order, t in assessment.t_values.items()}
    snr = None
    if plan.snr:
        snr = survey(sources[str(plan.snr.dataset)], cipher, plan.snr, save_in)
        results["snr"] = {"dataset": plan.snr.dataset, **snr.summary}
    if plan.cpa and cipher:
        results["cpa"] = {
            "dataset": plan.cpa.dataset,
            **correlation_attack(sources[str(plan.cpa.dataset)], cipher, plan.cpa, save_in),
        }
    if (sasca := plan.sasca) and cipher:
        reusable = plan.snr and (plan.snr.dataset, plan.snr.samples, plan.snr.classes) == (
            sasca.profiling,
            None,
            "value",
        )
        attack = profiled_attack(
            sources[sasca.profiling], sources[sasca.attack], cipher, sasca, snr if reusable else None, save_in
        )
        results["sasca"] = {"profiling": sasca.profiling, "dataset": sasca.attack, **attack}
    return verdict.decide(results) | results, curves


def _open(dataset: PlannedDataset, folder: RunFolder) -> TraceSource:
    """Stores are verified whole, since an analysis that resumes or reads only a part would miss damage."""
    if not dataset.stored:
        if isinstance(dataset.source, FirstTraces) and isinstance(dataset.source.whole, Store):
            dataset.source.whole.verify()
        return dataset.source
    path = folder.store(dataset.name)
    if not (path.exists() and (store := Store(path)).is_complete):
        raise InputError(f"{path} is not complete. Run `sca-lab acquire` first, or `sca-lab run`.")
    if store.provenance != dataset.source.provenance or store.n_traces != dataset.source.n_traces:
        raise InputError(
            f"{path} holds the traces of another campaign. Move it away, or choose another folder with --out."
        )
    store.verify()
    return store


def _describe(plan: Plan, dataset: PlannedDataset, source: TraceSource) -> dict[str, Any]:
    if isinstance(dataset.source, SimulatedDataset):
        checked = dataset.source.outputs_checked
    else:
        # A simulated store's ciphertexts come from the reference model, so they cannot check anything.
        recorded = "inputs" not in source.provenance
        checked = (
            source.n_traces if recorded and plan.cipher and check_recorded_outputs(plan.cipher, source) else 0
        )
    first = source.read(range(1), range(min(source.n_samples, TILE_SAMPLES)), ())
    return {
        "traces": source.n_traces,
        "samples": source.n_samples,
        "origin": source.origin,
        "file": dataset.settings.file,
        "stored": dataset.stored,
        "window": source.provenance.get("window"),
        "masks": source.provenance.get("masks"),
        "inputs": source.provenance.get("inputs"),
        "outputs_checked": checked,
        "digest": source.header["digest"] if isinstance(source, Store) else None,
        "files": source.provenance.get("files"),
        "first_trace": envelope(
            first.traces[0, : None if first.lengths is None else max(first.lengths[0], 1)]
        ),
    }
