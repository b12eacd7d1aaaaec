"""The simulated scope: emulated firmware, then noise and an ADC."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from sca_lab.acquisition.outputs import check_outputs
from sca_lab.acquisition.plans import DEFAULT_KEY, InputPlan
from sca_lab.acquisition.scope import Request, Scope
from sca_lab.simulation.adc import MAX_BITS, MAX_FULL_SCALE, Adc
from sca_lab.simulation.cpu.emulator import Recording
from sca_lab.simulation.cpu.microops import MODELS
from sca_lab.support import limits
from sca_lab.support.errors import InputError, InvalidData
from sca_lab.support.files import fingerprint
from sca_lab.support.settings import Count, Settings
from sca_lab.targets.firmware import Firmware, MaskKeys, Response
from sca_lab.traces.batch import PROBE_PREFIX, TILE_SAMPLES, Batch, Layout, TraceSource

# Raise this when the same campaign would give other traces, so that old and new never mix.
SIMULATOR_REVISION = 1
_PILOT_TRACES = 256
_CHECKED, _CHECK_EVERY = 64, 1 << 16
_HEADROOM = 1.5  # over the pilot run's strongest leakage and, if lengths vary, its longest trace


class SimulatedSettings(Settings):
    kind: Literal["simulated"] = "simulated"
    model: Literal["transition", "value"] = "transition"
    noise: float = Field(1.0, ge=0, le=1000)
    adc_bits: int = Field(12, ge=4, le=MAX_BITS)
    full_scale: int | None = Field(None, ge=16, le=MAX_FULL_SCALE)
    max_samples: Count | None = Field(None, ge=1, le=limits.SAMPLES)

    @field_validator("full_scale")
    @classmethod
    def _power_of_two(cls, span: int | None) -> int | None:
        if span and span & (span - 1):
            raise ValueError(f"must be a power of two, such as {1 << span.bit_length()}.")
        return span


def _mask_keys(plan: InputPlan, masks: bool) -> MaskKeys | None:
    return MaskKeys(plan.stream("sharing"), plan.stream("gadgets")) if masks else None


class SimulatedScope(Scope):
    def __init__(self, firmware: Firmware, options: SimulatedSettings) -> None:
        self.firmware, self.options = firmware, options
        self.components = MODELS[options.model]
        if (
            options.full_scale
            and options.full_scale < Adc.covering(0, options.noise, options.adc_bits).full_scale
        ):
            raise InputError(
                f"A range of {options.full_scale} cannot hold even the noise. Raise it or leave it out."
            )

    @cached_property
    def adc(self) -> Adc:
        """One range for every dataset, so that templates carry over. It depends on the binary alone."""
        options, cipher = self.options, self.firmware.cipher
        if options.full_scale:
            return Adc(options.noise, options.adc_bits, options.full_scale)
        plan = InputPlan("profiling", 0, "range", bytes(cipher.block_bytes), DEFAULT_KEY)
        traces, peak = range(64), 0
        for masks in (True, False):
            arguments = traces, plan.inputs(traces), _mask_keys(plan, masks), None
            samples = range(min(int(self.firmware.run(*arguments).execution.lengths.min()), TILE_SAMPLES))
            recording = Recording(samples, self.components)
            peak = max(
                peak,
                int(self.firmware.run(*arguments, recording, whole_window=False).execution.leakage.max()),
            )
        return Adc.covering(_HEADROOM * peak, options.noise, options.adc_bits)

    def settings(self) -> dict[str, Any]:
        return {
            "kind": "simulated",
            "revision": SIMULATOR_REVISION,
            "model": self.options.model,
            "noise": self.adc.noise,
            "adc_bits": self.adc.bits,
            "full_scale": self.adc.full_scale,
            "gain": self.adc.gain,
            "offset": self.adc.offset,
        }

    def capture(self, request: Request) -> "SimulatedDataset":
        return SimulatedDataset(self, request)


class SimulatedDataset(TraceSource):
    """Any tile of it can be read at any time, and is always the same."""

    def __init__(self, scope: SimulatedScope, request: Request) -> None:
        self.scope, self.request, self.firmware = scope, request, scope.firmware
        self.name, self.origin, self.n_traces = request.plan.dataset, "simulated", request.traces
        self.dtype = np.dtype(np.int16)
        self._masks = _mask_keys(request.plan, request.masks)
        self._probed = request.plan.kind == "profiling" and bool(self.firmware.probe_shapes)

        lengths = self._check(range(_PILOT_TRACES)).execution.lengths
        self._ragged = bool(scope.options.max_samples or lengths.min() != lengths.max())
        self.n_samples = scope.options.max_samples or int(lengths.max() * (_HEADROOM if self._ragged else 1))
        if not self.n_samples:
            raise InputError(f"The window '{request.window}' holds no instruction. Move its labels apart.")
        self.fields = request.plan.fields | {
            "ciphertext": request.plan.fields["plaintext"],
            "clipped": Layout("bool"),
        }
        if self._ragged:
            self.fields["length"] = Layout("uint32")
        if self._probed:
            self.fields |= {
                PROBE_PREFIX + name: Layout("uint8", shape)
                for name, shape in self.firmware.probe_shapes.items()
            }

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return {
            "inputs": self.request.plan.describe(),
            "window": self.request.window,
            "masks": self.request.masks,
            "target": self.firmware.describe()
            | {"manifest_sha256": fingerprint(self.firmware.manifest.model_dump())},
            "scope": self.scope.settings(),
        }

    @property
    def outputs_checked(self) -> int:
        """How many traces are run to the end of the cipher and compared with the reference model."""
        return min(self.n_traces, _PILOT_TRACES + (self.n_traces - 1) // _CHECK_EVERY * _CHECKED)

    def emulate(
        self, traces: range, recording: Recording, **options: bool
    ) -> tuple[dict[str, np.ndarray], Response]:
        inputs = self.request.plan.inputs(traces)
        return inputs, self.firmware.run(
            traces, inputs, self._masks, self.request.window, recording, **options
        )

    def _check(self, traces: range) -> Response:
        """Run to the end, and compare outputs and probes with the reference model."""
        inputs, response = self.emulate(traces, Recording(), to_end=True, probes=self._probed)
        assert response.ciphertext is not None
        cipher, cure = self.firmware.cipher, "Fix the firmware, or its manifest's symbols and word order."
        check_outputs(cipher, inputs | {"ciphertext": response.ciphertext}, self.name, traces.start, cure)
        expected = cipher.intermediates(inputs["key"], inputs["plaintext"]) if response.probes else {}
        for name in expected.keys() & response.probes.keys():
            if not np.array_equal(np.bitwise_xor.reduce(response.probes[name], axis=1), expected[name]):
                raise InvalidData(
                    f"The shares of probe {name} do not add up to {cipher.name}'s {name}. Check "
                    "its label, symbol and word."
                )
        return response

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        wants_probes = any(name.startswith(PROBE_PREFIX) for name in fields)
        if not traces or not (samples or wants_probes or {"length", "clipped"} & set(fields)):
            tile, values = np.empty((len(traces), len(samples)), np.int16), self.request.plan.inputs(traces)
            values |= {
                name: np.empty((0, *at.shape), at.dtype) for name, at in self.fields.items() if not traces
            }
        else:
            tile, values = self._record(traces, samples, wants_probes)
        if "ciphertext" in fields and traces:
            values["ciphertext"] = self.firmware.cipher.encrypt(values["key"], values["plaintext"])
        return Batch(tile, {name: values[name] for name in fields}, traces.start, samples.start)

    def _record(
        self, traces: range, samples: range, probes: bool
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        for first in range(
            traces.start + -traces.start % _CHECK_EVERY or _CHECK_EVERY, traces.stop, _CHECK_EVERY
        ):
            self._check(range(first, first + _CHECKED))
        whole_window = self._ragged or samples.stop == self.n_samples
        values, response = self.emulate(
            traces, Recording(samples, self.scope.components), probes=probes, whole_window=whole_window
        )
        tile, lengths = response.execution.leakage, response.execution.lengths
        self._check_lengths(traces, lengths, samples.stop)
        padding = np.arange(samples.start, samples.stop) >= lengths[:, None] if self._ragged else slice(0)
        tile[padding] = 0
        values["clipped"] = self.scope.adc.digitise(
            tile, traces.start, samples.start, self.request.plan.stream("noise")
        )
        tile[padding] = 0
        values["length"] = lengths.astype(np.uint32)
        return tile, values | {PROBE_PREFIX + name: shares for name, shares in response.probes.items()}

    def _check_lengths(self, traces: range, lengths: np.ndarray, needed: int) -> None:
        """Nothing is ever trimmed, and nothing padded without a length that says so."""
        unfit = (lengths > self.n_samples) | (not self._ragged and lengths < needed)
        if np.any(unfit):
            row = int(np.argmax(unfit))
            raise InputError(
                f"Trace {traces[row]} of {self.name} has {lengths[row]:,} samples, where "
                f"{self.n_samples:,} were expected: "
                "the running time varies. Set scope.max_samples above the longest trace, such as "
                f"{2 * max(lengths.max(), self.n_samples)}."
            )
