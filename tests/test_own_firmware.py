"""Users' firmware: where its values lie, how it is called, and what is said when that goes wrong."""

from pathlib import Path

import numpy as np
import pytest
from helpers.campaigns import write
from helpers.lockstep import disagreements
from helpers.own_firmware import HEADERS, MASKS, answers, built, gcc, manifest, texts

from sca_lab import InputError, LabError
from sca_lab.simulation.cpu.emulator import Recording
from sca_lab.targets.answers import check_target
from sca_lab.targets.elf import Elf

PLATFORMS = ["cortex-m4", "rv32imc"]
IN_PLACE = {"inputs": {"plaintext": {"symbol": "x", "bytes": 4}}, "output": {"same_as": "plaintext"}}


def open_output(size):
    return {"symbol": "out", "bytes": size, "shared": False}


UNMASKING = """
uint8_t before = 7, in[36], after = 9, out[11], first[11], second[11], third[11], which;
static int at(int byte, int share) {
    switch (which) {
    case 0: return byte / 4 * 12 + share * 4 + byte % 4;
    case 1: return byte / 2 * 6 + share * 2 + byte % 2;
    case 2: return byte * 3 + share;
    case 3: return share * 11 + byte;
    case 4: return byte / 4 * 12 + share * 4 + 3 - byte % 4;
    case 5: return byte / 2 * 6 + share * 2 + 1 - byte % 2;
    case 6: return 3 + share * 11 + byte;
    default: return 0;
    }
}
void run(int layout, uint8_t *result) {
    which = layout;
    for (int i = 0; i < 11; i++)
        result[i] = before + after - 16
            + (layout == 7 ? first[i] ^ second[i] ^ third[i] : in[at(i, 0)] ^ in[at(i, 1)] ^ in[at(i, 2)]);
}"""
LAYOUTS = [
    ({}, "little"),
    ({"layout": "halfwords"}, "little"),
    ({"layout": "bytes"}, "little"),
    ({"layout": "blocks"}, "little"),
    ({}, "big"),
    ({"layout": "halfwords"}, "big"),
    ({"layout": "blocks", "offset": 3}, "little"),
    ({"symbol": ["first", "second", "third"]}, "little"),
]


@pytest.mark.parametrize("number", range(len(LAYOUTS)))
def test_each_layout_is_what_c_code_expects_and_no_other(number):
    (layout, order), plaintext = LAYOUTS[number], texts(11)
    for read_as in (number, (number + 1) % len(LAYOUTS)):
        firmware = built(
            UNMASKING,
            3,
            arguments=[read_as, "output"],
            word_order=order,
            inputs={"plaintext": {"symbol": "in", "bytes": 11} | layout},
            output=open_output(11) | {"layout": "bytes"},
        )
        assert np.array_equal(answers(firmware, plaintext), plaintext) == (read_as == number)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_arguments_setup_and_a_returned_output(platform):
    code = """
    uint16_t bias = 0x1234;
    uint32_t twice(uint32_t x) { return 2 * x; }
    void prepare(uint32_t *context, int value) { context[3] = value; }
    uint64_t run(uint32_t a0, uint32_t a1, const uint32_t *b0, const uint32_t *b1, uint32_t *context,
                 uint32_t (*f)(uint32_t), int minus, uint16_t bias_value, int ninth, int tenth) {
        uint32_t constant = f(context[3]) + minus + bias_value + ninth * tenth;
        uint32_t shares[2] = {a0 ^ *b0 ^ constant, a1 ^ *b1};
        uint64_t both;
        memcpy(&both, shares, 8);
        return both;
    }"""
    shares = [
        {kind: "plaintext", "share": s, "word": w}
        for w, kind in enumerate(["value", "pointer"])
        for s in (0, 1)
    ]
    firmware = built(
        code,
        platform=platform,
        buffers={"context": 16},
        setup={"function": "prepare", "arguments": ["context", "0x100"]},
        arguments=[*shares, "context", "twice", -5, {"value": "bias"}, 6, 7],
        inputs={"plaintext": {"bytes": 8}},
        output={"returned": True, "bytes": 4},
    )
    words = (plaintext := texts(8)).view("<u4")
    expected = words[:, 0] ^ words[:, 1] ^ np.uint32(0x200 - 5 + 0x1234 + 42)
    assert (answers(firmware, plaintext).view("<u4")[:, 0] == expected).all()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_source_of_randomness_is_fresh_uniform_and_off_with_the_masks(platform):
    code = """
    int fill(void *context, void *to, unsigned size); uint8_t small(void); uint64_t wide(void);
    uint8_t x[8], pool[5], out[32];
    void run(void) {
        out[31] = fill(0, out, 7); memcpy(out + 7, pool, 5);
        uint32_t words[2] = {small(), *(volatile uint32_t *)0x40000000}; uint64_t both = wide();
        memcpy(out + 12, words, 8); memcpy(out + 20, &both, 8);
    }"""
    sources = {
        "address": "0x40000000",
        "buffer": "pool",
        "function": {"name": "fill", "buffer": 1, "size": 2},
        "word_function": [{"name": "small", "bits": 8}, {"name": "wide", "bits": 64}],
    }
    firmware = built(code, platform=platform, randomness=sources, **IN_PLACE | {"output": open_output(32)})
    drawn, random = answers(firmware, texts(4, 4000)), np.r_[0:13, 16:28]
    assert not np.delete(drawn, random, axis=1).any()
    bits = np.unpackbits(drawn[:, random], axis=1) * 2.0 - 1
    assert np.abs(bits.T @ bits / 4000 - np.eye(200)).max() < 0.09  # 5.7 standard deviations
    assert np.abs(bits.mean(axis=0)).max() < 0.09
    assert (firmware.encrypt(range(5, 6), {"plaintext": texts(4, 1)}, MASKS) == drawn[5]).all()
    assert not answers(firmware, texts(4), None).any()


