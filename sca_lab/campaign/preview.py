"""What a campaign would do, without acquiring anything."""

from pathlib import Path
from typing import Any

from sca_lab.campaign.folder import RunFolder
from sca_lab.campaign.plan import Plan
from sca_lab.campaign.schema import Campaign
from sca_lab.campaign.stages import Overrides, bytes_to_acquire, load, require_disk, single_runs
from sca_lab.stats.thresholds import traces_for_effect
from sca_lab.tvla.assessment import count_tests


def check(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> dict[str, Any]:
    """Validate the campaign, build its target and try it on a few inputs. Raises what `run` would raise
    at its start."""
    loaded, folder = load(campaign, out, overrides)
    previews = [_preview(*run) for run in single_runs(loaded, folder).values()]
    return (
        {"name": loaded.name, "folder": str(folder.path), "runs": previews} if loaded.sweep else previews[0]
    )


def _preview(loaded: Campaign, folder: RunFolder) -> dict[str, Any]:
    plan = Plan(loaded)
    require_disk(plan, folder)
    preview: dict[str, Any] = {
        "name": loaded.name,
        "folder": str(folder.path),
        "target": plan.scope and plan.scope.target.describe(),
        "claimed_order": plan.claimed_order,
        "datasets": {
            name: {
                "traces": dataset.source.n_traces,
                "samples": dataset.source.n_samples,
                "origin": dataset.source.origin,
                "window": dataset.request and dataset.request.window,
                "stored": dataset.stored,
            }
            for name, dataset in plan.datasets.items()
        },
        "analyses": [name for name in ("tvla", "snr", "cpa", "sasca", "cost") if getattr(plan, name)],
        "disk_bytes": bytes_to_acquire(plan, folder),
        "tvla": None,
    }
    if tvla := plan.tvla:
        tests = count_tests(plan.outline(str(tvla.dataset)), tvla)
        preview["tvla"] = {
            "orders": tvla.orders,
            "pairs": tvla.pairs is not None,
            "tests": tests,
            "effect_size": tvla.effect_size,
            "traces_for_effect_size": traces_for_effect(tvla.alpha, tests, tvla.effect_size),
        }
    return preview
