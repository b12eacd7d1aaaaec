"""Known-answer tests of the reference models and of the emulated firmware."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab import ciphers
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.settings import parse_hex

PLATFORMS = ("python", "cortex-m4")
_MASKINGS = 8  # each vector runs under this many different masks

Vectors = dict[str, np.ndarray]


def kat(
    vectors: str | Path, platform: str = "python", shares: int = 2, variant: str | None = None
) -> dict[str, Any]:
    """Counts of the vectors that passed, failed and were skipped, with the failures and the reasons for
    skipping."""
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
            else _check_firmware(name, rows, shares, variant)
        )
        outcome["passed"] += int(right.sum())
        outcome["failed"] += int((~right).sum())
        outcome["failures"] += [
            {"vector": number, "cipher": name} for number, ok in zip(numbered, right, strict=True) if not ok
        ]
    return outcome


def _implemented(platform: str) -> list[str]:
    from sca_lab.targets.manifest import in_tree

    return ciphers.names() if platform == "python" else list(in_tree())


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
    for field, size in (
        ("key", cipher.key_bytes),
        ("plaintext", cipher.block_bytes),
        ("ciphertext", cipher.block_bytes),
    ):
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
        arrays[field] = np.frombuffer(b"".join(values), np.uint8).reshape(-1, size)
    return arrays


def _check_model(cipher: ciphers.Cipher, rows: Vectors) -> np.ndarray:
    forwards = cipher.encrypt(rows["key"], rows["plaintext"]) == rows["ciphertext"]
    return np.all(forwards & (cipher.decrypt(rows["key"], rows["ciphertext"]) == rows["plaintext"]), axis=1)


def _check_firmware(name: str, rows: Vectors, shares: int, variant: str | None) -> np.ndarray:
    from sca_lab.support.philox import stream_key
    from sca_lab.targets.firmware import Firmware, MaskKeys
    from sca_lab.targets.manifest import for_cipher

    repeated = {field: values.repeat(_MASKINGS, axis=0) for field, values in rows.items()}
    masks = MaskKeys(stream_key(0, "kat", "sharing"), stream_key(0, "kat", "gadgets"))
    response = Firmware(for_cipher(name), shares, variant).run(
        range(len(repeated["key"])), repeated, masks, to_end=True
    )
    return np.all((repeated["ciphertext"] == response.ciphertext).reshape(len(rows["key"]), -1), axis=1)
