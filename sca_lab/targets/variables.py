"""Where a manifest's variables lie in the built firmware, and how bytes become their words and shares."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sca_lab.ciphers import Cipher
from sca_lab.ciphers.bits import Bytes, plane_name
from sca_lab.simulation.cpu.image import Image
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import InputError
from sca_lab.support.philox import random_words
from sca_lab.targets.elf import Symbol
from sca_lab.targets.firmware_manifest import Manifest, ProbeSettings, Variable
from sca_lab.targets.memory_map import MemoryMap

_UNITS = {"words": 4, "halfwords": 2, "bytes": 1}
NOWHERE = -1  # the address of padding


class Place:
    """A value as 32-bit words in shares, with an address for each of their bytes, the lowest first."""

    def __init__(self, addresses: np.ndarray, size: int, length_address: int | None = None) -> None:
        self.addresses = addresses  # words × shares × 4
        self.size = size  # in the cipher's bytes
        self.length_address = length_address  # of the variable that holds the size

    @cached_property
    def _is_whole(self) -> bool:
        return bool(
            (self.addresses == (self.addresses[..., :1] & ~3) + np.arange(4)).all()
            and self.addresses.min(initial=0) >= 0
        )

    @cached_property
    def cells(self) -> list[int]:
        """The aligned words of memory that it touches."""
        if self._is_whole:
            return list(self.addresses[..., 0].ravel().tolist())
        return list(np.unique(self.addresses[self.addresses != NOWHERE] & ~3).tolist())

    @cached_property
    def _in_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Which of its bytes are in memory, and where among the bytes of its cells."""
        kept = np.flatnonzero(self.addresses != NOWHERE)
        at = self.addresses.ravel()[kept]
        return kept, 4 * np.searchsorted(self.cells, at & ~3) + (at & 3)

    def read(self, cells: np.ndarray) -> np.ndarray:
        """From traces × cells to traces × words × shares."""
        if not self._is_whole:
            (kept, at), words = self._in_cells, np.zeros((len(cells), self.addresses.size), np.uint8)
            words[:, kept] = np.ascontiguousarray(cells).view(np.uint8)[:, at]
            cells = words.view(np.uint32)
        return cells.reshape(len(cells), *self.addresses.shape[:2])

    def write(self, words: np.ndarray, memory: dict[int, np.ndarray], image: Image) -> None:
        """From traces × (words · shares) into `memory`, which has a value for each trace by address."""
        if not self._is_whole:
            cells = np.empty((len(words), len(self.cells)), np.uint32)
            for number, cell in enumerate(self.cells):
                cells[:, number] = memory.get(cell, int.from_bytes(image.read(cell, 4), "little"))
            kept, at = self._in_cells
            cells.view(np.uint8)[:, at] = np.ascontiguousarray(words).view(np.uint8)[:, kept]
            words = cells
        memory.update(zip(self.cells, words.T, strict=True))


