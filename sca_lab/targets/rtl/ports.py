"""Matching a manifest's ports to a netlist, and what to drive them with."""

import numpy as np

from sca_lab.ciphers import Cipher, Mode
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.simulation.gates.engine import Stimulus
from sca_lab.simulation.gates.masks import Coding, shared
from sca_lab.simulation.gates.netlist import Netlist, Nets
from sca_lab.simulation.gates.planes import to_words
from sca_lab.simulation.gates.schedule import Drive
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import suggest
from sca_lab.support.philox import stream_key
from sca_lab.targets.rtl.manifest import Constants, Port, RtlManifest
from sca_lab.targets.target import MaskKeys

_NO_NETS = np.zeros(0, np.int32)


class Ports:
    def __init__(
        self, manifest: RtlManifest, netlist: Netlist, cipher: Cipher, shares: int, constants: Constants
    ) -> None:
        self._manifest, self._cipher, self._shares = manifest, cipher, shares
        self.coding = Coding(cipher.word_bits, bool(cipher.modulus), manifest.zero_code == "127")
        if isinstance(cipher, Mode) or cipher.word_bytes > 1:
            raise manifest.error(("cipher",), f"{cipher.name} is known only to the platform cortex-m4.")
        self._free, sizes = dict(netlist.inputs), cipher.loaded_sizes
        for name, port in manifest.inputs:
            if (port is None) == (name in sizes):
                problem = f"{cipher.name} has no {name}" if port else f"needs a {name} for {cipher.name}"
                raise manifest.error(("inputs", name), f"{problem}. Its inputs are: {', '.join(sizes)}.")
        self.data = {
            name: self._words(("inputs", name), getattr(manifest.inputs, name), size, self._free)
            for name, size in sizes.items()
        }
        self.output = self._words(("output",), manifest.output, cipher.block_bytes, dict(netlist.outputs))
        reset, start = (self._optional(role, getattr(manifest.ports, role)) for role in ("reset", "start"))
        random = np.concatenate(
            [_NO_NETS, *(self._optional("random", port) for port in manifest.ports.random)]
        )
        tied = {port: self._take(("constants", port), port, self._free) for port in constants}
        is_read = np.zeros(len(netlist), np.bool_)
        is_read[np.concatenate([netlist.a, netlist.b, *netlist.outputs.values()])] = True
        if unknown := [port for port, nets in self._free.items() if is_read[nets].any()]:
            raise manifest.error(
                ("ports",),
                f"nothing drives the input {unknown[0]}. Give it a role here, or a value in 'constants'.",
            )
        self.random_bits = int(is_read[random].sum())
        self.reset, self.start = reset, start
        self.tied = {
            int(net): constants[port] >> bit & 1
            for port, nets in tied.items()
            for bit, net in enumerate(nets)
        }

        cycles = np.arange(-manifest.reset_cycles, 2)
        levels = [(cycles < 0) == (manifest.reset_active == "high")] * len(reset) + [cycles == 0] * len(start)
        for port, nets in tied.items():
            if constants[port] >> len(nets):
                raise manifest.error(("constants", port), f"does not fit the port's width of {len(nets)}.")
        levels += [np.full(len(cycles), level) for level in self.tied.values()]
        self.drive = Drive(
            manifest.reset_cycles,
            np.concatenate([reset, start, *tied.values()]),
            np.array(levels, np.int64).reshape(-1, len(cycles)).T.copy(),
            np.concatenate([nets.ravel() for nets in self.data.values()]),
            random if self.random_bits else _NO_NETS,
        )

    def _take(self, setting: KeyPath, port: str, among: dict[str, Nets]) -> Nets:
        if port not in among:
            raise self._manifest.error(
                setting, f"the design has no such port, or it is named twice. {suggest(port, among)}"
            )
        return among.pop(port)

    def _optional(self, role: str, port: str) -> Nets:
        needed = role in self._manifest.ports.model_fields_set or port in self._free
        return self._take(("ports", role), port, self._free) if needed else _NO_NETS

    def _words(self, setting: KeyPath, port: Port, words: int, among: dict[str, Nets]) -> Nets:
        """Shaped shares × (words · bits)."""
        nets, shares = self._take((*setting, "port"), port.port, among), self._shares if port.shared else 1
        if len(nets) != (needed := shares * words * self.coding.bits):
            raise self._manifest.error(
                (*setting, "port"),
                f"{port.port} has {len(nets)} bits, but {shares} × {words} words of "
                f"{self.coding.bits} bits make "
                f"{needed}. Check target.shares, and 'shared'.",
            )
        return nets.reshape(shares, -1)

    def _planes(self, traces: range, inputs: Fields, masks: MaskKeys | None) -> dict[str, np.ndarray]:
        loaded = self._cipher.loaded(inputs)
        keys = {name: masks and stream_key(int(masks.sharing), name, "shares") for name in self.data}
        return {
            name: shared(loaded[name], traces, len(nets), self.coding, keys[name])
            for name, nets in self.data.items()
        }

    def stimulus(self, traces: range, inputs: Fields, masks: MaskKeys | None) -> Stimulus:
        planes = np.hstack(list(self._planes(traces, inputs, masks).values()))
        return Stimulus(planes, self.coding, masks.gadgets if masks else np.uint64(0), bool(masks))

    def shares(self, traces: range, inputs: Fields, masks: MaskKeys | None) -> dict[str, Bytes]:
        """What that stimulus puts on each port, as traces × (shares · words)."""
        planes = self._planes(traces, inputs, masks)
        return {name: to_words(each, self.coding.bits, traces) for name, each in planes.items()}

    def reduced(self, words: Bytes) -> Bytes:
        """In place: modulo 127, zero's other code becomes 0."""
        if self._cipher.modulus:
            words[words == self._cipher.modulus] = 0
        return words
