"""Input plans: the inputs and group of every trace, from its number alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from sca_lab.ciphers import Cipher
from sca_lab.support.philox import random_bytes, random_words, stream_key
from sca_lab.traces.batch import Layout

PlanKind = Literal["fixed-vs-random", "random-vs-random", "profiling", "attack"]
Varied = Literal["text", "key", "both"]

# The key of the TVLA test vectors. None of its words has the average weight, so with an all-zero
# text no input word looks like a random one on average, which would hide its leakage.
DEFAULT_KEY = bytes.fromhex("0123456789abcdef123456789abcdef0")
FIXED = 0  # the group; the random one is 1


@dataclass(frozen=True)
class InputPlan:
    cipher: Cipher
    kind: PlanKind
    seed: int
    dataset: str
    fixed: Mapping[str, bytes]  # each input, wherever it is not random
    vary: Varied = "text"

    @classmethod
    def usual(cls, cipher: Cipher, kind: PlanKind, seed: int, dataset: str, vary: Varied = "text") -> Self:
        """With the default key, and zeros for all else."""
        key = np.resize(np.frombuffer(DEFAULT_KEY, np.uint8), cipher.key_bytes)
        fixed = {name: bytes(size) for name, size in cipher.input_sizes.items()}
        if cipher.key_bytes:
            fixed["key"] = cipher.as_bytes(cipher.numbers(key)).tobytes()
        return cls(cipher, kind, seed, dataset, fixed, vary)

    @property
    def has_groups(self) -> bool:
        return self.kind.endswith("-vs-random")

    @property
    def fields(self) -> dict[str, Layout]:
        layouts = {name: Layout("uint8", (len(value),)) for name, value in self.fixed.items()}
        return layouts | ({"group": Layout("uint8")} if self.has_groups else {})

    @property
    def random_fields(self) -> Collection[str]:
        """A tweak and associated data never vary. A nonce is what an attacker varies, and where there is no
        plaintext it counts as the text."""
        if not self.has_groups:
            return ("plaintext", "nonce", "key") if self.kind == "profiling" else ("plaintext", "nonce")
        text = "plaintext" if "plaintext" in self.fixed else "nonce"
        return {"text": (text,), "key": ("key",), "both": (text, "key")}[self.vary]

    def stream(self, name: str) -> np.uint64:
        return stream_key(self.seed, self.dataset, name)

    def _draw(self, name: str, traces: range, count: int) -> np.ndarray:
        if self.cipher.modulus:  # from 32 bits, so uniform to 3 parts in 10⁸
            return self.cipher.as_bytes(
                random_words(self.stream(name), traces, count // self.cipher.word_bytes)
            )
        return np.ascontiguousarray(random_bytes(self.stream(name), traces, count))

    def inputs(self, traces: range) -> dict[str, np.ndarray]:
        """Each trace's group is drawn on its own, so that drift cannot pass for leakage."""
        fields = {"group": random_bytes(self.stream("group"), traces, 1)[:, 0] & 1} if self.has_groups else {}
        for name, value in self.fixed.items():
            fixed = np.frombuffer(value, np.uint8)
            if name not in self.random_fields:
                fields[name] = np.tile(fixed, (len(traces), 1))
                continue
            fields[name] = self._draw(name, traces, len(fixed))
            if self.kind == "fixed-vs-random":
                fields[name][fields["group"] == FIXED] = fixed
        return fields

    def describe(self) -> dict[str, Any]:
        """What is sent: each input as hex, 'random', or both."""
        described: dict[str, Any] = {"plan": self.kind, "seed": self.seed, "dataset": self.dataset}
        for name, value in self.fixed.items():
            varied = f"{value.hex()} or random" if self.kind == "fixed-vs-random" else "random"
            described[name] = varied if name in self.random_fields else value.hex()
        return described