WINDOWED = r"""
#include "sca.h"
uint32_t x[2]; volatile uint32_t pin;
#define STEPS(n) __asm__ volatile(".rept " #n "\nnop\n.endr" ::: "memory")
__attribute__((noinline)) void inner(int depth) { if (depth) inner(depth - 1); STEPS(3); }
void run(void) {
    for (uint32_t i = x[0] & 3; i; i--) STEPS(1);
    pin = 0; STEPS(1); pin = 1; STEPS(20); pin = 0; STEPS(40);
    inner(0); STEPS(100); SCA_LABEL(middle); inner(1); STEPS(200);
    __asm__ volatile("plain_label:"); STEPS(400);
    *(volatile uint32_t *)0x48000018 = 1; STEPS(800); *(volatile uint32_t *)0x48000018 = 2;
}"""
NOPS = [
    ({"function": "inner"}, 3),
    ({"function": "inner", "visit": 2}, 6),
    ({"function": "inner", "visit": 3}, 3),
    ({"trigger": "0x48000018"}, 800),
    ({"start": {"write": "pin", "value": 1}, "stop": {"write": "pin", "value": 0, "visit": 2}}, 20),
    ({"start": {"after": "inner"}, "stop": "middle"}, 100),
    ({"start": "middle", "stop": "plain_label"}, 206),
]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_windows_hold_what_lies_between_their_ends(platform):
    windows = {str(number): window for number, (window, _) in enumerate(NOPS)}
    firmware = built(WINDOWED, platform=platform, windows=windows, **IN_PLACE)
    for name, (_, nops) in zip(windows, NOPS, strict=True):
        ran = firmware.run(range(70), {"plaintext": texts(4)}, MASKS, name, Recording(range(900))).execution
        (length,) = set(ran.lengths)
        listed = [firmware.emulator(name).instruction(int(at)).text for at in ran.addresses[:length]]
        assert sum("nop" in text for text in listed) == nops


