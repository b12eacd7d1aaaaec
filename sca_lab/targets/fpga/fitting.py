"""Finding a variant that fits the iCE40, and checking its build."""

from typing import Any

from sca_lab.support.errors import InvalidData, LabError
from sca_lab.targets.answers import check_target
from sca_lab.targets.fpga.boards import require_nextpnr
from sca_lab.targets.fpga.ice40 import BLOCK_RAMS, CLOCK_MHZ, LOGIC_CELLS, Ice40Build
from sca_lab.targets.fpga.link import SimulatedBoard
from sca_lab.targets.fpga.reruns import check_reruns
from sca_lab.targets.fpga.sources import flip_flops
from sca_lab.targets.fpga.survival import check_registers
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.rtl.manifest import RtlManifest


def best_fit(manifest: RtlManifest, shares: int, variant: str | None) -> Ice40Build:
    """That variant; or else the first that fits; or else the smallest."""
    require_nextpnr()
    tried: list[Ice40Build] = []
    for each in [variant] if variant or not manifest.variants else manifest.variants:
        tried.append(Ice40Build(Circuit(manifest, shares, each)))
        if tried[-1].fits:
            return tried[-1].in_time()
    mapped = [build for build in tried if build.may_fit]
    if not mapped:
        return min(tried, key=lambda build: len(flip_flops(build.circuit)))
    return min(mapped, key=lambda build: build.size["logic_cells"])


def _refusal(build: Ice40Build, problem: str, chosen: bool) -> LabError:
    circuit = build.circuit
    others = [name for name in circuit.manifest.variants if name != circuit.variant] * chosen
    options = [
        *(f"--variant {name}" for name in others),
        *["fewer --shares"] * (circuit.shares > 1 and not circuit.manifest.shares),
        "--board cw305, which is far larger",
    ]
    variant = f" ({circuit.variant}{'' if chosen else ', its best variant'})" * bool(circuit.variant)
    shares = f"{circuit.shares} share{'s' * (circuit.shares > 1)}"
    return LabError(
        f"{circuit.manifest.name}{variant} with {shares} {problem}. Options: {'; '.join(options)}."
    )


def fitting(manifest: RtlManifest, shares: int, variant: str | None) -> Ice40Build:
    """One that has a bitstream and meets its timing."""
    build = best_fit(manifest, shares, variant)
    if not build.fits:
        cells, rams = build.size["logic_cells"], build.size["block_rams"]
        crowded = ", which leaves too little room to place and route it" * build.within_size
        problem = (
            f"does not fit the iCE40UP5K. With its wrapper it needs {cells:,} of {LOGIC_CELLS:,} logic cells "
            f"and {rams} of {BLOCK_RAMS} block RAMs{crowded}"
        )
        raise _refusal(build, problem, bool(variant))
    if (reached := build.placed["fmax_mhz"]) < CLOCK_MHZ:
        raise _refusal(build, f"reaches only {reached} MHz on the iCE40UP5K, of {CLOCK_MHZ:.2f}", True)
    return build


def checked(build: Ice40Build) -> dict[str, Any]:
    """Its figures, once the mapped netlist has kept its registers and answered rightly over its pins."""
    check_reruns(build.circuit)
    kept = check_registers(build.circuit, build.mapped)
    try:
        check_target(SimulatedBoard(build.circuit, build.mapped))
    except InvalidData as error:
        raise InvalidData(f"The netlist mapped for the iCE40 fails. {error}") from None
    return build.figures() | {"registers_kept": kept}
