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
from sca_lab.simulation.cpu.emulator import EmulationFault, Emulator, Execution, Location, Recording
from sca_lab.simulation.cpu.hooks import Probe
from sca_lab.simulation.cpu.microops import FIXED_CELLS, RANDOM_WORDS_READ, Status
from sca_lab.simulation.cpu.stand_ins import first_call
from sca_lab.support import limits
from sca_lab.support.errors import InputError, LabError
from sca_lab.support.philox import random_words, stream_key
from sca_lab.targets import toolchain
from sca_lab.targets.answers import random_inputs
from sca_lab.targets.calls import ISAS, Calls, ends, moment
from sca_lab.targets.elf import Elf
from sca_lab.targets.firmware_manifest import Manifest, Randomness
from sca_lab.targets.memory_map import MemoryMap
from sca_lab.targets.source_map import SourceLine, SourceMap
from sca_lab.targets.target import MaskKeys, Target
from sca_lab.targets.variables import NOWHERE, Place, Variables

_GIVING_UP = ("_exit", "exit", "abort", "_kill", "__assert_func")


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
        if manifest.shares not in (None, shares):
            raise InputError(
                f"{manifest.name} has {manifest.shares} shares, not {shares}. Change the shares."
            )
        self.optimisation, self._randomness = optimisation, manifest.randomness or Randomness()
        self.build = toolchain.build(manifest, shares, self.variant, optimisation)
        with manifest.blaming("elf" if manifest.elf else "sources"):
            self.elf = Elf(self.build.elf)
        if self.elf.platform != manifest.platform:
            raise manifest.error(("platform",), f"must be {self.elf.platform}, as the ELF file is.")
        self._memory = memory = MemoryMap(manifest, self.elf)
        self._variables = Variables(manifest, memory, self.cipher, shares)
        self._random_buffers = [self._variables.random_buffer(name) for name in self._randomness.buffer]
        self._probes = {name: self._variables.probe_place(name, at) for name, at in manifest.probes.items()}
        self._hooked = [
            Probe(moment(memory, ("probes", name, "at"), manifest.probes[name].at), place.cells)
            for name, place in self._probes.items()
        ]
        self._windows = {name: ends(memory, name, window) for name, window in manifest.windows.items()}
        self._emulators: dict[tuple[Any, ...], Emulator] = {}
        self._lock = threading.Lock()
        self._prepare("encrypt", self.cipher, None)
        if self._randomness.function_names and shares > 1:
            self._require_draws()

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
        self.operation, self.cipher = operation, cipher
        manifest.require_inputs(cipher)
        size = cipher.output_bytes if ciphertext_bytes is None else ciphertext_bytes
        sizes = cipher.input_sizes
        if operation == "decrypt":
            sizes["plaintext"] = max(size - cipher.tag_bytes, 0)
        inputs = {
            name: place(("inputs", name), at, sizes[name]) for name, at in manifest.inputs if name in sizes
        }
        self._require_apart(inputs)
        if manifest.output.returned:
            ciphertext, named = self._returned(size), inputs
        else:
            setting = ("inputs", manifest.output.same_as) if manifest.output.same_as else ("output",)
            ciphertext = place(setting, manifest.result, size)
            named = inputs | {"output": ciphertext}
        self.image = Calls(manifest, self.elf, self._memory, named).image(operation)
        self._accepted = None
        if operation == "encrypt":
            self._inputs, self._output = inputs, ciphertext
        elif operation == "decrypt":
            self._output = inputs.pop("plaintext")
            self._inputs = {"ciphertext": ciphertext, **inputs}
            self._accepted = self._variables.word(("accepted",), manifest.accepted)
        else:
            self._inputs, self._output = {"ciphertext": ciphertext}, ciphertext

    def _returned(self, size: int) -> Place:
        """Its addresses count the bytes of the two registers that hold a result."""
        output = self.manifest.output
        place = Place(
            self._variables.offsets(("output",), output, size, self.shares if output.shared else 1), size
        )
        if place.addresses.max() >= 8 or self.manifest.operations:
            message = "suits only an entry that returns 8 bytes or fewer, with all shares. Pass a pointer."
            raise self.manifest.error(("output", "returned"), message)
        return place

    def _require_apart(self, inputs: Mapping[str, Place]) -> None:
        taken: set[int] = set()
        buffers = [(("randomness", "buffer"), place) for place in self._random_buffers]
        for setting, place in [*((("inputs", name), place) for name, place in inputs.items()), *buffers]:
            own = place.addresses[place.addresses != NOWHERE].tolist()
            count, taken = len(taken), taken.union(own)
            if len(taken) < count + len(own):
                raise self.manifest.error(
                    setting, "overlaps another input or share. Check its symbol and 'offset'."
                )

    def _require_draws(self) -> None:
        traces, masks = range(1), MaskKeys.of(0, "draws")
        ran = self._execute(
            traces, random_inputs(self.cipher, 1), masks, None, Recording(), [FIXED_CELLS[RANDOM_WORDS_READ]]
        )
        if not ran.outputs.any():
            raise self.manifest.error(
                ("randomness",),
                f"{' or '.join(self._randomness.function_names)} is never called, so the masks would not be "
                "random. If the compiler inlined it, mark it __attribute__((noinline)), or define it in a "
                "file of its own.",
            )

    @property
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        """Probes describe encryption."""
        nothing = [np.zeros((1, len(place.cells)), np.uint32) for place in self._probes.values()]
        signals = self._signals(nothing) if self.operation == "encrypt" else {}
        return {name: (values.shape[1], values.shape[2]) for name, values in signals.items()}

    def _signals(self, probed: list[np.ndarray]) -> dict[str, Bytes]:
        return {
            signal: values
            for (name, place), words in zip(self._probes.items(), probed, strict=False)
            for signal, values in self._variables.signals(name, words, place).items()
        }

    def emulator(self, window: str | None) -> Emulator:
        image = self.image
        use = window, image.entry, image.arguments, image.setup, len(image.regions)
        with self._lock:
            if use not in self._emulators:
                start, stop = self._windows[window] if window else (None, None)
                self._emulators[use] = Emulator(
                    image, start, stop, self._hooked, self.manifest.max_instructions
                )
            return self._emulators[use]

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
        memory = self._variables.filled(self._inputs, inputs, traces, masks and masks.sharing, self.image)
        for number, place in enumerate(self._random_buffers):
            words = np.zeros((len(traces), len(place.addresses)), np.uint32)
            if masks:
                words = random_words(
                    stream_key(int(masks.gadgets), "buffer", str(number)), traces, words.shape[1]
                )
            place.write(words, memory, self.image)
        return list(memory), np.array(list(memory.values())).T

    def _execute(
        self,
        traces: range,
        inputs: Mapping[str, Bytes],
        masks: MaskKeys | None,
        window: str | None,
        recording: Recording,
        outputs: list[Location],
        **options: bool,
    ) -> Execution:
        shared, key = self.share_inputs(traces, inputs, masks), masks.gadgets if masks else None
        try:
            return self.emulator(window).run(
                traces, shared, recording, random_key=key, outputs=outputs, **options
            )
        except EmulationFault as fault:
            in_program = fault.address < first_call(self.image)
            place = self.source_map.locate(fault.address)[0] if in_program else SourceLine("the lab's call")
            cure = self._cure(fault, place.function, bool(masks))
            raise LabError(f"{fault} It is in {place}. {cure}".strip()) from None

    def _cure(self, fault: EmulationFault, function: str, masked: bool) -> str:
        if function in _GIVING_UP:
            return (
                "The code has called abort or exit, or failed an assertion. If it found no random generator, "
                "name that in 'randomness'."
            )
        if fault.status == Status.TOO_MANY_INSTRUCTIONS and not masked:
            return "With the masks off every random word is 0, so a loop that waits for another never ends."
        if fault.status == Status.TOO_MANY_INSTRUCTIONS:
            lowered = self.manifest.max_instructions < limits.INSTRUCTIONS
            return (
                "The 'entry' must be a function that returns. If it waits for a peripheral, give that a "
                "'fill' in 'memory'." + " If it is only long, raise 'max_instructions'." * lowered
            )
        if fault.status == Status.UNLIFTED_CODE:
            return "Check 'arguments' and 'setup' for a function pointer that is not set."
        if fault.status == Status.BAD_WRITE:
            return self._memory.about_read_only(fault.target)
        return self._memory.about_unmapped(fault.target) if fault.status == Status.BAD_READ else ""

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
        results, status = (
            ISAS[self.manifest.platform].arguments,
            [self._output.length_address, self._accepted],
        )
        text = [results[cell // 4] if self.manifest.output.returned else cell for cell in self._output.cells]
        wanted = [*text, *(address or results[0] for address in status)] if to_end else []
        execution = self._execute(traces, inputs, masks, window, recording, wanted, **options)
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
            "compiler": self.build.compiler or self.elf.compiler or "not named in the ELF file",
            "flags": " ".join(self.build.flags),
        }
