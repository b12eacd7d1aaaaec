"""The seam between a campaign and whatever records its traces."""

from dataclasses import dataclass
from typing import Any, Protocol

from sca_lab.acquisition.plans import InputPlan
from sca_lab.traces.batch import TraceSource


@dataclass(frozen=True)
class Request:
    plan: InputPlan
    traces: int
    window: str | None  # of the target's manifest; None is the whole operation
    masks: bool = True


class Scope(Protocol):
    def settings(self) -> dict[str, Any]:
        """The settings that it really has, which may differ from those asked for."""

    def capture(self, request: Request) -> TraceSource:
        """Traces with their inputs and outputs. They are recorded as they are read."""
