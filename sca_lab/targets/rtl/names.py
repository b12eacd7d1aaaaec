"""Choosing a netlist's nets by their RTL names. In a pattern, `*` stands for anything but a dot."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import Kind, Netlist, Nets, Signal
from sca_lab.support.errors import InputError, suggest

MAX_GROUPS = 32
REST = "the rest"
_SLICE = re.compile(r"(.+?)\s*\[\s*(-?\d{1,9})\s*(?::\s*(-?\d{1,9})\s*)?\]")


class Groups(NamedTuple):
    names: list[str]
    of_net: np.ndarray


def _expression(pattern: str, separators: str = ".") -> str:
    return f"[^{separators}]*".join(map(re.escape, pattern.split("*")))


def _natural(name: str) -> list[str]:
    return [part.zfill(12) for part in re.split(r"(\d+)", name)]


def _fitting(signals: Sequence[Signal], pattern: str) -> list[Signal]:
    """In the order of their numbers. What fits nothing as it stands may end in a slice, such as [7:4]."""
    expression = re.compile(_expression(pattern))
    found = {signal.name: signal for signal in signals if expression.fullmatch(signal.name)}
    if found or not (cut := _SLICE.fullmatch(pattern)):
        return [found[name] for name in sorted(found, key=_natural)]
    ends = int(cut[3] or cut[2]), int(cut[2])
    return [_sliced(signal, *ends) for signal in _fitting(signals, cut[1])]


def _sliced(signal: Signal, right: int, left: int) -> Signal:
    """As in Verilog, the right index is the lowest bit."""
    declared = f"{signal.name} is declared as [{signal.indices[-1]}:{signal.indices[0]}]"
    if right not in signal.indices or left not in signal.indices:
        raise InputError(f"{declared}. Keep the slice within that.")
    low, high = signal.indices.index(right), signal.indices.index(left)
    if high < low:
        raise InputError(f"{declared}. Write the slice in that direction too: [{right}:{left}].")
    return signal._replace(nets=signal.nets[low : high + 1], indices=signal.indices[low : high + 1])


def matching(netlist: Netlist, pattern: str) -> list[Signal]:
    if not (found := _fitting(netlist.signals, pattern)):
        last = pattern.rpartition(".")[2]
        near = [signal.name for signal in netlist.signals if signal.name.rpartition(".")[2] == last][:5]
        advice = suggest(
            pattern, near or [signal.name for signal in netlist.signals if "." not in signal.name][:40]
        )
        raise InputError(f"no net is named '{pattern}'. {advice} A wire that nothing reads needs (* keep *).")
    return found


def one_bit(netlist: Netlist, label: str) -> int:
    signals = matching(netlist, label)
    if len(signals) > 1 or len(signals[0].nets) > 1:
        raise InputError(f"'{label}' has more than one bit. A label is a one-bit net, or a bit such as a[0].")
    return int(signals[0].nets[0])


def ports(netlist: Netlist, pattern: str, side: str) -> list[Nets]:
    """Of the top module's inputs or outputs."""
    among = netlist.inputs if side == "input" else netlist.outputs
    indices = {signal.name: signal.indices for signal in netlist.signals if signal.name in among}
    signals = [Signal(name, nets, indices.get(name, range(len(nets))), "") for name, nets in among.items()]
    if not (found := _fitting(signals, pattern)):
        raise InputError(f"the design has no {side} '{pattern}'. {suggest(pattern, among)}")
    return [signal.nets for signal in found]


def grouped(netlist: Netlist, patterns: Sequence[str] | None, separators: str) -> Groups:
    """Each instance or signal that a pattern matches is a group; by default, each one of the top module.

    A net is in the group of the first pattern that fits. Neighbours are joined if there are too many.
    """
    expression = re.compile(
        "|".join(
            rf"({_expression(pattern, separators)})(?=[{separators}]|$)" for pattern in patterns or ["*"]
        )
    )
    owners, owner_of_net = np.unique(netlist.owners[netlist.kinds != Kind.CONSTANT], return_inverse=True)
    matches = [expression.match(netlist.signals[owner].name) for owner in owners]
    labels = [match[0] if match else REST for match in matches]
    names = sorted(set(labels) - {REST}, key=_natural)
    size = -(-len(names) // MAX_GROUPS) or 1
    parts = [names[at : at + size] for at in range(0, len(names), size)] + [[REST]] * (REST in labels)
    numbers = {name: number for number, part in enumerate(parts) for name in part}
    of_net = np.zeros(len(netlist), np.int32)
    of_net[netlist.kinds != Kind.CONSTANT] = np.array([numbers[label] for label in labels])[owner_of_net]
    return Groups([part[0] if len(part) == 1 else f"{part[0]} to {part[-1]}" for part in parts], of_net)
