"""A synthesised design on the test bench: its timing, outputs and probes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sca_lab.ciphers.bits import Bytes
from sca_lab.simulation.gates.engine import Simulator
from sca_lab.simulation.gates.netlist import ZERO, Nets
from sca_lab.simulation.gates.planes import BLOCK, LANES, ONES, to_words
from sca_lab.simulation.gates.program import compile_cycle
from sca_lab.support.errors import InputError
from sca_lab.targets.answers import random_inputs
from sca_lab.targets.rtl import names
from sca_lab.targets.rtl.flattening import flatten
from sca_lab.targets.rtl.manifest import Architecture, Moment, Probe, RtlManifest
from sca_lab.targets.rtl.ports import Ports
from sca_lab.targets.rtl.synthesis import synthesise
from sca_lab.targets.target import MaskKeys, Target

# Where to read words: the cycle and the net of each bit, as 2 × shares × words × bits.
Taps = np.ndarray
OUTPUT = "the output"  # among the names of probes, which have no spaces


def _same_in_all_traces(label: str, planes: np.ndarray) -> np.ndarray:
    """A net's value in each cycle from 0, from blocks × planes."""
    planes = planes.reshape(len(planes), -1, LANES)
    always, ever = (planes == ONES).all(axis=(0, 2)), planes.any(axis=(0, 2))
    if (always != ever).any():
        raise InputError(
            f"'{label}' depends on the data or the masks, first in cycle {np.argmax(always != ever)}. "
            "Only fixed timing can be simulated; timing that depends on a secret is a leak in itself."
        )
    return always


