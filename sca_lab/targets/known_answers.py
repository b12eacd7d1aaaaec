"""Known-answer tests of the reference models and of the simulated targets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab import ciphers
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.support.errors import InputError, suggest
from sca_lab.targets.vector_files import Vector, read_vectors

PLATFORMS = ("python", "cortex-m4", "rtl")
_MASKINGS = 8  # each vector runs under this many different masks


class _Model:
    """The three questions that vectors put, here to the reference model."""

    maskings = 1

    def encrypt(self, cipher: ciphers.Cipher, rows: Fields) -> Bytes:
        return np.asarray(cipher.encrypt(*cipher.inputs_in(rows)))

    def decrypt(self, cipher: ciphers.Cipher, rows: Fields) -> tuple[Bytes, np.ndarray] | None:
        """What comes out, and how much of it counts; −1 for a refusal. None if it cannot decrypt."""
        if "plaintext" not in rows:
            return None
        arguments = cipher.inputs_in({**rows, "plaintext": rows["ciphertext"]})
        if isinstance(cipher, ciphers.Mode):
            return cipher.open(*arguments)
        return cipher.decrypt(*arguments), np.full(len(rows["key"]), cipher.block_bytes)

    def permute(self, cipher: Any, rows: Fields, name: str) -> Bytes:
        return np.asarray(cipher.permute(rows["ciphertext"], name))


class _Built(_Model):
    maskings = _MASKINGS

    def __init__(self, target: Any) -> None:
        from sca_lab.targets.target import MaskKeys

        self._target, self._masks = target, MaskKeys.of(0, "kat")
        self._is_firmware = target.manifest.platform != "rtl"

    def _run(self, operation: str, cipher: ciphers.Cipher, rows: Fields) -> tuple[Bytes, np.ndarray]:
        count, size = rows["ciphertext"].shape
        response = self._target.doing(operation, cipher, size).run(
            range(count), rows, self._masks, to_end=True
        )
        return response.output, response.lengths

    def encrypt(self, cipher: ciphers.Cipher, rows: Fields) -> Bytes:
        if not self._is_firmware:
            return np.asarray(self._target.encrypt(range(len(rows["key"])), rows, self._masks))
        output, lengths = self._run("encrypt", cipher, rows)
        return output if (lengths == output.shape[1]).all() else output[:, :0]

    def decrypt(self, cipher: ciphers.Cipher, rows: Fields) -> tuple[Bytes, np.ndarray] | None:
        decrypts = self._is_firmware and "decrypt" in self._target.manifest.operations
        return self._run("decrypt", cipher, rows) if decrypts else None

    def permute(self, cipher: Any, rows: Fields, name: str) -> Bytes:
        return self._run(name, cipher, rows)[0]


def kat(
    vectors: str | Path, platform: str = "python", shares: int = 2, variant: str | None = None
) -> dict[str, Any]:
    """Counts of the vectors that passed, failed and were skipped, with the failures and the reasons for
    skipping."""
    platform, variant = platform.lower(), variant and variant.lower()
    if platform not in PLATFORMS:
        raise InputError(f"There is no platform '{platform}'. {suggest(platform, PLATFORMS)}")
    by_cipher: dict[str, list[Vector]] = defaultdict(list)
    for vector in read_vectors(Path(vectors)):
        by_cipher[vector.name].append(vector)
    known = _implemented(platform)
    skipped = {name: len(listed) for name, listed in by_cipher.items() if name not in known}
    failed: dict[int, str] = {}
    for name in by_cipher.keys() - skipped.keys():
        for subject in _subjects(name, platform, shares, variant):
            failed |= dict.fromkeys(_failures(subject, by_cipher[name]), name)
    return {
        "passed": sum(map(len, by_cipher.values())) - len(failed) - sum(skipped.values()),
        "failed": len(failed),
        "skipped": sum(skipped.values()),
        "failures": [{"vector": number, "cipher": failed[number]} for number in sorted(failed)],
        "skipped_ciphers": skipped,
    }


def _implemented(platform: str) -> list[str]:
    from sca_lab.targets.platforms import in_tree

    return ciphers.names(gadgets=True) if platform == "python" else list(in_tree(platform))


def _subjects(name: str, platform: str, shares: int, variant: str | None) -> Iterator[_Model]:
    """Without a variant named, a vector must pass in all of them."""
    from sca_lab.targets.platforms import build, for_cipher

    if platform == "python":
        yield _Model()
        return
    manifest = for_cipher(name, platform)
    for each in [variant] if variant or not manifest.variants else manifest.variants:
        yield _Built(build(manifest, shares, each))


def _failures(subject: _Model, vectors: Sequence[Vector]) -> Iterator[int]:
    """Vectors of the same shape run together."""
    alike: dict[Any, list[Vector]] = defaultdict(list)
    for vector in vectors:
        alike[vector.permutation, *((name, row.size) for name, row in vector.fields.items())].append(vector)
    for first, *others in alike.values():
        assert first.cipher
        rows = {
            name: np.vstack([vector.fields[name] for vector in (first, *others)]).repeat(
                subject.maskings, axis=0
            )
            for name in first.fields
        }
        if first.permutation:
            right = _equal(subject.permute(first.cipher, rows, first.permutation), rows["permuted"])
        else:
            right = _equal(subject.encrypt(first.cipher, rows), rows["ciphertext"])
            right &= _decrypts(subject, first.cipher, rows)
        passed = np.asarray(right.reshape(-1, subject.maskings).all(axis=1))
        yield from (vector.number for vector, ok in zip((first, *others), passed, strict=True) if not ok)


def _equal(answers: Bytes, expected: Bytes) -> np.ndarray:
    return (
        (answers == expected).all(axis=1)
        if answers.shape == expected.shape
        else np.zeros(len(expected), bool)
    )


def _decrypts(subject: _Model, cipher: ciphers.Cipher, rows: Fields) -> np.ndarray:
    """With one bit of its tag changed, first or last, each must also be refused, and release nothing."""
    count, size = rows["ciphertext"].shape
    forged = 2 if 0 < cipher.tag_bytes <= size else 0
    tries = {name: np.tile(values, (1 + forged, 1)) for name, values in rows.items()}
    for number, (at, bit) in enumerate([(-cipher.tag_bytes, 0x80), (-1, 0x01)][:forged], 1):
        tries["ciphertext"][number * count : (number + 1) * count, at] ^= bit
    if (answer := subject.decrypt(cipher, tries)) is None:
        return np.ones(count, bool)
    (output, lengths), size = answer, rows["plaintext"].shape[1]
    right = _equal(output[:count, :size], rows["plaintext"]) & (lengths[:count] == size)
    refused = (lengths[count:] < 0) & ~output[count:].any(axis=1)
    return right & refused.reshape(forged, count).all(axis=0)
