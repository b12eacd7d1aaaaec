"""P-code arithmetic on 1, 2, 4 and 8 bytes, rewritten as the engine's 32-bit operations."""

from typing import NamedTuple

from sca_lab.simulation.cpu.microops import Cell, Code, MicroOp, Op, Scratch


class Unsupported(Exception):
    """An instruction that the engine does not emulate; it is an error only if it is ever reached."""


class Value(NamedTuple):
    """Values narrower than a cell are kept zero-extended."""

    size: int
    low: Cell
    high: Cell = 0


_SAME_AT_ANY_WIDTH = {
    "INT_AND": Op.AND,
    "INT_OR": Op.OR,
    "INT_XOR": Op.XOR,
    "BOOL_AND": Op.AND,
    "BOOL_OR": Op.OR,
    "BOOL_XOR": Op.XOR,
    "INT_RIGHT": Op.SHIFT_RIGHT,
    "INT_DIV": Op.DIVIDE,
    "INT_EQUAL": Op.EQUAL,
    "INT_NOTEQUAL": Op.NOT_EQUAL,
    "INT_LESS": Op.LESS,
}
_MAY_OVERFLOW = {"INT_ADD": Op.ADD, "INT_SUB": Op.SUB, "INT_MULT": Op.MULTIPLY, "INT_LEFT": Op.SHIFT_LEFT}


