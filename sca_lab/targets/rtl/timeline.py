"""Working out in which cycle each input changes, and in which the output is read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sca_lab.simulation.gates.drive import HIGH, LOW, Change, Drive
from sca_lab.simulation.gates.netlist import Kind, Netlist, Nets
from sca_lab.simulation.gates.planes import ONES
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import InputError
from sca_lab.targets.rtl import names
from sca_lab.targets.rtl.manifest import RANDOM, RtlManifest, Step, all_steps
from sca_lab.targets.rtl.ports import Ports

MOST_WAITS = 1000  # each takes a simulation from the reset on
MOST_DRAWN_BITS = 1 << 14
MOST_CHANGES = 1 << 24  # of single bits
# Runs a block of random inputs under a drive, and gives a net's planes in some cycles: cycles × lanes.
Watch = Callable[[Drive, int, np.ndarray], np.ndarray]


class Wait(NamedTuple):
    """The net has `level` in the last of the cycles, and in no other."""

    label: str
    net: int
    level: bool
    cycles: range


def unsteady(label: str, cycle: int) -> InputError:
    return InputError(
        f"'{label}' depends on the data or the masks, first in cycle {cycle}. "
        "Only fixed timing can be simulated; timing that depends on a secret is a leak in itself."
    )


def _in_order(steps: Sequence[Step], at: KeyPath) -> Iterator[tuple[KeyPath, Step]]:
    for number, step in enumerate(steps):
        if not step.steps:
            yield (*at, number), step
        for _ in range(step.repeat if step.steps else 0):
            yield from _in_order(step.steps, (*at, number, "steps"))


class Timeline:
    def __init__(self, manifest: RtlManifest, netlist: Netlist, ports: Ports, watch: Watch) -> None:
        self._manifest, self._netlist, self._ports, self._watch = manifest, netlist, ports, watch
        self.waits: list[Wait] = []
        self.reads: list[int] = []  # the cycle of each piece of the output
        self.visits: dict[str, list[int]] = defaultdict(list)  # of `done`, and of the steps' labels
        self._changes: list[Change] = []
        self._now = self._changed_bits = 0
        self._sent: Counter[str] = Counter()
        self._runs: Counter[KeyPath] = Counter()

        self._begin()
        for at, step in _in_order(manifest.sequence, ("sequence",)):
            with manifest.blaming(*at):
                self._take(step, at)
        self._check_counts()
        if not self.reads:
            self.reads.append(self._output_cycle())
        self.last_cycle = max(self.reads[-1], self._now - 1)
        self.drive = self._drive()

    def _drive(self) -> Drive:
        return Drive.of(self._manifest.reset_cycles, self._changes, self._ports.random)

    def _begin(self) -> None:
        ports, first = self._ports, -self._manifest.reset_cycles
        active, idle = (HIGH, LOW) if self._manifest.reset_active == "high" else (LOW, HIGH)
        tied = np.array(list(ports.tied.items()), np.int32).reshape(-1, 2)
        self._changes += [
            Change(first, tied[:, 0], np.where(tied[:, 1], HIGH, LOW)),
            Change(first, ports.reset, active),
            Change(0, ports.reset, idle),
            Change(0, ports.start, HIGH),
            Change(1, ports.start, LOW),
            *(self._next_piece(name) for name in ports.inputs if name not in ports.sent),
        ]

    def _take(self, step: Step, at: KeyPath) -> None:
        for number in range(step.cycles):
            if self._now > self._manifest.max_cycles:
                raise InputError(f"goes on past cycle {self._manifest.max_cycles:,}. Raise max_cycles.")
            changes = [self._next_piece(name) for name in step.send] + [
                self._setting(port, values[self._runs[at] % len(values)])
                for port, values in step.set.items()
                if number == 0 or len(values) > 1 or values[0] == RANDOM
            ]
            if changes:
                self._add(changes)
            if number == 0 and step.wait:
                low = step.wait.lower().startswith("not ")
                self._now = self._wait(step.wait[4 * low :].strip(), not low)
            if number == 0 and step.label:
                self.visits[step.label].append(self._now)
            if step.read:
                self.reads.append(self._now)
            self._runs[at] += 1
            self._now += 1

    def _add(self, changes: list[Change]) -> None:
        nets = np.sort(np.concatenate([change.nets for change in changes]))
        if len(twice := nets[1:][nets[1:] == nets[:-1]]):
            raise InputError(f"gives {self._netlist.name(twice[0])} two values at once. Make it two steps.")
        self._changes += changes
        self._changed_bits += len(nets)
        if self._changed_bits > MOST_CHANGES:
            raise InputError(f"the sequence sets more than the limit of {MOST_CHANGES:,} bits. Shorten it.")

    def _next_piece(self, name: str) -> Change:
        value = self._ports.inputs[name]
        piece = value.pieces[self._sent[name] % len(value.pieces)]
        self._sent[name] += 1
        return Change(self._now, value.nets, self._ports.first_plane(name) + piece)

    def _setting(self, port: str, value: int | str) -> Change:
        nets = self._ports.set[port]
        if isinstance(value, str):
            return Change(self._now, nets, self._drawn(nets))
        if value >> len(nets):
            raise InputError(f"{value:#x} does not fit {port}, whose width is {len(nets)}.")
        return Change(self._now, nets, [HIGH if value >> bit & 1 else LOW for bit in range(len(nets))])

    def _drawn(self, nets: Nets) -> np.ndarray:
        ports, bits = self._ports, self._ports.coding.bits
        first = ports.first_plane(None) + ports.drawn_words * bits
        ports.drawn_words += -(-len(nets) // bits)
        if ports.drawn_words * bits > MOST_DRAWN_BITS:
            raise InputError(
                f"the sequence draws more than the limit of {MOST_DRAWN_BITS:,} random bits. "
                "A port that is random in every cycle belongs in ports.random."
            )
        return first + np.arange(len(nets))

    def _wait(self, label: str, level: bool) -> int:
        """The first cycle from now on in which the net has that level."""
        if len(self.waits) == MOST_WAITS:
            raise InputError(f"the sequence waits more than {MOST_WAITS:,} times. Give 'cycles' instead.")
        net, most, drive, span = (
            names.one_bit(self._netlist, label),
            self._manifest.max_cycles,
            self._drive(),
            8,
        )
        while True:
            cycles = np.arange(self._now, min(self._now + span, most + 1))
            planes = self._watch(drive, net, cycles) ^ (0 if level else ONES)
            if len(reached := np.flatnonzero(planes.any(axis=1))):
                break
            if cycles[-1] == most:
                since = f", from cycle {self._now} on" * bool(self._now)
                cause = "the sequence" if self._manifest.sequence else "start"
                raise InputError(
                    f"{label} stays {'low' if level else 'high'} for {most - self._now:,} cycles{since}. "
                    f"Check the reset and {cause}, or raise max_cycles."
                )
            span *= 8
        cycle = int(cycles[reached[0]])
        if (planes[reached[0]] != ONES).any():
            raise unsteady(label, cycle)
        self.waits.append(Wait(label, net, level, range(self._now, cycle + 1)))
        return cycle

    def _check_counts(self) -> None:
        for at, step in all_steps(self._manifest.sequence):
            for port, values in step.set.items():
                if len(values) not in (1, self._runs[at]):
                    raise self._manifest.error(
                        (*at, "set", port),
                        f"has {len(values)} values, but the step has {self._runs[at]} cycles in all. "
                        "Give one value, or one for each cycle.",
                    )
        counts = [(f"sends {name}", self._sent[name], value) for name, value in self._ports.inputs.items()]
        counts.append(("reads the output", len(self.reads) or 1, self._ports.output))
        for action, count, value in counts:
            if count != len(value.pieces):
                raise self._manifest.error(
                    ("sequence",),
                    f"{action} in {count} cycles, but its {value.pieces.size} bits take {len(value.pieces)} "
                    f"on a port of {len(value.nets)}. Change 'cycles', or check target.shares.",
                )

    def _output_cycle(self) -> int:
        manifest, done = self._manifest, self._manifest.ports.done
        if manifest.latency is not None:
            return manifest.latency
        is_named = "done" in manifest.ports.model_fields_set
        if not is_named and all(signal.name != done for signal in self._netlist.signals):
            if not manifest.sequence and Kind.FLIP_FLOP not in self._netlist.kinds:
                return 0
            raise manifest.error(
                ("ports", "done"),
                f"the design has no net '{done}'. Name the one that says when the output is there, give the "
                "cycle as 'latency', or 'read' the output in a 'sequence'.",
            )
        with manifest.blaming("ports", "done"):
            self._now = min(self._now, manifest.max_cycles)
            self.visits[done].append(self._wait(done, True))
        return self.visits[done][-1]
