"""Input plans: the plaintext, key and group of every trace, from its number alone."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sca_lab.support.philox import random_bytes, stream_key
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

    @property
    def has_groups(self) -> bool:
        return self.kind.endswith("-vs-random")

    @property
    def fields(self) -> dict[str, Layout]:
        layouts = {name: Layout("uint8", (len(getattr(self, name)),)) for name in ("plaintext", "key")}
        return layouts | ({"group": Layout("uint8")} if self.has_groups else {})

    def _random_fields(self) -> Collection[str]:
        if self.kind == "profiling":
            return "plaintext", "key"
        return ("key",) if self.has_groups and self.vary == "key" else ("plaintext",)

    def stream(self, name: str) -> np.uint64:
        return stream_key(self.seed, self.dataset, name)

    def inputs(self, traces: range) -> dict[str, np.ndarray]:
        """Each trace's group is drawn on its own, so that drift cannot pass for leakage."""
        fields = {"group": random_bytes(self.stream("group"), traces, 1)[:, 0] & 1} if self.has_groups else {}
        for name in ("plaintext", "key"):
            fixed = np.frombuffer(getattr(self, name), np.uint8)
            if name not in self._random_fields():
                fields[name] = np.tile(fixed, (len(traces), 1))
                continue
            fields[name] = np.ascontiguousarray(random_bytes(self.stream(name), traces, len(fixed)))
            if self.kind == "fixed-vs-random":
                fields[name][fields["group"] == FIXED] = fixed
        return fields

    def describe(self) -> dict[str, Any]:
        """What is sent: each input as hex, 'random', or both."""
        described: dict[str, Any] = {"plan": self.kind, "seed": self.seed, "dataset": self.dataset}
        for name in ("plaintext", "key"):
            fixed = getattr(self, name).hex()
            varied = f"{fixed} or random" if self.kind == "fixed-vs-random" else "random"
            described[name] = varied if name in self._random_fields() else fixed
        return described