class Arithmetic:
    """Appends micro-operations to `code`, each with a new temporary for its result."""

    def __init__(self) -> None:
        self.code: Code = []
        self._temporaries = 0

    def temporary(self) -> Scratch:
        self._temporaries += 1
        return Scratch(self._temporaries - 1)

    def emit(self, op: Op, a: Cell, b: Cell = 0, detail: int = 0) -> Cell:
        if b == 0 and op in (Op.ADD, Op.SUB, Op.OR, Op.XOR, Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
            return a
        out = self.temporary()
        self.code.append(MicroOp(op, out, a, b, detail))
        return out

    def narrow(self, cell: Cell, size: int) -> Cell:
        return cell if size >= 4 else self.emit(Op.AND, cell, (1 << 8 * size) - 1)

    def select(self, condition: Cell, if_one: Cell, if_zero: Cell) -> Cell:
        difference = self.emit(Op.AND, self.emit(Op.XOR, if_one, if_zero), self.emit(Op.SUB, 0, condition))
        return self.emit(Op.XOR, if_zero, difference)

    def clamp(self, value: Cell, least: int, greatest: int) -> Cell:
        """As signed numbers."""
        low = least & 0xFFFFFFFF
        value = self.select(self.emit(Op.LESS_SIGNED, value, low), low, value)
        return self.select(self.emit(Op.LESS_SIGNED, greatest, value), greatest, value)

    def _at_top(self, value: Value) -> Cell:
        """Moved up to the sign bit, where 32-bit comparisons and carries are those of its own width."""
        return self.emit(Op.SHIFT_LEFT, value.low, 32 - 8 * value.size)

    def _signed(self, value: Value) -> Cell:
        if value.size == 4:
            return value.low
        return self.emit(Op.SHIFT_RIGHT_SIGNED, self._at_top(value), 32 - 8 * value.size)

    def evaluate(self, name: str, size: int, a: Value, b: Value) -> Value:
        """The p-code operation `name`, giving `size` bytes."""
        if not {size, a.size, b.size} <= {1, 2, 4, 8}:
            raise Unsupported
        if name in ("COPY", "INT_ZEXT"):
            return Value(size, a.low, a.high)
        if name == "INT_SEXT":
            low = self._signed(a)
            return Value(
                size, self.narrow(low, size), self.emit(Op.SHIFT_RIGHT_SIGNED, low, 31) if size > 4 else 0
            )
        if name == "SUBPIECE" and size <= 4 and isinstance(b.low, int):
            shifted = self._shift_wide("INT_RIGHT", a, 8 * b.low)[0]
            return Value(size, self.narrow(shifted, size) if b.low + size < a.size else shifted)
        if 8 in (size, a.size):
            return Value(size, *self._wide(name, a, b))
        return Value(size, self._single(name, a, b))

    def _single(self, name: str, a: Value, b: Value) -> Cell:
        emit, size = self.emit, a.size
        if name in _SAME_AT_ANY_WIDTH:
            return emit(_SAME_AT_ANY_WIDTH[name], a.low, b.low)
        if name in _MAY_OVERFLOW:
            return self.narrow(emit(_MAY_OVERFLOW[name], a.low, b.low), size)
        match name:
            case "BOOL_NEGATE":
                return a.low ^ 1 if isinstance(a.low, int) else emit(Op.XOR, a.low, 1)
            case "INT_NEGATE":
                return emit(Op.XOR, a.low, (1 << 8 * size) - 1)
            case "INT_2COMP":
                return self.narrow(emit(Op.SUB, 0, a.low), size)
            case "INT_SRIGHT":
                return self.narrow(emit(Op.SHIFT_RIGHT_SIGNED, self._signed(a), b.low), size)
            case "INT_SDIV":
                return self.narrow(emit(Op.DIVIDE_SIGNED, self._signed(a), self._signed(b)), size)
            case "INT_REM" | "INT_SREM":
                quotient = self._single(name.replace("REM", "DIV"), a, b)
                return self.narrow(emit(Op.SUB, a.low, emit(Op.MULTIPLY, quotient, b.low)), size)
            case "INT_SLESS":
                return emit(Op.LESS_SIGNED, self._at_top(a), self._at_top(b))
            case "INT_LESSEQUAL" | "INT_SLESSEQUAL":
                return emit(Op.XOR, self._single(name.removesuffix("EQUAL"), b, a), 1)
            case "INT_CARRY":
                left = self._at_top(a)
                return emit(Op.LESS, emit(Op.ADD, left, self._at_top(b)), left)
            case "INT_SCARRY" | "INT_SBORROW":
                left, right = self._at_top(a), self._at_top(b)
                result = emit(Op.ADD if name == "INT_SCARRY" else Op.SUB, left, right)
                other = emit(Op.XOR, right, result if name == "INT_SCARRY" else left)
                return emit(Op.SHIFT_RIGHT, emit(Op.AND, emit(Op.XOR, left, result), other), 31)
            case "LZCOUNT":
                return emit(Op.SUB, emit(Op.LEADING_ZEROS, a.low), 32 - 8 * size)
            case "POPCOUNT":
                return emit(Op.COUNT_ONES, a.low)
        raise Unsupported

    def _wide(self, name: str, a: Value, b: Value) -> tuple[Cell, Cell]:
        emit = self.emit
        match name:
            case "INT_AND" | "INT_OR" | "INT_XOR":
                op = _SAME_AT_ANY_WIDTH[name]
                return emit(op, a.low, b.low), emit(op, a.high, b.high)
            case "INT_ADD":
                low = emit(Op.ADD, a.low, b.low)
                return low, emit(Op.ADD, emit(Op.ADD, a.high, b.high), emit(Op.LESS, low, a.low))
            case "INT_SUB":
                borrow = emit(Op.LESS, a.low, b.low)
                return emit(Op.SUB, a.low, b.low), emit(Op.SUB, emit(Op.SUB, a.high, b.high), borrow)
            case "INT_MULT":
                high = emit(Op.MULTIPLY_HIGH, a.low, b.low)
                for low_word, high_word in ((a.low, b.high), (b.low, a.high)):
                    if high_word != 0:
                        high = emit(Op.ADD, high, emit(Op.MULTIPLY, low_word, high_word))
                return emit(Op.MULTIPLY, a.low, b.low), high
            case "INT_DIV" if a.high == b.high == 0:
                return emit(Op.DIVIDE, a.low, b.low), 0
            case "INT_LEFT" | "INT_RIGHT" | "INT_SRIGHT" if isinstance(b.low, int):
                return self._shift_wide(name, a, b.low)
        raise Unsupported

    def _shift_wide(self, name: str, a: Value, amount: int) -> tuple[Cell, Cell]:
        emit = self.emit
        if name == "INT_LEFT":
            if amount >= 32:
                return 0, emit(Op.SHIFT_LEFT, a.low, amount - 32)
            carried = emit(Op.SHIFT_RIGHT, a.low, 32 - amount)
            return emit(Op.SHIFT_LEFT, a.low, amount), emit(
                Op.OR, emit(Op.SHIFT_LEFT, a.high, amount), carried
            )
        shift = Op.SHIFT_RIGHT_SIGNED if name == "INT_SRIGHT" else Op.SHIFT_RIGHT
        high = emit(shift, a.high, amount)
        if amount >= 32:
            return emit(shift, a.high, amount - 32), high
        carried = emit(Op.SHIFT_LEFT, a.high, 32 - amount) if amount and a.high != 0 else 0
        return emit(Op.OR, emit(Op.SHIFT_RIGHT, a.low, amount), carried), high
