"""What the emulator needs from an ELF file: memory, symbols and labels."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from sca_lab.simulation.cpu.image import Region
from sca_lab.support import limits
from sca_lab.support.errors import InputError

_LABEL_PREFIX = "sca_label."
_JOINED_GAP = 4096  # sections this close become one region, so that loads may straddle them
_PLATFORMS = {"EM_ARM": "cortex-m4", "EM_RISCV": "rv32imc"}


class Symbol(NamedTuple):
    address: int
    size: int  # 0 where the file does not say


class Elf:
    def __init__(self, path: Path) -> None:
        self.regions: list[Region] = []
        self.variables: dict[str, Symbol] = {}
        self.functions: dict[str, Symbol] = {}
        self.untyped: dict[str, Symbol] = {}  # an assembler's labels, and a linker's symbols
        self.labels: dict[str, list[int]] = defaultdict(list)  # from SCA_LABEL
        self.in_arm_state: set[int] = set()
        self.flash_bytes = self.ram_bytes = 0
        with path.open("rb") as file:
            try:
                self._read(ELFFile(file))
            except InputError:
                raise
            except Exception as error:  # pyelftools raises all sorts on a damaged file
                raise InputError(
                    f"is not a whole ELF file ({error}). Give the linker's output, not a .hex or .bin."
                ) from None

    def _read(self, elf: ELFFile) -> None:
        if elf["e_machine"] not in _PLATFORMS or elf.elfclass != 32 or not elf.little_endian:
            raise InputError(
                f"is for {elf.elfclass}-bit {elf.get_machine_arch()}. "
                "Build it for a little-endian Cortex-M, or for RV32IMC."
            )
        if elf["e_type"] != "ET_EXEC":
            raise InputError("is an object file or a shared library. Link it statically first.")
        self.platform = _PLATFORMS[elf["e_machine"]]
        for section in sorted(elf.iter_sections(), key=lambda section: section["sh_addr"]):
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]:
                self._load(section)
        if not self.regions:
            raise InputError("has no sections to load. Give it as the linker wrote it.")
        self.regions = [
            Region(r.start, r.content + bytes(-len(r.content) % 4), r.writable) for r in self.regions
        ]
        if isinstance(table := elf.get_section_by_name(".symtab"), SymbolTableSection):
            for symbol in table.iter_symbols():
                if symbol["st_shndx"] != "SHN_UNDEF":
                    self._name(symbol.name, symbol["st_info"]["type"], symbol["st_value"], symbol["st_size"])
        comment = elf.get_section_by_name(".comment")
        self.compiler = comment.data().split(b"\0")[0].decode(errors="replace") if comment else ""

    def _load(self, section: Any) -> None:
        address, size, is_blank = section["sh_addr"], section["sh_size"], section["sh_type"] == "SHT_NOBITS"
        if is_blank and section["sh_flags"] & SH_FLAGS.SHF_TLS:  # it takes no room
            return
        writable = is_blank or bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE)
        self.flash_bytes += size * (not is_blank)
        self.ram_bytes += size * writable
        if max(self.flash_bytes, self.ram_bytes) > limits.RAM_BYTES:
            raise InputError(
                f"needs more than {limits.RAM_BYTES >> 20} MB, the limit for its code and for its RAM. "
                f"Make the section {section.name} smaller."
            )
        last, content = self.regions[-1] if self.regions else None, section.data()
        if len(content) != size or (last and address < last.end):
            raise InputError(
                f"has a section {section.name} that is cut short, or overlaps another. Link it again."
            )
        if last and last.writable == writable and address - last.end <= _JOINED_GAP:
            self.regions[-1] = Region(
                last.start, last.content + bytes(address - last.end) + content, writable
            )
        else:
            self.regions.append(Region(address & ~3, bytes(address & 3) + content, writable))

    def _name(self, name: str, kind: str, address: int, size: int) -> None:
        if name.startswith(_LABEL_PREFIX):
            self.labels[name.split(".")[1]].append(address & ~1)
        elif kind == "STT_FUNC":
            self.functions[name] = Symbol(address & ~1, size)
            if self.platform == "cortex-m4" and not address & 1:
                self.in_arm_state.add(address)
        elif kind == "STT_OBJECT":
            self.variables[name] = Symbol(address, size)
        elif kind == "STT_NOTYPE" and name and not name.startswith(("$", ".L")):
            self.untyped[name] = Symbol(address, size)
