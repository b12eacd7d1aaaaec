"""Emulate, add noise, t-test: the same binary on one core, in our engine and in Rainbow."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scalib.metrics import Ttest

import sca_lab
from benchmarks.timing import Side, compare, one_thread
from sca_lab.acquisition.firmware_scope import FirmwareDataset, FirmwareScope
from sca_lab.acquisition.plans import InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import SimulatedSettings
from sca_lab.targets.firmware import Firmware
from sca_lab.targets.platforms import for_cipher, read_manifest
from sca_lab.targets.target import MaskKeys
from sca_lab.tvla import assess, groups
from sca_lab.tvla.settings import TvlaSettings

RETURN_ADDRESS = 0x30000000
BX_LR = bytes.fromhex("7047")
RAINBOW_TRACES = 8


def dataset(cipher: str, shares: int, variant: str, traces: int) -> FirmwareDataset:
    return _captured(Firmware(for_cipher(cipher), shares, variant), traces)


def table_masked_aes(traces: int) -> FirmwareDataset:
    """The shipped example, which needs make and arm-none-eabi-gcc."""
    with tempfile.TemporaryDirectory() as folder:
        sca_lab.init(folder, "table-aes")
        subprocess.run(["make", "-s"], cwd=folder, check=True)
        return _captured(Firmware(read_manifest(Path(folder, "target.yaml")), 2), traces)


def _captured(firmware: Firmware, traces: int) -> FirmwareDataset:
    plan = InputPlan.usual(firmware.cipher, "fixed-vs-random", 1, "benchmark")
    return FirmwareScope(firmware, SimulatedSettings()).capture(
        Request(plan, traces, firmware.default_window)
    )


def with_rainbow(source: FirmwareDataset, buses: bool) -> None:
    """Its random register reads one word for a whole trace, and a random function only returns, which
    spares it a hook."""
    from rainbow import HammingDistance, TraceConfig
    from rainbow.generics import rainbow_cortexm

    bus = HammingDistance() if buses else None
    # Unicorn cannot read the IT state, and warns each time that it is asked to.
    tracing = TraceConfig(bus, bus, HammingDistance(), ignored_registers={"itstate"})
    cpu = rainbow_cortexm(trace_config=tracing)
    image, rng, traces = source.firmware.image, np.random.default_rng(0), range(RAINBOW_TRACES)
    for region in image.regions:
        cpu[region.start] = region.content
    register = image.random_address or RETURN_ADDRESS + 4
    cpu[RETURN_ADDRESS] = cpu[register] = 0  # maps their pages
    for address in image.random_functions:
        cpu[address] = BX_LR
    cpu.setup()
    inputs = source.request.plan.inputs(traces)
    addresses, words = source.firmware.share_inputs(traces, inputs, MaskKeys(np.uint64(1), np.uint64(2)))
    recorded = []
    for row in words:
        cpu.reset()
        for address, word in zip([*addresses, register], [*row, rng.integers(1 << 32)], strict=True):
            cpu.emu.mem_write(address, int(word).to_bytes(4, "little"))
        for name, value in zip(image.isa.arguments, image.arguments, strict=False):
            cpu[name] = value
        cpu["lr"] = RETURN_ADDRESS | 1
        cpu.start(image.entry, RETURN_ADDRESS)
        recorded.append(
            [
                event.get("register", 0) + event.get("address", 0) + event.get("value", 0)
                for event in cpu.trace
            ]
        )
    noisy = np.array(recorded) + rng.standard_normal((len(recorded), len(recorded[0])))
    test = Ttest(1)
    test.fit_u((8 * noisy).astype(np.int16), inputs["group"].astype(np.uint16))
    test.get_ttest()


def run() -> Iterator[str]:
    """A sample is one instruction, on both sides."""
    cases = [
        ("pyjamask-128, 2 shares, hardened", partial(dataset, "pyjamask-128", 2, "hardened"), False, 10_000),
        ("pyjamask-128, 2 shares, hardened", partial(dataset, "pyjamask-128", 2, "hardened"), True, 10_000),
        ("pyjamask-96, 4 shares, plain", partial(dataset, "pyjamask-96", 4, "plain"), True, 10_000),
        ("table-masked AES, from gcc", table_masked_aes, False, 1_000),
        ("table-masked AES, from gcc", table_masked_aes, True, 1_000),
    ]
    for label, capture, buses, target in cases:
        source = capture(200_000)
        ours = partial(assess, source, groups.choose(source), TvlaSettings(orders=[1]))
        name = "Rainbow, registers and buses" if buses else "Rainbow, registers only"
        peer = Side(name, partial(with_rainbow, source, buses), RAINBOW_TRACES * source.n_samples)
        with one_thread():
            line = compare(
                label,
                Side("ours", ours, source.n_traces * source.n_samples),
                peer,
                target,
                3,
            )
        yield line
