"""Input plans: the plaintext, key, tweak and group of every trace, from its number alone."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from sca_lab.ciphers import Cipher
from sca_lab.support.philox import random_bytes, random_words, stream_key
from sca_lab.traces.batch import Layout

PlanKind = Literal["fixed-vs-random", "random-vs-random", "profiling", "attack"]
Varied = Literal["text", "key"]

# The key of the TVLA test vectors. None of its words has the average weight, so with an all-zero
# text no input word looks like a random one on average, which would hide its leakage.
DEFAULT_KEY = bytes.fromhex("0123456789abcdef123456789abcdef0")
FIXED = 0  # the group; the random one is 1


@dataclass(frozen=True)
class InputPlan:
    kind: PlanKind
    seed: int
    dataset: str
    plaintext: bytes
    key: bytes
    vary: Varied = "text"
    tweak: bytes = b""  # public and unmasked, so it never varies
    modulus: int | None = None  # random bytes are below it

    @classmethod
    def usual(cls, cipher: Cipher, kind: PlanKind, seed: int, dataset: str) -> Self:
        """With the default key, and zeros for the text and tweak."""
        key = bytes(byte % cipher.byte_values for byte in DEFAULT_KEY[: cipher.key_bytes])
        return cls(
            kind,
            seed,
            dataset,
            bytes(cipher.block_bytes),
            key,
            "text",
            bytes(cipher.tweak_bytes),
            cipher.modulus,
        )

    @property
    def _input_names(self) -> tuple[str, ...]:
        return ("plaintext", "key", "tweak") if self.tweak else ("plaintext", "key")

    @property
    def has_groups(self) -> bool:
        return self.kind.endswith("-vs-random")

    @property
    def fields(self) -> dict[str, Layout]:
        layouts = {name: Layout("uint8", (len(getattr(self, name)),)) for name in self._input_names}
        return layouts | ({"group": Layout("uint8")} if self.has_groups else {})

    def _random_fields(self) -> Collection[str]:
        if self.kind == "profiling":
            return "plaintext", "key"
        return ("key",) if self.has_groups and self.vary == "key" else ("plaintext",)

    def stream(self, name: str) -> np.uint64:
        return stream_key(self.seed, self.dataset, name)

    def _draw(self, name: str, traces: range, count: int) -> np.ndarray:
        if self.modulus:  # from 32 bits, so uniform to 3 parts in 10⁸
            return (random_words(self.stream(name), traces, count) % np.uint32(self.modulus)).astype(np.uint8)
        return np.ascontiguousarray(random_bytes(self.stream(name), traces, count))

    def inputs(self, traces: range) -> dict[str, np.ndarray]:
        """Each trace's group is drawn on its own, so that drift cannot pass for leakage."""
        fields = {"group": random_bytes(self.stream("group"), traces, 1)[:, 0] & 1} if self.has_groups else {}
        for name in self._input_names:
            fixed = np.frombuffer(getattr(self, name), np.uint8)
            if name not in self._random_fields():
                fields[name] = np.tile(fixed, (len(traces), 1))
                continue
            fields[name] = self._draw(name, traces, len(fixed))
            if self.kind == "fixed-vs-random":
                fields[name][fields["group"] == FIXED] = fixed
        return fields

    def describe(self) -> dict[str, Any]:
        """What is sent: each input as hex, 'random', or both."""
        described: dict[str, Any] = {"plan": self.kind, "seed": self.seed, "dataset": self.dataset}
        for name in self._input_names:
            fixed = getattr(self, name).hex()
            varied = f"{fixed} or random" if self.kind == "fixed-vs-random" else "random"
            described[name] = varied if name in self._random_fields() else fixed
        return described
