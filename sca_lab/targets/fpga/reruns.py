"""Whether a core works more than once. A campaign powers it up afresh for each trace; a board does not."""

from dataclasses import replace

import numpy as np

from sca_lab.simulation.gates.engine import Simulator
from sca_lab.simulation.gates.planes import to_words
from sca_lab.simulation.gates.program import compile_cycle
from sca_lab.support.errors import InvalidData
from sca_lab.targets.answers import random_inputs
from sca_lab.targets.fpga.sources import flip_flops
from sca_lab.targets.rtl.circuit import OUTPUT, Circuit
from sca_lab.targets.target import MaskKeys

_RUNS, _TRACES = 4, range(8)


def check_reruns(circuit: Circuit) -> None:
    """Each run starts from the registers that the last one left when its trigger fell."""
    netlist, stored = circuit.netlist, np.array(flip_flops(circuit), int)
    inputs, masks = random_inputs(circuit.cipher, len(_TRACES)), MaskKeys.of(0, "reruns")
    expected, end = circuit.encrypt(_TRACES, inputs, masks), np.full(len(stored), circuit.cycles(None).stop)
    for run in range(_RUNS):
        program = compile_cycle(netlist, (), np.zeros(len(netlist), int), np.zeros((0, 1, 1), int))
        simulator = Simulator(program, circuit.timeline.drive)
        answers = circuit.run(_TRACES, inputs, masks, simulator, read=(OUTPUT,))[1][OUTPUT]
        if not np.array_equal(circuit.cipher.unshare(answers), expected):
            raise InvalidData(
                f"On a board, one run follows another, and {circuit.manifest.name} would answer wrongly in "
                f"run {run + 1}. Let the reset or the start set every register that it relies on, or raise "
                "reset_cycles."
            )
        _, seen = simulator.run(
            circuit.ports.stimulus(_TRACES, inputs, masks), _TRACES, range(0), end, stored
        )
        left = netlist.initial.copy()
        left[stored] = to_words(seen, 1, _TRACES)[run]
        netlist = replace(netlist, initial=left)
