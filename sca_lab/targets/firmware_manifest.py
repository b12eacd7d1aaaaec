"""The manifest of firmware. docs/own-firmware.md describes every setting."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_serializer, model_validator

from sca_lab import ciphers
from sca_lab.support import documents, limits
from sca_lab.support.settings import Address, Count, OneOrMany, Settings, bare
from sca_lab.targets.manifest import (
    MAX_PROBE_BITS,
    Identifier,
    ProbeName,
    Spanned,
    TargetManifest,
    optional,
)

Word = Annotated[Address, Field(ge=0, lt=1 << 32)]
Size = Annotated[Count, Field(ge=1, le=limits.RAM_BYTES)]
Names = Annotated[list[str], OneOrMany]
Visit = Annotated[int, Field(ge=1, lt=1 << 31)]
_MAX_ARGUMENTS = 32


def _one_of(settings: Settings, *names: str) -> None:
    if sum(getattr(settings, name) is not None for name in names) != 1:
        raise ValueError(f"needs exactly one of: {', '.join(names)}.")


class Point(Settings):
    """The `visit`-th time that a label is reached, a function has returned, or an address is written."""

    label: str | None = optional()
    after: str | None = optional()
    write: str | None = optional()
    value: Word | None = optional()
    visit: Visit = 1

    _bare = bare("label")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        _one_of(self, "label", "after", "write")
        if self.value is not None and not self.write:
            raise ValueError("'value' says which writes count. Give 'write' too.")
        return self


class Window(Settings):
    start: Point | None = None
    stop: Point | None = None
    function: str | None = optional()
    trigger: str | None = optional()
    visit: Visit = optional(1)

    @model_validator(mode="after")
    def _with_both_ends(self) -> Self:
        _one_of(self, "start", "function", "trigger")
        _one_of(self, "stop", "function", "trigger")
        if self.function:
            ends = Point(label=self.function, visit=self.visit), Point(after=self.function, visit=self.visit)
        elif self.trigger:
            ends = (
                Point(write=self.trigger, visit=2 * self.visit - 1),
                Point(write=self.trigger, visit=2 * self.visit),
            )
        elif self.visit > 1:
            raise ValueError("'visit' belongs inside 'start' or 'stop', as in {label: round, visit: 2}.")
        else:
            return self
        return self.model_copy(update={"start": ends[0], "stop": ends[1]})


class Variable(Settings):
    """Where a value and its shares lie. Without a symbol, the lab finds room for it."""

    symbol: Annotated[Names, Field(min_length=1)] | None = None  # or one for each share
    shared: bool = True
    length: Identifier | None = optional()
    layout: Literal["words", "halfwords", "bytes", "blocks"] = optional("words")
    offset: Word = optional(0)
    bytes: Count | None = optional(ge=1, le=limits.MESSAGE_BYTES)

    _bare = bare("symbol")

    @field_serializer("symbol")
    def _as_typed(self, symbols: list[str] | None) -> Any:
        return symbols[0] if symbols and len(symbols) == 1 else symbols


class Output(Variable):
    same_as: Literal["plaintext", "key", "tweak", "nonce", "ad"] | None = optional()
    returned: bool = optional(False)

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.symbol, self.same_as, self.returned))) > 1:
            raise ValueError("takes only one of: symbol, same_as, returned.")
        return self


class ProbeSettings(Variable):
    symbol: Annotated[Names, Field(min_length=1)]
    at: Point
    mask: Variable | None = optional()
    word: int = Field(0, ge=0)
    words: int = Field(1, ge=1)
    planes: int | None = optional(ge=1, le=8)
    bits: Annotated[list[int] | None, Spanned] = optional(min_length=1)
    lanes: int = optional(1, ge=1)

    @property
    def kept_bits(self) -> list[int]:
        """Of each plane."""
        width = 32 * self.words // (self.planes or 1)
        return [bit * self.lanes for bit in self.bits or range(width // self.lanes)]

    @model_validator(mode="after")
    def _planes_fit(self) -> Self:
        if not self.planes:
            if self.bits or self.lanes > 1:
                raise ValueError("'bits' and 'lanes' choose from planes. Give 'planes' too.")
            return self
        width, spare = divmod(32 * self.words, self.planes)
        if spare or width > MAX_PROBE_BITS:
            raise ValueError(
                f"{self.words} words do not make {self.planes} equal planes "
                f"of at most {MAX_PROBE_BITS:,} bits."
            )
        kept = self.kept_bits
        if not kept or len(kept) % 8 or min(kept) < 0 or max(kept) >= width:
            raise ValueError(f"must keep a multiple of 8 bits, from the {width // self.lanes} of each plane.")
        return self


class Inputs(Settings):
    plaintext: Variable | None = None
    key: Variable | None = None
    tweak: Variable | None = optional()
    nonce: Variable | None = optional()
    ad: Variable | None = optional()


class Argument(Settings):
    """A bare name is a pointer, and a bare number is itself."""

    pointer: str | None = None
    value: str | None = None
    share: int = Field(0, ge=0)
    word: int = Field(0, ge=0)

    _bare = bare("pointer")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        _one_of(self, "pointer", "value")
        return self


Arguments = Annotated[list[Argument], OneOrMany, Field(max_length=_MAX_ARGUMENTS)]


class Call(Settings):
    function: str
    arguments: Arguments = Field(default_factory=list)

    _bare = bare("function")


class FillingFunction(Settings):
    """The numbers of its arguments, from 0."""

    name: str
    buffer: int = Field(0, ge=0, le=3)
    size: int = Field(1, ge=0, le=3)

    _bare = bare("name")


class WordFunction(Settings):
    name: str
    bits: int = Field(32, ge=1, le=64)

    _bare = bare("name")


class Randomness(Settings):
    address: Address | None = optional(ge=0, lt=1 << 32, multiple_of=4)
    buffer: Names = optional([])
    function: Annotated[list[FillingFunction], OneOrMany] = optional([])
    word_function: Annotated[list[WordFunction], OneOrMany] = optional([])

    @property
    def function_names(self) -> list[str]:
        return [each.name for each in self.function] + [each.name for each in self.word_function]


class Memory(Settings):
    """Plain RAM, in place of a peripheral."""

    start: Annotated[Word, Field(multiple_of=4)]
    bytes: Size = 4
    fill: Word = 0


class Manifest(TargetManifest):
    platform: Literal["cortex-m4", "rv32imc"] = "cortex-m4"
    sources: Names = Field(default_factory=list)
    elf: str | None = optional()
    shares: int | None = optional(ge=1, le=limits.SHARES)
    include: Names = optional([])
    defines: dict[Identifier, str] = Field(default_factory=dict)
    variants: Annotated[list[Annotated[str, Field(pattern=r"^[a-z][\w-]*$")]], OneOrMany] = Field(
        default_factory=list
    )
    entry: str
    arguments: Arguments = optional([])
    setup: Annotated[list[Call], OneOrMany, Field(max_length=_MAX_ARGUMENTS)] = optional([])
    operations: dict[Identifier, Identifier] = optional({})
    stack_bytes: int = Field(16384, ge=256, le=1 << 20, multiple_of=8)
    max_instructions: Count = optional(limits.INSTRUCTIONS, ge=1, le=limits.INSTRUCTIONS)
    buffers: dict[Identifier, Size] = optional({})
    memory: Annotated[list[Memory], OneOrMany] = optional([])
    randomness: Randomness | None = None
    word_order: Literal["little", "big"] = "little"
    inputs: Inputs
    output: Output
    accepted: Identifier | None = optional()
    windows: dict[str, Window] = Field(default_factory=dict)
    probes: dict[ProbeName, ProbeSettings] = Field(default_factory=dict)

    @classmethod
    def of(cls, document: documents.Document) -> Self:
        manifest = super().of(document)
        if bool(manifest.sources) == bool(manifest.elf):
            raise manifest.error(("sources",), "give either these files, or a finished 'elf'.")
        if manifest.elf and not manifest.shares:
            raise manifest.error(("shares",), "is missing. Say how many the ELF file was built with.")
        for setting in ("include", "defines", "variants") if manifest.elf else ():
            if getattr(manifest, setting):
                raise manifest.error((setting,), "cannot change a finished 'elf'. Remove it.")
        for setting in ("shared", "layout", "bytes", "offset") if manifest.output.same_as else ():
            if setting in manifest.output.model_fields_set:
                raise manifest.error(("output", setting), "comes from 'same_as'. Remove it.")
        if (same := manifest.output.same_as) and not getattr(manifest.inputs, same):
            raise manifest.error(("output", "same_as"), f"there is no input {same}. Name another.")
        return manifest

    @property
    def default_shares(self) -> int:
        return self.shares or super().default_shares

    @property
    def result(self) -> Variable:
        """The output, or the input that it replaces."""
        return getattr(self.inputs, self.output.same_as) if self.output.same_as else self.output

    def declared_sizes(self) -> dict[str, int | None]:
        return {name: at.bytes for name, at in (*self.inputs, ("output", self.result)) if at}

    def require_inputs(self, cipher: ciphers.Cipher) -> None:
        possible = {*cipher.input_sizes, *(["ad"] if cipher.tag_bytes else [])}
        for name, variable in self.inputs:
            if variable is None and name in cipher.input_sizes:
                raise self.error(("inputs", name), f"is missing, and {cipher.name} needs it. Add it.")
            if variable and name not in possible:
                raise self.error(("inputs", name), f"{cipher.name} has no such input. Remove it.")
        if cipher.tag_bytes and "decrypt" in self.operations and not self.accepted:
            raise self.error(("accepted",), "is missing. Name the word that says whether the tag was right.")