class Variables:
    def __init__(self, manifest: Manifest, memory: MemoryMap, cipher: Cipher, shares: int) -> None:
        self._manifest, self._memory, self._cipher, self._shares = manifest, memory, cipher, shares
        # Modulo a prime, each number has a word to itself.
        self._word_bytes = cipher.word_bytes if cipher.modulus else 4
        self._is_big = manifest.word_order == "big" and not cipher.modulus
        self._word = np.dtype(f"{'>' if cipher.modulus or self._is_big else '<'}u{self._word_bytes}")

    def _within(self, setting: KeyPath, name: str, symbol: Symbol, size: int, parts: str) -> int:
        if 0 < symbol.size < size or not self._memory.is_writable(symbol.address, size):
            raise self._manifest.error(
                setting,
                f"'{name}' has {symbol.size} bytes at {symbol.address:#x}, but must be a writable array "
                f"of {size} bytes or more{parts}",
            )
        return symbol.address

    def word(self, setting: KeyPath, name: str | None) -> int | None:
        """The address of one public word."""
        if not name:
            return None
        if (address := self._within(setting, name, self._memory.variable(setting, name), 4, ".")) % 4:
            raise self._manifest.error(setting, f"'{name}' is not aligned. Declare it as uint32_t.")
        return address

    def random_buffer(self, name: str) -> Place:
        setting = ("randomness", "buffer")
        if not (symbol := self._memory.variable(setting, name)).size:
            raise self._manifest.error(
                setting, f"the ELF file gives no size for '{name}'. Add a .size directive."
            )
        start = self._within(setting, name, symbol, symbol.size, ".")
        at = np.arange(symbol.size + -symbol.size % 4).reshape(-1, 1, 4)
        return Place(np.where(at < symbol.size, start + at, NOWHERE), symbol.size)

    def offsets(self, setting: KeyPath, variable: Variable, size: int, shares: int) -> np.ndarray:
        """As the addresses of a `Place`, for so many shares in one array at 0."""
        if self._cipher.modulus and variable.layout not in ("words", "blocks"):
            raise self._manifest.error((*setting, "layout"), "modulo a prime, it must be words or blocks.")
        byte, share = (
            np.arange(4 * -(-size // self._word_bytes)).reshape(-1, 1, 4),
            np.arange(shares)[:, None],
        )
        # Padding is shared like the rest, where it has room of its own.
        is_padded = self._cipher.modulus or (variable.layout == "words" and shares > 1)
        used = (byte ^ 3 * self._is_big < size) | bool(is_padded)
        if unit := _UNITS.get(variable.layout):
            byte = byte ^ (4 - unit) * self._is_big
        else:
            unit = int(byte[used].max(initial=0)) + 1
        return np.where(used, (byte // unit * shares + share) * unit + byte % unit, NOWHERE)

    def place(self, setting: KeyPath, variable: Variable, size: int) -> Place:
        shares, names = self._shares if variable.shared else 1, variable.symbol or [""]
        if len(names) not in (1, shares):
            raise self._manifest.error(
                (*setting, "symbol"), f"needs one name, or one for each of {shares} shares."
            )
        offsets, parts = self.offsets(setting, variable, size, shares // len(names)), []
        needed = variable.offset + int(offsets.max(initial=NOWHERE)) + 1
        about = (
            f" ({size} bytes in {offsets.shape[1]} shares, laid out in {variable.layout}). Check 'layout' "
            "and 'shared'. For unmasked code, set target.shares to 1."
        )
        for name in names:
            at = (
                self._memory.variable((*setting, "symbol"), name)
                if name
                else self._memory.reserve(setting, needed or 4)
            )
            if variable.length and 0 < at.size < needed:
                raise InputError(
                    f"The buffer '{name}' of {self._manifest.name} holds "
                    f"{at.size // offsets.shape[1]:,} bytes, not {size:,}. Send fewer bytes."
                )
            start = self._within((*setting, "symbol"), name, at, needed, about) + variable.offset
            parts.append(np.where(offsets == NOWHERE, NOWHERE, start + offsets))
        return Place(np.hstack(parts), size, self.word((*setting, "length"), variable.length))

    def probe_place(self, name: str, probe: ProbeSettings) -> Place:
        skipped, size = self._word_bytes * probe.word, self._word_bytes * probe.words
        variable = probe.model_copy(update={"shared": False}) if probe.mask else probe
        whole = self.place(("probes", name), variable, probe.bytes or skipped + size)
        if probe.mask:
            if self._shares != 2 or self._cipher.modulus:
                raise self._manifest.error(
                    ("probes", name, "mask"), "suits only 2 Boolean shares. Remove it."
                )
            mask = self.place(
                ("probes", name, "mask"),
                probe.mask.model_copy(update={"shared": False, "layout": "bytes"}),
                1,
            )
            masks = np.where(whole.addresses == NOWHERE, NOWHERE, mask.addresses.max())
            whole = Place(np.hstack([whole.addresses, masks]), whole.size)
        if probe.bytes and "words" not in probe.model_fields_set:
            size = probe.bytes - skipped
        if not 0 < size <= whole.size - skipped:
            raise self._manifest.error(
                ("probes", name), f"reaches past its {whole.size} bytes. Check 'word' and 'words'."
            )
        return Place(whole.addresses[probe.word :][: -(-size // self._word_bytes)], size)

    def filled(
        self,
        places: Mapping[str, Place],
        values: Mapping[str, Bytes],
        traces: range,
        key: np.uint64 | None,
        image: Image,
    ) -> dict[int, np.ndarray]:
        """By address, the word that it holds in each trace. Without a key, share 0 is the value."""
        count, column, memory = (
            sum(p.addresses.size // 4 for p in places.values()),
            0,
            dict[int, np.ndarray](),
        )
        shared = (
            np.zeros((len(traces), count), np.uint32) if key is None else random_words(key, traces, count)
        )
        for name, place in places.items():
            words, shares, _ = place.addresses.shape
            padded = np.zeros((len(traces), self._word_bytes * words), np.uint8)
            padded[:, : place.size] = values[name]
            mine, column = shared[:, column : column + words * shares], column + words * shares
            self._share(padded.view(self._word), mine.reshape(len(traces), words, shares))
            place.write(mine, memory, image)
        sizes = {place.length_address: place.size for place in places.values() if place.length_address}
        return memory | {address: np.full(len(traces), size, np.uint32) for address, size in sizes.items()}

    def _share(self, words: np.ndarray, shares: np.ndarray) -> None:
        """`shares` comes in random, and is changed in place."""
        if modulus := self._cipher.modulus:
            shares %= modulus  # from 32 bits, so uniform to 3 parts in 10⁸
            shares[..., 0] = (words - shares[..., 1:].sum(axis=2, dtype=np.int64)) % modulus
        else:
            shares[..., 0] = words ^ np.bitwise_xor.reduce(shares[..., 1:], axis=2)

    def as_bytes(self, cells: np.ndarray, place: Place) -> Bytes:
        """Shaped traces × shares × bytes."""
        by_share = place.read(cells).swapaxes(1, 2)
        if self._word_bytes == 1:  # firmware may leave a share unreduced
            by_share = by_share % np.uint32(self._cipher.byte_values)
        return by_share.astype(self._word, order="C").view(np.uint8)[..., : place.size]

    def signals(self, name: str, cells: np.ndarray, place: Place) -> dict[str, Bytes]:
        """What a probe read: one value under its own name, or one for each plane."""
        probe = self._manifest.probes[name]
        if not probe.planes:
            return {name: self.as_bytes(cells, place)}
        by_share = place.read(cells).swapaxes(1, 2).astype("<u4", order="C")
        bits = np.unpackbits(by_share.view(np.uint8), axis=2, bitorder="little")
        kept = bits.reshape(*bits.shape[:2], probe.planes, -1).take(probe.kept_bits, axis=3)
        return {
            plane_name(name, plane): np.packbits(kept[:, :, plane], axis=2) for plane in range(probe.planes)
        }
