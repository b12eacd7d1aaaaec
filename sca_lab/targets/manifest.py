"""What the manifests of all platforms have."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr

from sca_lab import ciphers
from sca_lab.support import documents
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.settings import Hex, OneOrMany, Settings, parse_span

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
ProbeName = Annotated[str, Field(pattern=r"^[\w-]+$")]

MAX_PROBE_BITS = 1 << 16


def optional(default: Any = None, **limits: Any) -> Any:
    """Where it is not used, it stays out of the manifest's hash."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def _listed(given: Any) -> Any:
    is_span = isinstance(given, str) and not given.strip().isdecimal()
    return list(parse_span(given)[:MAX_PROBE_BITS]) if is_span else given


Spanned = BeforeValidator(_listed)


class Vector(Settings):
    """Inputs, and the output that they must give."""

    plaintext: Hex | None = None
    key: Hex | None = None
    tweak: Hex | None = None
    nonce: Hex | None = None
    ad: Hex | None = None
    output: Hex


class TargetManifest(Settings):
    name: str
    cipher: str | None = None
    sources: Annotated[list[str], OneOrMany, Field(min_length=1)]
    windows: Mapping[str, Any] = Field(default_factory=dict)
    probe_window: str | None = None
    vectors: Annotated[list[Vector], OneOrMany] = optional([])

    _document: documents.Document = PrivateAttr()
    _model: ciphers.Cipher | None = PrivateAttr(None)

    @classmethod
    def of(cls, document: documents.Document) -> Self:
        manifest = cls.from_document(document)
        manifest._document = document
        if manifest.cipher:
            with manifest.blaming("cipher"):
                manifest._model = ciphers.get(manifest.cipher, manifest.folder)
        if manifest.probe_window not in (None, *manifest.windows):
            advice = suggest(str(manifest.probe_window), manifest.windows)
            raise manifest.error(("probe_window",), f"no such window. {advice}")
        for number, source in enumerate(manifest.sources):
            if not (manifest.folder / source).is_file():
                raise manifest.error(("sources", number), f"there is no file {manifest.folder / source}.")
        return manifest

    @property
    def reference(self) -> ciphers.Cipher | None:
        """The model that its outputs must agree with."""
        return self._model

    @abstractmethod
    def declared_sizes(self) -> dict[str, int | None]:
        """In bytes, of each input that it has and of the output; None where it does not say."""

    @property
    def default_shares(self) -> int:
        return 2

    @property
    def folder(self) -> Path:
        return Path(self._document.source).absolute().parent

    def error(self, path: documents.KeyPath, message: str) -> InputError:
        return self._document.error(path, message)

    def blaming(self, *setting: str | int) -> AbstractContextManager[None]:
        return self._document.blaming(setting)
