"""What every built implementation offers, whatever its platform."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from sca_lab import ciphers
from sca_lab.ciphers.base import Bytes
from sca_lab.support import limits
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.philox import stream_key
from sca_lab.targets.manifest import Manifest
from sca_lab.targets.rtl.manifest import RtlManifest

M = TypeVar("M", Manifest, RtlManifest)


class MaskKeys(NamedTuple):
    """The random streams for sharing the inputs, and for the target's own random words."""

    sharing: np.uint64
    gadgets: np.uint64

    @classmethod
    def of(cls, seed: int, dataset: str) -> Self:
        return cls(*(stream_key(seed, dataset, stream) for stream in cls._fields))


class Target(ABC, Generic[M]):
    def __init__(self, manifest: M, shares: int, variant: str | None) -> None:
        if not 1 <= shares <= limits.SHARES:
            raise InputError(f"The share count must be from 1 to {limits.SHARES}, not {shares}.")
        if variant is not None and variant not in manifest.variants:
            raise InputError(
                f"{manifest.name} has no variant '{variant}'. {suggest(variant, manifest.variants)}"
            )
        self.manifest: M = manifest
        self.shares, self.variant = shares, variant or next(iter(manifest.variants), None)
        self.cipher = ciphers.get(manifest.cipher)

    @property
    def default_window(self) -> str | None:
        """The first that the manifest names; None is the whole operation."""
        return next(iter(self.manifest.windows), None)

    @property
    @abstractmethod
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        """(shares, bytes) of each probe."""

    @abstractmethod
    def encrypt(self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None) -> Bytes:
        """Share the inputs, run to the end, and add up the output's shares."""

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.manifest.name,
            "cipher": self.cipher.name,
            "platform": self.manifest.platform,
            "shares": self.shares,
            "variant": self.variant,
        }
