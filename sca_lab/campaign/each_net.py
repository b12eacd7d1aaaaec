"""The first-order test of every net on its own, in every cycle and without noise.

A sum over thousands of nets can drown a leak in a few of them. Here, each block of 512 traces gives
one figure for each net and cycle: its transitions in group 0, less those in equally many traces of
group 1. Without a leak these have a mean of zero, which Student's t tests.
"""

from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.acquisition.netlist_scope import NetlistDataset
from sca_lab.campaign.net_leaks import listed_nets
from sca_lab.simulation.gates.netlist import Kind
from sca_lab.simulation.gates.planes import BLOCK
from sca_lab.stats.accumulator import Totals
from sca_lab.stats.scan import Scan, growth_counts
from sca_lab.support.threads import pieces
from sca_lab.traces.batch import Batch, FirstTraces
from sca_lab.tvla.groups import Grouping
from sca_lab.tvla.rule import Rule

MIN_TRACES = 20 * BLOCK
_CELLS = 1 << 22  # nets × cycles in one pass


class _Inputs(FirstTraces):
    """Only fields are read, so batches can be large."""

    batch_traces = 16 * BLOCK


def _balanced_sides(groups: np.ndarray) -> np.ndarray:
    """The larger group of each block sits out its surplus."""
    members = groups.reshape(-1, BLOCK) == np.arange(2)[:, None, None]
    kept = members & (members.cumsum(axis=2) <= members.sum(axis=2).min(axis=0)[:, None])
    return (kept[0] + 2 * kept[1]).ravel()


def _abs_t(total: Totals) -> np.ndarray:
    (sums, squares), blocks = total["sums"], total["blocks"]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(
            sums == 0, 0, np.abs(sums) / np.sqrt((blocks * squares - sums**2).clip(0) / (blocks - 1))
        )


def _scan(dataset: NetlistDataset, grouping: Grouping, traces: int, cycles: range) -> Scan[Totals]:
    simulator, inputs = dataset.scope.simulator, dataset.request.plan.fields
    shape = (2, len(cycles), simulator.program.net_slots)

    def feed(total: Totals, batch: Batch) -> None:
        rows = range(batch.first_trace, batch.first_trace + len(batch.traces))
        if not total.state():
            total.update(sums=np.zeros(shape))
        stimulus = dataset.circuit.ports.stimulus(rows, batch.fields, dataset.masks)
        simulator.compare(stimulus, rows, cycles, _balanced_sides(grouping.of(batch)), total["sums"])
        total.update(blocks=len(rows) // BLOCK)

    fields = {*inputs, *grouping.fields}
    return Scan(
        "Testing each net", _Inputs(dataset, traces), Totals, feed, range(0), fields, 32 * int(np.prod(shape))
    )


def assess_each_net(
    dataset: NetlistDataset, grouping: Grouping, samples: range, traces: int, alpha: float, save_in: Path
) -> dict[str, Any]:
    """The `tvla.nets` part of results.json, for the cycles that `samples` touch."""
    netlist, program, models = dataset.circuit.netlist, dataset.scope.simulator.program, dataset.scope.models
    cycles = dataset.cycles[samples.start // dataset.channels : -(-samples.stop // dataset.channels)]
    gates = int(np.count_nonzero(~np.isin(netlist.kinds, (Kind.CONSTANT, Kind.FLIP_FLOP))))
    rule = Rule(
        alpha, len(cycles) * (len(netlist) - 2 + gates * (len({"toggle", "glitch"} & set(models)) - 1))
    )
    blocks = np.array(growth_counts(traces // BLOCK, first=MIN_TRACES // BLOCK, per_decade=3))
    counts, sizes = (BLOCK * blocks).tolist(), np.column_stack([blocks, blocks])
    threshold, net_of = float(rule.limit(sizes[-1])), np.argsort(program.slot_of)

    growths, found = [], []
    for part in pieces(cycles, max(_CELLS // program.net_slots, 1)):
        identity = [grouping.identity, part.start, part.stop]
        total, growth = _scan(dataset, grouping, counts[-1], part).run(
            counts, lambda so_far: _abs_t(so_far).max(), save_in, identity
        )
        t = _abs_t(total)
        rows, slots = np.nonzero(t > threshold)
        growths.append(growth)
        found.append(np.stack([t[rows, slots], part.start + rows, slots]))
    strengths, (at_cycles, slots) = np.hstack(found)[0], np.hstack(found)[1:].astype(int)
    nets = net_of[slots % len(netlist)]

    def details(at: int) -> dict[str, Any]:
        settled = models[0] if netlist.kinds[nets[at]] == Kind.FLIP_FLOP else "toggle"
        return {"model": "glitch" if slots[at] >= len(netlist) else settled, "cycle": int(at_cycles[at])}

    return {
        "traces": counts[-1],
        "tests": rule.tests,
        "threshold": threshold,
        **rule.decide(counts, sizes, np.max(growths, axis=0)),
        "leaking_nets": len(np.unique(nets)),
        "first_cycle": int(at_cycles.min()) if len(nets) else None,
        "strongest": [row | details(at) for at, row in listed_nets(netlist, nets, strengths)],
    }
