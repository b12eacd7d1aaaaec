"""One instruction's p-code as micro-operations, with the leakage that it causes.

This file is the definition of the leakage models; docs/simulation.md says the same in words.
"""

from dataclasses import dataclass
from typing import Any

from sca_lab.simulation.cpu import thumb
from sca_lab.simulation.cpu.arithmetic import Arithmetic, Unsupported, Value
from sca_lab.simulation.cpu.isa import Decoded, Isa
from sca_lab.simulation.cpu.microops import Cell, Code, Component, Label, MicroOp, Op

_JUMPS = ("BRANCH", "CBRANCH", "CALL", "BRANCHIND", "CALLIND", "RETURN")


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    text: str
    code: Code
    successors: tuple[int, ...] = ()  # known without running it; a call's return address is one
    sources: tuple[str, ...] = ()
    destinations: tuple[str, ...] = ()
    returns_to: int | None = None  # if it is a call


def lift(isa: Isa, decoded: Decoded) -> Instruction:
    try:
        return _Lifter(isa, decoded).lift()
    except Unsupported:
        return Instruction(*decoded[:3], [MicroOp(Op.FAULT, detail=decoded.address)])


def _is_rotation(pcode: list[Any]) -> bool:
    """Whether the next four operations are `x >> n | x << (32 - n)`, the commonest idiom in ciphers."""
    if [op.opcode.name for op in pcode] != ["INT_RIGHT", "INT_SUB", "INT_LEFT", "INT_OR"]:
        return False
    right, complement, left, both = ([str(node) for node in (op.output, *op.inputs)] for op in pcode)
    width, amount = pcode[1].inputs
    return (
        (width.space.name, width.offset, pcode[0].output.size) == ("const", 32, 4)
        and amount.space.name == "const"
        and amount.offset <= 32
        and complement[2] == right[2]
        and left[1:] == [right[1], complement[0]]
        and both[1:] == [right[0], left[0]]
    )


