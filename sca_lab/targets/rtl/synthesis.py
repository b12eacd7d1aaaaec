"""Turning Verilog into gates with Yosys, without moving any logic.

Optimisers regroup sums and merge registers, which can break masking or mend it. So each module is
mapped on its own, operator by operator. Only constants, repeated gates and dead logic are removed.
A gate netlist loses not even those.
"""

import codecs
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from sca_lab.support.errors import InputError, LabError
from sca_lab.support.files import shipped
from sca_lab.targets.rtl import tools
from sca_lab.targets.rtl.cells import LIBRARY_CELL
from sca_lab.targets.rtl.manifest import RtlManifest

_LIBERTY_OPTIONS = "-nooverwrite -ignore_miss_func -ignore_miss_dir -ignore_miss_data_latch -ignore_buses"
_SLANG_OPTIONS = "-j 1 --no-proc --single-unit --keep-hierarchy --ignore-assertions --ignore-timing"
# Yosys makes flip-flops for the variables of a function that a clocked block calls. They are not kept.
_PASSES = """
proc
delete t:$print t:$check
setattr -set register 1 t:$*dff* %x:+[Q] w:* %i
memory_collect
memory_map
setattr -set keep 1 t:$*dff* w:*$func$* %ci1:+[Q] %d
async2sync t:$adff t:$aldff t:$dffsr
setundef -zero
opt_expr
opt_clean
techmap
dffunmap
setundef -zero
opt -noff -fine -mux_bool
write_json netlist.json
"""
# A cell counts as one gate, so only within cells may logic be simplified.
_NETLIST_PASSES = f"""
proc -noopt
delete t:$print t:$check
flatten -noscopeinfo A:{LIBRARY_CELL}
setattr -set register 1 t:$*dff* %x:+[Q] w:* %i
memory_collect
memory_map
async2sync t:$adff t:$aldff t:$dffsr t:$_DFF_???_ t:$_DFFSR_*
techmap
dffunmap
setundef -zero
setattr -set keep 1 c:* A:{LIBRARY_CELL} %d
opt -noff -fine -mux_bool A:{LIBRARY_CELL}
opt_clean
write_json netlist.json
"""


class Sources(NamedTuple):
    verilog: Sequence[Path]
    cells: Sequence[Path] = ()
    liberty: Sequence[Path] = ()
    is_netlist: bool = False
    reader: str = "yosys"
    defines: Sequence[tuple[str, str]] = ()

    @classmethod
    def of(cls, manifest: RtlManifest) -> Self:
        verilog, cells, liberty = (
            [manifest.folder / name for name in listed]
            for listed in (manifest.sources, manifest.cells, manifest.liberty)
        )
        return cls(verilog, cells, liberty, manifest.is_netlist, manifest.reader, [*manifest.defines.items()])


def _cure_for_cell(cell: str, sources: Sources) -> str:
    declared = re.compile(rf'cell\s*\(\s*"?{re.escape(cell)}"?\s*\)'.encode())
    for path in sources.liberty:
        if declared.search(path.read_bytes()):
            return (
                f"{path.name} gives it no plain logic function, as for a clock gate or a memory. Give a "
                "Verilog model of it in 'cells', or synthesise without it."
            )
    return "Add the file that defines it to the manifest's sources, or its library to 'liberty' or 'cells'."


def _cure_for_line(error: str, sources: Sources, files: Mapping[str, bytes]) -> str:
    if re.search("open include file|No such file", error):
        return "\nPut it in or below the folder of the source that names it, or list it in 'sources'."
    if sources.is_netlist and "does not have a port named" in error:
        return "\nCheck that the library is the netlist's own, and write the netlist without power pins."
    if sources.liberty and "resolve wire name" in error:
        return "\nRemove that cell from a copy of the Liberty file. If it is used, model it in 'cells'."
    place = re.match(r"(\S+?):\d+: .*syntax error", error)
    if not place or sources.reader == "slang":
        return ""
    if re.search(rb"^\s*primitive\s", files.get(place[1], b""), re.MULTILINE):
        return "\nYosys reads no user-defined primitives. Give the Liberty file as 'liberty' instead."
    return "" if sources.is_netlist else "\nIf it is valid SystemVerilog, set 'reader: slang'."


def _no_parameter(design: str, name: str) -> InputError:
    cure = "State its share count as 'shares' in the manifest." if name == "SHARES" else "Check the spelling."
    return InputError(f"{design} has no parameter {name}. {cure}")


