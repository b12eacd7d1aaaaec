"""Instructions that are not the program's: they call it, or replace its random functions."""

from sca_lab.simulation.cpu.image import Call, Fills, Image, Returns, Stored
from sca_lab.simulation.cpu.isa import Isa
from sca_lab.simulation.cpu.lifter import Instruction
from sca_lab.simulation.cpu.microops import Cell, Code, Component, Label, MicroOp, Op, Scratch

# The entry function returns here: above all code, and below the addresses that mean an exception return.
EXIT = 0x9FFFFF00
CALL_OF_ENTRY = EXIT - 4  # the set-up's calls come before it


def _caller(image: Image, address: int, call: Call) -> Instruction:
    """It leaks nothing, and takes no sample."""
    isa, code = image.isa, Code()
    on_stack = len(call.arguments[len(isa.arguments) :])
    stack = image.stack_top - (4 * on_stack + 15 & ~15)
    for number, argument in enumerate(call.arguments):
        value: Cell = Scratch(0) if isinstance(argument, Stored) else argument
        if isinstance(argument, Stored):
            code.append(MicroOp(Op.LOAD, value, argument.address, detail=argument.size))
        if (place := number - len(isa.arguments)) < 0:
            code.append(MicroOp(Op.COPY, isa.arguments[number], value))
        else:
            code.append(MicroOp(Op.STORE, a=stack + 4 * place, b=value, detail=4))
    code += [
        MicroOp(Op.COPY, isa.stack_pointer, stack),
        MicroOp(Op.COPY, isa.link_register, address + 4 | isa.pointer_bit),
        MicroOp(Op.JUMP_IF, a=1, detail=call.address),
    ]
    return Instruction(address, 4, "call", code, (call.address, address + 4), returns_to=address + 4)


def _filling(isa: Isa, address: int, function: Fills) -> Code:
    again, done = Label((address, "again")), Label((address, "filled"))
    return [
        MicroOp(Op.COPY, "to fill", isa.arguments[function.buffer]),
        MicroOp(Op.ADD, "filled at", "to fill", isa.arguments[function.size]),
        again,
        MicroOp(Op.EQUAL, Scratch(0), "to fill", "filled at"),
        MicroOp(Op.JUMP_IF, a=Scratch(0), detail=done.name),
        MicroOp(Op.RANDOM, Scratch(1)),
        MicroOp(Op.STORE, a="to fill", b=Scratch(1), detail=1),
        MicroOp(Op.ADD, "to fill", "to fill", 1),
        MicroOp(Op.JUMP_IF, a=1, detail=again.name),
        done,
        MicroOp(Op.COPY, Scratch(0), 0),
    ]


def _random_function(isa: Isa, address: int, function: Fills | Returns) -> Instruction:
    """It takes one sample, in which only its result leaks. One that fills a buffer returns 0."""
    result = isa.arguments[0]
    if isinstance(function, Fills):
        code = _filling(isa, address, function)
    else:
        code = [
            MicroOp(Op.RANDOM, Scratch(1)),
            MicroOp(Op.AND, Scratch(0), Scratch(1), (1 << min(function.bits, 32)) - 1),
        ]
        if function.bits > 32:
            code += [
                MicroOp(Op.RANDOM, Scratch(1)),
                MicroOp(Op.AND, isa.arguments[1], Scratch(1), (1 << function.bits - 32) - 1),
            ]
    code += [
        MicroOp(Op.LEAK, a=Scratch(0), detail=Component.RESULT),
        MicroOp(Op.DRIVE, result, Scratch(0), result, Component.REGISTER),
        MicroOp(Op.AND, Scratch(0), isa.link_register, 0xFFFFFFFE),
        MicroOp(Op.RETIRE, detail=address),
        MicroOp(Op.JUMP_TO, a=Scratch(0)),
    ]
    return Instruction(address, 2, "the lab's random function", code, destinations=(result,))


def first_call(image: Image) -> int:
    return CALL_OF_ENTRY - 4 * len(image.setup)


def stand_ins(image: Image) -> dict[int, Instruction]:
    calls = [*image.setup, Call(image.entry, image.arguments)]
    instructions = [
        *(_caller(image, first_call(image) + 4 * number, call) for number, call in enumerate(calls)),
        *(_random_function(image.isa, *each) for each in image.random_functions.items()),
        Instruction(EXIT, 0, "end", [MicroOp(Op.HALT)]),
    ]
    return {instruction.address: instruction for instruction in instructions}
