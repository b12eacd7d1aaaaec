"""The state of the PRIMATEs modes, in its two layouts: the designers', and the thesis's with eight lanes."""

from abc import ABC, abstractmethod

import numpy as np

from sca_lab.ciphers import primates
from sca_lab.ciphers.bits import Bytes
from sca_lab.ciphers.modes.base import blocks, padded
from sca_lab.ciphers.primates import ROW_BYTES, State, from_rows, to_rows


class Sponge(ABC):
    """`state` is traces × lanes × rows × 8. It starts with `material` in the capacity."""

    BLOCK: int
    TOP_BIT: int  # what marks a full last block
    SEPARATOR: int  # what APE adds before the message

    def __init__(self, material: Bytes, key_rows: int, pad: int) -> None:
        self.state = np.pad(self._capacity(material), [(0, 0), (0, 0), (1, 0), (0, 0)])
        self._key, self._pad = self.state[:, :1, 1 : 1 + key_rows].copy(), pad

    @abstractmethod
    def _capacity(self, material: Bytes) -> State: ...

    @abstractmethod
    def _rows(self, data: Bytes) -> State: ...

    @abstractmethod
    def _bytes(self, rows: State) -> Bytes: ...

    @abstractmethod
    def short_tag(self, rows: int) -> Bytes: ...

    @abstractmethod
    def add_lane_constants(self) -> None: ...

    def permute(self, name: str) -> None:
        self.state = primates.permute(self.state, name)

    def add_key(self) -> None:
        self.state[:, :, 1 : 1 + self._key.shape[2]] ^= self._key

    def combine(self) -> None:
        self.state = np.bitwise_xor.reduce(self.state, axis=1, keepdims=True)

    def rate(self) -> Bytes:
        return self._bytes(self.state[:, :, :1])

    def capacity(self) -> Bytes:
        return self._bytes(self.state[:, :, 1:])

    def overwrite(self, rate: Bytes, capacity: Bytes) -> None:
        self.state = np.concatenate([self._rows(rate), self._rows(capacity)], axis=2)

    def absorb(self, block: Bytes, last: bool = False) -> None:
        self.state[:, :, :1] ^= self._rows(padded(block, self.BLOCK, self._pad))
        if last and block.shape[1] == self.BLOCK:
            self.state[:, :, 1, 0] ^= self.TOP_BIT

    def split(self, data: Bytes) -> list[tuple[Bytes, bool]]:
        """Each block, and whether it is the last. No data is one empty block."""
        parts = list(blocks(data, self.BLOCK)) or [data]
        return [(block, number == len(parts)) for number, block in enumerate(parts, 1)]

    def absorb_all(self, data: Bytes, between: str) -> None:
        for block, last in self.split(data):
            self.absorb(block, last)
            if not last:
                self.permute(between)


class OneLane(Sponge):
    BLOCK, TOP_BIT, SEPARATOR = ROW_BYTES, 16, 1

    def _rows(self, data: Bytes) -> State:
        return to_rows(data)[:, None]

    def _capacity(self, material: Bytes) -> State:
        return self._rows(material)

    def _bytes(self, rows: State) -> Bytes:
        return from_rows(rows[:, 0])

    def short_tag(self, rows: int) -> Bytes:
        return self._bytes(self.state[:, :, 1 : 1 + rows])

    def add_lane_constants(self) -> None:
        """One lane needs none."""


def _elements(planes: Bytes, axis: int) -> State:
    """From bits, with the five planes along this axis."""
    return np.packbits(planes, axis=axis, bitorder="little").squeeze(axis)


def _planes(elements: State) -> Bytes:
    """The reverse, with the planes as axis 1."""
    return np.unpackbits(elements[:, None], axis=1, count=5, bitorder="little")


class EightLanes(Sponge):
    """Bytes go plane by plane, row by row and column by column, and give one bit to each lane."""

    BLOCK, TOP_BIT, SEPARATOR = 8 * ROW_BYTES, 31, 16

    def _capacity(self, material: Bytes) -> State:
        """Here a byte is one plane of one row, for all lanes. Level 120 fills three rows at a time."""
        together = 3 if material.shape[1] == 30 else 1
        bits = np.unpackbits(material, axis=1, bitorder="little").reshape(len(material), -1, 5, together, 8)
        return _elements(bits, 2).reshape(len(material), 1, -1, 8).repeat(8, axis=1)

    def _rows(self, data: Bytes) -> State:
        bits = np.unpackbits(data, axis=1, bitorder="little").reshape(len(data), 5, -1, 8, 8)
        return np.moveaxis(_elements(bits, 1), -1, 1)

    def _bytes(self, rows: State) -> Bytes:
        return np.packbits(_planes(rows), axis=2, bitorder="little").reshape(len(rows), -1)

    def short_tag(self, rows: int) -> Bytes:
        planes = _planes(self.state[:, 0, 1 : 1 + rows])
        return ~np.packbits(planes.reshape(len(planes), -1), axis=1, bitorder="little")

    def add_lane_constants(self) -> None:
        self.state[:, :, 0, 1] ^= np.array([0x0E, 0x17, 0x0B, 0x15, 0x0A, 0x05, 0x02, 0x01], np.uint8)
