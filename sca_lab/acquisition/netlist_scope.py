"""The simulated scope for RTL: the netlist engine, then noise.

It has no ADC. One range could not suit a small group and a whole design, and rounding would turn
leakage of a high order into false leakage of a lower one.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import PILOT_TRACES, SimulatedDataset, SimulatedScope, SimulatedSettings
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.simulation.gates.engine import Simulator
from sca_lab.simulation.gates.netlist import Kind
from sca_lab.simulation.gates.planes import BLOCK
from sca_lab.simulation.gates.program import MODELS
from sca_lab.simulation.noise import add_noise
from sca_lab.support import limits
from sca_lab.support.errors import InputError
from sca_lab.targets.rtl.circuit import OUTPUT, Circuit
from sca_lab.traces.batch import PROBE_PREFIX

# Raise this when the same campaign would give other traces, so that old and new never mix.
SIMULATOR_REVISION = 1
WHOLE = "the whole design"
_WHOLE_BLOCK_SAMPLES = 1 << 16  # longer traces come in smaller batches than the engine likes, to save memory


class Place(NamedTuple):
    """What one sample counts."""

    cycle: int
    model: str
    group: str


class NetlistScope(SimulatedScope):
    """Each cycle has one sample for each channel: under each model, the whole design and then its groups."""

    def __init__(self, circuit: Circuit, options: SimulatedSettings) -> None:
        self.target = self.circuit = circuit
        self.options, self.models = options, [model for model in MODELS if model in (options.model or MODELS)]
        if self.models == ["registers"] and Kind.FLIP_FLOP not in circuit.netlist.kinds:
            raise InputError(
                f"{circuit.manifest.name} has no flip-flops for the model 'registers' to count. "
                "Set scope.model to [toggle, glitch]."
            )
        self.groups = [
            WHOLE,
            *(circuit.groups.names if options.by_group and len(circuit.groups.names) > 1 else ()),
        ]
        self.channels = [(model, group) for model in self.models for group in self.groups]

    @cached_property
    def simulator(self) -> Simulator:
        groups = self.circuit.groups  # even where only their sum is wanted, they keep the work in the cache
        wholes = len(self.groups) * np.arange(len(self.models))[:, None] + np.zeros(len(groups.names), int)
        channels = [wholes, wholes + 1 + np.arange(len(groups.names))][: 1 + (len(self.groups) > 1)]
        return self.circuit.simulator(self.models, groups.of_net, np.stack(channels, axis=2))

    def nets_of(self, group: str) -> np.ndarray:
        """Which nets are in it."""
        of_net = self.circuit.groups.of_net
        return np.full(len(of_net), True) if group == WHOLE else of_net == self.groups.index(group) - 1

    def settings(self) -> dict[str, Any]:
        return {
            "kind": "simulated",
            "revision": SIMULATOR_REVISION,
            "model": ", ".join(self.models),
            "groups": self.groups,
            "noise": self.options.noise,
            "gain": 1,
        }

    def capture(self, request: Request) -> "NetlistDataset":
        return NetlistDataset(self, request)


class NetlistDataset(SimulatedDataset):
    scope: NetlistScope
    _CHECKED, _CHECK_EVERY = BLOCK, 1 << 20
    _CURE = (
        "Fix the design, or its manifest's ports, their layout and byte_order, or when the output is read."
    )

    def __init__(self, scope: NetlistScope, request: Request) -> None:
        super().__init__(scope, request)
        self.circuit, self.dtype = scope.circuit, np.dtype(np.float32)
        self.cycles, self.channels = self.circuit.cycles(request.window), scope.simulator.program.n_channels
        self.n_samples = len(self.cycles) * self.channels
        if self.n_samples > limits.SAMPLES:
            raise InputError(
                f"A trace would have more than {limits.SAMPLES:,} samples. Choose a shorter window."
            )
        self.fields |= self._probe_fields
        self._check(range(PILOT_TRACES))

    @property
    def batch_traces(self) -> int:
        return max(super().batch_traces, BLOCK if self.n_samples <= _WHOLE_BLOCK_SAMPLES else 1)

    def place(self, sample: int) -> Place:
        return Place(self.cycles[sample // self.channels], *self.scope.channels[sample % self.channels])

    def _run_to_end(self, traces: range, inputs: Fields) -> tuple[Bytes, dict[str, Bytes]]:
        shares = self.circuit.run(traces, inputs, self.masks, read=(OUTPUT, *self._probe_shapes))[1]
        return self.cipher.unshare(shares.pop(OUTPUT)), shares

    def _record(
        self, traces: range, samples: range, probes: bool
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        inputs, (first, skipped) = self.request.plan.inputs(traces), divmod(samples.start, self.channels)
        counted = self.cycles[first : -(-samples.stop // self.channels)]
        counts, shares = self.circuit.run(
            traces, inputs, self.masks, self.scope.simulator, counted, tuple(self._probe_shapes) * probes
        )
        tile = np.ascontiguousarray(counts[:, skipped : skipped + len(samples)])
        add_noise(
            tile, traces.start, samples.start, self.request.plan.stream("noise"), self.scope.options.noise
        )
        return tile, inputs | {PROBE_PREFIX + name: values for name, values in shares.items()}
