"""Small programs for the engine."""

import tempfile
from pathlib import Path

from sca_lab.simulation.cpu.image import Image, Region
from sca_lab.support.files import shipped
from sca_lab.targets.calls import ISAS
from sca_lab.targets.elf import Elf
from sca_lab.targets.toolchain import FLAGS, run_compiler

RAM, RAM_BYTES, STACK_TOP, RANDOM = 0x20000000, 512, 0x20001000, 0x50060808


def assemble(body, platform="cortex-m4"):
    """An image whose entry runs `body` and returns."""
    source = f".syntax unified\n.thumb\n.text\n.global main\n.thumb_func\nmain:\n{body}\nbx lr\n.ltorg\n"
    if platform == "rv32imc":
        source = f".text\n.global main\n.type main, %function\nmain:\n{body}\nret\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "main.S").write_text(source)
        script = shipped("firmware") / "harness/emulated.ld"
        result = run_compiler(
            [*FLAGS[platform], "-Wl,-e,main", f"-Wl,-T,{script}", "main.S", "-o", "main.elf"], folder
        )
        assert result.returncode == 0, result.stderr
        elf = Elf(folder / "main.elf")
    memory = Region(RAM, bytes(RAM_BYTES), True), Region(STACK_TOP - 512, bytes(512), True)
    return Image((*memory, *elf.regions), elf.functions["main"].address, STACK_TOP, RANDOM, ISAS[platform])
