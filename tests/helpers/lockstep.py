"""The CPU engine beside Unicorn."""

import numpy as np

from helpers import unicorn_oracle
from sca_lab.simulation.cpu.emulator import Emulator, Recording
from sca_lab.simulation.cpu.microops import Component
from sca_lab.simulation.cpu.stand_ins import EXIT
from sca_lab.support.philox import random_words

KEY = np.uint64(77)
COMPARED = (Component.REGISTER, Component.DATA_BUS, Component.MEMORY)


def disagreements(image, locations, values, lanes_to_check, stepping=True, oracle_image=None):
    emulator, traces = Emulator(image), range(len(values))
    memory = [at for region in image.regions if region.writable for at in range(region.start, region.end, 4)]
    outputs = [
        *image.isa.registers,
        *(flag for flag in image.isa.flags if flag in unicorn_oracle.FLAG_BITS),
        *memory,
    ]
    longest = emulator.run(traces, (locations, values), Recording(), random_key=KEY).lengths.max()
    ours = emulator.run(
        traces,
        (locations, values),
        Recording(range(longest), COMPARED, apart=True),
        random_key=KEY,
        outputs=outputs,
    )
    found = []
    for lane in lanes_to_check:
        stream = random_words(KEY, range(lane, lane + 1), 4096)[0]
        theirs = unicorn_oracle.run(
            oracle_image or image,
            dict(zip(locations, values[lane], strict=True)),
            outputs,
            stream,
            EXIT,
            stepping,
        )
        # Unicorn passes over instructions whose condition fails, so only steps that change something
        # are compared.
        our_steps = [
            tuple(step)
            for step in ours.leakage[lane].reshape(-1, 3)[: ours.lengths[lane]].tolist()
            if any(step)
        ]
        their_steps = [(s.address, (s.register_flips, s.data_flips, s.memory_flips)) for s in theirs.steps]
        for mine, (address, step) in zip(
            our_steps, [pair for pair in their_steps if any(pair[1])], strict=False
        ):
            if mine != step:
                found.append(
                    f"lane {lane}, {address:#x} {emulator.instruction(address).text}: {mine} != {step}"
                )
                break
        if stepping and len(our_steps) != sum(any(step) for _, step in their_steps):
            found.append(f"lane {lane}: another number of steps")
        found += [
            f"lane {lane}: {at}"
            for at, value in zip(outputs, ours.outputs[lane], strict=True)
            if value != theirs.values[at]
        ]
    return found
