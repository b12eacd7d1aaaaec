"""The leakage models, windows and faults of the CPU engine."""

import re

import numpy as np
import pytest
from helpers import random_programs, risc_v_programs
from helpers.assembly import RAM, assemble

from sca_lab import LabError
from sca_lab.simulation.cpu.emulator import Emulator, Recording
from sca_lab.simulation.cpu.hooks import Probe, Reaching
from sca_lab.simulation.cpu.microops import MODELS, Component
from sca_lab.tvla import TTest

KEY = np.uint64(5)
BUSES = (Component.OPERAND_A, Component.OPERAND_B)


def weight(values):
    return np.array([int(value).bit_count() for value in values])


def run(emulator, inputs, first=0, components=MODELS["transition"], apart=False, **options):
    values = np.array(list(inputs.values()), np.uint32).T
    arguments = range(first, first + len(values)), (list(inputs), values)
    longest = emulator.run(*arguments, Recording(), random_key=KEY).lengths.max()
    return emulator.run(*arguments, Recording(range(longest), components, apart), random_key=KEY, **options)


def test_each_component_of_each_instruction(rng):
    a, b, c, old = rng.integers(0, 1 << 32, (4, 70), np.uint32)
    emulator = Emulator(assemble("eor r2, r0, r1\nstr r2, [r3, #4]\nldrb r0, [r3, #5]"))
    inputs = {"r0": a, "r1": b, "r2": c, "r3": np.full(70, RAM), RAM + 4: old}
    apart = run(emulator, inputs, apart=True).leakage.reshape(70, -1, len(Component))
    x, byte, none, base = a ^ b, (a ^ b) >> 8 & 0xFF, 0 * a, np.full(70, RAM)
    expected = [
        # result, register, bus A, bus B, data bus, address bus, memory
        [x, x ^ c, a, b, none, none, none],
        [x, none, a ^ base, b ^ x, x, base + 4, x ^ old],
        [byte, byte ^ a, none, none, x ^ byte, none + 1, none],
    ]
    assert (
        apart[:, :3] == np.array([[weight(term) for term in row] for row in expected]).transpose(2, 0, 1)
    ).all()
    assert (run(emulator, inputs).leakage == apart.sum(axis=2)).all()
    assert (run(emulator, inputs, components=MODELS["value"]).leakage == apart[..., Component.RESULT]).all()


# r0 and r1, and the words at r7 and r7 + 4, are the two shares of a secret. r6 is zero.
PLANTED = {
    Component.RESULT: "str r6, [r7, #8]\nldr r2, [r7]\nstr r6, [r7, #8]\nldr r3, [r7, #4]\neor r4, r2, r3",
    Component.REGISTER: "ldr r2, [r7]\nstr r6, [r7, #8]\nldr r2, [r7, #4]",
    Component.OPERAND_A: "eor r2, r0, r6\neor r3, r1, r6",
    Component.OPERAND_B: "eor r2, r6, r0\neor r3, r6, r1",
    Component.DATA_BUS: "ldr r2, [r7]\nldr r3, [r7, #4]",
    Component.ADDRESS_BUS: "and r2, r0, #252\ncmp r6, r7\nand r3, r1, #252\nadd r4, r7, #256\n"
    "ldr r5, [r4, r2]\ncmp r6, r7\nldr r5, [r4, r3]",
    Component.MEMORY: "str r1, [r7]",
}


@pytest.mark.parametrize("component", PLANTED)
def test_a_planted_leak_shows_in_its_component(component, rng):
    groups = rng.integers(0, 2, 4000)
    first, secret = rng.integers(0, 1 << 32, (2, 4000), np.uint32)
    second = first ^ (secret * groups.astype(np.uint32))
    inputs = {"r0": first, "r1": second, RAM: first, RAM + 4: second, "r7": np.full(4000, RAM)}
    emulator = Emulator(assemble(PLANTED[component]))

    def largest_t(**options):
        test = TTest()
        test.update(run(emulator, inputs, **options).leakage, groups)
        return np.abs(test.t_values()[0])

    leaking = np.flatnonzero(largest_t(apart=True).reshape(-1, len(Component)).max(axis=0) > 6)
    # A leaking result is also a change in the register that it lands in.
    assert set(leaking) == {component} | ({Component.REGISTER} if component == Component.RESULT else set())
    assert largest_t().max() > 6
    assert (largest_t(components=MODELS["value"]).max() > 6) == (component == Component.RESULT)


