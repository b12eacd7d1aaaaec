"""Known-answer tests of the reference models and of the simulated targets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab import ciphers
from sca_lab.support.errors import InputError, suggest
from sca_lab.targets.answers import Built, Model, decrypts, equal_rows
from sca_lab.targets.fpga.boards import board_named
from sca_lab.targets.platforms import build, for_cipher, in_tree
from sca_lab.targets.vector_files import Vector, read_vectors

PLATFORMS = ("python", "cortex-m4", "rtl")


def kat(
    vectors: str | Path,
    platform: str | None = None,
    shares: int = 2,
    variant: str | None = None,
    board: str | None = None,
) -> dict[str, Any]:
    """Counts of the vectors that passed, failed and were skipped, with the failures and the reasons for
    skipping. With a `board`, they go over the serial pins of the netlist that is mapped for it."""
    platform, variant = (platform or ("rtl" if board else "python")).lower(), variant and variant.lower()
    if platform not in PLATFORMS:
        raise InputError(f"There is no platform '{platform}'. {suggest(platform, PLATFORMS)}")
    board = board and board_named(board, platform, ice40_only=True)
    by_cipher: dict[str, list[Vector]] = defaultdict(list)
    skipped: Counter[str] = Counter()
    known = _implemented(platform)
    for vector in read_vectors(Path(vectors)):
        if vector.name not in known:
            skipped[vector.name] += 1
        elif platform == "rtl" and not _in_hardware(vector, board):
            skipped[f"{vector.name} {vector.permutation}"] += 1
        else:
            by_cipher[vector.name].append(vector)
    failed: dict[int, str] = {}
    variants: dict[str, list[str]] = {name: [] for name in by_cipher}
    for name, listed in by_cipher.items():
        for subject in _subjects(name, platform, shares, variant, board):
            variants[name] += filter(None, [subject.variant])
            failed |= dict.fromkeys(_failures(subject, listed), name)
    return {
        "passed": sum(map(len, by_cipher.values())) - len(failed),
        "failed": len(failed),
        "skipped": skipped.total(),
        "failures": [{"vector": number, "cipher": failed[number]} for number in sorted(failed)],
        "skipped_ciphers": dict(skipped),
        "variants": {name: tried for name, tried in variants.items() if tried},
    }


def _implemented(platform: str) -> list[str]:
    return ciphers.names(gadgets=True) if platform == "python" else list(in_tree(platform))


def _in_hardware(vector: Vector, board: str | None) -> bool:
    """A bitstream holds only the first permutation."""
    if vector.permutation in (None, "p1"):
        return True
    return not board and vector.permutation in for_cipher(vector.name, "rtl").permutations


def _subjects(
    name: str, platform: str, shares: int, variant: str | None, board: str | None
) -> Iterator[Model]:
    """Without a variant named, a vector must pass in all of them, or in the one that fits the board."""
    if platform == "python":
        yield Model()
        return
    manifest = for_cipher(name, platform)
    if board:
        from sca_lab.targets.fpga.fitting import fitting
        from sca_lab.targets.fpga.link import SimulatedBoard

        built = fitting(manifest, shares, variant)
        yield Built(SimulatedBoard(built.circuit, built.mapped))
        return
    for each in [variant] if variant or not manifest.variants else manifest.variants:
        yield Built(build(manifest, shares, each))


def _failures(subject: Model, vectors: Sequence[Vector]) -> Iterator[int]:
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
            right = equal_rows(subject.permute(first.cipher, rows, first.permutation), rows["permuted"])
        else:
            right = equal_rows(subject.encrypt(first.cipher, rows), rows["ciphertext"])
            right &= decrypts(subject, first.cipher, rows)
        passed = np.asarray(right.reshape(-1, subject.maskings).all(axis=1))
        yield from (vector.number for vector, ok in zip((first, *others), passed, strict=True) if not ok)
