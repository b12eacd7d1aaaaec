"""The lane-parallel engine against Unicorn: final registers, flags and memory, and every step on the way."""

import os

import numpy as np
import pytest
from helpers import random_programs, risc_v_programs
from helpers.assembly import RAM, RAM_BYTES, assemble
from helpers.lockstep import KEY, disagreements

from sca_lab.acquisition.plans import InputPlan
from sca_lab.targets.firmware import Firmware
from sca_lab.targets.platforms import for_cipher
from sca_lab.targets.target import MaskKeys

PROGRAMS = int(os.environ.get("SCA_LAB_RANDOM_PROGRAMS", 48))
EDGES = np.array([0, 1, 31, 32, 33, 255, 256, 0x8000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF], np.uint32)


def random_state(seed, count=40, registers=tuple(f"r{n}" for n in range(10)), base="r12"):
    rng = np.random.default_rng(seed)
    locations = [*registers, *range(RAM, RAM + RAM_BYTES, 4)]
    values = rng.integers(0, 1 << 32, (count, len(locations)), np.uint32)
    values = np.where(rng.random(values.shape) < 0.25, rng.choice(EDGES, values.shape), values)
    return [base, *locations], np.hstack([np.full((count, 1), RAM, np.uint32), values])


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_programs(seed):
    stepping = seed % 2 == 0
    image = assemble(random_programs.program(seed, conditional_access=not stepping))
    assert disagreements(image, *random_state(seed), range(0, 40, 3), stepping) == []


@pytest.mark.parametrize("seed", range(10))
def test_random_programs_on_values_that_all_traces_share(seed):
    locations, values = random_state(seed, 1)
    constants = [
        f"ldr {register}, ={value}" for register, value in zip(locations[:11], values[0], strict=False)
    ]
    image = assemble("\n".join([*constants, random_programs.program(1000 + seed)]))
    assert disagreements(image, [], np.empty((2, 0), np.uint32), [1], stepping=False) == []


@pytest.mark.parametrize("seed", range(PROGRAMS // 4))
def test_random_risc_v_programs(seed):
    image = assemble(risc_v_programs.program(seed), "rv32imc")
    state = random_state(seed, 40, risc_v_programs.REGISTERS, risc_v_programs.BASE)
    assert disagreements(image, *state, range(0, 40, 5)) == []


def test_saturating_exclusive_and_system_instructions():
    body = """ssat r1, #9, r0; usat r2, #7, r3, asr #20; ssat r4, #32, r4, lsl #3; usat r5, #0, r5
        mrs r6, primask; cpsid i; dmb; isb; cpsie i; msr primask, r6
        ldrex r7, [r12]; adds r7, #1; strex r8, r7, [r12]; clrex"""
    assert disagreements(assemble(body), *random_state(3), range(40), stepping=False) == []
    quiet = assemble("uxtb r0, r0; ssat r1, #9, r0; usat r2, #8, r0")
    assert disagreements(quiet, *random_state(3), range(40)) == []


def test_the_comparison_notices_one_wrong_instruction():
    right, wrong = (assemble(f"adds r0, r1, r2\n{op} r3, r0, r4\nmov r3, r5") for op in ("eor", "orr"))
    assert "eor" in disagreements(right, *random_state(0), [0], oracle_image=wrong)[0]


@pytest.mark.parametrize("optimisation", ["O0", "Os", "O2"])
@pytest.mark.parametrize("variant", ["plain", "hardened"])
@pytest.mark.parametrize(("cipher", "shares"), [("pyjamask-96", 1), ("pyjamask-128", 2), ("pyjamask-96", 8)])
def test_firmware(cipher, variant, shares, optimisation, rng):
    firmware = Firmware(for_cipher(cipher), shares, variant, optimisation)
    inputs = {
        "plaintext": rng.integers(0, 256, (3, firmware.cipher.block_bytes), np.uint8),
        "key": rng.integers(0, 256, (3, 16), np.uint8),
    }
    masks = MaskKeys(np.uint64(1), KEY)
    stepping = shares == 2 and optimisation != "O0"  # it takes Unicorn a second for 10,000 steps
    assert disagreements(firmware.image, *firmware.share_inputs(range(3), inputs, masks), [2], stepping) == []
    answers = firmware.run(range(3), inputs, masks, to_end=True).output
    assert (answers == firmware.cipher.encrypt(inputs["key"], inputs["plaintext"])).all()


@pytest.mark.parametrize(
    "cipher", ["fantomas-cbc", "aes-128", "skinny-128-256", "small-psquare-1", "mid-psquare-2", "ape-80"]
)
def test_decrypting_firmware(cipher):
    firmware = Firmware(for_cipher(cipher), 1).doing("decrypt")
    inputs = InputPlan.usual(firmware.cipher, "profiling", 1, "oracle").inputs(range(3))
    shared = firmware.share_inputs(range(3), inputs, MaskKeys(np.uint64(1), KEY))
    assert disagreements(firmware.image, *shared, [2], stepping=False) == []
