"""What the simulated scopes of all platforms share: their settings, and datasets that check themselves."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from sca_lab.acquisition.outputs import check_outputs
from sca_lab.acquisition.scope import Request, Scope
from sca_lab.ciphers.bits import Bytes, Fields, planes
from sca_lab.simulation.adc import MAX_BITS, MAX_FULL_SCALE
from sca_lab.support import limits
from sca_lab.support.errors import InvalidData
from sca_lab.support.files import fingerprint
from sca_lab.support.settings import Count, OneOrMany, Settings
from sca_lab.targets.target import MaskKeys, Target
from sca_lab.traces.batch import PROBE_PREFIX, Batch, Layout, TraceSource

Model = Annotated[
    Literal["transition", "value", "registers", "toggle", "glitch"],
    BeforeValidator(lambda name: str(name).strip().lower()),
]
PILOT_TRACES = 256


class SimulatedSettings(Settings):
    kind: Literal["simulated"] = "simulated"
    model: Annotated[list[Model], OneOrMany, Field(min_length=1)] | None = None
    noise: float = Field(1.0, ge=0, le=1000)
    snr: float | None = Field(None, ge=1e-4, le=1000)
    # For firmware:
    adc_bits: int = Field(12, ge=4, le=MAX_BITS)
    full_scale: int | None = Field(None, ge=16, le=MAX_FULL_SCALE)
    max_samples: Count | None = Field(None, ge=1, le=limits.SAMPLES)
    # For RTL:
    groups: bool | None = None

    @field_validator("full_scale")
    @classmethod
    def _power_of_two(cls, span: int | None) -> int | None:
        if span and span & (span - 1):
            raise ValueError(f"must be a power of two, such as {1 << span.bit_length()}.")
        return span

    @model_validator(mode="after")
    def _one_noise_level(self) -> Self:
        if self.snr and "noise" in self.model_fields_set:
            raise ValueError("'snr' chooses the noise, so it cannot stand beside 'noise'. Keep one.")
        return self

    @property
    def by_group(self) -> bool:
        """A target SNR describes one probe over the whole chip, so it goes without groups."""
        return self.snr is None if self.groups is None else self.groups

    @field_serializer("model")
    def _as_typed(self, models: list[str] | None) -> Any:
        return models[0] if models and len(models) == 1 else models


class SimulatedScope(Scope):
    target: Target[Any]
    options: SimulatedSettings

    @abstractmethod
    def capture(self, request: Request) -> "SimulatedDataset": ...


class SimulatedDataset(TraceSource):
    """Any tile of it can be read at any time, and is always the same."""

    # So many traces, at this interval, are run to the end of the cipher and compared with its model.
    _CHECKED: int
    _CHECK_EVERY: int
    _CURE: str

    def __init__(self, scope: SimulatedScope, request: Request) -> None:
        self.scope, self.request, self.cipher = scope, request, scope.target.cipher
        self.name, self.origin, self.n_traces = request.plan.dataset, "simulated", request.traces
        self.masks = MaskKeys.of(request.plan.seed, request.plan.dataset) if request.masks else None
        self._probe_shapes = scope.target.probe_shapes if request.plan.kind == "profiling" else {}
        self.fields = request.plan.fields | {"ciphertext": Layout("uint8", (self.cipher.output_bytes,))}

    @property
    def _probe_fields(self) -> dict[str, Layout]:
        return {PROBE_PREFIX + name: Layout("uint8", shape) for name, shape in self._probe_shapes.items()}

    @abstractmethod
    def _run_to_end(self, traces: range, inputs: Fields) -> tuple[Bytes, dict[str, Bytes]]:
        """The ciphertexts, and the shares of any probes."""

    @abstractmethod
    def _record(
        self, traces: range, samples: range, probes: bool
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The tile, with its inputs and the fields that take a simulation."""

    @cached_property
    def provenance(self) -> dict[str, Any]:
        target = self.scope.target
        return {
            "inputs": self.request.plan.describe(),
            "window": self.request.window,
            "masks": self.request.masks,
            "target": target.describe() | {"manifest_sha256": fingerprint(target.manifest.model_dump())},
            "scope": self.scope.settings(),
        }

    @property
    def outputs_checked(self) -> int:
        return min(self.n_traces, PILOT_TRACES + (self.n_traces - 1) // self._CHECK_EVERY * self._CHECKED)

    def _check(self, traces: range) -> None:
        cipher, inputs = self.cipher, self.request.plan.inputs(traces)
        ciphertext, probes = self._run_to_end(traces, inputs)
        check_outputs(cipher, inputs | {"ciphertext": ciphertext}, self.name, traces.start, self._CURE)
        if not probes:
            return
        expected = cipher.intermediates(*cipher.inputs_in(inputs))
        expected |= planes(expected)
        for name in expected.keys() & probes.keys():
            if not np.array_equal(cipher.unshare(probes[name]), expected[name]):
                raise InvalidData(
                    f"The shares of probe {name} do not add up to {cipher.name}'s {name}. Check "
                    "where and when the manifest reads it."
                )
        for name, (blinded, mask, factor) in cipher.blindings.items():
            if {name, blinded, mask} <= probes.keys() and not np.array_equal(
                probes[blinded], (factor * probes[name].astype(int) + probes[mask]) % cipher.byte_values
            ):
                raise InvalidData(
                    f"Probe {blinded} is not {factor} × {name} + {mask}, share by "
                    "share. Check where and when "
                    "the manifest reads them."
                )

    def _read(self, traces: range, samples: range, fields: list[str]) -> Batch:
        wants_probes = any(name.startswith(PROBE_PREFIX) for name in fields)
        if not traces or not (samples or wants_probes or {"length", "clipped"} & set(fields)):
            tile, values = np.empty((len(traces), len(samples)), self.dtype), self.request.plan.inputs(traces)
            values |= {
                name: np.empty((0, *at.shape), at.dtype) for name, at in self.fields.items() if not traces
            }
        else:
            every = self._CHECK_EVERY
            for first in range(traces.start + -traces.start % every or every, traces.stop, every):
                self._check(range(first, first + self._CHECKED))
            tile, values = self._record(traces, samples, wants_probes)
        if "ciphertext" in fields and traces:
            values["ciphertext"] = self.cipher.encrypt(*self.cipher.inputs_in(values))
        return Batch(tile, {name: values[name] for name in fields}, traces.start, samples.start)
