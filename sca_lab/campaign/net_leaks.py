"""The table of leaks in a netlist: each leaking group under each model, with its cycle and nets."""

from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.acquisition.netlist_scope import WHOLE, NetlistDataset
from sca_lab.acquisition.nets import NetsApart, nets_behind
from sca_lab.simulation.gates.netlist import Netlist
from sca_lab.stats.summary import number
from sca_lab.support.threads import pieces
from sca_lab.traces.batch import FirstTraces
from sca_lab.tvla.assessment import Assessment, assess
from sca_lab.tvla.groups import Grouping
from sca_lab.tvla.settings import TvlaSettings

_ROWS_PER_ORDER, _NAMED_ROWS, _LISTED_NETS = 60, 4, 8
_NETS_AT_ONCE = 8192
_FIRST_TRY = 4096  # traces
_BUDGET = 4 * 10**9  # traces × nets, for one row


def locate_net_leaks(
    assessment: Assessment, dataset: NetlistDataset, grouping: Grouping, claimed_order: int, save_in: Path
) -> list[dict[str, Any]]:
    """Strongest first within each order. Nets are named for the strongest rows of the lowest order that
    breaks the claim; the higher orders of such a leak only repeat it.

    Also gives each order of the summary its `leaking_places` and its outcome under each model.
    """
    summary, rows = assessment.summary, list[dict[str, Any]]()
    for order, t in assessment.t_values.items():
        magnitude = np.zeros((len(dataset.cycles), len(dataset.scope.models), len(dataset.scope.groups)))
        magnitude.ravel()[slice(*summary["samples"])] = np.nan_to_num(np.abs(t))
        found = _places(dataset, magnitude, summary["threshold"])
        summary["orders"][str(order)] |= {
            "leaking_places": len(found),
            "models": _by_model(dataset, magnitude, summary["threshold"]),
        }
        for row in found[:_NAMED_ROWS] if order <= claimed_order and not rows else ():
            row |= _name_nets(dataset, row["sample"], order, grouping, summary, save_in)
        rows += [{"order": order, **row} for row in found[:_ROWS_PER_ORDER]]
    return rows


def _by_model(dataset: NetlistDataset, magnitude: np.ndarray, threshold: float) -> dict[str, Any]:
    outcomes = {}
    for model, values in zip(dataset.scope.models, magnitude.swapaxes(0, 1), strict=True):
        cycle, group = np.unravel_index(values.argmax(), values.shape)
        outcomes[model] = {
            "max_abs_t": number(values.max()),
            "leaks": bool(values.max() > threshold),
            "cycle": dataset.cycles[cycle],
            "group": dataset.scope.groups[group],
            "whole_max_abs_t": number(values[:, 0].max()),
        }
    return outcomes


def _places(dataset: NetlistDataset, magnitude: np.ndarray, threshold: float) -> list[dict[str, Any]]:
    """`magnitude` is cycles × models × groups. The whole design is listed only where no group explains it."""
    leaking = magnitude > threshold
    leaking[..., dataset.scope.groups.index(WHOLE)] &= ~leaking[..., 1:].any(axis=2)
    strength = np.where(leaking, magnitude, 0).reshape(len(magnitude), -1)
    rows = []
    for channel in np.flatnonzero(strength.any(axis=0)):
        sample, cycles = (
            strength[:, channel].argmax() * dataset.channels + channel,
            np.flatnonzero(strength[:, channel]),
        )
        rows.append(
            {
                "sample": int(sample),
                "abs_t": number(strength.ravel()[sample]),
                "leaking_samples": len(cycles),
                **dataset.place(int(sample))._asdict(),
                "first_cycle": dataset.cycles[cycles[0]],
            }
        )
    return sorted(rows, key=lambda row: -row["abs_t"])


def _name_nets(
    dataset: NetlistDataset,
    sample: int,
    order: int,
    grouping: Grouping,
    summary: dict[str, Any],
    save_in: Path,
) -> dict[str, Any]:
    """Run the same traces again with the nets apart, more and more of them until a net stands out."""
    place, netlist = dataset.place(sample), dataset.circuit.netlist
    nets = nets_behind(dataset, place)
    parts = [NetsApart(dataset, place, some, order) for some in pieces(nets, _NETS_AT_ONCE)]
    settings = TvlaSettings(orders=[1], alpha=max(summary["alpha"] / len(parts), 1e-30))
    most = min(max(_BUDGET // len(nets), _FIRST_TRY), summary["traces"])
    count = min(_FIRST_TRY, most)
    while True:
        reruns = [
            assess(FirstTraces(part, count), grouping, settings, save_in, "Naming the nets") for part in parts
        ]
        t = np.nan_to_num(np.abs(np.concatenate([rerun.t_values[1] for rerun in reruns])))
        leaking = np.flatnonzero(t > max(rerun.summary["threshold"] for rerun in reruns))
        if len(leaking) or count == most:
            break
        count = min(8 * count, most)
    listed = [row for _, row in listed_nets(netlist, nets[leaking], t[leaking])]
    return {"nets": listed, "leaking_nets": len(leaking), "naming_traces": count}


def listed_nets(
    netlist: Netlist, nets: np.ndarray, strengths: np.ndarray
) -> list[tuple[int, dict[str, Any]]]:
    """The strongest, each with its position. Of the nets that lead to one named bit, one stands for all."""
    listed: dict[str, tuple[int, dict[str, Any]]] = {}
    for at in np.argsort(-strengths, kind="stable"):
        if len(listed) == _LISTED_NETS:
            break
        row = {
            "name": netlist.name(nets[at]),
            "source": netlist.owner(nets[at]).source,
            "abs_t": number(strengths[at]),
        }
        listed.setdefault(str(row["name"]), (int(at), row))
    return list(listed.values())
