"""Turning Verilog into gates with Yosys, without moving any logic.

Optimisers regroup sums and merge registers, which can break masking or mend it. So each module is
mapped on its own, operator by operator. Only constants, repeated gates and dead logic are removed.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sca_lab.support.errors import InputError, LabError
from sca_lab.support.files import shipped
from sca_lab.targets.rtl import tools

_PASSES = """
proc
delete t:$print t:$check
setattr -set register 1 t:$*dff* %x:+[Q] w:* %i
memory_collect
memory_map
setattr -set keep 1 t:$*dff*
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


def _explain(design: str, output: str) -> LabError:
    if unknown := re.search(
        r"Module `\\(\S+)' referenced in module `.*?\\([^\\']+).* in cell `\\?(\S+)'", output
    ):
        cell, parent, instance = unknown.groups()
        return InputError(
            f"{design} has the unknown cell {cell}, as {instance} in {parent}. Add the file that defines it "
            "to the manifest's sources."
        )
    if parameter := re.search(r"Can't find object for defparam `(\w+)`", output):
        cure = (
            "State its share count as 'shares' in the manifest."
            if parameter[1] == "SHARES"
            else "Check the spelling."
        )
        return InputError(f"{design} has no parameter {parameter[1]}. {cure}")
    errors = [re.sub("ERROR: ?", "", line) for line in output.splitlines() if "ERROR:" in line]
    if not errors:
        return LabError(f"Yosys stopped while building {design}:\n{output[-2000:].strip()}")
    return InputError(f"{design} does not build: {' '.join(errors)}")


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


def synthesise(
    design: str, sources: Sequence[Path], top: str, parameters: Mapping[str, int]
) -> dict[str, Any]:
    """Yosys's JSON for each module. Modules that the sources lack come from the gadget library."""
    files: dict[str, Path] = {}
    for source in sources:
        files[_plain_name(source, files)] = source
    script = [
        *(f"read_verilog -defer -I gadgets {'-sv ' * name.lower().endswith('.sv')}{name}" for name in files),
        " ".join(["chparam", *(f"-set {name} {value}" for name, value in parameters.items()), top]),
        f"hierarchy -check -libdir gadgets -top {top}",
    ]
    for source in sources:
        _add_mentioned(source, source.parent, files)
    files |= {f"gadgets/{path.name}": path for path in (shipped("bitstreams") / "gadgets").iterdir()}
    contents = {name: path.read_bytes() for name, path in files.items()}
    contents["script.ys"] = ("\n".join(script) + _PASSES).encode()

    def make(folder: Path) -> Any:
        code, output = tools.run_yosys(folder)
        if code:
            raise _explain(design, output)
        return json.loads((folder / "netlist.json").read_bytes())

    return tools.cached("netlists", tools.yosys_version(), contents, make)