class Circuit(Target[RtlManifest]):
    def __init__(
        self, manifest: RtlManifest, shares: int, variant: str | None = None, permutation: str = "p1"
    ) -> None:
        super().__init__(manifest, shares, variant)
        if shares > manifest.max_shares or manifest.shares not in (None, shares):
            counts = manifest.shares or f"1 to {manifest.max_shares}"
            raise InputError(
                f"{manifest.name} takes a share count of {counts}, not {shares}. Change the shares."
            )
        chosen = manifest.variants[self.variant] if self.variant else Architecture()
        self._group_patterns = chosen.groups or manifest.groups
        self.parallelism = chosen.parallelism or manifest.parallelism
        self.parameters = (
            manifest.parameters | chosen.parameters | ({} if manifest.shares else {"SHARES": shares})
        )
        sources = [manifest.folder / source for source in manifest.sources]
        self.top = chosen.top or manifest.top
        synthesised = synthesise(manifest.name, sources, self.top, self.parameters)
        self.synthesiser = " ".join(synthesised["creator"].split()[:2])
        with self.manifest.blaming("top"):
            self.netlist = flatten(synthesised, manifest.ports.clock)
        constants = manifest.constants | manifest.permutations.get(permutation, {})  # type: ignore[call-overload]
        self.ports = Ports(manifest, self.netlist, self.cipher, shares, constants)
        self._plain = self.simulator((), np.zeros(len(self.netlist), int), np.zeros((0, 1, 1), int))
        self._visits: dict[str, np.ndarray] = {}
        self.latency = self._find_latency()
        self.done = names.matching(self.netlist, manifest.ports.done)[0].nets

        output = self.ports.output.reshape(len(self.ports.output), -1, self.ports.coding.bits)
        self._taps = {OUTPUT: np.stack([np.full_like(output, self.latency), output])}
        for name, probe in (manifest.probes | chosen.probes).items():
            section = ("variants", str(self.variant)) if name in chosen.probes else ()
            with self.manifest.blaming(*section, "probes", name):
                self._taps[name] = self._locate(probe)

    def permuting(self, name: str) -> "Circuit":
        """The same core, with the constants that choose another of its permutations."""
        return Circuit(self.manifest, self.shares, self.variant, name)

    def simulator(self, models: Sequence[str], groups: np.ndarray, channels: np.ndarray) -> Simulator:
        """The arguments are those of `compile_cycle`."""
        return Simulator(compile_cycle(self.netlist, models, groups, channels), self.ports.drive)

    def _high_cycles(self, label: str, cycles: int) -> np.ndarray:
        """Found by running one block of random inputs."""
        signals = names.matching(self.netlist, label)
        if len(signals) > 1 or len(signals[0].nets) > 1:
            raise InputError(f"'{label}' has more than one bit. A label is a one-bit net.")
        traces = range(BLOCK)
        stimulus = self.ports.stimulus(traces, random_inputs(self.cipher, BLOCK), MaskKeys.of(0, "timing"))
        _, seen = self._plain.run(
            stimulus, traces, range(0), np.arange(cycles), signals[0].nets.repeat(cycles)
        )
        return np.flatnonzero(_same_in_all_traces(label, seen))

    def _find_latency(self) -> int:
        done, most, cycles = self.manifest.ports.done, self.manifest.max_cycles, 64
        with self.manifest.blaming("ports", "done"):
            while not len(high := self._high_cycles(done, min(cycles, most + 1))):
                if cycles > most:
                    raise InputError(
                        f"{done} stays low for {most:,} cycles. Check the reset and "
                        "start, or raise max_cycles."
                    )
                cycles *= 8
        self._visits[done] = high[:1]
        return int(high[0])

    def _cycle(self, moment: Moment) -> int:
        if moment.label is None:
            return moment.after
        if moment.label not in self._visits:
            self._visits[moment.label] = self._high_cycles(moment.label, self.latency + 1)
        if moment.visit > len(visits := self._visits[moment.label]):
            raise InputError(
                f"'{moment.label}' has no visit {moment.visit}; up to the end it has {len(visits)}."
            )
        return int(visits[moment.visit - 1]) + moment.after

    def _locate(self, probe: Probe) -> Taps:
        bits, buses = probe.bits or self.ports.coding.bits, list[Nets]()
        if (spare := self.ports.coding.bits - bits) and self.cipher.modulus:
            raise InputError(
                f"the words of {self.cipher.name} have {self.cipher.word_bits} bits. Remove 'bits'."
            )
        for signal in (signal for pattern in probe.nets for signal in names.matching(self.netlist, pattern)):
            if len(signal.nets) % (self.shares * bits):
                raise InputError(
                    f"{signal.name} has {len(signal.nets)} bits, which are not {self.shares} "
                    f"shares of {bits}-bit words."
                )
            buses.append(signal.nets.reshape(self.shares, -1, bits))
        nets = np.pad(np.hstack(buses), [(0, 0), (0, 0), (0, spare)], constant_values=ZERO)
        taps = np.concatenate(
            [[np.full_like(nets, self._cycle(moment)), nets] for moment in probe.at], axis=2
        )
        if probe.words and max(probe.words) >= taps.shape[2]:
            raise InputError(f"has only the words 0 to {taps.shape[2] - 1}.")
        return taps[:, :, probe.words] if probe.words else taps

    def cycles(self, window: str | None) -> range:
        if window is None:
            return range(self.latency + 2)  # whatever takes the output does so at the next edge
        with self.manifest.blaming("windows", window):
            first, last = (self._cycle(moment) for _, moment in self.manifest.windows[window])
            if last < first:
                raise InputError(f"stops in cycle {last}, before its start in cycle {first}.")
        return range(first, last + 1)

    @cached_property
    def groups(self) -> names.Groups:
        groups = names.grouped(self.netlist, self._group_patterns)
        if groups.names == [names.REST]:
            raise self.manifest.error(("groups",), "no pattern fits an instance or signal of the design.")
        return groups

    @property
    def public_inputs(self) -> list[str]:
        return [] if self.manifest.inputs.state else super().public_inputs

    @property
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        return {name: taps.shape[1:3] for name, taps in self._taps.items() if name != OUTPUT}

    def run(
        self,
        traces: range,
        inputs: Mapping[str, Bytes],
        masks: MaskKeys | None,
        simulator: Simulator | None = None,
        counted: range = range(0),
        read: tuple[str, ...] = (),
    ) -> tuple[np.ndarray, dict[str, Bytes]]:
        """The simulator's counts for those cycles, and the shares of the probes or OUTPUT named in `read`."""
        cycles, nets = np.hstack([np.zeros((2, 0), int), *(self._taps[name].reshape(2, -1) for name in read)])
        stimulus = self.ports.stimulus(traces, inputs, masks)
        # Any trace could end early, so all are watched for as long as they run anyway.
        timed = np.arange(min(counted.stop, self.latency + 1))
        watched = np.append(cycles, timed), np.append(nets, self.done.repeat(len(timed)))
        leakage, seen = (simulator or self._plain).run(stimulus, traces, counted, *watched)
        seen, done = np.hsplit(seen, [len(nets) * LANES])
        _same_in_all_traces(self.manifest.ports.done, done)
        words, shares = self.ports.reduced(to_words(seen, self.ports.coding.bits, traces)), {}
        for name in read:
            shape = self._taps[name].shape[1:3]
            part, words = np.hsplit(words, [shape[0] * shape[1]])
            shares[name] = np.ascontiguousarray(part).reshape(-1, *shape)
        return leakage, shares

    def encrypt(self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None) -> Bytes:
        return self.cipher.unshare(self.run(traces, inputs, masks, read=(OUTPUT,))[1][OUTPUT])

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "netlist_sha256": self.netlist.sha256,
            "synthesiser": self.synthesiser,
            "parameters": self.parameters,
        }
