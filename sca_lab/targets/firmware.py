"""Driving built firmware in the emulator: its operations, windows and probes."""

import copy
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sca_lab.ciphers import Cipher, Mode
from sca_lab.ciphers.bits import Bytes
from sca_lab.simulation.cpu.emulator import EmulationFault, Emulator, Execution, Recording
from sca_lab.simulation.cpu.hooks import Moment, Probe
from sca_lab.simulation.cpu.image import Image, Region
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import InputError, LabError, suggest
from sca_lab.targets import toolchain
from sca_lab.targets.elf import Elf
from sca_lab.targets.manifest import Manifest, Point
from sca_lab.targets.source_map import SourceMap
from sca_lab.targets.target import MaskKeys, Target
from sca_lab.targets.variables import Variables

# Apart from the data, so that an overflow faults rather than corrupts it.
_STACK_TOP = 0x20400000
_SCA_RANDOM = 0x50060808  # as in sca.h


@dataclass(frozen=True)
class Response:
    execution: Execution
    probes: dict[str, Bytes]  # traces × shares × bytes
    # After a run to the end: the whole output variable, and how much of it counts; −1 where it was refused.
    output: Bytes
    lengths: np.ndarray


class Firmware(Target[Manifest]):
    """A manifest built with one share count, variant and optimisation level. It encrypts; `doing` gives
    the same binary with another operation, or other lengths."""

    def __init__(
        self, manifest: Manifest, shares: int, variant: str | None = None, optimisation: str = "O2"
    ) -> None:
        super().__init__(manifest, shares, variant)
        self.optimisation = optimisation
        self.build = toolchain.build(manifest, shares, self.variant, optimisation)
        self.elf = Elf(self.build.elf)
        self._variables = Variables(manifest, self.elf, self.cipher, shares)
        self._probes = {
            name: self._variables.probe_place(name, probe) for name, probe in manifest.probes.items()
        }
        self._emulators: dict[tuple[str, str | None], Emulator] = {}
        self._lock = threading.Lock()
        self._prepare("encrypt", self.cipher, None)

    def doing(
        self, operation: str, cipher: Cipher | None = None, ciphertext_bytes: int | None = None
    ) -> Self:
        """`cipher` is the same one with other lengths."""
        other = copy.copy(self)
        other._prepare(operation, cipher or self.cipher, ciphertext_bytes)
        return other

    def _prepare(self, operation: str, cipher: Cipher, ciphertext_bytes: int | None) -> None:
        """Decryption takes its text from the output variable, and leaves the result in the plaintext's. Any
        further operation changes the output variable in place."""
        manifest, place = self.manifest, self._variables.place
        self.operation, self.cipher, self.image = operation, cipher, self._image_for(operation)
        manifest.require_inputs(cipher)
        size = cipher.output_bytes if ciphertext_bytes is None else ciphertext_bytes
        sizes = cipher.input_sizes
        if operation == "decrypt":
            sizes["plaintext"] = max(size - cipher.tag_bytes, 0)
        inputs = {
            name: place(("inputs", name), at, sizes[name]) for name, at in manifest.inputs if name in sizes
        }
        ciphertext = place(("output",), manifest.output, size)
        self._accepted = None
        if operation == "encrypt":
            self._inputs, self._output = inputs, ciphertext
        elif operation == "decrypt":
            self._output = inputs.pop("plaintext")
            self._inputs = {"ciphertext": ciphertext, **inputs}
            self._accepted = self._variables.word(("accepted",), manifest.accepted)
        else:
            self._inputs, self._output = {"ciphertext": ciphertext}, ciphertext

    def _image_for(self, operation: str) -> Image:
        manifest, functions = self.manifest, self.elf.functions
        entries = {"encrypt": manifest.entry, **manifest.operations}
        if operation not in entries:
            raise InputError(f"{manifest.name} cannot {operation}: its manifest has no such operation.")
        if entries[operation] not in functions:
            setting = ("entry",) if operation == "encrypt" else ("operations", operation)
            raise manifest.error(setting, f"no such function. {suggest(entries[operation], functions)}")
        stack = Region(_STACK_TOP - manifest.stack_bytes, bytes(manifest.stack_bytes), writable=True)
        regions = sorted([*self.elf.regions, stack], key=lambda region: not region.writable)
        random_address = manifest.randomness.address if manifest.randomness else None
        return Image(tuple(regions), functions[entries[operation]].address, _STACK_TOP, random_address)

    def _moment(self, setting: KeyPath, point: Point) -> Moment:
        if point.label not in self.elf.labels:
            advice = suggest(point.label, self.elf.labels)
            raise self.manifest.error(setting, f"the code has no SCA_LABEL({point.label}). {advice}")
        return Moment(tuple(sorted(set(self.elf.labels[point.label]))), point.visit)

    @property
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        """Probes describe encryption."""
        nothing = [np.zeros((1, place.addresses.size), np.uint32) for place in self._probes.values()]
        signals = self._signals(nothing) if self.operation == "encrypt" else {}
        return {name: (values.shape[1], values.shape[2]) for name, values in signals.items()}

    def _signals(self, probed: list[np.ndarray]) -> dict[str, Bytes]:
        return {
            signal: values
            for (name, place), words in zip(self._probes.items(), probed, strict=False)
            for signal, values in self._variables.signals(name, words, place).items()
        }

    def emulator(self, window: str | None) -> Emulator:
        with self._lock:
            if (self.operation, window) not in self._emulators:
                ends = self.manifest.windows[window] if window else ()
                moments = [self._moment(("windows", str(window), end), point) for end, point in ends]
                probes = [
                    Probe(self._moment(("probes", name, "at"), probe.at), int(at[0, 0]), at.size)
                    for (name, (at, _, _)), probe in zip(
                        self._probes.items(), self.manifest.probes.values(), strict=True
                    )
                ]
                start, stop = moments or (None, None)
                self._emulators[self.operation, window] = Emulator(self.image, start, stop, probes)
            return self._emulators[self.operation, window]

    @cached_property
    def source_map(self) -> SourceMap:
        return SourceMap(self.build.elf, self.build.source_folders)

    def share_inputs(
        self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None
    ) -> tuple[list[int], np.ndarray]:
        """Addresses, and the word that each holds in each trace. Unless it is given, the ciphertext to
        decrypt is that of the plaintext."""
        if "ciphertext" in self._inputs and "ciphertext" not in inputs:
            inputs = {**inputs, "ciphertext": self.cipher.encrypt(*self.cipher.inputs_in(inputs))}
        return self._variables.filled(self._inputs, inputs, traces, masks and masks.sharing)

    def run(
        self,
        traces: range,
        inputs: Mapping[str, Bytes],
        masks: MaskKeys | None,
        window: str | None = None,
        recording: Recording = Recording(),
        *,
        to_end: bool = False,
        **options: bool,
    ) -> Response:
        """`options` are those of `Emulator.run`."""
        text, status = self._output.addresses.ravel().tolist(), [self._output.length_address, self._accepted]
        try:
            execution = self.emulator(window).run(
                traces,
                self.share_inputs(traces, inputs, masks),
                recording,
                random_key=masks.gadgets if masks else None,
                outputs=[*text, *(address or "r0" for address in status)] if to_end else (),
                **options,
            )
        except EmulationFault as fault:
            reads_random = f"{_SCA_RANDOM:#x}" in fault.problem
            cure = (
                f" For SCA_RANDOM, the manifest needs 'randomness: {{address: {_SCA_RANDOM:#x}}}'."
                * reads_random
            )
            raise LabError(f"{fault} It is in {self.source_map.locate(fault.address)[0]}.{cure}") from None
        output, lengths = np.empty((len(traces), 0), np.uint8), np.full(len(traces), self._output.size)
        if to_end:
            output = self.cipher.unshare(self._variables.as_bytes(execution.outputs[:, :-2], self._output))
            lengths = execution.outputs[:, -2].astype(int) if status[0] else lengths
            lengths = np.where(execution.outputs[:, -1], lengths, -1) if status[1] else lengths
        return Response(execution, self._signals(execution.probes), output, lengths)

    def encrypt(self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None) -> Bytes:
        return self.run(traces, inputs, masks, to_end=True).output

    def describe(self) -> dict[str, Any]:
        usage: dict[str, Any] = {"operation": self.operation} if self.operation != "encrypt" else {}
        if isinstance(self.cipher, Mode):
            usage |= {"message_bytes": self.cipher.message_bytes, "ad_bytes": self.cipher.ad_bytes}
        return super().describe() | {
            **usage,
            "binary_sha256": self.build.sha256,
            "compiler": self.build.compiler,
            "flags": " ".join(self.build.flags),
        }