def _explain(design: str, output: str, sources: Sources, files: Mapping[str, bytes]) -> LabError:
    if unknown := re.search(
        r"Module `\\(\S+)' referenced in module `.*?\\([^\\']+).* in cell `\\?(\S+)'", output
    ):
        cell, parent, instance = unknown.groups()
        return InputError(
            f"{design} has the unknown cell {cell}, as {instance} in {parent}. "
            + _cure_for_cell(cell, sources)
        )
    if parameter := re.search(r"Can't find object for defparam `(\w+)`", output):
        return _no_parameter(design, parameter[1])
    errors = [
        re.sub("ERROR: ?", "", line)
        for line in output.splitlines()
        if re.search("ERROR:(?! Design elab)|: error:", line)
    ][:5]
    if not errors:
        return LabError(f"Yosys stopped while building {design}:\n{output[-2000:].strip()}")
    return InputError(
        f"{design} does not build: {' '.join(errors)}{_cure_for_line(errors[0], sources, files)}"
    )


def _plain_name(path: Path, taken: Mapping[str, Any]) -> str:
    """Users' file names stay out of the script, unless they are harmless there."""
    name = re.sub(r"[^\w.-]|^-", "_", path.name, flags=re.ASCII)
    return f"{len(taken)}-{name}" if name in taken else name


def _add_mentioned(source: Path, folder: Path, files: dict[str, Path]) -> None:
    """Headers and memory images: whatever file in or below the source's folder a string names."""
    for name in re.findall(r'"(\w[\w./ -]{0,200})"', source.read_text("utf-8", "replace")):
        for path in (source.parent / name, folder / name):
            if (
                ".." not in name
                and path.is_file()
                and (inside := path.relative_to(folder).as_posix()) not in files
            ):
                files[inside] = path
                _add_mentioned(path, folder, files)


def _reading(sources: Sources, top: str, parameters: Mapping[str, int], files: dict[str, Path]) -> list[str]:
    """The script's first lines. The files that they name are added to `files`."""

    def added(paths: Sequence[Path]) -> Iterator[str]:
        for path in paths:
            files[name := _plain_name(path, files)] = path
            yield name

    def options(name: str) -> str:
        return f"-I gadgets {defines}{'-sv ' * name.lower().endswith('.sv')}{name}"

    defines = "".join(f"-D{name}={value} " for name, value in sources.defines)
    verilog = list(added(sources.verilog))
    if sources.reader == "slang":
        settings = "".join(f"-G {name}={value} " for name, value in parameters.items())
        found = f"-I . -I gadgets -y gadgets {' '.join(verilog)}"
        # It drives an undriven variable with x, which would pass for 0.
        return [
            f"read_slang {_SLANG_OPTIONS} {defines}{settings}--top {top} {found}",
            "setundef -anyconst t:$buf",
        ]
    marking = f"-setattr {LIBRARY_CELL}"
    return [
        *(f"read_verilog -noblackbox {marking} {options(name)}" for name in added(sources.cells)),
        *(f"read_liberty {_LIBERTY_OPTIONS} {marking} {name}" for name in added(sources.liberty)),
        *(f"read_verilog -defer {options(name)}" for name in verilog),
        " ".join(["chparam", *(f"-set {name} {value}" for name, value in parameters.items()), top]),
    ]


def synthesise(design: str, sources: Sources, top: str, parameters: Mapping[str, int]) -> dict[str, Any]:
    """Yosys's JSON for each module. Modules that the sources lack come from the gadget library."""
    files: dict[str, Path] = {}
    script = [*_reading(sources, top, parameters, files), f"hierarchy -check -libdir gadgets -top {top}"]
    for source in (*sources.verilog, *sources.cells):
        _add_mentioned(source, source.parent, files)
    for name in parameters if sources.reader == "slang" else ():  # it would pass over them in silence
        if not any(re.search(rf"\b{name}\b".encode(), path.read_bytes()) for path in files.values()):
            raise _no_parameter(design, name)
    files |= {f"gadgets/{path.name}": path for path in (shipped("bitstreams") / "gadgets").iterdir()}
    contents = {name: path.read_bytes().removeprefix(codecs.BOM_UTF8) for name, path in files.items()}
    contents["script.ys"] = (
        "\n".join(script) + (_NETLIST_PASSES if sources.is_netlist else _PASSES)
    ).encode()

    def make(folder: Path) -> Any:
        code, output = tools.run_yosys(folder)
        if code:
            raise _explain(design, output, sources, contents)
        return json.loads((folder / "netlist.json").read_bytes())

    return tools.cached("netlists", tools.yosys_version(), contents, make)
