"""What a netlist's inputs carry in each cycle."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sca_lab.simulation.gates.netlist import Nets

LOW, HIGH = -1, -2  # any other source is a plane of the stimulus


class Change(NamedTuple):
    """From this cycle on, the nets carry the sources."""

    cycle: int
    nets: Nets
    sources: ArrayLike


class Drive(NamedTuple):
    """An input is low until its first change. Cycle 0 comes after `lead` cycles of reset."""

    lead: int
    changes: np.ndarray  # net and source of each
    firsts: np.ndarray  # each cycle's first change, from cycle −lead on; then their count, twice
    random_nets: Nets  # fresh in every cycle

    @classmethod
    def of(cls, lead: int, changes: Iterable[Change], random_nets: Nets) -> Self:
        rows = np.concatenate(
            [np.zeros((0, 3), np.int32), *(np.column_stack(np.broadcast_arrays(*each)) for each in changes)],
            dtype=np.int32,
        )
        # A block of traces must not start with what the one before it left.
        cleared = np.setdiff1d(rows[:, 1], rows[rows[:, 0] == -lead, 1])
        cleared = np.column_stack(np.broadcast_arrays(-lead, cleared, LOW))
        rows = np.concatenate([cleared, rows[np.argsort(rows[:, 0], kind="stable")]], dtype=np.int32)
        firsts = np.searchsorted(rows[:, 0], np.arange(-lead, rows[:, 0].max(initial=0) + 3))
        return cls(lead, np.ascontiguousarray(rows[:, 1:]), firsts, random_nets)

    def changes_in(self, cycle: int) -> np.ndarray:
        row = min(cycle + self.lead, len(self.firsts) - 2)
        return self.changes[self.firsts[row] : self.firsts[row + 1]]
