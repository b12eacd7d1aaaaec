"""One clock cycle of a netlist, as a list of steps `out = (a & ~b) ^ c` on slots of planes.

Steps are grouped into runs whose changed bits all go to one counter, so that the engine keeps a
counter's low digits in registers.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sca_lab.simulation.gates.netlist import ONE, ZERO, Kind, Netlist, Nets, changes_on_the_way, inputs_first
from sca_lab.support import limits
from sca_lab.support.errors import InputError

MODELS = ("registers", "toggle", "glitch")
UNCOUNTED = -1
_COUNTER_STEPS = (1 << 16) - 1  # what 16 planes can count
# A net's changes are tallied in one of three ways, and each model adds some of them up.
_CLOCKED, _SETTLED, _PASSING = range(3)
_TALLIES = {"registers": [_CLOCKED], "toggle": [_CLOCKED, _SETTLED], "glitch": [_CLOCKED, _PASSING]}


class Program(NamedTuple):
    steps: np.ndarray  # out, a, b and c of each
    counters: np.ndarray  # of each step
    # The steps are the clock's edge, then settling from `settle`, then glitches from `glitch`.
    settle: int
    glitch: int
    n_counters: int
    feeds: np.ndarray  # counter and channel, in the order of the counters
    n_channels: int
    # Slots: the nets; a second copy of them for glitches; each input's next value; a copy for each ring.
    n_nets: int
    n_slots: int
    slot_of: Nets
    next_slot_of: Nets
    initial: np.ndarray  # the planes' filling for the first slots, which are the constants and flip-flops

    @property
    def has_glitches(self) -> bool:
        return self.glitch < len(self.steps)

    @property
    def net_slots(self) -> int:
        return self.n_nets * (1 + self.has_glitches)


def _in_runs(order: Nets, a: Nets, b: Nets, groups: np.ndarray, is_inner: np.ndarray) -> Nets:
    """Still inputs first, but staying in a group for as long as possible. Within it, neighbours are of
    one level, so that the processor can overlap them."""
    stages, levels = (changes_on_the_way(order, a, b, labels) for labels in (groups, np.arange(len(a))))
    return order[np.lexsort((is_inner[order], levels[order], groups[order], stages[order]))]


def _operands(netlist: Netlist, gates: Nets) -> np.ndarray:
    kinds, a, b = netlist.kinds[gates], netlist.a[gates], netlist.b[gates]
    forms = {
        Kind.NOT: (a, ZERO, ONE),
        Kind.AND: (a, b, a),
        Kind.AND_NOT: (a, b, ZERO),
        Kind.OR: (a, b, b),
        Kind.XOR: (a, ZERO, b),
    }
    chosen = [kinds == kind for kind in forms]
    return np.column_stack(
        [gates, *(np.select(chosen, column) for column in zip(*forms.values(), strict=True))]
    )


def _copies(targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    return np.column_stack([targets, sources, np.full((len(targets), 2), ZERO)])


def _inner_layers(netlist: Netlist, gates: Nets) -> list[np.ndarray]:
    """The positions of the inner gates. Each layer reads inner gates only from those before it."""
    inner = np.flatnonzero(netlist.is_inner[gates])
    depths = changes_on_the_way(gates[inner], netlist.a, netlist.b, np.arange(len(netlist)))[gates[inner]]
    return [inner[depths == depth] for depth in np.unique(depths)]


def glitching_gates(netlist: Netlist, gates: Nets) -> Iterator[np.ndarray]:
    """For each unit of time, the gates that can change in it, as positions in `gates`.

    They come last first, so that each still reads the values of the time before. The inner gates of
    cells take no time, so they come before those, in their own order.
    """
    changed, total = (netlist.kinds == Kind.INPUT) | (netlist.kinds == Kind.FLIP_FLOP), 0
    positions = np.flatnonzero(~netlist.is_inner[gates])[::-1]
    layers = _inner_layers(netlist, gates)

    def stirred(among: np.ndarray) -> np.ndarray:
        return np.asarray(among[changed[netlist.a[gates[among]]] | changed[netlist.b[gates[among]]]])

    for time in range(1, int(netlist.levels.max()) + 1):
        positions, parts = positions[netlist.levels[gates[positions]] >= time], []
        layers = [layer[netlist.levels[gates[layer]] >= time - 1] for layer in layers]
        for layer in layers:
            parts.append(stirred(layer))
            changed[gates[parts[-1]]] = True
        outer = stirred(positions)
        changed[:] = False
        changed[gates[outer]] = True
        due = np.concatenate([*parts, outer])
        if (total := total + len(due)) > limits.GLITCH_EVALUATIONS:
            raise InputError(
                f"The glitch model would need more than the limit of {limits.GLITCH_EVALUATIONS:,} gate "
                "evaluations a cycle. Test a part of the design, or set scope.model to [registers, toggle]."
            )
        yield due


def _counters(tallies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's counter, and each counter's tally. A tally has several where one could overflow."""
    counters, counted = np.full(len(tallies), UNCOUNTED, np.int32), np.flatnonzero(tallies != UNCOUNTED)
    sizes = np.bincount(tallies[counted])
    needed = -(-sizes // _COUNTER_STEPS)
    ranks = np.arange(len(counted)) - np.repeat(sizes.cumsum() - sizes, sizes)
    by_tally = counted[np.argsort(tallies[counted], kind="stable")]
    counters[by_tally] = np.repeat(needed.cumsum() - needed, sizes) + ranks // _COUNTER_STEPS
    return counters, np.repeat(np.arange(len(sizes)), needed)


def compile_cycle(
    netlist: Netlist, models: Sequence[str], groups: np.ndarray, channels: np.ndarray
) -> Program:
    """`groups` has each net's group, or UNCOUNTED. `channels[model, group]` are the channels that get the
    group's count under that model, padded with UNCOUNTED."""
    size, wanted = len(netlist), {way for model in models for way in _TALLIES[model]}
    inputs = np.flatnonzero(netlist.kinds == Kind.INPUT)
    inputs = inputs[np.argsort(groups[inputs], kind="stable")]
    gates = _in_runs(netlist.gate_order, netlist.a, netlist.b, groups, netlist.is_inner)
    # A flip-flop that feeds another is clocked after it. In a ring of them, one reads a copy.
    order, ring_ends = inputs_first(netlist.kinds == Kind.FLIP_FLOP, netlist.a, netlist.a)
    reads = netlist.a.copy()
    reads[ring_ends] = ZERO
    flip_flops = _in_runs(order, reads, reads, groups, netlist.is_inner)[::-1]

    slot_of, next_slot_of = np.zeros((2, size), np.int32)
    slot_of[np.concatenate([[ZERO, ONE], flip_flops, inputs, gates])] = np.arange(size)
    spare = size * (1 + (_PASSING in wanted))
    next_slot_of[np.sort(inputs)] = spare + np.arange(len(inputs))
    ring_slots = spare + len(inputs) + np.arange(len(ring_ends))
    sources = slot_of[reads]
    sources[ring_ends] = ring_slots

    def tally(way: int, nets: np.ndarray) -> np.ndarray:
        counts = (way in wanted) & (groups[nets] != UNCOUNTED) & ~netlist.is_inner[nets]
        return np.where(counts, 3 * groups[nets] + way, UNCOUNTED)

    gate_steps = slot_of[_operands(netlist, gates)]
    parts = [
        (_copies(slot_of[flip_flops], sources[flip_flops]), tally(_CLOCKED, flip_flops)),
        (_copies(slot_of[inputs], next_slot_of[inputs]), tally(_SETTLED, inputs)),
        (gate_steps, tally(_SETTLED, gates)),
        (_copies(ring_slots, slot_of[netlist.a[ring_ends]]), np.full(len(ring_ends), UNCOUNTED)),
    ]
    settle, glitch = np.cumsum([len(steps) for steps, _ in parts])[[0, -1]]
    if _PASSING in wanted:
        passing = tally(_PASSING, gates)
        parts += [
            (_copies(size + slot_of[flip_flops], slot_of[flip_flops]), np.full(len(flip_flops), UNCOUNTED)),
            (_copies(size + slot_of[inputs], slot_of[inputs]), tally(_PASSING, inputs)),
            *((size + gate_steps[due], passing[due]) for due in glitching_gates(netlist, gates)),
        ]
    steps, tallies = (np.concatenate(column, dtype=np.int32) for column in zip(*parts, strict=True))
    del parts
    counters, tally_of = _counters(tallies)

    adds_up = np.array([np.isin(tally_of % 3, _TALLIES[model]) for model in models], bool)
    fed = np.where(adds_up.reshape(len(models), len(tally_of), 1), channels[:, tally_of // 3], UNCOUNTED)
    fed = fed.swapaxes(0, 1)
    feeds = np.column_stack([np.nonzero(fed != UNCOUNTED)[0], fed[fed != UNCOUNTED]])
    return Program(
        steps,
        counters,
        int(settle),
        int(glitch),
        len(tally_of),
        feeds,
        int(channels.max(initial=UNCOUNTED)) + 1,
        size,
        spare + len(inputs) + len(ring_ends),
        slot_of,
        next_slot_of,
        np.concatenate([[False, True], netlist.initial[flip_flops]]),
    )
