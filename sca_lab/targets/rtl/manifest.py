"""The manifest of a hardware design. docs/own-hardware.md describes every setting."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

from sca_lab.support import limits
from sca_lab.support.documents import Document, KeyPath
from sca_lab.support.settings import Address, Count, OneOrMany, Settings
from sca_lab.targets.manifest import Identifier, ProbeName, Spanned, TargetManifest, optional

Number = Annotated[Address, Field(ge=0, lt=1 << 31)]
Names = Annotated[list[str], OneOrMany]
RANDOM = "random"
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16, "x": 16}


def _number(given: Any) -> int:
    """
    >>> [_number(text) for text in ("010", "0x1F", "0b11", "8'hf_f")]
    [10, 31, 3, 255]
    """
    if found := re.fullmatch(r"(?:0([bx])|\d*'([bodh]))?([\da-f][\da-f_]*)", str(given).strip().lower()):
        with suppress(ValueError):
            return int(found[3], _BASES[found[1] or found[2] or "d"])
    raise ValueError(f"expected a number such as 12, 0x0c or 4'b1100, but found '{given}'.")


def _values(given: Any) -> Sequence[int | str]:
    if isinstance(given, str) and given.count(":") in (1, 2):
        start, stop, step = (*map(_number, given.split(":")), 1)[:3]
        if not 0 < stop - start <= step * limits.CYCLES:
            raise ValueError(f"expected START:STOP or START:STOP:STEP, such as 0:16, but found '{given}'.")
        return range(start, stop, step)
    listed = given if isinstance(given, list) and given else [given]
    return [RANDOM if str(each).lower() == RANDOM else _number(each) for each in listed]


def _layout(given: Any, *more: str) -> str:
    word, choices = str(given).strip().lower().removesuffix("s"), ("share", "bit", "byte", "word", *more)
    if word not in choices and not re.fullmatch(r"[1-9]\d{0,5}", word):
        raise ValueError(f"expected {', '.join(choices)} or a number of bits, but found '{given}'.")
    return word


Constants = dict[str, Annotated[int, BeforeValidator(_number)]]
Values = Annotated[Sequence[int | str], PlainValidator(_values), PlainSerializer(str)]
ByteOrder = Literal["little", "big"]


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
    layout: Annotated[str, BeforeValidator(lambda given: _layout(given, "net"))] | None = optional()
    byte_order: ByteOrder = optional("little")


class Port(Settings):
    """Several ports act as one, of which the first has the lowest bits."""

    port: Annotated[
        Names, Field(min_length=1), PlainSerializer(lambda ports: ports[0] if len(ports) == 1 else ports)
    ]
    shared: bool = True
    bits: int | None = optional(ge=1, le=1 << 16)  # of one share
    bytes: int | None = optional(ge=1, le=1 << 13)
    layout: Annotated[str, BeforeValidator(lambda given: _layout(given))] | None = optional()
    byte_order: ByteOrder = optional("little")
    last_first: bool = optional(False)


class Step(Settings):
    """Some cycles of a sequence; or other `steps`, to `repeat`."""

    set: dict[str, Values] = Field(default_factory=dict)
    send: Names = Field(default_factory=list)
    wait: str | None = None
    read: Literal["output"] | None = None
    cycles: Count = Field(1, ge=1, le=limits.CYCLES)
    label: Identifier | None = None
    repeat: Count = Field(1, ge=1, le=limits.CYCLES)
    steps: list["Step"] = Field(default_factory=list)

    @model_validator(mode="wrap")
    @classmethod
    def _of_one_kind(cls, given: Any, validate: Any) -> Any:
        if isinstance(given, dict) and given.get("wait", "") is None:  # YAML takes !busy for a tag
            raise ValueError("'wait' names no net. To wait until one is low, write 'wait: not busy'.")
        step = validate(given)
        if step.steps and step.model_fields_set - {"repeat", "steps"}:
            raise ValueError("only 'repeat' may stand beside 'steps'. Move the rest into a step.")
        if "repeat" in step.model_fields_set and not step.steps:
            raise ValueError("'repeat' needs 'steps'. For one step, give 'cycles'.")
        return step


def all_steps(steps: Sequence[Step], at: KeyPath = ("sequence",)) -> Iterator[tuple[KeyPath, Step]]:
    """Each once, with its place in the manifest."""
    for number, step in enumerate(steps):
        yield (*at, number), step
        yield from all_steps(step.steps, (*at, number, "steps"))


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
    latency: int | None = optional(ge=0, le=limits.CYCLES)


class RtlManifest(TargetManifest, Variant):
    platform: Literal["rtl"] = "rtl"
    top: Identifier
    liberty: Names = optional([])
    cells: Names = optional([])
    netlist: bool = optional(False)
    reader: Literal["yosys", "slang"] = optional("yosys")
    defines: dict[Identifier, Annotated[str, Field(pattern=r"^[\w'.+-]+$")]] = optional({})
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
    latency: int | None = optional(ge=0, le=limits.CYCLES)
    sequence: list[Step] = optional([])
    windows: dict[str, Window] = Field(default_factory=dict)
    groups: Names | None = None
    variants: dict[Annotated[str, Field(pattern=r"^[a-z\d][a-z\d_-]*$")], Architecture] = Field(
        default_factory=dict
    )

    @classmethod
    def of(cls, document: Document) -> Self:
        manifest = super().of(document)
        for setting in ("liberty", "cells"):
            for number, file in enumerate(getattr(manifest, setting)):
                if not (manifest.folder / file).is_file():
                    raise manifest.error((setting, number), f"there is no file {manifest.folder / file}.")
        if manifest.is_netlist and manifest.reader == "slang":
            raise manifest.error(
                ("reader",), "slang simplifies logic, so it cannot read a netlist. Remove it."
            )
        for name, variant in manifest.variants.items():
            if variant.latency is not None and manifest.latency is None:
                raise manifest.error(
                    ("variants", name, "latency"), "replaces the manifest's own. Give that too."
                )
        named = manifest.ports.model_fields_set
        if manifest.sequence and "start" in named:
            raise manifest.error(("ports", "start"), "is not used with a 'sequence'. Set the port there.")
        reads = any(step.read for _, step in all_steps(manifest.sequence))
        if "done" in named and (reads or manifest.latency is not None):
            cure = "Make a step 'wait' for it." if reads else "Keep one."
            other = "a step that reads" if reads else "'latency'"
            raise manifest.error(("ports", "done"), f"is not used beside {other}. {cure}")
        if manifest.latency is not None and reads:
            raise manifest.error(("latency",), "is not used where the sequence reads the output. Remove it.")
        return manifest

    def declared_sizes(self) -> dict[str, int | None]:
        ports = (*self.inputs, ("output", self.output))
        return {name: at.bytes or (at.bits and -(-at.bits // 8)) for name, at in ports if at}

    @property
    def is_netlist(self) -> bool:
        return bool(self.netlist or self.liberty or self.cells)

    @property
    def default_shares(self) -> int:
        return self.shares or super().default_shares
