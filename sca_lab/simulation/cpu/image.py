"""A program as it sits in memory."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Region:
    """Whole words of memory, from an address that is a multiple of four."""

    start: int
    content: bytes
    writable: bool

    @property
    def end(self) -> int:
        return self.start + len(self.content)


@dataclass(frozen=True)
class Image:
    regions: tuple[Region, ...]
    entry: int
    stack_top: int
    # Each load from this address gives a fresh random word.
    random_address: int | None = None

    def read(self, address: int, size: int) -> bytes:
        """Up to `size` initial bytes; fewer at the end of a region, and none outside."""
        for region in self.regions:
            if region.start <= address < region.end:
                return region.content[address - region.start : address - region.start + size]
        return b""
