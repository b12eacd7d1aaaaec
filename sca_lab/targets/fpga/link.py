"""The host's side of the iCE40 wrapper: SimpleSerial 2.1 on the pins of the simulated chip."""

from collections.abc import Mapping
from enum import IntEnum
from functools import reduce
from typing import Any

import numpy as np

from sca_lab.ciphers.bits import Bytes
from sca_lab.simulation.ice40 import Chip
from sca_lab.support.errors import InvalidData
from sca_lab.targets.fpga.sources import PORT_OF
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.target import MaskKeys, Target

_CLOCKS_PER_BIT = 32
_BYTE_CLOCKS = 10 * _CLOCKS_PER_BIT
_ACCESS, _MOST_BYTES = 0x23, 240
_PATIENCE = 1 << 22  # clocks


class Register(IntEnum):
    IDENTIFY = 0x04
    GO = 0x05
    TEXT = 0x06
    RESULT = 0x09
    KEY = 0x0A
    TWEAK = 0x10
    SEED = 0x12
    MASKS_OFF = 0x13
    RUN = 0x14
    DESIGN = 0x15


def _crc_step(crc: int, byte: int) -> int:
    crc ^= byte
    for _ in range(8):
        crc = crc << 1 ^ 0x14D * (crc >> 7)
    return crc


def frame(fields: bytes) -> bytes:
    """With its CRC, and each zero replaced by the distance to the next."""
    parts = (fields + bytes([reduce(_crc_step, fields, 0)])).split(b"\0")
    return b"".join(bytes([len(part) + 1]) + part for part in parts) + b"\0"


def _fields(framed: bytes) -> bytes:
    parts, rest = list[bytes](), framed[:-1]
    while rest:
        parts, rest = [*parts, rest[1 : rest[0]]], rest[rest[0] :]
    return b"\0".join(parts)[:-1]


_OK = frame(b"e\x01\0")


class SerialPins:
    """A UART on the chip's `rxd` and `txd`. The chip's time passes only while it writes or reads."""

    def __init__(self, chip: Chip) -> None:
        self._chip, self._watched = chip, chip.nets("txd")
        self._line, self._received = np.zeros(0, np.uint8), bytearray()

    def _advance(self, levels: np.ndarray) -> None:
        line = np.append(self._line, self._chip.run("rxd", levels, self._watched)[0])
        while len(line := line[line.argmin() :] if not line.all() else line[:0]) >= _BYTE_CLOCKS:
            bits = line[_CLOCKS_PER_BIT // 2 : _BYTE_CLOCKS : _CLOCKS_PER_BIT]
            self._received += np.packbits(bits[1:9], bitorder="little").tobytes()
            line = line[_BYTE_CLOCKS - _CLOCKS_PER_BIT // 2 :]
        self._line = line

    def write(self, data: bytes) -> None:
        bits = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], axis=1, bitorder="little")
        self._advance(np.pad(bits, [(0, 0), (1, 1)], constant_values=(0, 1)).repeat(_CLOCKS_PER_BIT))

    def read_frame(self, patience: int = _PATIENCE) -> bytes:
        """Empty if none ends within so many clocks."""
        for _ in range(0, patience, _BYTE_CLOCKS):
            if 0 in self._received:
                break
            self._advance(np.ones(_BYTE_CLOCKS, np.uint8))
        size = self._received.find(0) + 1
        found, self._received = bytes(self._received[:size]), self._received[size:]
        return found


class SimulatedBoard(Target[Any]):
    """A circuit's mapped netlist, wrapper included, driven only through its serial pins."""

    def __init__(self, circuit: Circuit, mapped: dict[str, Any]) -> None:
        super().__init__(circuit.manifest, circuit.shares, circuit.variant)
        self._circuit, self.chip = circuit, Chip(mapped)
        self.pins = SerialPins(self.chip)

    @property
    def probe_shapes(self) -> dict[str, tuple[int, int]]:
        return {}

    def _send(self, operation: bytes, address: int, data: bytes) -> None:
        self.pins.write(
            frame(bytes([_ACCESS, *operation, 4 + len(data)]) + address.to_bytes(4, "little") + data)
        )

    def _expect(self, wanted: bytes, found: bytes) -> None:
        if found != wanted:
            raise InvalidData(
                f"The simulated board answered {found.hex(' ') or 'nothing'}, not {wanted.hex(' ')}."
            )

    def write(self, register: int, data: bytes) -> None:
        for at in range(0, len(data), _MOST_BYTES):
            self._send(b"W", (register << 8) + at, data[at : at + _MOST_BYTES])
            self._expect(_OK, self.pins.read_frame())

    def read(self, register: int, size: int) -> bytes:
        data = b""
        while count := min(size - len(data), _MOST_BYTES):
            self._send(b"R", (register << 8) + len(data), bytes([count]))
            part = _fields(reply := self.pins.read_frame())[2:]
            self._expect(frame(bytes([_ACCESS, count]) + part) + _OK, reply + self.pins.read_frame())
            data += part
        return data

    def encrypt(self, traces: range, inputs: Mapping[str, Bytes], masks: MaskKeys | None) -> Bytes:
        ports, results = self._circuit.ports, []
        shares, shape = ports.shares(traces, inputs, masks), ports.output.shape[:2]
        self.write(Register.SEED, int(masks.gadgets if masks else 0).to_bytes(10, "little"))
        self.write(Register.MASKS_OFF, bytes([masks is None]))
        for row in range(len(traces)):
            for name, values in shares.items():
                self.write(Register[PORT_OF[name].upper()], values[row].tobytes()[::-1])
            self.write(Register.GO, b"\1")
            results.append(list(self.read(Register.RESULT, shape[0] * shape[1])[::-1]))
        return self.cipher.unshare(ports.reduced(np.array(results, np.uint8)).reshape(-1, *shape))
