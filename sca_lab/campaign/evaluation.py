"""Running a plan's analyses, and gathering them into results."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab import __version__
from sca_lab.acquisition.firmware_scope import FirmwareDataset
from sca_lab.acquisition.netlist_scope import NetlistDataset
from sca_lab.acquisition.outputs import check_recorded_outputs
from sca_lab.acquisition.simulated import SimulatedDataset
from sca_lab.campaign import verdict
from sca_lab.campaign.controls import run_controls
from sca_lab.campaign.each_net import assess_each_net
from sca_lab.campaign.folder import RunFolder
from sca_lab.campaign.leaks import locate_leaks
from sca_lab.campaign.net_leaks import locate_net_leaks
from sca_lab.campaign.plan import Plan, PlannedDataset
from sca_lab.campaign.schema import Campaign
from sca_lab.sasca import correlation_attack, profiled_attack, survey
from sca_lab.stats.summary import envelope
from sca_lab.support.errors import InputError
from sca_lab.targets.costs import cost_of
from sca_lab.traces.batch import TILE_SAMPLES, FirstTraces, TraceSource
from sca_lab.traces.preprocessing import Preprocessed
from sca_lab.traces.store import Store
from sca_lab.tvla.assessment import Assessment, assess
from sca_lab.tvla.blind_spots import misalignment_in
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
    if plan.steps:
        sources = {name: Preprocessed.of(source, plan.steps) for name, source in sources.items()}
    save_in, cipher = folder.saved_states, plan.cipher
    results = without_analyses(plan.campaign) | {
        "claimed_order": plan.claimed_order,
        "target": _describe_target(plan),
        "scope": plan.scope and plan.scope.settings() | {"snr": plan.calibration},
        "datasets": {name: _describe(plan, plan.datasets[name], source) for name, source in sources.items()},
    }
    curves = {}
    if plan.tvla:
        assessment, results["tvla"], results["leaks"] = _detect(plan, sources, save_in)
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
    attacks: list[Any] = [results["cpa"], results["sasca"]]
    for attack in filter(None, attacks):
        attack["misalignment"] = misalignment_in(sources[attack["dataset"]], attack.get("samples"))
    return verdict.decide(results) | results, curves


def _detect(
    plan: Plan, sources: dict[str, TraceSource], save_in: Path
) -> tuple[Assessment, dict[str, Any], list[dict[str, Any]]]:
    """With the assessment come the `tvla` and `leaks` parts of the results."""
    assert plan.tvla
    name = str(plan.tvla.dataset)
    source, grouping, simulated = sources[name], plan.grouping(name), plan.datasets[name].source
    assessment = assess(source, grouping, plan.tvla, save_in, find_outliers=source.origin != "simulated")
    nets = None
    if isinstance(simulated, NetlistDataset):
        leaks = locate_net_leaks(assessment, simulated, grouping, plan.claimed_order, save_in)
        if plan.tvla.nets:
            samples, traces = (
                source.sample_range(plan.tvla.samples),
                min(plan.tvla.nets.traces, source.n_traces),
            )
            nets = assess_each_net(simulated, grouping, samples, traces, plan.tvla.alpha, save_in)
    else:
        firmware = simulated if isinstance(simulated, FirmwareDataset) else None
        leaks = locate_leaks(assessment, firmware, grouping, save_in)
    summary = {
        "dataset": name,
        "inputs_differ": inputs_differ(source, grouping),
        **assessment.summary,
        "nets": nets,
    }
    return assessment, summary, leaks


def _describe_target(plan: Plan) -> dict[str, Any]:
    if plan.scope is None:
        stated = plan.campaign.target
        return {
            **(plan.cipher.describe() if plan.cipher else {"cipher": None}),
            "platform": stated.platform,
            "shares": stated.shares,
        }
    target = plan.scope.target
    costed = plan.cost or plan.platform == "rtl"
    return (
        target.describe()
        | {"public_inputs": target.public_inputs}
        | target.caveats()
        | ({"cost": cost_of(target, bool(plan.cost and plan.cost.board))} if costed else {})
    )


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
    store.channels = dataset.source.channels
    return store


def _preprocessing(plan: Plan, source: Preprocessed) -> dict[str, Any]:
    record = source.record
    return record | {"reference": record["reference"] and record["reference"] | {"dataset": plan.reference}}


def _describe(plan: Plan, dataset: PlannedDataset, source: TraceSource) -> dict[str, Any]:
    if isinstance(dataset.source, SimulatedDataset):
        checked = dataset.source.outputs_checked
    else:
        # A simulated store's ciphertexts come from the reference model, so they cannot check anything.
        recorded = "inputs" not in source.provenance
        whole = dataset.source
        checked = (
            whole.n_traces if recorded and plan.cipher and check_recorded_outputs(plan.cipher, whole) else 0
        )
    first = source.read(range(1), range(min(source.n_samples, TILE_SAMPLES)), ())
    cycles = dataset.source.cycles if isinstance(dataset.source, NetlistDataset) else None
    return {
        "traces": source.n_traces,
        "samples": source.n_samples,
        "origin": source.origin,
        "file": dataset.settings.file,
        "skip": dataset.settings.skip or 0,
        "preprocessing": _preprocessing(plan, source) if isinstance(source, Preprocessed) else None,
        "stored": dataset.stored,
        "window": source.provenance.get("window"),
        "cycles": cycles and [cycles.start, cycles.stop],
        "channels": source.channels,
        "masks": source.provenance.get("masks"),
        "inputs": source.provenance.get("inputs"),
        "outputs_checked": checked,
        "digest": source.header["digest"] if isinstance(source, Store) else None,
        "files": source.provenance.get("files"),
        "first_trace": envelope(
            first.traces[0, : None if first.lengths is None else max(first.lengths[0], 1) : source.channels]
        ),
    }
