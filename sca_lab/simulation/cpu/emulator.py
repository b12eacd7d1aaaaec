"""The CPU engine as Python sees it: inputs for many traces in; leakage, outputs and probes out."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sca_lab.simulation.cpu import hooks, lanes
from sca_lab.simulation.cpu.hooks import Hooks, Moment, Probe, Reaching
from sca_lab.simulation.cpu.image import Image
from sca_lab.simulation.cpu.interpreter import run_traces
from sca_lab.simulation.cpu.lifter import Instruction
from sca_lab.simulation.cpu.microops import MODELS, OUTSIDE_WINDOW, Component, Status
from sca_lab.simulation.cpu.program import Disassembly, Program, link
from sca_lab.simulation.cpu.stand_ins import CALL_OF_ENTRY, EXIT
from sca_lab.support import limits
from sca_lab.support.buffers import aligned_empty
from sca_lab.support.errors import LabError

# A register, flag or other cell by name, or the address of a writable, aligned word.
Location = str | int
_SPARE_SLOTS = 16
_GROUP_BYTES = 64 << 20  # of leakage for one group of lanes


class EmulationFault(LabError):
    """The program did something that cannot go on."""

    def __init__(self, problem: str, address: int, status: Status, target: int) -> None:
        """`target` is the address that it accesses or jumps to."""
        super().__init__(f"The instruction at {address:#010x} {problem}")
        self.address, self.status, self.target = address, status, target


@dataclass(frozen=True)
class Recording:
    """Which leakage to keep."""

    samples: range | NDArray[np.intp] = range(0)  # ascending
    components: Sequence[Component] = MODELS["transition"]
    apart: bool = False  # one column for each component of each sample, not their sum


@dataclass(frozen=True)
class Execution:
    leakage: NDArray[np.int16]  # traces × columns; undefined past a trace's length
    lengths: NDArray[np.int64]  # samples in the window, or as many as were needed if it stopped early
    addresses: NDArray[np.int64]  # of the instruction behind each recorded sample of the first trace
    draws: NDArray[np.bool_]  # whether that instruction read a random word
    outputs: NDArray[np.uint32]  # traces × locations
    probes: list[NDArray[np.uint32]]  # traces × words, for each probe


class Emulator:
    """Runs one image, with one window and one set of probes. Any number of threads may share it."""

    def __init__(
        self,
        image: Image,
        start: Moment | None = None,
        stop: Moment | None = None,
        probes: Sequence[Probe] = (),
        instruction_limit: int = limits.INSTRUCTIONS,
    ) -> None:
        self._image, self._probes, self._instruction_limit = image, probes, instruction_limit
        self._hooks = Hooks(image.isa, start or Reaching((CALL_OF_ENTRY,)), stop or Reaching((EXIT,)), probes)
        self._probe_cells = [
            [
                hooks.reached_cell(number),
                *(hooks.probe_cell(number, word) for word in range(len(probe.addresses))),
            ]
            for number, probe in enumerate(probes)
        ]
        self._disassembly = Disassembly(image)
        self._lock = threading.Lock()
        self._extend(image.entry)

    def instruction(self, address: int) -> Instruction:
        return self._disassembly.instructions[address]

    def _extend(self, address: int) -> None:
        with self._lock:
            self._disassembly.explore(address)
            named = [
                hooks.RUN_TO_END,
                hooks.WINDOW_END,
                *(cell for cells in self._probe_cells for cell in cells),
            ]
            self._program = link(
                self._image, self._hooks.around(self._disassembly.instructions.values()), named
            )

    def run(
        self,
        traces: range,
        inputs: tuple[Sequence[Location], NDArray[np.uint32]],
        recording: Recording,
        *,
        random_key: np.uint64 | None,
        outputs: Sequence[Location] = (),
        probes: bool = False,
        whole_window: bool = True,
    ) -> Execution:
        """Run these traces, whose numbers select their random words; without a key those are zero.

        `inputs` pairs locations with values (traces × locations). The program runs only as far as
        is needed: to its end for `outputs`, else to the end of the window, or, if neither `probes`
        nor `whole_window` is set, to the last recorded sample.
        """
        numbers = np.arange(traces.start, traces.stop, dtype=np.uint64).view(np.uint32).reshape(-1, 2)
        set_first = ["trace low", "trace high", *inputs[0]], np.hstack([numbers, inputs[1]]).T.copy()
        probe_cells = self._probe_cells if probes else []
        wanted = [hooks.WINDOW_END, *outputs, *(cell for cells in probe_cells for cell in cells)]
        read_last = wanted, np.empty((len(wanted), len(traces)), np.uint32)
        samples = recording.samples
        samples = np.arange(samples.start, samples.stop) if isinstance(samples, range) else samples
        stops_early = len(samples) and not (outputs or probes or whole_window)
        horizon = int(samples[-1]) + 1 if stops_early else -(1 << 62)

        core = self._new_core(len(traces), recording, random_key, horizon)
        leakage, addresses = self._execute(core, samples, set_first, read_last, bool(outputs))

        window_end = read_last[1][0]
        lengths = window_end.astype(np.int64) - 1
        if stops_early:
            lengths[window_end == 0] = horizon
        if not np.all((lengths >= 0) & (lengths < OUTSIDE_WINDOW)):
            raise LabError(
                "The program ended without opening and then closing its window. Check that the "
                "manifest's start and stop are reached, in order, as often as 'visit' says. A function that "
                "the compiler has inlined is never called: mark it __attribute__((noinline))."
            )
        pieces = np.split(read_last[1][1:], np.cumsum([len(outputs), *map(len, probe_cells)]))
        if not all(piece[0].all() for piece in pieces[1:-1]):
            raise LabError("A probe's label is not reached before the window closes. Use a longer window.")
        probed = [piece[1:].T for piece in pieces[1:-1]]
        return Execution(leakage, lengths, addresses & ~1, addresses & 1 == 1, pieces[0].T, probed)

    def _new_core(self, count: int, recording: Recording, key: np.uint64 | None, horizon: int) -> np.void:
        core = np.zeros(1, lanes.CORE)[0]
        core["channel_of"] = -1
        for position, component in enumerate(recording.components):
            core["channel_of"][component] = position if recording.apart else 0
        core["channels"] = len(recording.components) if recording.apart else 1
        affordable = _GROUP_BYTES // (2 * max(1, len(recording.samples) * core["channels"]))
        core["lanes"] = -(-max(1, min(count, affordable, lanes.MAX_LANES)) // lanes.STEP) * lanes.STEP
        core["first_sample"] = recording.samples[0] if len(recording.samples) else 0
        core["horizon"], core["instruction_limit"] = horizon, self._instruction_limit
        core["masks_on"], core["random_key"] = key is not None, key or 0
        core["random_address"] = -2 if self._image.random_address is None else self._image.random_address
        return core

    def _execute(
        self,
        core: np.void,
        samples: NDArray[np.intp],
        inputs: tuple[Sequence[Location], np.ndarray],
        outputs: tuple[Sequence[Location], np.ndarray],
        to_end: bool,
    ) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        rows = np.full(samples[-1] - samples[0] + 1 if len(samples) else 0, -1, np.int32)
        rows[samples - core["first_sample"]] = np.arange(len(samples))
        columns = len(samples) * core["channels"]
        # An odd number of rows keeps the vectors out of each other's cache sets.
        by_vector = aligned_empty((core["lanes"] // lanes.STEP, columns | 1, lanes.STEP), np.int16)
        recorder = rows, by_vector, np.zeros(len(samples), np.int64)
        leakage = aligned_empty((inputs[1].shape[1], columns), np.int16)
        while True:
            program = self._program
            state = aligned_empty((1,), lanes.CORE)
            state[0], state = core, state[0]
            state["first_scratch"], state["scratch_end"] = (
                program.scratch_cells.start,
                program.scratch_cells.stop,
            )
            initial = program.initial_cells.copy()
            initial[program.cell_numbers[hooks.RUN_TO_END]] = to_end
            # Room for a slot in every cell; the system backs only the pages that get used.
            capacity = program.changing_cells + _SPARE_SLOTS
            slots = aligned_empty((capacity, core["lanes"]), np.uint32)
            machine = (
                state,
                np.empty_like(initial),
                slots,
                np.empty(capacity, np.int32),
                np.empty(capacity, np.int64),
            )
            bound = [(_cells(program, locations), values) for locations, values in (inputs, outputs)]
            status = run_traces(machine, program.tables, recorder, program.entry, initial, *bound, leakage)
            if status == Status.FINISHED:
                return leakage, recorder[2]
            if status != Status.UNLIFTED_CODE or not self._image.read(int(state["fault_address"]), 2):
                raise self._fault(status, state, program)
            self._extend(int(state["fault_address"]))

    def _fault(self, status: Status, core: np.void, program: Program) -> EmulationFault:
        address, target = program.address_of(core["fault_op"]), f"{core['fault_address']:#010x}"
        problems: Mapping[Status, str] = {
            Status.UNLIFTED_CODE: f"jumps to {target}, where there is no code.",
            Status.BAD_INSTRUCTION: "is not one that the engine emulates; docs/simulation.md lists those.",
            Status.BAD_READ: f"accesses {target}, which is not mapped.",
            Status.BAD_WRITE: f"writes to {target}, which is read-only.",
            Status.TOO_MANY_INSTRUCTIONS: (
                f"was still running after {self._instruction_limit:,} instructions, the limit for one trace."
            ),
        }
        return EmulationFault(
            f"({self.instruction(address).text}) {problems[status]}",
            address,
            status,
            int(core["fault_address"]),
        )


def _cells(program: Program, locations: Sequence[Location]) -> NDArray[np.int64]:
    numbers = [
        program.cell_numbers[at] if isinstance(at, str) else program.memory_cell(at) for at in locations
    ]
    return np.array(numbers, np.int64)
