"""A program as it sits in memory, and how it is called."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sca_lab.simulation.cpu import thumb
from sca_lab.simulation.cpu.isa import Isa


@dataclass(frozen=True)
class Region:
    """Whole words of memory, from an address that is a multiple of four."""

    start: int
    content: bytes
    writable: bool

    @property
    def end(self) -> int:
        return self.start + len(self.content)


class Stored(NamedTuple):
    """An argument that is read from memory when the call is made."""

    address: int
    size: int


class Call(NamedTuple):
    address: int
    arguments: tuple[int | Stored, ...] = ()


class Fills(NamedTuple):
    """A function that fills a buffer with random bytes; these are the numbers of its arguments."""

    buffer: int
    size: int


class Returns(NamedTuple):
    """A function that returns so many random bits."""

    bits: int


@dataclass(frozen=True)
class Image:
    regions: tuple[Region, ...]
    entry: int
    stack_top: int
    # Each load from this address gives a fresh random word.
    random_address: int | None = None
    isa: Isa = thumb.ISA
    arguments: tuple[int | Stored, ...] = ()
    setup: tuple[Call, ...] = ()  # before the entry
    registers: Mapping[str, int] = field(default_factory=dict)  # those that do not start at 0
    random_functions: Mapping[int, Fills | Returns] = field(default_factory=dict)  # by address

    def read(self, address: int, size: int) -> bytes:
        """Up to `size` initial bytes; fewer at the end of a region, and none outside."""
        for region in self.regions:
            if region.start <= address < region.end:
                return region.content[address - region.start : address - region.start + size]
        return b""
