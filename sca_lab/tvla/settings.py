"""The settings of a leakage assessment."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from sca_lab.support import limits
from sca_lab.support.settings import Count, OneOrMany, Settings, Span

Order = Annotated[int, Field(ge=1, le=4)]


class PairSettings(Settings):
    samples: Span | None = None
    window: str | None = None  # of the manifest, in place of `samples`
    traces: Count | None = Field(None, ge=1, le=limits.TRACES)


class TvlaSettings(Settings):
    orders: Annotated[list[Order], OneOrMany] = Field(default_factory=lambda: [1, 2], min_length=1)
    alpha: float = Field(1e-5, ge=1e-30, le=0.5)
    effect_size: float = Field(0.04, ge=1e-6, le=10)
    samples: Span | None = None
    pairs: PairSettings | None = None

    @field_validator("orders")
    @classmethod
    def _ascending(cls, orders: list[int]) -> list[int]:
        return sorted(set(orders))

    @field_validator("pairs", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return Settings.switched(given)
