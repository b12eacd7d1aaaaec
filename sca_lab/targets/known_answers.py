"""Known-answer tests of the reference models and of the simulated targets."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab import ciphers
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.settings import parse_hex

PLATFORMS = ("python", "cortex-m4", "rtl")
_MASKINGS = 8  # each vector runs under this many different masks

Vectors = dict[str, np.ndarray]


def kat(
    vectors: str | Path, platform: str = "python", shares: int = 2, variant: str | None = None
) -> dict[str, Any]:
    """Counts of the vectors that passed, failed and were skipped, with the failures and the reasons for
    skipping."""
    platform, variant = platform.lower(), variant and variant.lower()
    if platform not in PLATFORMS:
        raise InputError(f"There is no platform '{platform}'. {suggest(platform, PLATFORMS)}")
    outcome: dict[str, Any] = {"passed": 0, "failed": 0, "skipped": 0, "failures": [], "skipped_ciphers": {}}
    for name, numbered in _read(Path(vectors)).items():
        if name not in _implemented(platform):
            outcome["skipped"] += len(numbered)
            outcome["skipped_ciphers"][name] = len(numbered)
            continue
        cipher = ciphers.get(name)
        rows = _as_arrays(vectors, cipher, numbered)
        right = (
            _check_model(cipher, rows)
            if platform == "python"
            else _check_target(name, platform, rows, shares, variant)
        )
        outcome["passed"] += int(right.sum())
        outcome["failed"] += int((~right).sum())
        outcome["failures"] += [
            {"vector": number, "cipher": name} for number, ok in zip(numbered, right, strict=True) if not ok
        ]
    return outcome


def _implemented(platform: str) -> list[str]:
    from sca_lab.targets.platforms import in_tree

    return ciphers.names(gadgets=True) if platform == "python" else list(in_tree(platform))


def _read(path: Path) -> dict[str, dict[int, dict[str, Any]]]:
    """By cipher, then by number from 1."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    listed = _lower_keys(content).get("vectors") if isinstance(content, dict) else content
    if not isinstance(listed, list) or not listed:
        raise InputError(
            f"{path} has no vectors. It needs a list 'vectors', each with cipher, key, plaintext, ciphertext."
        )
    by_cipher: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for number, vector in enumerate(map(_lower_keys, listed), 1):
        if not isinstance(vector.get("cipher"), str):
            raise InputError(f'{path}, vector {number}: it names no cipher. Add "cipher".')
        by_cipher[vector["cipher"].strip().lower()][number] = vector
    return by_cipher


def _lower_keys(content: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in content.items()} if isinstance(content, dict) else {}


def _as_arrays(path: str | Path, cipher: ciphers.Cipher, numbered: dict[int, dict[str, Any]]) -> Vectors:
    arrays = {}
    for field, size in (cipher.input_sizes | {"ciphertext": cipher.block_bytes}).items():
        values = []
        for number, vector in numbered.items():
            try:
                values.append(parse_hex(vector.get(field)))
            except ValueError as error:
                raise InputError(f"{path}, vector {number}, {field}: {error}") from None
            if not isinstance(values[-1], bytes) or len(values[-1]) != size:
                raise InputError(
                    f"{path}, vector {number}: {cipher.name} needs a {field} of {size} bytes in hex."
                )
            if max(values[-1]) >= cipher.byte_values:
                raise InputError(
                    f"{path}, vector {number}, {field}: {cipher.name} takes bytes below "
                    f"{cipher.byte_values:#x}."
                )
        arrays[field] = np.frombuffer(b"".join(values), np.uint8).reshape(-1, size)
    return arrays


def _check_model(cipher: ciphers.Cipher, rows: Vectors) -> np.ndarray:
    forwards = cipher.encrypt(*cipher.inputs_in(rows)) == rows["ciphertext"]
    backwards = cipher.decrypt(rows["key"], rows["ciphertext"], rows.get("tweak")) == rows["plaintext"]
    return np.all(forwards & backwards, axis=1)


def _check_target(name: str, platform: str, rows: Vectors, shares: int, variant: str | None) -> np.ndarray:
    """Without a variant named, a vector must pass in all of them."""
    from sca_lab.targets.platforms import build, for_cipher
    from sca_lab.targets.target import MaskKeys

    repeated = {field: values.repeat(_MASKINGS, axis=0) for field, values in rows.items()}
    manifest, traces = for_cipher(name, platform), range(len(repeated["key"]))
    outputs = [
        build(manifest, shares, each).encrypt(traces, repeated, MaskKeys.of(0, "kat"))
        for each in ([variant] if variant or not manifest.variants else manifest.variants)
    ]
    return np.all(np.equal(outputs, repeated["ciphertext"]).all(axis=0).reshape(len(rows["key"]), -1), axis=1)