@pytest.mark.parametrize(
    ("body", "settings", "message"),
    [
        ("x[0] = *(volatile uint32_t *)0x40021000;", {}, r"own.c:4.*memory: \[\{start: 0x40021000"),
        ("x[0] = *(volatile uint32_t *)0x50060808;", {}, "randomness: .address: 0x50060808"),
        (
            "x[0] = p[600];",
            {"arguments": "table", "buffers": {"table": 2000}},
            "400 bytes past the end of buffers.table",
        ),
        ("x[0] = p[1];", {}, "null pointer.*'arguments'"),
        ("volatile char big[9000]; big[x[0] & 1] = 1;", {"stack_bytes": 1024}, "Raise 'stack_bytes'"),
        ("*(volatile int *)&fixed = 1;", {}, "read-only.*in fixed"),
        (
            "while (!*(volatile int *)0x4000) {}",
            {"memory": {"start": "0x4000"}},
            "after 5,000 instr.*own.c:4.*'fill'",
        ),
        ("((void (*)(void))p)();", {"arguments": "0x1001"}, "no code.*function pointer"),
        ("", {"randomness": {"function": "randombytes"}}, "randombytes is never called"),
        ("", {"windows": {"w": {"function": "rum"}}}, "Did you mean 'run'"),
        ("", {"windows": {"w": {"start": "run"}}}, "exactly one of: stop"),
        ("", {"arguments": "plaintex"}, "Did you mean 'plaintext'"),
        ("", {"arguments": {"value": "plaintext", "share": 2}}, "only the shares 0 to 1"),
        ("", {"inputs": {"plaintext": {"symbol": "x"}}}, "inputs.plaintext: needs 'bytes'"),
        ("", {"inputs": {"plaintext": {"symbol": "x", "bytes": 5}}}, "'x' has 8 bytes"),
        ("", {"inputs": {"plaintext": {"symbol": ["x", "x"], "bytes": 4}}}, "overlaps"),
        ("", {"output": {"returned": True, "bytes": 5}}, "8 bytes or fewer"),
        (
            "",
            {"memory": [{"start": 0, "bytes": "9M"}, {"start": "0x40000000", "bytes": "9M"}]},
            "limit of 16 MB",
        ),
        ("x[0] &= x[1];", {}, "changes with the masks"),
        ("x[0] = x[1];", {}, "does not depend on its plaintext"),
        (
            "x[0] ^= 1;",
            {"vectors": {"plaintext": "00000000", "output": "00000001"}},
            "gives 01000000, not 00000001",
        ),
        ("", {"vectors": {"plaintext": "00", "output": "00000001"}}, "plaintext of 4 bytes, not 1"),
    ],
)
def test_faults_say_where_and_what_to_change(body, settings, message):
    code = f"uint32_t x[2]; const int fixed = 1;\nvoid run(uint32_t *p) {{ {body} }}"
    with pytest.raises(LabError, match=message):
        check_target(built(code, max_instructions=5000, **IN_PLACE | settings))


def test_a_probe_of_bytes_under_one_mask():
    code = """uint8_t x[2][6], state[6], masks[3];
    void run(void) {
        masks[2] = x[1][0];
        for (int i = 0; i < 6; i++) state[i] = x[0][i] ^ x[1][i] ^ masks[2];
    }"""
    probe = {"at": {"after": "run"}, "symbol": "state", "bytes": 6, "mask": {"symbol": "masks", "offset": 2}}
    inputs = {"plaintext": {"symbol": "x", "bytes": 6, "layout": "blocks"}}
    firmware = built(code, probes={"p": probe}, **IN_PLACE | {"inputs": inputs})
    shares = firmware.run(range(70), {"plaintext": texts(6)}, MASKS, to_end=True, probes=True).probes["p"]
    assert (shares[:, 0] ^ shares[:, 1] == texts(6)).all()
    assert len(set(shares[:, 1, 5])) > 40


def test_a_peripheral_that_is_ready_ends_the_wait():
    code = "uint32_t x[2]; void run(void) { while (!(*(volatile int *)0x4004 & 2)) {} x[0] ^= 1; }"
    vector = {"plaintext": "00000000", "output": "01000000"}
    check_target(built(code, memory={"start": "0x4000", "bytes": 8, "fill": 2}, vectors=vector, **IN_PLACE))


WITH_LIBC = """#include <stdio.h>
#include <stdlib.h>
uint8_t in[8], out[8], offsets[4] = {1, 2, 3, 4};
static int order(const void *a, const void *b) { return *(const uint8_t *)a - *(const uint8_t *)b; }
void run(void) {
    uint8_t *copy = malloc(64); char text[24]; uint64_t wide;
    memcpy(copy, in, 8); memcpy(&wide, in, 8); qsort(copy, 8, 1, order);
    switch (in[0] % 6) { case 0: copy[0]++; break; case 1: copy[1] *= 3; break; case 2: copy[2] ^= 9; break;
                         case 3: copy[3] -= 4; break; case 4: copy[4] = 0; break; }
    out[0] = snprintf(text, sizeof text, "%u", in[1] * in[2]) + strlen(text);
    out[1] = wide / (in[3] + 1u) % 251; out[2] = (int)(in[4] * 0.5f + 1.25f) + offsets[in[5] & 3];
    memmove(out + 3, copy, 5); free(copy);
}
int main(void) { run(); }"""
UNMASKED = {"inputs": {"plaintext": {"symbol": "in", "bytes": 8, "shared": False}}, "output": open_output(8)}


