"""Matching a manifest's ports to a netlist, and the shares to put on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sca_lab.ciphers import Cipher, Mode
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.simulation.gates.engine import Stimulus
from sca_lab.simulation.gates.masks import Coding, shared
from sca_lab.simulation.gates.netlist import ZERO, Netlist, Nets
from sca_lab.simulation.gates.planes import to_words
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import suggest
from sca_lab.support.philox import stream_key
from sca_lab.targets.rtl import layouts, names
from sca_lab.targets.rtl.manifest import Constants, Port, RtlManifest, all_steps
from sca_lab.targets.target import MaskKeys

_NO_NETS = np.zeros(0, np.int32)
_FREE, _IN_SEQUENCE, _TAKEN = range(3)


class Value(NamedTuple):
    """An input or the output, and how it passes its ports."""

    nets: Nets
    shape: tuple[int, int, int]  # shares × words × bits
    pieces: np.ndarray  # cycles × nets: positions in that shape

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def placed(self, on_ports: np.ndarray) -> np.ndarray:
        """From cycles × nets, or what broadcasts to it, to its own shape. Bits without a port get ZERO."""
        result = np.full(self.size, ZERO, np.int32)
        result[self.pieces] = on_ports
        return result.reshape(self.shape)


class Ports:
    def __init__(
        self, manifest: RtlManifest, netlist: Netlist, cipher: Cipher, shares: int, constants: Constants
    ) -> None:
        self._manifest, self._netlist, self._cipher, self._shares = manifest, netlist, cipher, shares
        self.coding = Coding(cipher.word_bits, bool(cipher.modulus), manifest.zero_code == "127")
        if isinstance(cipher, Mode) or cipher.word_bytes > 1:
            raise manifest.error(("cipher",), f"{cipher.name} is known only to the platform cortex-m4.")
        self._uses, steps = np.full(len(netlist), _FREE), list(all_steps(manifest.sequence))
        self.sent = {name for _, step in steps for name in step.send}
        given, sizes = dict(manifest.inputs), cipher.loaded_sizes
        for name in (*given, *sizes):
            if (given.get(name) is None) == (name in sizes):
                problem = (
                    f"needs a {name} for {cipher.name}" if name in sizes else f"{cipher.name} has no {name}"
                )
                raise manifest.error(("inputs", name), f"{problem}. Its inputs are: {', '.join(sizes)}.")
        for at, step in steps:
            for name in set(step.send) - set(sizes):
                raise manifest.error((*at, "send"), f"there is no input '{name}'. {suggest(name, sizes)}")

        self.inputs = {name: self._input(name, given[name], size) for name, size in sizes.items()}
        buses = self._buses(("output", "port"), manifest.output.port, "output")
        is_read_in_steps = any(step.read for _, step in steps)
        self.output = self._value(("output",), manifest.output, buses, cipher.block_bytes, is_read_in_steps)
        self.set = {
            port: self._claim((*at, "set", port), [port], _IN_SEQUENCE)
            for at, step in steps
            for port in step.set
        }
        self.tied = self._tie(constants)
        self.reset, random = self._role("reset"), self._role("random")
        self.start = _NO_NETS if manifest.sequence else self._role("start")

        is_read = np.zeros(len(netlist), np.bool_)
        is_read[np.concatenate([netlist.a, netlist.b, *netlist.outputs.values()])] = True
        self._refuse_loose(is_read & (self._uses == _FREE))
        self.random_bits = int(is_read[random].sum())
        self.random = random if self.random_bits else _NO_NETS
        self.drawn_words = 0  # for the `random` values of a sequence; their planes follow the inputs'

    def _buses(self, setting: KeyPath, ports: Sequence[str], side: str) -> list[Nets]:
        with self._manifest.blaming(*setting):
            return [bus for port in ports for bus in names.ports(self._netlist, port, side)]

    def _claim(self, setting: KeyPath, ports: Sequence[str], use: int = _TAKEN) -> Nets:
        """Only the steps of a sequence may share a port."""
        nets = np.concatenate([_NO_NETS, *self._buses(setting, ports, "input")])
        if len(np.unique(nets)) < len(nets) or (self._uses[nets] + use > _TAKEN).any():
            raise self._manifest.error(
                setting,
                f"{' + '.join(ports)} is named twice, wholly or in part. Give each bit of a port one role; "
                "inputs may share a port if a 'sequence' sends them.",
            )
        self._uses[nets] = use
        return nets

    def _role(self, role: str) -> Nets:
        """A port with the usual name has the role, unless the manifest gives it another."""
        named = getattr(self._manifest.ports, role)
        ports = [named] if isinstance(named, str) else named
        if role not in self._manifest.ports.model_fields_set:
            inputs = self._netlist.inputs
            ports = [port for port in ports if port in inputs and not self._uses[inputs[port]].any()]
        return self._claim(("ports", role), ports)

    def _tie(self, constants: Constants) -> dict[int, int]:
        tied: dict[int, int] = {}
        for port, value in constants.items():
            if value >> len(nets := self._claim(("constants", port), [port])):
                raise self._manifest.error(
                    ("constants", port), f"does not fit the port's width of {len(nets)}."
                )
            tied |= {int(net): value >> bit & 1 for bit, net in enumerate(nets)}
        return tied

    def _refuse_loose(self, is_loose: np.ndarray) -> None:
        for port, nets in self._netlist.inputs.items():
            if is_loose[nets].any():
                name = self._netlist.name(nets[is_loose[nets]][0]) if self._uses[nets].any() else port
                raise self._manifest.error(
                    ("ports",),
                    f"nothing drives the input {name}. Give it a role here, a value in 'constants', "
                    "or values in a 'sequence'.",
                )

    def _input(self, name: str, port: Port, words: int) -> Value:
        setting, is_sent = ("inputs", name, "port"), name in self.sent
        self._claim(setting, port.port, _IN_SEQUENCE if is_sent else _TAKEN)
        return self._value(setting[:2], port, self._buses(setting, port.port, "input"), words, is_sent)

    def _value(self, setting: KeyPath, port: Port, buses: list[Nets], words: int, in_sequence: bool) -> Value:
        if port.bits and port.bits != words * self.coding.bits and self.coding.prime:
            raise self._manifest.error((*setting, "bits"), "cannot cut a word modulo 127. Remove it.")
        shape = (self._shares if port.shared else 1, words, self.coding.bits)
        with self._manifest.blaming(*setting, "port"):
            pieces = layouts.pieces(port, [len(bus) for bus in buses], shape, in_sequence)
        return Value(np.concatenate(buses), shape, pieces)

    def first_plane(self, name: str | None) -> int:
        """Of that input in the stimulus; for None, of the drawn words."""
        sizes = [value.size for value in self.inputs.values()]
        return sum(sizes[: list(self.inputs).index(name)] if name else sizes)

    def _planes(self, traces: range, inputs: Fields, masks: MaskKeys | None) -> dict[str, np.ndarray]:
        loaded = self._cipher.loaded(inputs)
        keys = {name: masks and stream_key(int(masks.sharing), name, "shares") for name in self.inputs}
        return {
            name: shared(loaded[name], traces, value.shape[0], self.coding, keys[name])
            for name, value in self.inputs.items()
        }

    def stimulus(self, traces: range, inputs: Fields, masks: MaskKeys | None) -> Stimulus:
        planes = list(self._planes(traces, inputs, masks).values())
        if self.drawn_words:  # they are the masks of a sharing of zeros
            key = masks and stream_key(int(masks.gadgets), "sequence", "random")
            zeros = np.zeros((len(traces), self.drawn_words), np.uint8)
            planes.append(np.hsplit(shared(zeros, traces, 2, self.coding, key), 2)[1])
        return Stimulus(np.hstack(planes), self.coding, masks.gadgets if masks else np.uint64(0), bool(masks))

    def shares(self, traces: range, inputs: Fields, masks: MaskKeys | None) -> dict[str, Bytes]:
        """Of each input in that stimulus, as traces × (shares · words)."""
        planes = self._planes(traces, inputs, masks)
        return {name: to_words(each, self.coding.bits, traces) for name, each in planes.items()}

    def reduced(self, words: Bytes) -> Bytes:
        """In place: modulo 127, zero's other code becomes 0."""
        if self._cipher.modulus:
            words[words == self._cipher.modulus] = 0
        return words
