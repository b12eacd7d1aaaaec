"""All the code that can be reached, as the tables that the interpreter reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sca_lab.simulation.cpu.image import Image
from sca_lab.simulation.cpu.lifter import lift
from sca_lab.simulation.cpu.microops import (
    FIXED_CELLS,
    OUTSIDE_WINDOW,
    Cell,
    Code,
    Label,
    MicroOp,
    Op,
    Scratch,
)
from sca_lab.simulation.cpu.pruning import prune
from sca_lab.simulation.cpu.stand_ins import first_call, stand_ins


class Disassembly:
    """Instructions by address. It grows when a computed jump leads somewhere new."""

    def __init__(self, image: Image) -> None:
        import pypcode

        self._image = image
        self._context = pypcode.Context(image.isa.language)
        self.instructions = stand_ins(image)
        self.explore(*(address for each in self.instructions.values() for address in each.successors))

    def explore(self, *roots: int) -> None:
        pending, isa = list(roots), self._image.isa
        while pending:
            if (address := pending.pop()) not in self.instructions:
                for decoded in isa.decode(self._context, self._image.read, address):
                    if decoded.address not in self._image.random_functions:
                        instruction = self.instructions[decoded.address] = lift(isa, decoded)
                        pending += instruction.successors


@dataclass(frozen=True)
class Program:
    tables: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
    entry: int
    initial_cells: np.ndarray
    cell_numbers: dict[Cell, int]
    scratch_cells: range
    changing_cells: int  # how many cells could ever hold a slot

    def address_of(self, op_number: int) -> int:
        _, addresses, first_ops, _ = self.tables
        return int(addresses[np.searchsorted(first_ops, op_number, "right") - 1])

    def memory_cell(self, address: int) -> int:
        """The cell of the writable word at an address."""
        for start, end, first_cell, writable in self.tables[3]:
            if writable and start <= address < end:
                return int(first_cell + (address - start) // 4)
        raise KeyError(address)


def _number_cells(ops: list[MicroOp], extra_names: Iterable[str]) -> tuple[dict[Cell, int], range]:
    used = [cell for op in ops for cell in (op.out, op.a, op.b) if cell is not None]
    named = dict.fromkeys([*FIXED_CELLS, *extra_names])
    named.update(dict.fromkeys(cell for cell in used if isinstance(cell, str)))
    scratch = dict.fromkeys(cell for cell in used if isinstance(cell, Scratch))
    constants = dict.fromkeys(cell for cell in used if isinstance(cell, int))
    cells: list[Cell] = [*named, *scratch, *constants]
    return {cell: number for number, cell in enumerate(cells)}, range(len(named), len(named) + len(scratch))


def link(
    image: Image,
    instructions: Mapping[int, Code],
    extra_cells: Iterable[str],
) -> Program:
    """Lay the instructions out in address order."""
    addresses = sorted(instructions)
    code: Code = []
    for address in addresses:
        code += [Label(address), *instructions[address]]
    ops: list[MicroOp] = []
    positions = {}
    for item in prune(code, image.isa.flags):
        if isinstance(item, Label):
            positions[item.name] = len(ops)
        else:
            ops.append(item)
    numbers, scratch = _number_cells(ops, [*image.isa.registers, *image.isa.flags, *extra_cells])
    rows = [
        (
            op.op,
            numbers[op.out or 0],
            numbers[op.a],
            numbers[op.b],
            positions[op.detail] if op.op == Op.JUMP_IF else op.detail,
        )
        for op in ops
    ]
    start_values: dict[Any, int] = {"sample": OUTSIDE_WINDOW, **image.registers}
    cells = [np.array([cell if isinstance(cell, int) else start_values.get(cell, 0) for cell in numbers])]
    regions = []
    for region in image.regions:
        regions.append((region.start, region.end, sum(map(len, cells)), region.writable))
        cells.append(np.frombuffer(region.content, "<u4"))
    return Program(
        tables=(
            np.array(rows, np.uint32),
            np.array(addresses, np.int64),
            np.array([positions[address] for address in addresses], np.int64),
            np.array(regions, np.int64),
        ),
        entry=positions[first_call(image)],
        initial_cells=np.concatenate(cells, dtype=np.int64),
        cell_numbers=numbers,
        scratch_cells=scratch,
        changing_cells=scratch.stop
        + sum(len(region.content) // 4 for region in image.regions if region.writable),
    )
