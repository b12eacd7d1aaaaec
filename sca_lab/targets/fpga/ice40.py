"""Yosys, nextpnr and icepack, for the iCE40UP5K."""

import json
import re
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sca_lab.support.errors import LabError
from sca_lab.support.progress import announce
from sca_lab.targets.fpga.boards import NEXTPNR, require_nextpnr
from sca_lab.targets.fpga.sources import board_sources, flip_flops
from sca_lab.targets.rtl import tools
from sca_lab.targets.rtl.circuit import Circuit

CLOCK_MHZ = 7.3728
LOGIC_CELLS, BLOCK_RAMS = 5280, 30
METHOD = (
    f"Yosys and nextpnr, for the iCE40UP5K. LUTs are the core's. Logic cells (it has {LOGIC_CELLS:,}) and "
    "the frequency include the board's wrapper; a design that does not fit has no frequency."
)
CORE = "registers.runner.core."  # how the names of its cells and ports begin
# At 7 MHz it is mostly area that counts, so ABC first maps for that, in place of the usual step.
_FOR_AREA, _FOR_DEPTH = "if,-a", "if"
_SCRIPT = """
read_verilog -defer {files}
synth_ice40 -top ice40_top -nocarry -run :map_luts
abc -lut 4 -script +strash;dch;{goal};mfs2;lutpack,-S,1
clean
opt_lut -tech ice40
techmap -map +/ice40/cells_map.v
clean
check -assert
blackbox =A:whitebox
rename -enumerate c:*
setattr -mod -unset keep_hierarchy
setattr -unset keep_hierarchy
flatten
delete t:$scopeinfo
write_json mapped.json
"""
_PLACING = (
    f"--up5k --package uwg30 --json mapped.json --pcf ice40.pcf --freq {CLOCK_MHZ} --seed 1 "
    "--timing-allow-fail --report report.json"
)
_UNPLACED = {"fmax_mhz": None, "bitstream": None}


def _check(tool: str, code: int, output: str) -> None:
    if code:
        raise LabError(f"{tool} stopped while building for the iCE40:\n{output[-2000:].strip()}")


def _map(folder: Path) -> Any:
    announce("Mapping to the iCE40")
    _check("Yosys", *tools.run_yosys(folder))
    top = json.loads((folder / "mapped.json").read_bytes())["modules"]["ice40_top"]
    for item in (*top["cells"].values(), *top["netnames"].values()):
        item["attributes"] = {}  # most of the file, and of no further use
    return top


def _nextpnr(folder: Path, *options: str) -> tuple[int, str]:
    command = [*tools.packaged(NEXTPNR, "run_nextpnr_ice40"), *_PLACING.split(), *options]
    return tools.run("nextpnr", command, folder)


def _used(log: str) -> dict[str, int]:
    counts = dict(re.findall(r"(ICESTORM_\w+): +(\d+)/", log))
    return {"logic_cells": int(counts["ICESTORM_LC"]), "block_rams": int(counts["ICESTORM_RAM"])}


def _pack(folder: Path) -> dict[str, int]:
    code, log = _nextpnr(folder, "--pack-only")
    _check("nextpnr", code, log)
    return _used(log)


def _place(folder: Path) -> dict[str, Any]:
    announce("Placing and routing")
    code, log = _nextpnr(folder, "--asc", "routed.asc")
    if code and re.search(r"(Unable|[Ff]ailed) to (find|place|route|expand)", log):
        return _UNPLACED
    _check("nextpnr", code, log)
    packing = [*tools.packaged(NEXTPNR, "run_icepack"), "routed.asc", "bitstream.bin"]
    _check("icepack", *tools.run("icepack", packing, folder))
    (clock,) = json.loads((folder / "report.json").read_bytes())["fmax"].values()
    return {
        "fmax_mhz": round(clock["achieved"], 2),
        "bitstream": (folder / "bitstream.bin").read_bytes().hex(),
    }


class Ice40Build:
    """Each step runs when it is first needed."""

    def __init__(self, circuit: Circuit, goal: str = _FOR_AREA) -> None:
        self._goal = goal
        self.circuit, self.sources = circuit, board_sources(circuit, "ice40")

    @cached_property
    def mapped(self) -> dict[str, Any]:
        """Yosys's JSON for the whole chip, flat."""
        script = _SCRIPT.format(
            goal=self._goal, files=" ".join(name for name in self.sources if name.endswith(".v"))
        )
        files = self.sources | {"script.ys": script.encode()}
        return tools.cached("ice40", tools.yosys_version(), files, _map)

    def _from_nextpnr(self, step: Any) -> dict[str, Any]:
        require_nextpnr()
        design = json.dumps({"modules": {"ice40_top": self.mapped}}).encode()
        files = {"mapped.json": design, "ice40.pcf": self.sources["ice40.pcf"]}
        return tools.cached("ice40", [version(NEXTPNR), _PLACING, step.__name__], files, step)

    @cached_property
    def size(self) -> dict[str, int]:
        cells = self.mapped["cells"].items()
        luts = sum(name.startswith(CORE) and cell["type"] == "SB_LUT4" for name, cell in cells)
        return {"luts": luts, **self._from_nextpnr(_pack)}

    @property
    def may_fit(self) -> bool:
        """Known without running any tool."""
        held = sum(
            value.pieces.size for value in (*self.circuit.ports.inputs.values(), self.circuit.ports.output)
        )
        return len(flip_flops(self.circuit)) + held <= LOGIC_CELLS

    @property
    def within_size(self) -> bool:
        return self.size["logic_cells"] <= LOGIC_CELLS and self.size["block_rams"] <= BLOCK_RAMS

    @cached_property
    def placed(self) -> dict[str, Any]:
        """`fmax_mhz` and the `bitstream` in hex; both are None if it does not fit."""
        return self._from_nextpnr(_place) if self.within_size else _UNPLACED

    @property
    def fits(self) -> bool:
        return self.may_fit and self.placed["bitstream"] is not None

    def in_time(self) -> "Ice40Build":
        """If it fits but misses the clock, a larger mapping with shorter paths, provided that fits too."""
        if not self.fits or self.placed["fmax_mhz"] >= CLOCK_MHZ:
            return self
        faster = Ice40Build(self.circuit, _FOR_DEPTH)
        return faster if faster.fits and faster.placed["fmax_mhz"] > self.placed["fmax_mhz"] else self

    def figures(self) -> dict[str, Any]:
        placed = {"fits": self.fits, "fmax_mhz": self.placed["fmax_mhz"]}
        return {"board": "ice40", **self.size, **placed, "fpga_method": METHOD}
