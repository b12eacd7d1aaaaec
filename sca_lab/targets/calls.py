"""From a manifest's functions, arguments and windows to what the CPU engine takes."""

from collections.abc import Mapping, Sequence

from sca_lab.simulation.cpu import hooks, riscv, thumb
from sca_lab.simulation.cpu.image import Call, Fills, Image, Returns, Stored
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import InputError, suggest
from sca_lab.targets.elf import Elf
from sca_lab.targets.firmware_manifest import Argument, Manifest, Point, Randomness, Window
from sca_lab.targets.memory_map import MemoryMap, number_in
from sca_lab.targets.variables import NOWHERE, Place

ISAS = {"cortex-m4": thumb.ISA, "rv32imc": riscv.ISA}


def moment(memory: MemoryMap, setting: KeyPath, point: Point) -> hooks.Moment:
    if point.write:
        return hooks.Writing(memory.trigger(setting, point.write), point.value, point.visit)
    reaching = hooks.Reaching(
        memory.code(setting, str(point.label or point.after), or_label=True), point.visit
    )
    return hooks.Returning(reaching) if point.after else reaching


def ends(memory: MemoryMap, name: str, window: Window) -> list[hooks.Moment]:
    typed = "function" if window.function else "trigger" if window.trigger else None
    return [
        moment(memory, ("windows", name, typed or end), getattr(window, end)) for end in ("start", "stop")
    ]


class Calls:
    """`places` has the inputs, and the output unless it is returned."""

    def __init__(self, manifest: Manifest, elf: Elf, memory: MemoryMap, places: Mapping[str, Place]) -> None:
        self._manifest, self._elf, self._memory, self._places = manifest, elf, memory, places
        self._isa = ISAS[manifest.platform]

    def _of_place(self, setting: KeyPath, argument: Argument, place: Place) -> int | Stored:
        words, shares, _ = place.addresses.shape
        if argument.share >= shares or argument.word >= max(words, 1):
            message = f"has only the shares 0 to {shares - 1}, and the words 0 to {words - 1}."
            raise self._manifest.error(setting, message)
        held = sorted(
            set(place.addresses[argument.word : argument.word + 1, argument.share].ravel().tolist())
            - {NOWHERE}
        )
        if argument.pointer:
            return held[0] if held else 0
        size = min(len(held), place.size - 4 * argument.word) if self._is_bytes else 4
        if not held or held[-1] - held[0] >= len(held):
            raise self._manifest.error(
                setting, "is not a word in memory. Give it the layout words or blocks."
            )
        return Stored(held[0], size)

    @property
    def _is_bytes(self) -> bool:
        """Whether a value shorter than a word lies in its lowest bytes."""
        cipher = self._manifest.reference
        return self._manifest.word_order == "little" and not (cipher and cipher.modulus)

    def _argument(self, setting: KeyPath, argument: Argument) -> int | Stored:
        name = str(argument.pointer or argument.value)
        if name in self._places:
            return self._of_place(setting, argument, self._places[name])
        if argument.share:
            raise self._manifest.error(setting, f"only these have shares: {', '.join(self._places)}.")
        if (number := number_in(name)) is not None:
            return number
        if name in self._elf.functions:
            return self._elf.functions[name].address | self._isa.pointer_bit
        if name not in self._memory.variables:
            advice = suggest(name, [*self._places, *self._manifest.buffers, *self._elf.variables])
            raise self._manifest.error(setting, f"'{name}' is no input, buffer, symbol or number. {advice}")
        symbol = self._memory.variables[name]
        if not 4 * argument.word < (symbol.size or 1 << 32):
            raise self._manifest.error(
                setting, f"'{name}' has only {symbol.size} bytes. Choose an earlier word."
            )
        address = symbol.address + 4 * argument.word
        return (
            address
            if argument.pointer
            else Stored(address, min((symbol.size or 1 << 32) - 4 * argument.word, 4))
        )

    def _call(self, setting: KeyPath, function: str, listed: KeyPath, arguments: Sequence[Argument]) -> Call:
        values = tuple(self._argument((*listed, number), each) for number, each in enumerate(arguments))
        return Call(self._memory.code(setting, function)[0], values)

    def _random_functions(self, randomness: Randomness) -> dict[int, Fills | Returns]:
        kinds: list[tuple[str, str, Fills | Returns]] = [
            *(("function", each.name, Fills(each.buffer, each.size)) for each in randomness.function),
            *(("word_function", each.name, Returns(each.bits)) for each in randomness.word_function),
        ]
        return {self._memory.code(("randomness", setting), name)[0]: kind for setting, name, kind in kinds}

    def image(self, operation: str) -> Image:
        manifest, randomness = self._manifest, self._manifest.randomness or Randomness()
        if operation not in (entries := {"encrypt": manifest.entry, **manifest.operations}):
            raise InputError(f"{manifest.name} cannot {operation}: its manifest has no such operation.")
        setting = ("entry",) if operation == "encrypt" else ("operations", operation)
        entry = self._call(setting, entries[operation], ("arguments",), manifest.arguments)
        setup = tuple(
            self._call(("setup", number), call.function, ("setup", number, "arguments"), call.arguments)
            for number, call in enumerate(manifest.setup)
        )
        # RISC-V's linker reaches small data through a register that the start-up code sets.
        pointer = self._elf.untyped.get("__global_pointer$")
        return Image(
            tuple(sorted(self._memory.regions, key=lambda region: not region.writable)),
            entry.address,
            self._memory.stack_top,
            randomness.address,
            self._isa,
            entry.arguments,
            setup,
            {"gp": pointer.address} if pointer else {},
            self._random_functions(randomness),
        )
