"""What a design costs: area, depth, time and randomness."""

from collections.abc import Mapping
from typing import Any

from sca_lab.targets.rtl.circuit import Circuit

# The smallest cell of each kind in the Nangate 45 nm Open Cell Library, in units of its NAND2 (0.798 µm²).
_SITES = {
    "NOT": 2,
    "NAND": 3,
    "NOR": 3,
    "AND": 4,
    "OR": 4,
    "ANDNOT": 5,
    "XOR": 6,
    "XNOR": 6,
    "MUX": 7,
    "DFF": 17,
}
AREA_METHOD = (
    "Two-input gates as the RTL gives them, without optimisation or timing constraints, priced as the "
    "smallest cells of the Nangate 45 nm library; its NAND2 is 1 GE."
)
_TAKEN_APART = "The library's own areas are not used: its cells are taken apart, which overstates them. "


def area_ge(cells: Mapping[str, int]) -> int:
    return round(sum(_SITES[kind] * count for kind, count in cells.items()) / _SITES["NAND"])


def cost_of(circuit: Circuit) -> dict[str, Any]:
    netlist, cells = circuit.netlist, circuit.netlist.cells
    taken_apart = circuit.manifest.liberty or circuit.manifest.cells
    gates = sum(cells.values()) - cells.get("DFF", 0)
    return {
        "parallelism": circuit.parallelism,
        "area_ge": area_ge(cells),
        "area_method": _TAKEN_APART + AREA_METHOD if taken_apart else AREA_METHOD,
        "gates": int((netlist.is_gate & ~netlist.is_inner).sum()) if taken_apart else gates,
        "flip_flops": cells.get("DFF", 0),
        "logic_depth": int(circuit.netlist.levels.max()),
        "cycles": circuit.latency,
        "cycles_per_round": circuit.cipher.rounds and round(circuit.latency / circuit.cipher.rounds, 2),
        "random_bits_per_cycle": circuit.ports.random_bits,
        "cells": cells,
    }
