"""What firmware costs: time, memory and randomness."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sca_lab.ciphers import Mode
from sca_lab.ciphers.bits import Bytes
from sca_lab.simulation.cpu import timing
from sca_lab.simulation.cpu.emulator import Recording
from sca_lab.support.errors import InputError
from sca_lab.targets import toolchain
from sca_lab.targets.answers import random_inputs
from sca_lab.targets.elf import Elf
from sca_lab.targets.firmware import Firmware
from sca_lab.targets.target import MaskKeys

SLOW_GENERATOR_CYCLES = 65  # of the STM32F4, as the Pyjamask paper gives it
CYCLE_METHOD = (
    "Modelled from the Cortex-M4's documented instruction timings, with memory that never waits. The slow "
    f"generator gives a word {SLOW_GENERATOR_CYCLES} cycles after the last one was read."
)
_ONE = range(1)
_MASKS = MaskKeys.of(0, "cost")
_PIECE = 1 << 22  # instructions whose addresses are held at a time
_PAINT = 0xA5C3A53C
_COUNTERS = {"and_gadgets": "sca_and_gadgets", "squarings": "sca_squarings"}


def _inputs(firmware: Firmware) -> dict[str, Bytes]:
    return random_inputs(firmware.cipher, 1)


def _pieces(firmware: Firmware, instructions: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The cycles of each instruction after the first, and which of them read a random word."""
    for first in range(0, instructions - 1, _PIECE):
        recording = Recording(range(first, min(first + _PIECE + 1, instructions)), (), apart=True)
        ran = firmware.run(_ONE, _inputs(firmware), _MASKS, None, recording, whole_window=False).execution
        yield timing.cycles_of(ran.addresses, firmware.emulator(None).instruction), ran.draws[1:]


def _time(firmware: Firmware) -> dict[str, int]:
    """From the call to the return. The generator's first word is ready at the call."""
    ran = firmware.run(_ONE, _inputs(firmware), _MASKS, None, Recording(range(1), (), apart=True)).execution
    instructions, first = int(ran.lengths[0]), firmware.emulator(None).instruction(int(ran.addresses[0]))
    cycles = timing.cycles_after(first, first)  # as after a jump, which stands in for that of the return
    words, waited, last_draw = int(ran.draws[0]), 0, 0 if ran.draws[0] else -SLOW_GENERATOR_CYCLES
    for each, draws in _pieces(firmware, instructions):
        moments = np.append(last_draw, cycles + np.cumsum(each)[draws])
        waited += int((SLOW_GENERATOR_CYCLES - np.diff(moments)).clip(0).sum())
        cycles, words, last_draw = cycles + int(each.sum()), words + len(moments) - 1, int(moments[-1])
    return {
        "cycles": cycles,
        "cycles_slow_generator": cycles + waited,
        "instructions": instructions,
        "random_words": words,
    }


def _stack_bytes(firmware: Firmware) -> int:
    """How much of a painted stack changes."""
    top = firmware.image.stack_top
    stack = list(range(top - firmware.manifest.stack_bytes, top, 4))
    addresses, words = firmware.share_inputs(_ONE, _inputs(firmware), _MASKS)
    painted = [*addresses, *stack], np.hstack([words, np.full((1, len(stack)), _PAINT, np.uint32)])
    after = firmware.emulator(None).run(_ONE, painted, Recording(), random_key=_MASKS.gadgets, outputs=stack)
    return 4 * int(np.logical_or.accumulate(after.outputs[0] != _PAINT).sum())


def _memory(firmware: Firmware) -> dict[str, int]:
    """Of what this operation reaches. The caller's buffers for messages are left out."""
    manifest, entry = firmware.manifest, firmware.manifest.operations.get(firmware.operation)
    alone = manifest.model_copy(update={"entry": entry or manifest.entry})
    elf = Elf(
        toolchain.build(alone, firmware.shares, firmware.variant, firmware.optimisation, trimmed=True).elf
    )
    messages = (at for at in (manifest.output, *dict(manifest.inputs).values()) if at and at.length)
    buffers = {symbol for at in messages for symbol in at.symbol or ()}
    unused = sum(elf.variables[symbol].size for symbol in buffers & elf.variables.keys())
    return {"code_bytes": elf.flash_bytes, "ram_bytes": elf.ram_bytes - unused + _stack_bytes(firmware)}


def _gadgets(firmware: Firmware) -> dict[str, int | None]:
    """The library's gadgets count themselves in a build of their own."""
    manifest = firmware.manifest
    counting = manifest.model_copy(update={"defines": manifest.defines | {"SCA_COUNT_GADGETS": "1"}})
    built = Firmware(counting, firmware.shares, firmware.variant, firmware.optimisation)
    if not set(_COUNTERS.values()) <= built.elf.variables.keys():
        return dict.fromkeys(_COUNTERS)
    built = built.doing(firmware.operation, firmware.cipher)
    counters = [built.elf.variables[symbol].address for symbol in _COUNTERS.values()]
    inputs = built.share_inputs(_ONE, _inputs(built), _MASKS)
    after = built.emulator(None).run(_ONE, inputs, Recording(), random_key=_MASKS.gadgets, outputs=counters)
    return {name: int(count) or None for name, count in zip(_COUNTERS, after.outputs[0], strict=True)}


def cost_of(firmware: Firmware) -> dict[str, Any]:
    if firmware.manifest.platform != "cortex-m4":
        raise InputError("Cycles are modelled only for the platform cortex-m4. Leave the cost out.")
    cipher, time = firmware.cipher, _time(firmware)
    is_mode = isinstance(cipher, Mode)
    bits = cipher.bits_in(cipher.input_sizes.get("plaintext", cipher.block_bytes))
    return {
        **time,
        "cycles_per_byte": round(8 * time["cycles"] / bits, 2),
        "cycle_method": CYCLE_METHOD,
        **_memory(firmware),
        "rounds": None if is_mode else cipher.rounds,
        "and_gates": cipher.and_gates,
        **_gadgets(firmware),
    }
