"""Side-channel evaluation of masked implementations.

The functions here mirror the commands of `sca-lab`. They and the subpackages load on first use,
so importing this module costs nothing.
"""

import importlib
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "run": "campaign.stages",
    "acquire": "campaign.stages",
    "analyze": "campaign.stages",
    "report": "campaign.stages",
    "check": "campaign.preview",
    "init": "campaign.examples",
    "compare": "campaign.comparison",
    "build": "targets.builds",
    "cost": "targets.costs",
    "kat": "targets.known_answers",
    "import_traces": "traces.importers",
    "export_traces": "traces.exporters",
    "open_traces": "traces.importers",
    "preprocess": "traces.preprocessing",
    "LabError": "support.errors",
    "InputError": "support.errors",
    "InvalidData": "support.errors",
    "InvalidTag": "support.errors",
}
_PACKAGES = (
    "acquisition",
    "campaign",
    "ciphers",
    "sasca",
    "simulation",
    "stats",
    "targets",
    "traces",
    "tvla",
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_PACKAGES]
