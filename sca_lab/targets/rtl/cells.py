"""A library's cell as simple gates, of which only those at its outputs count and take time."""

from typing import TYPE_CHECKING, NamedTuple

from sca_lab.simulation.gates.netlist import ONE, ZERO, Kind

if TYPE_CHECKING:
    from sca_lab.targets.rtl.modules import Module

LIBRARY_CELL = "sca_lab_cell"  # the attribute that marks one


class Cell(NamedTuple):
    """Nets are numbered as in its module."""

    size: int
    pins: dict[str, list[int]]
    outputs: list[str]
    gates: list[tuple[int, int, int, int, bool]]  # kind, output, a, b, and whether it is inner
    high_at_first: list[int]
    stored: list[int]


def as_cell(module: "Module", outputs: list[str]) -> Cell:
    """A flip-flop counts once, and its outputs change with it."""
    pins, size = {name: nets.tolist() for name, nets in module.ports.items()}, module.size
    gates = module.gates[:, :4].tolist()
    stored = [output for kind, output, _, _ in gates if kind == Kind.FLIP_FLOP]
    read = {net for _, _, a, b in gates for net in (a, b)}
    # An output needs a gate of its own: a buffer has none, and one that feeds another must not delay it.
    own = {output for _, output, _, _ in gates if stored or output not in read}
    for nets in (pins[name] for name in outputs):
        for bit, net in enumerate(nets):
            if net not in own and net not in (ZERO, ONE):
                gates.append([Kind.OR, size, net, ZERO])
                nets[bit], size = size, size + 1
            own.discard(net)
    counted = set(stored or (net for name in outputs for net in pins[name]))
    return Cell(
        size,
        pins,
        outputs,
        [(kind, output, a, b, output not in counted) for kind, output, a, b in gates],
        [net for net in stored if module.initial[net]],
        stored,
    )
