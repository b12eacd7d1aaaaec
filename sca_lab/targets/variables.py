"""Where a manifest's variables lie in the built firmware, and how bytes become their words and shares."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sca_lab.ciphers import Cipher
from sca_lab.ciphers.bits import Bytes, plane_name
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.philox import random_words
from sca_lab.targets.elf import Elf
from sca_lab.targets.manifest import Manifest, ProbeSettings, Variable


class Place(NamedTuple):
    addresses: np.ndarray  # words × shares
    size: int  # in the cipher's bytes
    length_address: int | None  # of the variable that holds the size


class Variables:
    def __init__(self, manifest: Manifest, elf: Elf, cipher: Cipher, shares: int) -> None:
        self._manifest, self._elf, self._cipher, self._shares = manifest, elf, cipher, shares
        # Modulo a prime, each number has a word to itself.
        self._word_bytes = cipher.word_bytes if cipher.modulus else 4
        self._word = np.dtype(
            f"{'>' if cipher.modulus or manifest.word_order == 'big' else '<'}u{self._word_bytes}"
        )

    def _address(self, setting: KeyPath, symbol: str, words: int, shares: int, cure: str = "") -> int:
        if symbol not in self._elf.variables:
            advice = suggest(symbol, (name for name in self._elf.variables if name.isidentifier()))
            raise self._manifest.error(setting, f"no such variable. {advice} It must be global, not static.")
        address, size = self._elf.variables[symbol]
        writable = any(
            region.writable and region.start <= address < region.end for region in self._elf.regions
        )
        if size < 4 * words * shares or address % 4 or not writable:
            raise self._manifest.error(
                setting,
                f"'{symbol}' has {size} bytes at {address:#x}, but must be a writable, word-aligned array "
                f"of {4 * words * shares} bytes or more ({words} words in {shares} shares). {cure}".strip(),
            )
        return address

    def word(self, setting: KeyPath, symbol: str | None) -> int | None:
        """The address of one public word."""
        return self._address(setting, symbol, 1, 1) if symbol else None

    def place(self, setting: KeyPath, variable: Variable, size: int) -> Place:
        words, shares = -(-size // self._word_bytes), self._shares if variable.shared else 1
        buffer = self._elf.variables.get(variable.symbol)
        if variable.length and buffer and buffer.size < 4 * words * shares:
            raise InputError(
                f"The buffer '{variable.symbol}' of {self._manifest.name} holds "
                f"{buffer.size // shares:,} bytes, not {size:,}. Send fewer bytes."
            )
        cure = "For unmasked code, set target.shares to 1."
        address = self._address((*setting, "symbol"), variable.symbol, words, shares, cure)
        addresses = address + 4 * np.arange(words * shares).reshape(words, shares)
        return Place(addresses, size, self.word((*setting, "length"), variable.length))

    def probe_place(self, name: str, probe: ProbeSettings) -> Place:
        whole = self.place(("probes", name), probe, self._word_bytes * (probe.word + probe.words))
        return Place(whole.addresses[probe.word :], self._word_bytes * probe.words, None)

    def filled(
        self, places: Mapping[str, Place], values: Mapping[str, Bytes], traces: range, key: np.uint64 | None
    ) -> tuple[list[int], np.ndarray]:
        """Addresses, and the word that each holds in each trace. Without a key, share 0 is the value."""
        addresses = np.concatenate([place.addresses.ravel() for place in places.values()]).tolist()
        shape = len(traces), len(addresses)
        shared = np.zeros(shape, np.uint32) if key is None else random_words(key, traces, len(addresses))
        column = 0
        for name, (at, size, _) in places.items():
            padded = np.zeros((len(traces), self._word_bytes * len(at)), np.uint8)
            padded[:, :size] = values[name]
            self._share(
                padded.view(self._word), shared[:, column : column + at.size].reshape(shape[0], *at.shape)
            )
            column += at.size
        lengths = {place.length_address: place.size for place in places.values() if place.length_address}
        sizes = np.tile(np.array(list(lengths.values()), np.uint32), (len(traces), 1))
        return [*addresses, *lengths], np.hstack([shared, sizes])

    def _share(self, words: np.ndarray, shares: np.ndarray) -> None:
        """`shares` comes in random, and is changed in place."""
        if modulus := self._cipher.modulus:
            shares %= modulus  # from 32 bits, so uniform to 3 parts in 10⁸
            shares[..., 0] = (words - shares[..., 1:].sum(axis=2, dtype=np.int64)) % modulus
        else:
            shares[..., 0] = words ^ np.bitwise_xor.reduce(shares[..., 1:], axis=2)

    def as_bytes(self, words: np.ndarray, place: Place) -> Bytes:
        """Shaped traces × shares × bytes."""
        by_share = words.reshape(len(words), *place.addresses.shape).swapaxes(1, 2)
        if self._word_bytes == 1:  # firmware may leave a share unreduced
            by_share = by_share % np.uint32(self._cipher.byte_values)
        return by_share.astype(self._word, order="C").view(np.uint8)[..., : place.size]

    def signals(self, name: str, words: np.ndarray, place: Place) -> dict[str, Bytes]:
        """What a probe read: one value under its own name, or one for each plane."""
        probe = self._manifest.probes[name]
        if not probe.planes:
            return {name: self.as_bytes(words, place)}
        by_share = words.reshape(len(words), *place.addresses.shape).swapaxes(1, 2).astype("<u4", order="C")
        bits = np.unpackbits(by_share.view(np.uint8), axis=2, bitorder="little")
        kept = bits.reshape(*bits.shape[:2], probe.planes, -1).take(probe.kept_bits, axis=3)
        return {
            plane_name(name, plane): np.packbits(kept[:, :, plane], axis=2) for plane in range(probe.planes)
        }
