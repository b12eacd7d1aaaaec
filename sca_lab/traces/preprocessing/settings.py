"""The settings of preprocessing. Every sample number in them counts stored samples."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from sca_lab.support.settings import Count, Settings, Span, parse_count

MAX_TAPS = 8191
_CYCLES_IN_A_FILTER = 4  # of its lowest cut-off; its edges are then about as wide as that frequency


def _parse_frequency(given: Any) -> Any:
    """
    >>> _parse_frequency("2.5 MHz"), _parse_frequency("0.125")
    (2500000, '0.125')
    """
    found = isinstance(given, str) and re.fullmatch(r"(.*\d ?[kKMG]|.*\d(?= ?[Hh])) ?(?:[Hh][Zz])?", given)
    return parse_count(found[1]) if found else given


Frequency = Annotated[float, BeforeValidator(_parse_frequency), Field(gt=0)]


class FilterSettings(Settings):
    lowpass: Frequency | None = None
    highpass: Frequency | None = None
    sample_rate: Frequency = 1.0

    @property
    def cutoffs(self) -> list[float]:
        """As shares of the sample rate, the lower first."""
        return [cutoff / self.sample_rate for cutoff in (self.highpass, self.lowpass) if cutoff]

    @property
    def taps(self) -> int:
        return int(_CYCLES_IN_A_FILTER / self.cutoffs[0]) | 1

    @model_validator(mode="after")
    def _has_a_band(self) -> Self:
        if not self.cutoffs:
            raise ValueError("needs 'lowpass', 'highpass' or both.")
        if max(self.cutoffs) >= 0.5:
            raise ValueError(
                "a cut-off must lie below half the sample rate. Give it as a share of that rate, "
                "such as 0.1, or in Hz together with 'sample_rate'."
            )
        if self.lowpass and self.highpass and self.highpass >= self.lowpass:
            raise ValueError("lets nothing through. Put 'highpass' below 'lowpass'.")
        if self.cutoffs[0] * (MAX_TAPS + 1) <= _CYCLES_IN_A_FILTER:
            raise ValueError("a cut-off must be at least 0.0005 of the sample rate. Raise it.")
        return self


class AlignSettings(Settings):
    pattern: Span | None = None
    max_shift: Count | None = Field(None, ge=1)


class ElasticSettings(Settings):
    max_shift: Count = Field(64, ge=1)


class RejectSettings(Settings):
    clipped: bool = False
    below: float | None = None
    above: float | None = None
    correlation: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if not self.clipped and (self.below, self.above, self.correlation) == (None, None, None):
            raise ValueError("names nothing to reject. Set 'clipped', 'below', 'above' or 'correlation'.")
        return self


class PreprocessSettings(Settings):
    filter: FilterSettings | None = None
    align: AlignSettings | None = None
    elastic: ElasticSettings | None = None
    reference_trace: Count = Field(0, ge=0)
    window: Span | None = None
    reject: RejectSettings | None = None
    decimate: Count = Field(1, ge=1, le=1 << 12)

    @field_validator("filter", "align", "elastic", "reject", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return Settings.switched(given)

    @model_validator(mode="after")
    def _can_correlate(self) -> Self:
        if self.reject and self.reject.correlation and not self.align:
            raise ValueError("reject.correlation is that of static alignment. Add 'align: true'.")
        return self

    @property
    def has_steps(self) -> bool:
        return any((self.filter, self.align, self.elastic, self.window, self.reject, self.decimate > 1))
