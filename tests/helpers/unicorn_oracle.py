"""One trace at a time in Unicorn, with the leakage that its registers and memory accesses imply."""

from dataclasses import dataclass, field

import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

FLAG_BITS = {"NG": 31, "ZR": 30, "CY": 29, "OV": 28, "Q": 27}


def processor(isa):
    """With its numbers for the registers."""
    if isa.link_register == "ra":
        cpu, names, prefix = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32), riscv, "RISCV"
    else:
        cpu, names, prefix = (
            unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS),
            arm,
            "ARM",
        )
        cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
        cpu.reg_write(arm.UC_ARM_REG_APSR, 0)
    return cpu, {name: getattr(names, f"UC_{prefix}_REG_{name.upper()}") for name in isa.registers}


@dataclass
class Step:
    address: int
    register_flips: int = 0
    data_flips: int = 0
    memory_flips: int = 0


@dataclass
class Outcome:
    values: dict
    steps: list = field(default_factory=list)


def run(image, inputs, outputs, random_words, link, stepping):
    """`inputs` maps locations to values; `link` is the return address that the other engine uses.

    Unicorn's hooks upset its IT state, so `stepping` is only for code without memory access in IT blocks.
    """
    isa = image.isa
    cpu, registers = processor(isa)
    pages = {
        page for region in image.regions for page in range(region.start >> 12, (region.end + 4095) >> 12)
    }
    for page in pages | {link >> 12}:
        cpu.mem_map(page << 12, 4096)
    for region in image.regions:
        cpu.mem_write(region.start, region.content)
    stream, seen_on_bus = iter(random_words.tolist()), iter(random_words.tolist())
    if image.random_address:
        cpu.mmio_map(image.random_address & ~4095, 4096, lambda *_: next(stream), None, None, None)
    called = {"sp": image.stack_top, isa.link_register: link | isa.pointer_bit, **image.registers}
    for place, value in (called | dict(zip(isa.arguments, image.arguments, strict=False)) | inputs).items():
        if isinstance(place, str):
            cpu.reg_write(registers[place], int(value))
        else:
            cpu.mem_write(place, int(value).to_bytes(4, "little"))

    steps, state = [], {"registers": cpu.reg_read_batch(list(registers.values())), "bus": 0}

    def finish_step():
        now = cpu.reg_read_batch(list(registers.values()))
        if steps:
            steps[-1].register_flips = sum(
                (a ^ b).bit_count() for a, b in zip(now, state["registers"], strict=True)
            )
        state["registers"] = now

    def on_instruction(_, address, __, ___):
        finish_step()
        steps.append(Step(address))

    def on_access(_, kind, address, size, value, __):
        is_random = address == image.random_address
        present = next(seen_on_bus) if is_random else int.from_bytes(cpu.mem_read(address, size), "little")
        value = value & ((1 << 8 * size) - 1) if kind == unicorn.UC_MEM_WRITE else present
        steps[-1].memory_flips += (value ^ present).bit_count()
        steps[-1].data_flips += (value ^ state["bus"]).bit_count()
        state["bus"] = value

    if stepping:
        cpu.hook_add(unicorn.UC_HOOK_CODE, on_instruction)
        cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, on_access)
    cpu.emu_start(image.entry | isa.pointer_bit, link)
    finish_step()

    def read(place):
        if place in FLAG_BITS:
            return cpu.reg_read(arm.UC_ARM_REG_APSR) >> FLAG_BITS[place] & 1
        return (
            cpu.reg_read(registers[place])
            if isinstance(place, str)
            else int.from_bytes(cpu.mem_read(place, 4), "little")
        )

    return Outcome({place: read(place) for place in outputs}, steps)
