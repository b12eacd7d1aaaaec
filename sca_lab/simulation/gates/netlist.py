"""A flat circuit with one clock, in which every net is numbered after the one thing that drives it."""

import hashlib
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sca_lab.support.errors import InputError
from sca_lab.support.jit import kernel

Nets = NDArray[np.int32]
ZERO, ONE = 0, 1  # the two constant nets


class Kind(IntEnum):
    CONSTANT = 0
    INPUT = 1
    FLIP_FLOP = 2  # takes `a` at the clock's edge
    NOT = 3
    AND = 4
    AND_NOT = 5  # a and not b
    OR = 6
    XOR = 7


class Signal(NamedTuple):
    """A wire or register of the RTL."""

    name: str  # with the path of its instance
    nets: Nets  # the lowest bit first
    indices: range  # as the RTL numbers those bits
    source: str  # FILE:LINE


@kernel
def _depth_first(a: Any, b: Any, state: Any, stack: Any, order: Any, loop: Any) -> int:
    """`state` is 0 for a net to place, and 2 for any other. Returns how many were placed."""
    placed = 0
    for root in range(len(state)):
        top, stack[0] = np.int64(state[root] == 0), root
        while top:
            net = stack[top - 1]
            state[net] = 1
            waited_for = a[net] if state[a[net]] == 0 else b[net]
            if state[waited_for] == 0:
                stack[top], top = waited_for, top + 1
                continue
            loop[net] = state[a[net]] == 1 or state[b[net]] == 1
            state[net], order[placed], placed, top = 2, net, placed + 1, top - 1
    return placed


def inputs_first(members: np.ndarray, a: Nets, b: Nets) -> tuple[Nets, Nets]:
    """The members, each after those that it reads; and those that break this rule to close a loop."""
    (stack, order), loop = np.empty((2, len(a)), np.int32), np.zeros(len(a), np.bool_)
    placed = _depth_first(a, b, np.where(members, 0, 2).astype(np.uint8), stack, order, loop)
    return order[:placed], np.flatnonzero(loop).astype(np.int32)


@kernel
def _rank(order: Any, a: Any, b: Any, labels: Any, ranks: Any) -> None:
    for net in order:
        ranks[net] = max(
            ranks[a[net]] + (labels[a[net]] != labels[net]), ranks[b[net]] + (labels[b[net]] != labels[net])
        )


def changes_on_the_way(order: Nets, a: Nets, b: Nets, labels: np.ndarray) -> Nets:
    """For each net, the most that the label changes along any path to it through the nets in `order`."""
    ranks = np.zeros(len(a), np.int32)
    _rank(order, a, b, labels.astype(np.int32), ranks)
    return ranks


@kernel
def _add_delays(order: Any, a: Any, b: Any, inner: Any, levels: Any) -> None:
    for net in order:
        levels[net] = max(levels[a[net]], levels[b[net]]) + (not inner[net])


@dataclass(frozen=True, eq=False)
class Netlist:
    kinds: NDArray[np.uint8]
    a: Nets  # what each net reads; ZERO where it reads less
    b: Nets
    initial: NDArray[np.bool_]  # of the flip-flops
    inputs: dict[str, Nets]
    outputs: dict[str, Nets]
    signals: list[Signal]
    # Each net is bit `owner_bits` of signal `owners`. If it is not `named`, it only leads to that bit.
    owners: Nets
    owner_bits: Nets
    named: NDArray[np.bool_]
    cells: dict[str, int]  # by type, as synthesis gave them
    # Of a netlist of library cells: the gates inside them, and the cell that drives each other net.
    inner_gates: Nets = field(default_factory=lambda: np.zeros(0, np.int32))
    drivers: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def is_gate(self) -> NDArray[np.bool_]:
        return self.kinds > Kind.FLIP_FLOP

    @cached_property
    def is_inner(self) -> NDArray[np.bool_]:
        """Such a gate takes no time, and its changes are not counted."""
        return np.isin(np.arange(len(self)), self.inner_gates)

    @cached_property
    def gate_order(self) -> Nets:
        order, loops = inputs_first(self.is_gate, self.a, self.b)
        if len(loops):
            raise InputError(
                f"There is a combinational loop through {self.located(int(loops[0]))}. "
                "Break it with a register."
            )
        return order

    @cached_property
    def levels(self) -> Nets:
        """The gates on the longest path to each net."""
        levels = np.zeros(len(self), np.int32)
        _add_delays(self.gate_order, self.a, self.b, self.is_inner, levels)
        return levels

    @cached_property
    def sha256(self) -> str:
        arrays = [self.kinds, self.a, self.b, self.initial, *self.inputs.values(), *self.outputs.values()]
        arrays.append(self.inner_gates)
        return hashlib.sha256(b"".join(np.asarray(array, "<i4").tobytes() for array in arrays)).hexdigest()

    def owner(self, net: int) -> Signal:
        return self.signals[self.owners[net]]

    def name(self, net: int) -> str:
        signal = self.owner(net)
        bit = f"[{signal.indices[self.owner_bits[net]]}]" if len(signal.nets) > 1 else ""
        before = "" if self.named[net] else f"{self.drivers.get(int(net), 'logic')} before "
        return f"{before}{signal.name}{bit}"

    def located(self, net: int) -> str:
        return f"{self.name(net)} ({self.owner(net).source})"
