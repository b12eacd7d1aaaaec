"""Tracing simulated samples back to their instructions, and to the register or bus behind them."""

from typing import Any

import numpy as np

from sca_lab.acquisition.firmware_scope import FirmwareDataset
from sca_lab.simulation.cpu.emulator import Recording
from sca_lab.simulation.cpu.lifter import Instruction
from sca_lab.simulation.cpu.microops import Component
from sca_lab.traces.batch import Batch, TraceSource


def addresses_of(dataset: FirmwareDataset, samples: np.ndarray) -> np.ndarray:
    """The instruction behind each of these ascending samples in the first trace; 0 past its end."""
    execution = dataset.emulate(range(1), Recording(samples, ()))[1].execution
    return np.where(samples < execution.lengths[0], execution.addresses, 0)


def describe_instruction(dataset: FirmwareDataset, address: int) -> dict[str, Any]:
    if not address:
        return {
            "address": None,
            "instruction": None,
            "function": None,
            "file": None,
            "line": None,
            "source": None,
            "inlined_into": [],
        }
    source_map = dataset.firmware.source_map
    place, *callers = source_map.locate(address)
    return {
        "address": f"{address:#010x}",
        "instruction": _instruction(dataset, address).text,
        **place._asdict(),
        "source": source_map.text(place),
        "inlined_into": [str(caller) for caller in callers],
    }


def _instruction(dataset: FirmwareDataset, address: int) -> Instruction:
    return dataset.firmware.emulator(dataset.request.window).instruction(address)


def component_name(dataset: FirmwareDataset, address: int, component: Component) -> str:
    instruction = _instruction(dataset, address) if address else Instruction(0, 0, "", [])
    written, (first, *others) = ", ".join(instruction.destinations), instruction.sources or ("",)
    names = {
        Component.RESULT: "weight of the result",
        Component.REGISTER: f"register {written}",
        Component.OPERAND_A: f"operand bus A ({first})",
        Component.OPERAND_B: f"operand bus B ({', '.join(others)})",
        Component.DATA_BUS: "data bus",
        Component.ADDRESS_BUS: "address bus",
        Component.MEMORY: "overwritten memory",
    }
    return names[component].removesuffix(" ()").strip()


class ComponentsApart(TraceSource):
    """The same traces at a few samples, without noise, and with a column for each component of each
    sample."""

    def __init__(self, dataset: FirmwareDataset, samples: np.ndarray, traces: int) -> None:
        self._dataset, self._recording = dataset, Recording(samples, dataset.scope.components, apart=True)
        self.name, self.origin, self.dtype = dataset.name, dataset.origin, dataset.dtype
        self.n_traces, self.n_samples = traces, len(samples) * len(dataset.scope.components)
        self.fields = dataset.request.plan.fields | {k: v for k, v in dataset.fields.items() if k == "length"}

    @property
    def provenance(self) -> dict[str, Any]:
        return self._dataset.provenance | {"components_at": np.asarray(self._recording.samples).tolist()}

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        values, response = self._dataset.emulate(traces, self._recording, whole_window=False)
        reached = np.searchsorted(self._recording.samples, response.execution.lengths)
        values["length"] = reached * len(self._recording.components)
        tile = response.execution.leakage[:, samples.start : samples.stop]
        return Batch(tile, {name: values[name] for name in fields}, traces.start, samples.start)