class _Lifter(Arithmetic):
    """Results stay in temporaries until the instruction ends, so registers change once, visibly."""

    def __init__(self, isa: Isa, decoded: Decoded) -> None:
        super().__init__()
        self.isa, self.decoded = isa, decoded
        self.next_address = decoded.address + decoded.size
        self.values: dict[int | str, Value] = {}
        self.transfers: list[tuple[Cell, Cell]] = []  # address and data

    def lift(self) -> Instruction:
        if self.decoded.pcode is None:
            raise Unsupported
        address, pcode = self.decoded.address, list(self.decoded.pcode)
        jump = pcode.pop() if pcode and pcode[-1].opcode.name in _JUMPS else None
        skip, body_start = Label((address, "skipped")), None
        while pcode:
            if _is_rotation(pcode[:4]):
                word, amount = (self._read(node).low for node in pcode[0].inputs)
                rotated = self.emit(Op.ROTATE_RIGHT, word, amount)
                self._write(pcode[3].output, Value(4, rotated))
                del pcode[:4]
            elif (op := pcode.pop(0)).opcode.name != "CBRANCH":
                self._lower(op)
            elif self._read(op.inputs[1]).low == 0:  # for a lack of privilege or of exclusive access
                continue
            elif op.inputs[0].offset == self.next_address and body_start is None:  # the guard of an IT block
                self.code.append(MicroOp(Op.JUMP_IF, a=self._read(op.inputs[1]).low, detail=skip.name))
                body_start = len(self.code)
            else:
                raise Unsupported
        leaving, successors = self._leave(jump)
        sources = self.decoded.operands
        self.code[body_start or 0 : body_start or 0] = [
            self._drive(
                Component.OPERAND_B if position else Component.OPERAND_A,
                0 if register == "zero" else register,
            )
            for position, register in enumerate(sources)
        ]
        for at, data in self.transfers[:: -1 if self.decoded.transfers_backwards else 1]:
            self.code += [self._drive(Component.ADDRESS_BUS, at), self._drive(Component.DATA_BUS, data)]
        if self.decoded.forgets_shifter_carry and thumb.SHIFTER_CARRY in self.values:
            self.values[thumb.CARRY] = self.values[thumb.SHIFTER_CARRY]
        destinations = self._commit()
        retire = MicroOp(Op.RETIRE, detail=address)
        if leaving:
            self.code += [retire, *leaving]
        if body_start is not None or not leaving:  # a skipped instruction still takes its sample
            self.code += [skip, retire, MicroOp(Op.JUMP_IF, a=1, detail=self.next_address)]
            successors.append(self.next_address)
        returns_to = self.next_address if jump and jump.opcode.name.startswith("CALL") else None
        return Instruction(*self.decoded[:3], self.code, tuple(successors), sources, destinations, returns_to)

    def _leave(self, jump: Any) -> tuple[Code, list[int]]:
        """What follows the sample of an instruction that jumps, and where it may lead."""
        if jump is None:
            return [], []
        name, target = jump.opcode.name, jump.inputs[0]
        returns_to = [self.next_address] if name.startswith("CALL") else []
        if name in ("BRANCHIND", "CALLIND", "RETURN"):
            place, pointer = self._place(target)[0], self._read(target).low
            if place in self.isa.registers:  # `c.jalr ra` goes where the register pointed before
                pointer = str(place)
            return [MicroOp(Op.JUMP_TO, a=self.emit(Op.AND, pointer, 0xFFFFFFFE))], returns_to
        if target.space.name != "ram":
            raise Unsupported
        if name != "CBRANCH":
            return [MicroOp(Op.JUMP_IF, a=1, detail=target.offset)], [target.offset, *returns_to]
        taken = MicroOp(Op.JUMP_IF, a=self._read(jump.inputs[1]).low, detail=target.offset)
        return [taken, MicroOp(Op.JUMP_IF, a=1, detail=self.next_address)], [target.offset, self.next_address]

    def _commit(self) -> tuple[str, ...]:
        """Write the registers and flags. Returns the registers."""
        changed = {
            name: value.low
            for name, value in self.values.items()
            if name in self.isa.registers + self.isa.flags
        }
        # A result that is another register's old value must be taken before that one changes.
        results = {
            str(name): self.emit(Op.COPY, cell) if cell in changed and cell != name else cell
            for name, cell in changed.items()
        }
        for name, cell in results.items():
            if name in self.isa.registers:
                self.code.append(MicroOp(Op.LEAK, a=cell, detail=Component.RESULT))
                self.code.append(MicroOp(Op.DRIVE, name, cell, name, Component.REGISTER))
            elif cell != name:
                self.code.append(MicroOp(Op.COPY, name, cell))
        return tuple(name for name in results if name in self.isa.registers)

    @staticmethod
    def _drive(bus: Component, value: Cell) -> MicroOp:
        return MicroOp(Op.DRIVE, bus.name, value, bus.name, bus)

    def _lower(self, op: Any) -> None:
        name = op.opcode.name
        if name == "CALLOTHER":
            result = self._placeholder(op.inputs[0].getUserDefinedOpName(), op.inputs[1:])
            if op.output:
                self._write(op.output, Value(op.output.size, result))
        elif name == "LOAD":
            self._write(op.output, self._load(self._read(op.inputs[1]).low, op.output.size))
        elif name == "STORE":
            self._store(self._read(op.inputs[1]).low, self._read(op.inputs[2]))
        elif name in _JUMPS:
            raise Unsupported
        elif name == "COPY" and self.decoded.misreads_shift_by_32 and op.inputs[0].space.name == "const":
            self._write(op.output, Value(4, 32))
        else:
            operands = [self._read(node) for node in op.inputs]
            value = self.evaluate(name, op.output.size, operands[0], operands[-1])
            if name in ("INT_DIV", "INT_SDIV") and self.isa.quotient_by_zero:
                by_zero = self.emit(Op.EQUAL, operands[1].low, 0)
                value = Value(4, self.select(by_zero, self.isa.quotient_by_zero, value.low))
            self._write(op.output, value)

    def _placeholder(self, name: str, inputs: list[Any]) -> Cell:
        if self.decoded.saturates_to:
            value = self._read(inputs[0]).low
            result = self.clamp(value, *self.decoded.saturates_to)
            if name.endswith("DoesSaturate"):
                return self.emit(Op.OR, thumb.SATURATED, self.emit(Op.NOT_EQUAL, value, result))
            return result
        if name not in self.isa.placeholders:
            raise Unsupported
        return self.isa.placeholders[name]

    def _load(self, address: Cell, size: int) -> Value:
        if size == 8:
            return Value(8, self._load(address, 4).low, self._load(self.emit(Op.ADD, address, 4), 4).low)
        loaded = self.emit(Op.LOAD, address, detail=size)
        self.transfers.append((address, loaded))
        return Value(size, loaded)

    def _store(self, address: Cell, value: Value) -> None:
        if value.size > 4:
            raise Unsupported
        overwritten = self.emit(Op.LOAD, address, detail=value.size)
        self.code += [
            MicroOp(Op.STORE, a=address, b=value.low, detail=value.size),
            MicroOp(Op.LEAK, a=value.low, detail=Component.RESULT),
            MicroOp(Op.LEAK, a=value.low, b=overwritten, detail=Component.MEMORY),
        ]
        self.transfers.append((address, value.low))

    def _read(self, node: Any) -> Value:
        if node.space.name == "const":
            bits = node.offset & ((1 << 8 * node.size) - 1)
            return Value(node.size, bits & 0xFFFFFFFF, bits >> 32)
        if node.space.name == "ram":
            return self._load(node.offset, node.size)
        place, first_byte = self._place(node)
        whole = self._value(place)
        if whole.size < node.size:
            raise Unsupported
        return (
            whole
            if whole.size == node.size
            else self.evaluate("SUBPIECE", node.size, whole, Value(4, first_byte))
        )

    def _value(self, place: int | str) -> Value:
        if place in self.values:
            return self.values[place]
        if place == thumb.PROGRAM_COUNTER:
            return Value(4, self.decoded.address + 4)
        if place == thumb.STATUS:  # read only to be replaced, by `msr`
            return Value(4, 0)
        if place not in self.isa.registers + self.isa.flags:
            raise Unsupported
        return Value(4 if place in self.isa.registers else 1, place)

    def _write(self, node: Any, value: Value) -> None:
        place, first_byte = self._place(node)
        if place in self.isa.registers and node.size < 4:
            mask = ((1 << 8 * node.size) - 1) << 8 * first_byte
            kept = self.emit(Op.AND, self._value(place).low, mask ^ 0xFFFFFFFF)
            value = Value(4, self.emit(Op.OR, kept, self.emit(Op.SHIFT_LEFT, value.low, 8 * first_byte)))
        self.values[place] = value

    def _place(self, node: Any) -> tuple[int | str, int]:
        """The temporary or register that holds a p-code operand, and the operand's first byte in it."""
        if node.space.name == "unique":
            return int(node.offset), 0
        if node.space.name != "register" or not (name := node.getRegisterName()):
            raise Unsupported
        return str(name), node.offset % 4 if name in self.isa.registers else 0
