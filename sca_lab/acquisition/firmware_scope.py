"""The simulated scope for firmware: the CPU engine, then noise and an ADC."""

from functools import cached_property
from typing import Any

import numpy as np

from sca_lab.acquisition.plans import InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import PILOT_TRACES, SimulatedDataset, SimulatedScope, SimulatedSettings
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.simulation.adc import Adc
from sca_lab.simulation.cpu.emulator import Recording
from sca_lab.simulation.cpu.microops import MODELS
from sca_lab.support.errors import InputError, InvalidData
from sca_lab.support.threads import split
from sca_lab.targets.firmware import Firmware, Response
from sca_lab.targets.target import MaskKeys
from sca_lab.traces.batch import PROBE_PREFIX, TILE_SAMPLES, Layout

# Raise this when the same campaign would give other traces, so that old and new never mix.
SIMULATOR_REVISION = 2
_PILOT_TILES = 8  # of a long trace, spread over all of it
_HEADROOM = 1.5  # over the pilot run's strongest leakage and, if lengths vary, its longest trace


class FirmwareScope(SimulatedScope):
    def __init__(self, firmware: Firmware, options: SimulatedSettings) -> None:
        self.target = self.firmware = firmware
        self.options, self.model = options, options.model[0] if options.model else "transition"
        self.components = MODELS[self.model]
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
        plan = InputPlan.usual(cipher, "profiling", 0, "range")
        traces, peak = range(64), 0
        for masks in (MaskKeys.of(plan.seed, plan.dataset), None):
            arguments = traces, plan.inputs(traces), masks, None
            tiles = list(
                split(range(int(self.firmware.run(*arguments).execution.lengths.min())), TILE_SAMPLES)
            )
            for samples in tiles[:: -(-len(tiles) // _PILOT_TILES)]:
                recording = Recording(samples, self.components)
                ran = self.firmware.run(*arguments, recording, whole_window=False).execution
                peak = max(peak, int(ran.leakage.max()))
        return Adc.covering(_HEADROOM * peak, options.noise, options.adc_bits)

    def settings(self) -> dict[str, Any]:
        return {
            "kind": "simulated",
            "revision": SIMULATOR_REVISION,
            "model": self.model,
            "noise": self.adc.noise,
            "adc_bits": self.adc.bits,
            "full_scale": self.adc.full_scale,
            "gain": self.adc.gain,
            "offset": self.adc.offset,
        }

    def capture(self, request: Request) -> "FirmwareDataset":
        return FirmwareDataset(self, request)


class FirmwareDataset(SimulatedDataset):
    """One sample for each instruction."""

    scope: FirmwareScope
    _CHECKED, _CHECK_EVERY = 64, 1 << 16
    _CURE = "Fix the firmware, or its manifest's symbols, layouts and word order."

    def __init__(self, scope: FirmwareScope, request: Request) -> None:
        super().__init__(scope, request)
        self.firmware, self.dtype = scope.firmware, np.dtype(np.int16)
        self.emulate(range(1), Recording(), to_end=True)  # an endless loop shows sooner in one trace
        self._check(range(PILOT_TRACES))
        lengths = self.emulate(range(PILOT_TRACES), Recording())[1].execution.lengths
        self._ragged = bool(scope.options.max_samples or lengths.min() != lengths.max())
        self.n_samples = scope.options.max_samples or int(lengths.max() * (_HEADROOM if self._ragged else 1))
        if not self.n_samples:
            raise InputError(f"The window '{request.window}' holds no instruction. Move its labels apart.")
        self.fields["clipped"] = Layout("bool")
        if self._ragged:
            self.fields["length"] = Layout("uint32")
        self.fields |= self._probe_fields

    def emulate(
        self, traces: range, recording: Recording, **options: bool
    ) -> tuple[dict[str, np.ndarray], Response]:
        inputs = self.request.plan.inputs(traces)
        return inputs, self.firmware.run(
            traces, inputs, self.masks, self.request.window, recording, **options
        )

    def _run_to_end(self, traces: range, inputs: Fields) -> tuple[Bytes, dict[str, Bytes]]:
        response = self.emulate(traces, Recording(), to_end=True, probes=bool(self._probe_shapes))[1]
        if self.firmware.operation == "encrypt":
            return response.output, response.probes
        size = inputs["plaintext"].shape[1]
        wrong = (response.output[:, :size] != inputs["plaintext"]).any(axis=1) | (response.lengths != size)
        if wrong.any():
            raise InvalidData(
                f"Trace {traces[wrong.argmax()]} of {self.name} does not decrypt to its plaintext. "
                f"{self._CURE}"
            )
        return self.cipher.encrypt(*self.cipher.inputs_in(inputs)), {}

    def _record(
        self, traces: range, samples: range, probes: bool
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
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
