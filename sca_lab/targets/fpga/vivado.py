"""The CW305's sources, and Vivado on them where it is installed."""

import shutil
from pathlib import Path

from sca_lab.support.errors import LabError
from sca_lab.support.progress import announce
from sca_lab.targets.fpga.boards import CW305_PARTS
from sca_lab.targets.fpga.sources import board_sources, flip_flops
from sca_lab.targets.rtl import tools
from sca_lab.targets.rtl.circuit import Circuit

BITSTREAM = "bitstream.bit"
ARGUMENTS = "-mode batch -nojournal -source build.tcl"


def project(circuit: Circuit, board: str) -> dict[str, bytes]:
    files = board_sources(circuit, "cw305")
    verilog = " ".join(name for name in files if name.endswith(".v"))
    settings = {"part": CW305_PARTS[board], "flip_flops": len(flip_flops(circuit)), "sources": verilog}
    script = "".join(f"set {name} {{{value}}}\n" for name, value in settings.items())
    return files | {"design.tcl": script.encode()}


def run_if_installed(folder: Path) -> bool:
    if not (vivado := shutil.which("vivado")):
        return False
    announce("Running Vivado")
    code, output = tools.run("Vivado", [str(Path(vivado).absolute()), *ARGUMENTS.split()], folder)
    if code or not (folder / BITSTREAM).exists():
        errors = [line for line in output.splitlines() if line.startswith("ERROR")]
        said = "\n".join(errors) or output[-1000:].strip()
        raise LabError(f"Vivado made no bitstream. Its log is {folder / 'vivado.log'}.\n{said}")
    return True
