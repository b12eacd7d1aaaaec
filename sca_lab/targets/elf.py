"""What the emulator needs from an ELF file: memory, symbols and labels."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from sca_lab.simulation.cpu import thumb
from sca_lab.simulation.cpu.image import Region

_LABEL_PREFIX = "sca_label."
_JOINED_GAP = 4096  # sections this close become one region, so that loads may straddle them


class Symbol(NamedTuple):
    address: int
    size: int


class Elf:
    def __init__(self, path: Path) -> None:
        self.regions: list[Region] = []
        self.variables: dict[str, Symbol] = {}
        self.functions: dict[str, Symbol] = {}
        self.labels: dict[str, list[int]] = defaultdict(list)
        self.flash_bytes = self.ram_bytes = 0
        with path.open("rb") as file:
            elf = ELFFile(file)
            for section in sorted(elf.iter_sections(), key=lambda section: section["sh_addr"]):
                if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]:
                    writable = bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE)
                    self._add(section["sh_addr"], section.data(), writable)
                    self.flash_bytes += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                    self.ram_bytes += section["sh_size"] * writable
            if isinstance(table := elf.get_section_by_name(".symtab"), SymbolTableSection):
                for symbol in table.iter_symbols():
                    self._name(symbol.name, symbol["st_info"]["type"], symbol["st_value"], symbol["st_size"])
        self.regions = [
            Region(r.start, r.content + bytes(-len(r.content) % 4), r.writable) for r in self.regions
        ]

    def _add(self, address: int, content: bytes, writable: bool) -> None:
        last = self.regions[-1] if self.regions else None
        if last and last.writable == writable and address - last.end <= _JOINED_GAP:
            self.regions[-1] = Region(
                last.start, last.content + bytes(address - last.end) + content, writable
            )
        else:
            self.regions.append(Region(address & ~3, bytes(address & 3) + content, writable))

    def _name(self, name: str, kind: str, address: int, size: int) -> None:
        if name.startswith(_LABEL_PREFIX):
            self.labels[name.split(".")[1]].append(thumb.code_address(address))
        elif kind == "STT_FUNC":
            self.functions[name] = Symbol(thumb.code_address(address), size)
        elif kind == "STT_OBJECT":
            self.variables[name] = Symbol(address, size)
