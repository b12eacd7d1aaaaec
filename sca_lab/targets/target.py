"""What every built implementation offers, whatever its platform."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from sca_lab import ciphers
from sca_lab.ciphers.bits import Bytes
from sca_lab.ciphers.unmodelled import Unmodelled
from sca_lab.support import limits
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.philox import stream_key
from sca_lab.targets.firmware_manifest import Manifest
from sca_lab.targets.rtl.manifest import RtlManifest

M = TypeVar("M", Manifest, RtlManifest)


class MaskKeys(NamedTuple):
    """The random streams for sharing the inputs, and for the target's own random words."""

    sharing: np.uint64
    gadgets: np.uint64

    @classmethod
    def of(cls, seed: int, dataset: str) -> Self:
        return cls(*(stream_key(seed, dataset, stream) for stream in cls._fields))


class Usage(NamedTuple):
    """What a target is asked to do. The lengths are a mode's; None leaves its own."""

    operation: str = "encrypt"
    message_bytes: int | None = None
    ad_bytes: int | None = None

    def sized(self, cipher: ciphers.Cipher) -> ciphers.Cipher:
        if (self.message_bytes, self.ad_bytes) == (None, None):
            return cipher
        if not isinstance(cipher, ciphers.Mode):
            raise InputError(f"{cipher.name} is not a mode, so its lengths are fixed. Leave them out.")
        if self.message_bytes is not None and not 0 < self.message_bytes <= limits.MESSAGE_BYTES:
            raise InputError(
                f"A message has from 1 to {limits.MESSAGE_BYTES:,} bytes, not {self.message_bytes:,}."
            )
        return cipher.sized(self.message_bytes, self.ad_bytes)


def _setting_of(value: str) -> tuple[str, ...]:
    return (value,) if value == "output" else ("inputs", value)


class Target(ABC, Generic[M]):
    operation = "encrypt"

    def __init__(self, manifest: M, shares: int, variant: str | None) -> None:
        if not 1 <= shares <= limits.SHARES:
            raise InputError(f"The share count must be from 1 to {limits.SHARES}, not {shares}.")
        if variant is not None and variant not in manifest.variants:
            raise InputError(
                f"{manifest.name} has no variant '{variant}'. {suggest(variant, manifest.variants)}"
            )
        self.manifest: M = manifest
        self.shares, self.variant = shares, variant or next(iter(manifest.variants), None)
        self.cipher = manifest.reference or self._unmodelled()
        known = self.cipher.input_sizes | {"output": self.cipher.output_bytes}
        for name, at in (*manifest.inputs, ("output", manifest.output)):
            if at and at.bytes not in (None, known.get(name)):
                message = (
                    f"has {known.get(name, 0)} bytes in {self.cipher.name}, not {at.bytes}. Remove 'bytes'."
                )
                raise manifest.error(_setting_of(name), message)

    def _unmodelled(self) -> Unmodelled:
        sizes = self.manifest.declared_sizes()
        if "plaintext" not in sizes or "state" in sizes:
            raise self.manifest.error(("inputs",), "needs a 'plaintext', the input that is fixed or random.")
        for name in (name for name, size in sizes.items() if not size):
            raise self.manifest.error(
                _setting_of(name), "needs 'bytes', its size, since the manifest names no 'cipher'."
            )
        masks = MaskKeys.of(0, "other masks")
        return Unmodelled(
            self.manifest.name,
            {name: size or 0 for name, size in sizes.items()},
            lambda rows: self.encrypt(range(len(rows["plaintext"])), rows, masks),
        )

    @property
    def default_window(self) -> str | None:
        """The first that the manifest names; None is the whole operation."""
        return next(iter(self.manifest.windows), None)

    @property
    def public_inputs(self) -> list[str]:
        """Those that it handles unmasked although it masks the key."""
        inputs = dict(self.manifest.inputs)
        secret = inputs["key"] or inputs["plaintext"]
        return [name for name in self.cipher.public_inputs if secret.shared and not inputs[name].shared]

    @property
    @abstractmethod
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        """(shares, bytes) of each probe."""

    @abstractmethod
    def encrypt(self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None) -> Bytes:
        """Share the inputs, run to the end, and add up the output's shares."""

    def caveats(self) -> dict[str, bool]:
        """What a verdict must mention."""
        manifest = self.manifest
        found = {
            "outputs_unconfirmed": not (manifest.reference or manifest.vectors),
            "without_randomness": isinstance(manifest, Manifest)
            and self.shares > 1
            and not manifest.randomness,
        }
        return {name: True for name, applies in found.items() if applies}

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.manifest.name,
            **(self.cipher.describe() if self.manifest.reference else {"cipher": None}),
            "platform": self.manifest.platform,
            "shares": self.shares,
            "variant": self.variant,
        }
