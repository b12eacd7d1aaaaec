"""What a campaign would do, without acquiring anything."""

from pathlib import Path
from typing import Any

from sca_lab.campaign.plan import Plan
from sca_lab.campaign.stages import Overrides, bytes_to_acquire, load, require_disk
from sca_lab.stats.thresholds import traces_for_effect
from sca_lab.tvla.assessment import count_tests


def check(campaign: str | Path, out: str | Path | None = None, overrides: Overrides = ()) -> dict[str, Any]:
    """Validate the campaign, build its target and try it on a few inputs. Raises what `run` would raise
    at its start."""
    loaded, folder = load(campaign, out, overrides)
    plan = Plan(loaded)
    require_disk(plan, folder)
    preview: dict[str, Any] = {
        "name": loaded.name,
        "folder": str(folder.path),
        "target": plan.scope and plan.scope.firmware.describe(),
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
        "analyses": [name for name in ("tvla", "snr", "cpa", "sasca") if getattr(plan, name)],
        "disk_bytes": bytes_to_acquire(plan, folder),
        "tvla": None,
    }
    if tvla := plan.tvla:
        tests = count_tests(plan.datasets[str(tvla.dataset)].source, tvla)
        preview["tvla"] = {
            "orders": tvla.orders,
            "pairs": tvla.pairs is not None,
            "tests": tests,
            "effect_size": tvla.effect_size,
            "traces_for_effect_size": traces_for_effect(tvla.alpha, tests, tvla.effect_size),
        }
    return preview
