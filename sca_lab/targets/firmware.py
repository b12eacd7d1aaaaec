"""Driving built firmware in the emulator: sharing its inputs, and reading its outputs and probes."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sca_lab.ciphers.base import Bytes
from sca_lab.simulation.cpu.emulator import EmulationFault, Emulator, Execution, Recording
from sca_lab.simulation.cpu.hooks import Moment, Probe
from sca_lab.simulation.cpu.image import Image, Region
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import LabError, suggest
from sca_lab.support.philox import random_words
from sca_lab.targets import toolchain
from sca_lab.targets.elf import Elf
from sca_lab.targets.manifest import Manifest, Point, Variable
from sca_lab.targets.source_map import SourceMap
from sca_lab.targets.target import MaskKeys, Target

# Apart from the data, so that an overflow faults rather than corrupts it.
_STACK_TOP = 0x20400000
_SCA_RANDOM = 0x50060808  # as in sca.h


@dataclass(frozen=True)
class Response:
    execution: Execution
    ciphertext: Bytes | None
    probes: dict[str, Bytes]  # traces × shares × bytes


class Firmware(Target[Manifest]):
    """A manifest built with one share count, variant and optimisation level."""

    def __init__(
        self, manifest: Manifest, shares: int, variant: str | None = None, optimisation: str = "O2"
    ) -> None:
        super().__init__(manifest, shares, variant)
        if self.cipher.tweak_bytes or self.cipher.modulus:
            message = "firmware cannot yet take a tweak or shares modulo a prime. Use the platform rtl."
            raise manifest.error(("cipher",), message)
        self.build = toolchain.build(manifest, shares, self.variant, optimisation)
        self.elf = Elf(self.build.elf)
        self.image = self._make_image()
        self._word = np.dtype(">u4" if manifest.word_order == "big" else "<u4")
        sizes = {"plaintext": self.cipher.block_bytes, "key": self.cipher.key_bytes}
        self._inputs = {
            name: self._addresses(("inputs", name), v, sizes[name] // 4) for name, v in manifest.inputs
        }
        self._output = self._addresses(("output",), manifest.output, self.cipher.block_bytes // 4)
        self._probes = {
            name: self._addresses(("probes", name), probe, probe.word + probe.words)[probe.word :]
            for name, probe in manifest.probes.items()
        }
        self._emulators: dict[str | None, Emulator] = {}
        self._lock = threading.Lock()

    def _make_image(self) -> Image:
        manifest, functions = self.manifest, self.elf.functions
        if manifest.entry not in functions:
            raise manifest.error(("entry",), f"no such function. {suggest(manifest.entry, functions)}")
        stack = Region(_STACK_TOP - manifest.stack_bytes, bytes(manifest.stack_bytes), writable=True)
        regions = sorted([*self.elf.regions, stack], key=lambda region: not region.writable)
        random_address = manifest.randomness.address if manifest.randomness else None
        return Image(tuple(regions), functions[manifest.entry].address, _STACK_TOP, random_address)

    def _addresses(self, setting: KeyPath, variable: Variable, words: int) -> np.ndarray:
        """Shaped words × shares."""
        setting = (*setting, "symbol")
        if variable.symbol not in self.elf.variables:
            advice = suggest(variable.symbol, (name for name in self.elf.variables if name.isidentifier()))
            raise self.manifest.error(setting, f"no such variable. {advice} It must be global, not static.")
        address, size = self.elf.variables[variable.symbol]
        shares = self.shares if variable.shared else 1
        writable = any(
            region.writable and region.start <= address < region.end for region in self.image.regions
        )
        if size < 4 * words * shares or address % 4 or not writable:
            raise self.manifest.error(
                setting,
                f"'{variable.symbol}' has {size} bytes at {address:#x}, but must be a "
                "writable, word-aligned array "
                f"of {4 * words * shares} bytes or more ({words} words in {shares} shares). "
                "For unmasked code, set target.shares to 1.",
            )
        return address + 4 * np.arange(words * shares).reshape(words, shares)

    def _moment(self, setting: KeyPath, point: Point) -> Moment:
        if point.label not in self.elf.labels:
            advice = suggest(point.label, self.elf.labels)
            raise self.manifest.error(setting, f"the code has no SCA_LABEL({point.label}). {advice}")
        return Moment(tuple(sorted(set(self.elf.labels[point.label]))), point.visit)

    @property
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        return {name: (at.shape[1], 4 * len(at)) for name, at in self._probes.items()}

    def emulator(self, window: str | None) -> Emulator:
        with self._lock:
            if window not in self._emulators:
                ends = self.manifest.windows[window] if window else ()
                start, stop = [self._moment(("windows", str(window), end), point) for end, point in ends] or (
                    None,
                    None,
                )
                probes = [
                    Probe(
                        self._moment(("probes", name, "at"), self.manifest.probes[name].at),
                        int(at[0, 0]),
                        at.size,
                    )
                    for name, at in self._probes.items()
                ]
                self._emulators[window] = Emulator(self.image, start, stop, probes)
            return self._emulators[window]

    @cached_property
    def source_map(self) -> SourceMap:
        return SourceMap(self.build.elf, self.build.source_folders)

    def share_inputs(
        self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None
    ) -> tuple[list[int], np.ndarray]:
        """Addresses, and the word that each holds in each trace. Without masks, share 0 is the value."""
        addresses = np.concatenate([at.ravel() for at in self._inputs.values()]).tolist()
        shared = random_words(masks.sharing, traces, len(addresses)) if masks else None
        shared = np.zeros((len(traces), len(addresses)), np.uint32) if shared is None else shared
        column = 0
        for name, at in self._inputs.items():
            shares = shared[:, column : column + at.size].reshape(len(traces), *at.shape)
            words = np.ascontiguousarray(inputs[name]).view(self._word)
            shares[..., 0] = words ^ np.bitwise_xor.reduce(shares[..., 1:], axis=2)
            column += at.size
        return addresses, shared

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
        try:
            execution = self.emulator(window).run(
                traces,
                self.share_inputs(traces, inputs, masks),
                recording,
                random_key=masks.gadgets if masks else None,
                outputs=self._output.ravel().tolist() if to_end else (),
                **options,
            )
        except EmulationFault as fault:
            reads_random = f"{_SCA_RANDOM:#x}" in fault.problem
            cure = (
                f" For SCA_RANDOM, the manifest needs 'randomness: {{address: {_SCA_RANDOM:#x}}}'."
                * reads_random
            )
            raise LabError(f"{fault} It is in {self.source_map.locate(fault.address)[0]}.{cure}") from None
        ciphertext = self.cipher.unshare(self._as_bytes(execution.outputs, self._output)) if to_end else None
        probed = zip(self._probes.items(), execution.probes, strict=False)
        return Response(
            execution, ciphertext, {name: self._as_bytes(words, at) for (name, at), words in probed}
        )

    def _as_bytes(self, words: np.ndarray, addresses: np.ndarray) -> Bytes:
        """Shaped traces × shares × bytes."""
        by_share = words.reshape(len(words), *addresses.shape).swapaxes(1, 2)
        return by_share.astype(self._word, order="C").view(np.uint8)

    def encrypt(self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None) -> Bytes:
        ciphertext = self.run(traces, inputs, masks, to_end=True).ciphertext
        assert ciphertext is not None
        return ciphertext

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "binary_sha256": self.build.sha256,
            "compiler": self.build.compiler,
            "flags": " ".join(self.build.flags),
        }
