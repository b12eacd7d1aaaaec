"""The manifest of a hardware design. docs/hardware.md describes every setting."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from sca_lab.support import limits
from sca_lab.support.settings import Address, Count, OneOrMany, Settings
from sca_lab.targets.manifest import Identifier, ProbeName, Spanned, TargetManifest, optional

Number = Annotated[Address, Field(ge=0, lt=1 << 31)]
Names = Annotated[list[str], OneOrMany]
Constants = dict[str, Annotated[Address, Field(ge=0)]]


class Moment(Settings):
    """A cycle: `after` the `visit`-th in which the one-bit net `label` is high, or after cycle 0.

    A bare name is a label, and a bare number a cycle.
    """

    label: str | None = None
    visit: int = Field(1, ge=1)
    after: int = Field(0, ge=0, le=limits.CYCLES)

    @model_validator(mode="wrap")
    @classmethod
    def _from_word(cls, given: Any, validate: Any) -> Any:
        if isinstance(given, str | int):
            given = {"after" if str(given).lstrip("-").isdecimal() else "label": given}
        return validate(given)


class Window(Settings):
    start: Moment = Moment()
    stop: Moment  # the last cycle in it


class Probe(Settings):
    """The words of all the nets, at each of the moments in turn; then those chosen by `words`."""

    nets: Annotated[Names, Field(min_length=1)]
    at: Annotated[list[Moment], OneOrMany, Field(min_length=1)]
    words: Annotated[list[Annotated[int, Field(ge=0)]], OneOrMany, Spanned] | None = None
    bits: int | None = optional(ge=1, le=8)  # of a word


class Port(Settings):
    port: str
    shared: bool = True


class Inputs(Settings):
    plaintext: Port | None = None
    key: Port | None = None
    tweak: Port | None = None
    state: Port | None = optional()


class Ports(Settings):
    clock: str = "clk"
    reset: str = "rst"
    start: str = "start"
    done: str = "done"
    random: Names = Field(default_factory=lambda: ["random"])


class Variant(Settings):
    parameters: dict[Identifier, Number] = Field(default_factory=dict)
    parallelism: int | None = Field(None, ge=1)
    probes: dict[ProbeName, Probe] = Field(default_factory=dict)


class Architecture(Variant):
    """A variant may be another module of the same sources, with the same ports."""

    top: Identifier | None = optional()
    groups: Names | None = optional()


class RtlManifest(TargetManifest, Variant):
    platform: Literal["rtl"] = "rtl"
    top: Identifier
    shares: int | None = Field(None, ge=1, le=limits.SHARES)
    max_shares: int = Field(limits.SHARES, ge=1)
    zero_code: Literal["0", "127"] = "0"
    ports: Ports = Ports()
    reset_active: Literal["high", "low"] = "high"
    reset_cycles: int = Field(2, ge=1, le=1000)
    max_cycles: Count = Field(20_000, ge=1, le=limits.CYCLES)
    constants: Constants = Field(default_factory=dict)
    permutations: dict[Literal["p2", "p3", "p4", "p1_inv"], Constants] = optional({})
    inputs: Inputs
    output: Port
    windows: dict[str, Window] = Field(default_factory=dict)
    groups: Names | None = None
    variants: dict[Annotated[str, Field(pattern=r"^[a-z\d][a-z\d_-]*$")], Architecture] = Field(
        default_factory=dict
    )

    @property
    def default_shares(self) -> int:
        return self.shares or super().default_shares
