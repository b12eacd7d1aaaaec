"""Tracing a sample of a simulated netlist back to single nets."""

from typing import Any

import numpy as np

from sca_lab.acquisition.netlist_scope import NetlistDataset, Place
from sca_lab.simulation.gates.netlist import Kind
from sca_lab.simulation.gates.planes import BLOCK
from sca_lab.simulation.gates.program import UNCOUNTED
from sca_lab.traces.batch import Batch, TraceSource


def nets_behind(dataset: NetlistDataset, place: Place) -> np.ndarray:
    kinds = dataset.circuit.netlist.kinds
    counted = kinds == Kind.FLIP_FLOP if place.model == "registers" else kinds != Kind.CONSTANT
    return np.flatnonzero(counted & ~dataset.circuit.netlist.is_inner & dataset.scope.nets_of(place.group))


class NetsApart(TraceSource):
    """The same traces at one sample, without noise, and with a column for each of some of its nets.

    At order k, a column is the net's count times the (k − 1)-th power of the whole sample, both
    centred. Over all nets these add up to the sample's k-th power, so each is one net's part in the leak.
    """

    def __init__(self, dataset: NetlistDataset, place: Place, nets: np.ndarray, order: int) -> None:
        self._dataset, self._place, self._nets, self._order = dataset, place, nets, order
        self.name, self.origin, self.dtype = dataset.name, dataset.origin, dataset.dtype
        self.n_traces, self.n_samples, self.fields = dataset.n_traces, len(nets), dataset.request.plan.fields
        # The sample's other nets are one more group, and the last channel is the whole sample.
        groups = np.where(dataset.scope.nets_of(place.group) & (order > 1), len(nets), UNCOUNTED)
        groups[nets] = np.arange(len(nets))
        channels = np.column_stack([[*range(len(nets)), UNCOUNTED], np.full(len(nets) + 1, len(nets))])
        self._simulator = dataset.circuit.simulator([place.model], groups, channels[None])
        self._means = self._counts(range(4 * BLOCK))[0].mean(axis=0) if order > 1 else 0

    @property
    def provenance(self) -> dict[str, Any]:
        return self._dataset.provenance | {"apart": [*self._place, self._order, self._nets.tolist()]}

    @property
    def batch_traces(self) -> int:
        return max(super().batch_traces, BLOCK)

    def _counts(self, traces: range) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        dataset, cycle = self._dataset, range(self._place.cycle, self._place.cycle + 1)
        inputs = dataset.request.plan.inputs(traces)
        return dataset.circuit.run(traces, inputs, dataset.masks, self._simulator, cycle)[0], inputs

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        counts, inputs = self._counts(traces)
        if self._order > 1:
            counts -= self._means
            counts *= counts[:, -1:] ** (self._order - 1)
        tile = counts[:, samples.start : samples.stop]
        return Batch(tile, {name: inputs[name] for name in fields}, traces.start, samples.start)