def as_in_c(text):
    copy = sorted(text)
    if (case := text[0] % 6) < 5:
        copy[case] = [copy[0] + 1, copy[1] * 3, copy[2] ^ 9, copy[3] - 4, 0][case] % 256
    quotient = int.from_bytes(bytes(text), "little") // (text[3] + 1)
    return [
        2 * len(str(text[1] * text[2])),
        quotient % 251,
        int(text[4] / 2 + 1.25) + text[5] % 4 + 1,
        *copy[:5],
    ]


@pytest.mark.parametrize(
    "flags",
    [
        "-mcpu=cortex-m0 -Os -g --specs=nano.specs",
        "-mcpu=cortex-m3 -O0",
        "-mcpu=cortex-m4 -O3 -gdwarf-5 -flto",
    ],
)
def test_an_elf_file_from_gcc_with_newlib(flags):
    Path("libc.c").write_text(HEADERS + WITH_LIBC.replace("void run", "__attribute__((used)) void run"))
    gcc("-mthumb", *flags.split(), "--specs=nosys.specs", "-Wl,-u,in,-u,out", "libc.c", "-o", "libc.elf")
    firmware, plaintext = built(elf="libc.elf", **UNMASKED), texts(8, 300)
    assert answers(firmware, plaintext).tolist() == [as_in_c(text) for text in plaintext.tolist()]
    shared = firmware.share_inputs(range(3), {"plaintext": plaintext[:3]}, MASKS)
    if "m0" in flags:  # lifting newlib again takes seconds
        assert disagreements(firmware.image, *shared, [1], stepping=False) == []
    place = firmware.source_map.locate(firmware.image.entry)[-1]
    assert place[:2] == ("run", "libc.c" if "-g" in flags else None)
    assert "GCC" in firmware.describe()["compiler"]


def test_elf_files_that_cannot_run_and_one_without_symbols(cli):
    Path("a.c").write_text("unsigned x[2]; void run(void) { x[0] = ~x[0]; }")
    bare = "a.c", "-nostdlib", "-Wl,-e,run"
    gcc(*bare, "-marm", "-o", "arm.elf")
    gcc("a.c", "-c", "-o", "object.elf")
    gcc(*bare, "-mthumb", "-o", "whole.elf")
    gcc(*bare, "-mthumb", "-s", "-o", "stripped.elf")
    refusals = {"arm": "-mthumb", "object": "Link it", "stripped": "no symbols", "absent": "Build it first"}
    for name, message in refusals.items():
        assert message in cli("cost", manifest(elf=f"{name}.elf", **IN_PLACE), code=2)
    assert "must be cortex-m4" in cli(
        "build", manifest(elf="whole.elf", platform="rv32imc", **IN_PLACE), code=2
    )
    elf = Elf(Path("whole.elf"))
    inputs = {"plaintext": {"symbol": hex(elf.variables["x"].address), "bytes": 4}}
    by_address = IN_PLACE | {"entry": hex(elf.functions["run"].address), "inputs": inputs}
    assert (answers(built(elf="stripped.elf", **by_address), texts(4)) == ~texts(4)).all()
    assert cli("cost", "own.yaml", "--json")["instructions"] > 3
    assert "has 2 shares, not 3" in cli("run", write(target={"manifest": "own.yaml", "shares": 3}), code=2)


def test_a_damaged_elf_file_is_refused_or_runs(rng):
    whole = built("uint32_t x[2]; void run(void) { x[0] ^= 1; }", **IN_PLACE).build.elf.read_bytes()
    outcomes = set()
    for _ in range(80):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.choice(np.r_[4:52, -1500:0], 6)] = rng.integers(0, 256, 6)
        Path("damaged.elf").write_bytes(damaged[: rng.integers(len(whole)) if rng.random() < 0.1 else None])
        try:
            firmware = built(elf="damaged.elf", max_instructions=1000, **IN_PLACE)
            outcomes.add(
                bool(firmware.source_map.locate(firmware.image.entry) and answers(firmware, texts(4, 1)).size)
            )
        except LabError as error:
            outcomes.add(type(error))
    assert {True, InputError} <= outcomes
