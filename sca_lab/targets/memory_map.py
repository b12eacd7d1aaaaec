"""Everything that firmware can address, and what a manifest's names for it mean."""

import re
from collections.abc import Iterator

from sca_lab.simulation.cpu.image import Region
from sca_lab.support import limits
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import suggest
from sca_lab.targets.elf import Elf, Symbol
from sca_lab.targets.firmware_manifest import Manifest

# Apart from the data and from each other, so that an overflow faults rather than corrupts them.
_STACK_TOP, _BUFFERS, _GUARD = 0x20400000, 0x20500000, 4096
_HEAP_BYTES = 1 << 16
_SCA_RANDOM = 0x50060808  # as in sca.h


def number_in(text: str) -> int | None:
    """
    >>> [number_in(text) for text in ("0x10", "16", "-1", "key")]
    [16, 16, 4294967295, None]
    """
    if not re.fullmatch(r"0x[\da-f]{1,8}|-?\d{1,10}", text := text.strip().lower().replace("_", "")):
        return None
    number = int(text, 16 if "x" in text else 10)
    return number % (1 << 32) if abs(number) < 1 << 32 else None


class MemoryMap:
    def __init__(self, manifest: Manifest, elf: Elf) -> None:
        self._manifest, self._elf = manifest, elf
        self.regions, self.variables = list(elf.regions), elf.untyped | elf.variables
        self._buffers: dict[str, Symbol] = {}
        for number, memory in enumerate(manifest.memory):
            self._map(("memory", number), memory.start, memory.bytes, memory.fill)
        data_end = self.variables.get("end") or self.variables.get("_end")
        self._heap = data_end.address & ~3 if data_end and {"_sbrk", "sbrk"} & elf.functions.keys() else None
        if self._heap is not None:
            self._map(("elf",), self._heap, _HEAP_BYTES)
        self._stack = self._room(("stack_bytes",), _STACK_TOP - manifest.stack_bytes, manifest.stack_bytes)
        for name, size in manifest.buffers.items():
            if name in self.variables or name in manifest.declared_sizes():
                raise manifest.error(("buffers", name), "is the name of a symbol or an input. Rename it.")
            self.variables[name] = self.reserve(("buffers", name), size)

    @property
    def stack_top(self) -> int:
        return self._stack.address + self._stack.size

    def _gaps(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        for taken_start, taken_end in [*sorted((r.start, r.end) for r in self.regions), (end, end)]:
            if start < min(taken_start, end):
                yield start, min(taken_start, end)
            start = max(start, taken_end)

    def _map(self, setting: KeyPath, start: int, size: int, fill: int = 0) -> None:
        """Only what is not there yet."""
        for first, end in list(self._gaps(start, min(start + size + -size % 4, 1 << 32))):
            self.regions.append(Region(first, fill.to_bytes(4, "little") * ((end - first) // 4), True))
        if sum(len(region.content) for region in self.regions if region.writable) > limits.RAM_BYTES:
            message = f"brings the RAM above its limit of {limits.RAM_BYTES >> 20} MB. Ask for less."
            raise self._manifest.error(setting, message)

    def _room(self, setting: KeyPath, lowest: int, size: int) -> Symbol:
        starts = (
            (first + _GUARD + 15 & ~15 if first > lowest - _GUARD else lowest, end)
            for first, end in self._gaps(lowest - _GUARD, 1 << 32)
        )
        start = next(start for start, end in starts if start + size + _GUARD <= end)
        self._map(setting, start, size)
        return Symbol(start, size)

    def reserve(self, setting: KeyPath, size: int) -> Symbol:
        """Zeroed memory of the lab's, once for each setting and size."""
        name = f"{'.'.join(map(str, setting))} ({size:,} bytes)"
        if name not in self._buffers:
            self._buffers[name] = self._room(setting, _BUFFERS, size)
        return self._buffers[name]

    def is_writable(self, start: int, size: int) -> bool:
        return any(r.writable and r.start <= start and start + size <= r.end for r in self.regions)

    def variable(self, setting: KeyPath, name: str) -> Symbol:
        if (address := number_in(name)) is not None:
            return Symbol(address, 0)
        if name not in self.variables:
            raise self._missing(setting, "variable", name, self.variables, "It must be global, not static.")
        return self.variables[name]

    def trigger(self, setting: KeyPath, name: str) -> int:
        address = self.variable(setting, name).address
        self._map(setting, address & ~3, 4)
        return address

    def code(self, setting: KeyPath, name: str, or_label: bool = False) -> tuple[int, ...]:
        """Every place that the name stands for: a compiler may copy a label, or specialise a function."""
        elf = self._elf
        symbols = {known: at for known, at in elf.untyped.items() if not self.is_writable(at.address, 1)}
        symbols |= elf.functions
        copy = re.compile(rf"{re.escape(name)}(\.(constprop|isra)\.\d+)+")
        copies = [at for known, at in symbols.items() if or_label and copy.fullmatch(known)]
        if or_label and name in elf.labels:
            return tuple(sorted(set(elf.labels[name])))
        if (address := number_in(name)) is not None:
            return (address & ~1,)
        if not (found := [at.address for at in ([symbols[name]] if name in symbols else []) + copies]):
            kind = f"SCA_LABEL({name}), function or label" if or_label else "function"
            cure = "If the compiler inlined or dropped it, mark it __attribute__((noinline, used))."
            raise self._missing(setting, kind, name, symbols | elf.labels if or_label else symbols, cure)
        if elf.in_arm_state & set(found):
            message = f"{name} is ARM code, which no Cortex-M runs. Build with -mthumb -mcpu=cortex-m4."
            raise self._manifest.error(setting, message)
        return tuple(found)

    def _missing(self, setting: KeyPath, kind: str, name: str, among: dict, cure: str) -> Exception:
        if not (self._elf.functions or self._elf.untyped):
            return self._manifest.error(
                setting, "the ELF file has no symbols. Give an address, or do not strip it."
            )
        advice = suggest(name, [known for known in among if known.isidentifier() and known[0] != "_"])
        return self._manifest.error(setting, f"no such {kind}. {advice} {cure}")

    def about_unmapped(self, address: int) -> str:
        """What is near, and the setting to change."""
        if address == _SCA_RANDOM:
            return f"For SCA_RANDOM, the manifest needs 'randomness: {{address: {_SCA_RANDOM:#x}}}'."
        if 0 < self._stack.address - address <= 1 << 20:
            return f"The stack has overflowed. Raise 'stack_bytes' above {self._stack.size}."
        if self._heap is not None and 0 <= (used := address - self._heap) < limits.RAM_BYTES // 4:
            more = f"{{start: {self._heap:#x}, bytes: {2 * used}}}"
            return f"That is past the end of the heap. For a larger one, add 'memory: [{more}]'."
        if address < 256:
            return "That is a null pointer. Check the manifest's 'arguments', and its 'setup' calls."
        named = {name: at for name, at in (self.variables | self._buffers).items() if at.size}
        distances = {name: address - at.address - at.size for name, at in named.items()}
        if near := sorted((past, name) for name, past in distances.items() if 0 <= past < _GUARD):
            return (
                f"That is {near[0][0]:,} bytes past the end of {near[0][1]}. Check its size and 'layout', "
                "the share count, and the 'bits' of a random function."
            )
        symbol = "".join(f"That is {name}. " for name, at in self.variables.items() if at.address == address)
        return (
            f"{symbol}For a peripheral or more RAM, add 'memory: [{{start: {address & ~3:#x}, bytes: 4}}]' "
            "to the manifest; for a random generator's register, 'randomness.address'."
        )

    def about_read_only(self, address: int) -> str:
        named = [name for name, at in self.variables.items() if 0 <= address - at.address < at.size]
        return (
            f"That is in {named[0]}; it must not be const." if named else "Check the manifest's 'arguments'."
        )
