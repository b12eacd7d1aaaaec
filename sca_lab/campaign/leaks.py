"""The table of leaks: each leaking instruction, its source line, and the register or bus responsible."""

from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.acquisition import components
from sca_lab.acquisition.firmware_scope import FirmwareDataset
from sca_lab.stats.summary import number
from sca_lab.tvla.assessment import Assessment, assess
from sca_lab.tvla.groups import Grouping
from sca_lab.tvla.settings import TvlaSettings

_ROWS_PER_ORDER = 60
_MIN_RERUN = 4000


def locate_leaks(
    assessment: Assessment, dataset: FirmwareDataset | None, grouping: Grouping, save_in: Path
) -> list[dict[str, Any]]:
    """Strongest first within each order. For traces from a file, a row is a run of neighbouring samples.

    Also gives each order of the summary its `leaking_places`, and each listed pair its instructions.
    """
    summary, rows = assessment.summary, []
    for order, t in assessment.t_values.items():
        found = _places(np.nan_to_num(np.abs(t)), summary["threshold"], summary["samples"][0], dataset)
        summary["orders"][str(order)]["leaking_places"] = len(found)
        rows += [{"order": order, **row} for row in found[:_ROWS_PER_ORDER]]
    if dataset is None:
        return rows
    if rows:
        _name_components(rows, summary, dataset, grouping, save_in)
    for listed in summary["pairs"]["strongest"] if summary["pairs"] else ():
        addresses = components.addresses_of(dataset, np.array(listed["pair"]))
        listed["instructions"] = [
            components.describe_instruction(dataset, int(address)) for address in addresses
        ]
    return [row | components.describe_instruction(dataset, row["address"]) for row in rows]


def _places(
    magnitude: np.ndarray, threshold: float, first: int, dataset: FirmwareDataset | None
) -> list[dict[str, Any]]:
    samples = first + np.flatnonzero(magnitude > threshold)
    if not len(samples):
        return []
    places = (
        components.addresses_of(dataset, samples) if dataset else np.cumsum(np.diff(samples, prepend=-2) > 1)
    )
    by_strength = np.argsort(-magnitude[samples - first], kind="stable")
    _, strongest, counts = np.unique(places[by_strength], return_index=True, return_counts=True)
    return [
        {
            "sample": int(samples[at]),
            "abs_t": number(magnitude[samples[at] - first]),
            "leaking_samples": int(count),
            **({"address": int(places[at])} if dataset else {}),
        }
        for at, count in zip(by_strength[np.sort(strongest)], counts[np.argsort(strongest)], strict=True)
    ]


def _name_components(
    rows: list[dict[str, Any]],
    summary: dict[str, Any],
    dataset: FirmwareDataset,
    grouping: Grouping,
    save_in: Path,
) -> None:
    """Run the same traces again with the components apart, and test each."""
    samples = np.unique([row["sample"] for row in rows])
    # t grows with the root of the trace count, so this many put the weakest leak at twice the threshold.
    enough = summary["traces"] * (2 * summary["threshold"] / min(row["abs_t"] for row in rows)) ** 2
    apart = components.ComponentsApart(dataset, samples, min(max(int(enough), _MIN_RERUN), summary["traces"]))
    settings = TvlaSettings(orders=[row["order"] for row in rows], alpha=summary["alpha"])
    rerun = assess(apart, grouping, settings, save_in, "Naming the leaks")
    for row in rows:
        t = np.abs(rerun.t_values[row["order"]]).reshape(len(samples), -1)[
            np.searchsorted(samples, row["sample"])
        ]
        row["components"] = [
            {
                "name": components.component_name(dataset, row["address"], dataset.scope.components[at]),
                "abs_t": number(t[at]),
            }
            for at in np.argsort(-t, kind="stable")
            if t[at] > rerun.summary["threshold"]
        ]