@pytest.mark.parametrize(
    ("platform", "instruction", "buses"),
    [
        ("cortex-m4", "eor r2, r1, r1, ror #8", (1, 1)),
        ("cortex-m4", "eors r1, r1", (1, 1)),
        ("cortex-m4", "str r1, [r1]", (1, 1)),
        ("cortex-m4", "eor r0, r1, r0", (1, 0)),
        ("cortex-m4", "uxtb r1, r1", (1, None)),
        ("cortex-m4", "add r1, r1, #300", (1, None)),
        ("rv32imc", "and a2, a1, a1", (1, 1)),
        ("rv32imc", "neg a2, a1", (None, 1)),
        ("rv32imc", "sw a0, 4(a1)", (1, 0)),
    ],
)
def test_which_register_drives_which_operand_bus(platform, instruction, buses):
    image, values = assemble(instruction, platform), [0x7, RAM + 0xF0]
    inputs = {name: np.array([value]) for name, value in zip(image.isa.arguments, values, strict=False)}
    execution = run(Emulator(image), inputs, components=BUSES, apart=True)
    assert execution.leakage[0, :2].tolist() == [
        0 if bus is None else values[bus].bit_count() for bus in buses
    ]


@pytest.mark.parametrize("seed", range(4))
def test_compressed_instructions_drive_the_buses_as_the_long_ones_do(seed, rng):
    """Less the lines that use their own address, or that the assembler compresses by swapping operands."""
    swapped = r"(add|and|or|xor) (\w+), \w+, \2\b|add \w+, \w+, zero|mv |addi \w+, \w+, 0\b"
    lines = [
        line for line in risc_v_programs.program(seed).split("\n") if not re.search(f"auipc|{swapped}", line)
    ]
    inputs = {name: rng.integers(0, 1 << 32, 1) for name in risc_v_programs.REGISTERS}
    short, long = (
        assemble("\n".join([f".option {option}", *lines]), "rv32imc") for option in ("rvc", "norvc")
    )
    assert len(short.regions[-1].content) < len(long.regions[-1].content)
    inputs[risc_v_programs.BASE] = np.array([RAM])
    first, second = (
        run(Emulator(each), inputs, components=BUSES, apart=True).leakage for each in (short, long)
    )
    assert np.array_equal(first, second)


def test_a_long_register_list_does_not_overflow_the_counters():
    ones = np.array([0xFFFFFFFF, 0xFFFFFFFE] * 20)
    inputs = {f"r{n}": ones if n % 2 else ones ^ 0xFFFFFFFF for n in range(13)}
    emulator = Emulator(assemble("push {r0-r12}\npop {r0-r12}"))
    total = run(emulator, inputs).leakage
    assert total.max() > 1000
    assert (
        total == run(emulator, inputs, apart=True).leakage.reshape(40, -1, len(Component)).sum(axis=2)
    ).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_trace_does_not_depend_on_its_neighbours(seed, rng):
    emulator = Emulator(assemble(random_programs.program(seed)))
    inputs = {f"r{n}": rng.integers(0, 1 << 32, 600) for n in range(10)} | {"r12": np.full(600, RAM)}
    together = run(emulator, inputs, first=1 << 33)
    assert len(set(together.lengths)) > 1
    for row in (0, 31, 511, 512, 599):
        alone = run(
            emulator, {name: values[row : row + 1] for name, values in inputs.items()}, first=(1 << 33) + row
        )
        assert alone.lengths[0] == together.lengths[row]
        assert (alone.leakage[0] == together.leakage[row, : alone.lengths[0]]).all()


def test_a_window_after_variable_time_code_is_aligned_and_probes_count_visits():
    image = assemble("1: subs r0, #1\nbne 1b\nmovs r2, #3\n2: str r2, [r7]\nsubs r2, #1\nbne 2b")
    start, after_store = image.entry + 4, image.entry + 8
    emulator = Emulator(
        image, Reaching((start,)), Reaching((after_store,), 3), [Probe(Reaching((after_store,), 2), [RAM])]
    )
    execution = run(emulator, {"r0": np.arange(1, 41), "r7": np.full(40, RAM)}, probes=True)
    assert (execution.lengths == 8).all()
    assert (execution.leakage == execution.leakage[0]).all()
    assert (execution.probes[0] == 2).all()
    assert (execution.addresses - start).tolist() == [0, 2, 4, 6, 2, 4, 6, 2]


def test_a_skipped_instruction_takes_a_sample_and_leaks_nothing():
    execution = run(Emulator(assemble("cmp r0, #0\nit ne\nmvnne r1, r1")), {"r0": np.array([0, 1])})
    assert execution.lengths.tolist() == [4, 4]
    assert (execution.leakage[:, 2] > 0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("ldr r1, [r0]", "accesses 0x00000040, which is not mapped"),
        ("mov r1, pc\nstr r1, [r1]", "read-only"),
        ("adds r0, #1\nbx r0", "where there is no code"),
        ("udf #0", "not one that the engine emulates"),
        (".short 0xee30, 0x0a00", "floating point"),
        ("qadd r0, r0, r0", "qadd"),
        ("1: b 1b", "still running after 1,000 instructions"),
    ],
)
def test_faults_say_what_and_where(body, message):
    with pytest.raises(LabError, match=f"0x0800.*{message}"):
        run(Emulator(assemble(body), instruction_limit=1000), {"r0": np.array([64, 64])})


def test_a_fault_in_one_lane_is_not_lost():
    with pytest.raises(LabError, match="not mapped"):
        run(Emulator(assemble("ldr r1, [r0]")), {"r0": np.array([RAM] * 99 + [8])})
