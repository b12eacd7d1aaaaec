"""Choosing a netlist's nets by their RTL names. In a pattern, `*` stands for anything but a dot."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import Kind, Netlist, Signal
from sca_lab.support.errors import InputError, suggest

MAX_GROUPS = 32
REST = "the rest"


class Groups(NamedTuple):
    names: list[str]
    of_net: np.ndarray


def _expression(pattern: str) -> str:
    return "[^.]*".join(map(re.escape, pattern.split("*")))


def _natural(name: str) -> list[str]:
    return [part.zfill(12) for part in re.split(r"(\d+)", name)]


def matching(netlist: Netlist, pattern: str) -> list[Signal]:
    """In the order of their numbers."""
    expression = re.compile(_expression(pattern))
    found = {signal.name: signal for signal in netlist.signals if expression.fullmatch(signal.name)}
    if not found:
        last = pattern.rpartition(".")[2]
        near = [signal.name for signal in netlist.signals if signal.name.rpartition(".")[2] == last][:5]
        advice = suggest(
            pattern, near or [signal.name for signal in netlist.signals if "." not in signal.name][:40]
        )
        raise InputError(f"no net is named '{pattern}'. {advice} A wire that nothing reads needs (* keep *).")
    return [found[name] for name in sorted(found, key=_natural)]


def grouped(netlist: Netlist, patterns: Sequence[str] | None) -> Groups:
    """Each instance or signal that a pattern matches is a group; by default, each one of the top module.

    A net is in the group of the first pattern that fits. Neighbours are joined if there are too many.
    """
    expression = re.compile("|".join(rf"({_expression(pattern)})(?=\.|$)" for pattern in patterns or ["*"]))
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
