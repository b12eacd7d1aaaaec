"""Random RV32IMC programs that end. The assembler compresses whatever it can."""

import random

from helpers.assembly import RANDOM

REGISTERS, BASE = ("a0", "a1", "a2", "a3", "a4", "s0", "t0", "t6", "s11", "gp"), "s1"
BINARY = "add sub and or xor sll srl sra slt sltu mul mulh mulhu mulhsu div divu rem remu"
ACCESSES = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "sb": 1, "sh": 2, "sw": 4}


def _statement(rng, label):
    d, a, b = (rng.choice([*REGISTERS, "zero"]) for _ in range(3))
    a = d if rng.random() < 0.4 else a
    access, size = rng.choice(list(ACCESSES.items()))
    inner = f"{rng.choice(BINARY.split())} {d}, {a}, {b}"
    return rng.choice(
        [
            *[inner] * 5,
            f"{rng.choice(['addi', 'andi', 'ori', 'xori', 'slti', 'sltiu'])} {d}, {a}, "
            f"{rng.randrange(-2048, 2048)}",
            f"{rng.choice(['addi', 'andi'])} {d}, {a}, {rng.randrange(-32, 32)}",
            f"{rng.choice(['slli', 'srli', 'srai'])} {d}, {a}, {rng.randrange(32)}",
            f"{rng.choice(['lui', 'auipc'])} {d}, {rng.choice([3, 0xFFFFF, rng.randrange(1 << 20)])}",
            f"li {d}, {rng.randrange(-32, 32)}; mv {a}, {b}; fence; nop",
            f"{access} {rng.choice(REGISTERS)}, {size * rng.randrange(30)}({BASE})",
            f"andi a5, {a}, {256 - size}; add a5, a5, {BASE}; {access} {rng.choice(REGISTERS)}, 8(a5)",
            f"addi sp, sp, -32; sw {a}, 12(sp); addi a5, sp, 8; lw {rng.choice(REGISTERS)}, 12(sp); addi sp, "
            "sp, 32",
            f"li a5, {RANDOM}; lw {rng.choice(REGISTERS)}, 0(a5)",
            f"{rng.choice(['beq', 'bne', 'blt', 'bge', 'bltu', 'bgeu'])} {a}, {b}, {label}; {inner}; "
            f"{label}:",
            f"andi a5, {a}, 3; {label}: {inner}; addi a5, a5, -1; bgez a5, {label}",
            f"mv s2, ra; {rng.choice([f'jal {label}', f'call {label}', f'la ra, {label}; jalr ra'])}; j "
            f"{label}_end;{label}: {inner}; ret; {label}_end: mv ra, s2",
        ]
    )


def program(seed):
    rng = random.Random(seed)
    return "\n".join(_statement(rng, f"at_{number}") for number in range(120))
