"""Compiling a manifest's sources with the clang that the ziglang package carries."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import distribution, version
from pathlib import Path

from sca_lab.support.errors import InputError
from sca_lab.support.files import cache_folder, replacing, shipped
from sca_lab.targets.firmware_manifest import Manifest

_COMMON_FLAGS = (
    *("-std=gnu11", "-g", "-gdwarf-4"),
    *("-ffreestanding", "-nostdlib", "-fno-sanitize=all", "-fno-stack-protector", "-fomit-frame-pointer"),
)
FLAGS = {
    "cortex-m4": ("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m4", *_COMMON_FLAGS),
    "rv32imc": ("-target", "riscv32-freestanding", "-mcpu=generic_rv32+m+c", *_COMMON_FLAGS),
}
_MAX_ELF_BYTES = 256 << 20
_LACKING = (
    "\nAdd your own files to 'sources' or 'include'. For a C library or the compiler's run-time routines, "
    "link with your toolchain, and give the result as 'elf'."
)


@dataclass(frozen=True)
class Build:
    elf: Path
    flags: tuple[str, ...]
    compiler: str
    source_folders: tuple[Path, ...]  # what the paths in debug information are relative to

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.elf.read_bytes()).hexdigest()


def run_compiler(arguments: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    zig_cache = str(cache_folder("zig"))
    return subprocess.run(
        [sys.executable, "-P", "-m", "ziglang", "cc", *arguments],
        cwd=folder,
        env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": zig_cache, "ZIG_LOCAL_CACHE_DIR": zig_cache},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def _kept(content: bytes) -> Path:
    """A copy that cannot change while a campaign runs."""
    elf = cache_folder("firmware") / f"{hashlib.sha256(content).hexdigest()}.elf"
    elf.parent.mkdir(parents=True, exist_ok=True)
    with replacing(elf) as output:
        output.write_bytes(content)
    return elf


def _random_stubs(manifest: Manifest) -> str:
    """The emulator replaces these functions, so the sources need only declare them."""
    names = manifest.randomness.function_names if manifest.randomness else []
    return "".join(
        f".text\n.weak {name}\n.type {name}, %function\n{name}: nop\n"
        for name in names
        if name.isidentifier()
    )


def build(
    manifest: Manifest, shares: int, variant: str | None, optimisation: str, trimmed: bool = False
) -> Build:
    """Compile and link; the ELF file is named by its own hash. If `trimmed`, it has only what the entry
    function reaches."""
    if manifest.elf:
        if not (path := manifest.folder / manifest.elf).is_file():
            raise manifest.error(("elf",), f"there is no file {path}. Build it first.")
        if path.stat().st_size > _MAX_ELF_BYTES:
            raise manifest.error(
                ("elf",), f"is above the limit of {_MAX_ELF_BYTES >> 20} MB. Strip its debug information."
            )
        return Build(_kept(path.read_bytes()), (), "", (manifest.folder, path.parent))
    # "plain-cache-filling" is the variant plain with the option cache-filling.
    choices = [part.upper().replace("-", "_") for part in variant.split("-", 1)] if variant else []
    library = shipped("firmware")
    defines = {
        "SHARES": str(shares),
        **{f"VARIANT_{choice}": "1" for choice in choices},
        **manifest.defines,
    }
    flags = (
        *FLAGS[manifest.platform],
        f"-{optimisation}",
        *(f"-D{name}={value}" for name, value in defines.items()),
    )
    # No path of this machine may reach the binary, or its hash would differ from one lab to the next.
    folders = manifest.folder, library.parent
    renamed = {library.name: library, "ziglang": distribution("ziglang").locate_file("ziglang")}
    locations = [
        "-fdebug-compilation-dir=.",
        *(f"-ffile-prefix-map={path}={name}" for name, path in renamed.items()),
    ]
    sections = (
        ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
        if trimmed
        else ["-Wl,--no-gc-sections"]
    )
    if not manifest.entry.isidentifier():
        raise manifest.error(("entry",), "must be the name of a function in the sources.")
    linking = [f"-Wl,-e,{manifest.entry}", *sections, "-T", str(library / "harness/emulated.ld")]
    # A leading "./" keeps a name such as "-o.c" from being read as an option.
    sources = [source if Path(source).is_absolute() else f"./{source}" for source in manifest.sources]
    sources.append(str(library / "harness/memory.c"))

    includes = [
        library / "gadgets",
        *(Path(".", folder) for folder in manifest.include),
        library / "harness/include",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "firmware.elf")
        if stubs := _random_stubs(manifest):
            Path(scratch, "random.s").write_text(stubs)
            sources += [f"-fdebug-prefix-map={scratch}=.", str(Path(scratch, "random.s"))]
        arguments = [
            *flags,
            *locations,
            *(f"-I{folder}" for folder in includes),
            *linking,
            *sources,
            "-o",
            str(output),
        ]
        result = run_compiler(arguments, manifest.folder)
        if result.returncode:
            lacking = bool(re.search("undefined symbol|file not found", result.stderr))
            raise InputError(f"{manifest.name} does not build:\n{result.stderr.strip()}{_LACKING * lacking}")
        content = output.read_bytes()
    clang = re.search(rb"clang version [\d.]+", content)
    return Build(
        _kept(content),
        flags,
        f"{clang[0].decode() if clang else 'clang'} (ziglang {version('ziglang')})",
        folders,
    )
