"""A synthesised design on the test bench: its timing, outputs and probes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sca_lab.ciphers.bits import Bytes
from sca_lab.simulation.gates.drive import Drive
from sca_lab.simulation.gates.engine import Simulator
from sca_lab.simulation.gates.netlist import ZERO, Nets, Signal
from sca_lab.simulation.gates.planes import BLOCK, LANES, ONES, to_words
from sca_lab.simulation.gates.program import compile_cycle
from sca_lab.support.errors import InputError
from sca_lab.targets.answers import random_inputs
from sca_lab.targets.rtl import layouts, names
from sca_lab.targets.rtl.flattening import flatten
from sca_lab.targets.rtl.manifest import Architecture, Moment, Probe, RtlManifest
from sca_lab.targets.rtl.ports import Ports
from sca_lab.targets.rtl.synthesis import Sources, synthesise
from sca_lab.targets.rtl.timeline import Timeline, unsteady
from sca_lab.targets.target import MaskKeys, Target

# Where to read words: the cycle and the net of each bit, as 2 × shares × words × bits.
Taps = np.ndarray
OUTPUT = "the output"  # among the names of probes, which have no spaces
_LATENCIES_TRIED = 64  # beyond the manifest's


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
        self.top = chosen.top or manifest.top
        synthesised = synthesise(manifest.name, Sources.of(manifest), self.top, self.parameters)
        self.synthesiser = " ".join(synthesised["creator"].split()[:2])
        with self.manifest.blaming("top"):
            self.netlist = flatten(
                synthesised,
                manifest.ports.clock,
                "clock" in manifest.ports.model_fields_set,
                manifest.is_netlist,
            )
        constants = manifest.constants | manifest.permutations.get(permutation, {})  # type: ignore[call-overload]
        self.ports = Ports(manifest, self.netlist, self.cipher, shares, constants)
        self._uncounted = compile_cycle(
            self.netlist, (), np.zeros(len(self.netlist), int), np.zeros((0, 1, 1), int)
        )
        timed = (
            manifest if chosen.latency is None else manifest.model_copy(update={"latency": chosen.latency})
        )
        self.timeline = timeline = Timeline(timed, self.netlist, self.ports, self._watch)
        self._plain = Simulator(self._uncounted, timeline.drive)
        self.latency, self._visits = timeline.reads[-1], dict(timeline.visits)
        # The cycle, the net and the plane expected, for every cycle of every wait.
        waited = [
            (c, w.net, ONES * (w.level == (c == w.cycles[-1]))) for w in timeline.waits for c in w.cycles
        ]
        self._timed = np.array(waited, int).reshape(-1, 3)
        if manifest.latency is not None:
            self._check_latency()

        output = self.ports.output
        cycles = output.placed(np.array(timeline.reads)[:, None])
        self._taps = {OUTPUT: np.stack([cycles, output.placed(output.nets)])}
        for name, probe in (manifest.probes | chosen.probes).items():
            section = ("variants", str(self.variant)) if name in chosen.probes else ()
            with self.manifest.blaming(*section, "probes", name):
                self._taps[name] = self._locate(probe)

    def permuting(self, name: str) -> "Circuit":
        """The same core, with the constants that choose another of its permutations."""
        return Circuit(self.manifest, self.shares, self.variant, name)

    def simulator(self, models: Sequence[str], groups: np.ndarray, channels: np.ndarray) -> Simulator:
        """The arguments are those of `compile_cycle`."""
        return Simulator(compile_cycle(self.netlist, models, groups, channels), self.timeline.drive)

    def _trial(self, drive: Drive, cycles: np.ndarray, nets: np.ndarray, masks: str = "timing") -> np.ndarray:
        """The plane of each net in its cycle, for one block of random inputs."""
        traces = range(BLOCK)
        stimulus = self.ports.stimulus(traces, random_inputs(self.cipher, BLOCK), MaskKeys.of(0, masks))
        return Simulator(self._uncounted, drive).run(stimulus, traces, range(0), cycles, nets)[1]

    def _watch(self, drive: Drive, net: int, cycles: np.ndarray) -> np.ndarray:
        return self._trial(drive, cycles, np.full(len(cycles), net)).reshape(-1, LANES)

    def _high_cycles(self, label: str) -> list[int]:
        cycles = np.arange(self.timeline.last_cycle + 1)
        planes = self._watch(self.timeline.drive, names.one_bit(self.netlist, label), cycles)
        always, ever = (planes == ONES).all(axis=1), planes.any(axis=1)
        if (always != ever).any():
            raise unsteady(label, int(np.argmax(always != ever)))
        return list(cycles[always].tolist())

    def _check_latency(self) -> None:
        """Too short a latency also shortens the window, and an output that is still constant would pass
        for one that agrees across masks."""
        output, first = self.ports.output, max(self.latency - _LATENCIES_TRIED, 0)
        cycles, nets = np.arange(first, self.latency + _LATENCIES_TRIED), output.placed(output.nets).ravel()
        values = []
        for masks in ("timing", "other"):
            seen = self._trial(
                self.timeline.drive, cycles.repeat(len(nets)), np.tile(nets, len(cycles)), masks
            )
            words = to_words(seen, self.ports.coding.bits, range(BLOCK)).reshape(-1, *output.shape[:2])
            values.append(self.cipher.unshare(words).reshape(BLOCK, len(cycles), -1))
        is_result = (values[0] == values[1]).all(axis=(0, 2)) & (values[0] != values[0][0]).any(axis=(0, 2))
        if is_result.any() and not is_result[self.latency - first]:
            raise self.manifest.error(
                ("latency",),
                f"in cycle {self.latency} the output is constant, or depends on the masks. The first cycle "
                f"in which it follows the inputs alone is {cycles[is_result.argmax()]}. Is that the latency?",
            )

    def _cycle(self, moment: Moment) -> int:
        if moment.label is None:
            return moment.after
        if moment.label not in self._visits:
            self._visits[moment.label] = self._high_cycles(moment.label)
        if moment.visit > len(visits := self._visits[moment.label]):
            raise InputError(
                f"'{moment.label}' has no visit {moment.visit}; up to the end it has {len(visits)}."
            )
        return int(visits[moment.visit - 1]) + moment.after

    def _joined(self, signals: list[Signal]) -> Iterator[Signal]:
        """From a net for each share, to buses that hold share after share."""
        for at in range(0, len(signals), self.shares):
            shares = signals[at : at + self.shares]
            if [len(share.nets) for share in shares] != [len(shares[0].nets)] * self.shares:
                raise InputError(f"{shares[0].name} is not the first of {self.shares} nets of one width.")
            yield shares[0]._replace(nets=np.concatenate([share.nets for share in shares]))

    def _locate(self, probe: Probe) -> Taps:
        bits, buses = probe.bits or self.ports.coding.bits, list[Nets]()
        if (spare := self.ports.coding.bits - bits) and self.cipher.modulus:
            raise InputError(
                f"the words of {self.cipher.name} have {self.cipher.word_bits} bits. Remove 'bits'."
            )
        signals = [signal for pattern in probe.nets for signal in names.matching(self.netlist, pattern)]
        for signal in self._joined(signals) if probe.layout == "net" else signals:
            if len(signal.nets) % (self.shares * bits):
                raise InputError(
                    f"{signal.name} has {len(signal.nets)} bits, which are not {self.shares} "
                    f"shares of {bits}-bit words."
                )
            layout = None if probe.layout == "net" else probe.layout
            unit = layouts.unit_of(layout, len(signal.nets) // self.shares, bits)
            words = layouts.separated(signal.nets, self.shares, unit).reshape(self.shares, -1, bits)
            buses.append(words[:, :: -1 if probe.byte_order == "big" else 1])
        nets = np.pad(np.hstack(buses), [(0, 0), (0, 0), (0, spare)], constant_values=ZERO)
        taps = np.concatenate(
            [[np.full_like(nets, self._cycle(moment)), nets] for moment in probe.at], axis=2
        )
        if probe.words and max(probe.words) >= taps.shape[2]:
            raise InputError(f"has only the words 0 to {taps.shape[2] - 1}.")
        return taps[:, :, probe.words] if probe.words else taps

    def cycles(self, window: str | None) -> range:
        if window is None:
            return range(self.timeline.last_cycle + 2)  # whatever takes the output does so at the next edge
        with self.manifest.blaming("windows", window):
            first, last = (self._cycle(moment) for _, moment in self.manifest.windows[window])
            if last < first:
                raise InputError(f"stops in cycle {last}, before its start in cycle {first}.")
        return range(first, last + 1)

    @cached_property
    def groups(self) -> names.Groups:
        groups = names.grouped(self.netlist, self._group_patterns, "./" if self.manifest.is_netlist else ".")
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
        timed = self._timed[self._timed[:, 0] < counted.stop]
        watched = np.append(cycles, timed[:, 0]), np.append(nets, timed[:, 1])
        leakage, seen = (simulator or self._plain).run(stimulus, traces, counted, *watched)
        seen, waited = np.hsplit(seen, [len(nets) * LANES])
        if (wrong := (waited != timed[:, 2].repeat(LANES)).any(axis=0)).any():
            cycle = timed[wrong.argmax() // LANES, 0]
            raise unsteady(next(wait.label for wait in self.timeline.waits if cycle in wait.cycles), cycle)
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
