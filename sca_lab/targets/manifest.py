"""The manifest: everything that the lab needs to know to build and drive an implementation."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from sca_lab import ciphers
from sca_lab.support import documents
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.settings import Address, OneOrMany, Settings, parse_span

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
ProbeName = Annotated[str, Field(pattern=r"^[\w-]+$")]

_MAX_PROBE_BITS = 1 << 16


def optional(default: Any = None, **limits: Any) -> Any:
    """Where it is not used, it stays out of the manifest's hash."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def _listed(given: Any) -> Any:
    is_span = isinstance(given, str) and not given.strip().isdecimal()
    return list(parse_span(given)[:_MAX_PROBE_BITS]) if is_span else given


Spanned = BeforeValidator(_listed)


class Point(Settings):
    """The `visit`-th time that a label is reached. A bare label means the first."""

    label: str
    visit: int = Field(1, ge=1, lt=1 << 31)

    @model_validator(mode="wrap")
    @classmethod
    def _from_label(cls, given: Any, validate: Any) -> Any:
        return validate({"label": given} if isinstance(given, str) else given)


class Window(Settings):
    start: Point
    stop: Point


class Variable(Settings):
    """An array of 32-bit words. If it is shared, each word is followed by its other shares."""

    symbol: str
    shared: bool = True
    length: Identifier | None = optional()


class ProbeSettings(Variable):
    at: Point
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
        if spare or width > _MAX_PROBE_BITS:
            raise ValueError(
                f"{self.words} words do not make {self.planes} equal planes "
                f"of at most {_MAX_PROBE_BITS:,} bits."
            )
        kept = self.kept_bits
        if not kept or len(kept) % 8 or min(kept) < 0 or max(kept) >= width:
            raise ValueError(f"must keep a multiple of 8 bits, from the {width // self.lanes} of each plane.")
        return self


class Inputs(Settings):
    plaintext: Variable | None = None
    key: Variable
    tweak: Variable | None = optional()
    nonce: Variable | None = optional()
    ad: Variable | None = optional()


class Randomness(Settings):
    address: Address = Field(ge=0, lt=1 << 32, multiple_of=4)


class TargetManifest(Settings):
    """What the manifests of all platforms have."""

    name: str
    cipher: str
    sources: Annotated[list[str], OneOrMany, Field(min_length=1)]
    windows: Mapping[str, Any] = Field(default_factory=dict)
    probe_window: str | None = None

    _document: documents.Document = PrivateAttr()

    @classmethod
    def of(cls, document: documents.Document) -> Self:
        manifest = cls.from_document(document)
        manifest._document = document
        if manifest.cipher.lower() not in (known := ciphers.names(gadgets=True)):
            raise manifest.error(("cipher",), f"no such cipher. {suggest(manifest.cipher, known)}")
        if manifest.probe_window not in (None, *manifest.windows):
            advice = suggest(str(manifest.probe_window), manifest.windows)
            raise manifest.error(("probe_window",), f"no such window. {advice}")
        for number, source in enumerate(manifest.sources):
            if not (manifest.folder / source).is_file():
                raise manifest.error(("sources", number), f"there is no file {manifest.folder / source}.")
        return manifest

    @property
    def default_shares(self) -> int:
        return 2

    @property
    def folder(self) -> Path:
        return Path(self._document.source).absolute().parent

    def error(self, path: documents.KeyPath, message: str) -> InputError:
        return self._document.error(path, message)

    def blaming(self, *setting: str) -> AbstractContextManager[None]:
        return self._document.blaming(setting)


class Manifest(TargetManifest):
    """For firmware."""

    platform: Literal["cortex-m4"] = "cortex-m4"
    defines: dict[Identifier, str] = Field(default_factory=dict)
    variants: Annotated[list[Annotated[str, Field(pattern=r"^[a-z][\w-]*$")]], OneOrMany] = Field(
        default_factory=list
    )
    entry: Identifier
    operations: dict[Identifier, Identifier] = optional({})
    stack_bytes: int = Field(16384, ge=256, le=1 << 20, multiple_of=8)
    randomness: Randomness | None = None
    word_order: Literal["little", "big"] = "little"
    inputs: Inputs
    output: Variable
    accepted: Identifier | None = optional()
    windows: dict[str, Window] = Field(default_factory=dict)
    probes: dict[ProbeName, ProbeSettings] = Field(default_factory=dict)

    def require_inputs(self, cipher: ciphers.Cipher) -> None:
        possible = {*cipher.input_sizes, *(["ad"] if cipher.tag_bytes else [])}
        for name, variable in self.inputs:
            if variable is None and name in cipher.input_sizes:
                raise self.error(("inputs", name), f"is missing, and {cipher.name} needs it. Add it.")
            if variable and name not in possible:
                raise self.error(("inputs", name), f"{cipher.name} has no such input. Remove it.")
        if cipher.tag_bytes and "decrypt" in self.operations and not self.accepted:
            raise self.error(("accepted",), "is missing. Name the word that says whether the tag was right.")
