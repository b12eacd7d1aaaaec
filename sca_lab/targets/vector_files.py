"""Reading files of known-answer vectors."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sca_lab import ciphers
from sca_lab.ciphers import primates
from sca_lab.ciphers.bits import Bytes
from sca_lab.support.errors import InputError
from sca_lab.support.settings import parse_hex


class Vector(NamedTuple):
    """`cipher` has this vector's lengths; it is None for a cipher that the lab does not know."""

    number: int
    name: str
    cipher: ciphers.Cipher | None
    # A permutation's input is its "ciphertext", and its result the "permuted".
    fields: dict[str, Bytes]
    permutation: str | None = None


def read_vectors(path: Path) -> Iterator[Vector]:
    """Those of the list 'vectors', then of any other lists of vectors, numbered from 1 throughout."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    lists = _lower_keys(content) if isinstance(content, dict) else {"vectors": content}
    listed = [("vectors", entry) for entry in _as_list(lists.pop("vectors", None))] + [
        (section, entry)
        for section, entries in lists.items()
        for entry in _as_list(entries)
        if {"cipher", "permutation"} & _lower_keys(entry).keys()
    ]
    if not listed:
        raise InputError(
            f"{path} has no vectors. It needs a list 'vectors', each with cipher, key, plaintext, ciphertext."
        )
    for number, (section, entry) in enumerate(listed, 1):
        try:
            yield _vector(number, section, _lower_keys(entry))
        except ValueError as error:
            separator = ", " if isinstance(error, _BadField) else ": "
            raise InputError(f"{path}, vector {number}{separator}{error}") from None


class _BadField(ValueError):
    """Its message starts with the field's name."""


def _as_list(content: Any) -> list[Any]:
    return content if isinstance(content, list) else []


def _lower_keys(content: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in content.items()} if isinstance(content, dict) else {}


def _field(entry: dict[str, Any], name: str) -> Bytes:
    try:
        value = parse_hex(entry.get(name))
    except ValueError as error:
        raise _BadField(f"{name}: {error}") from None
    if not isinstance(value, bytes):
        raise _BadField(f"{name}: it is missing, or not text. Give it in hex.")
    return np.frombuffer(value, np.uint8)[None]


def _vector(number: int, section: str, entry: dict[str, Any]) -> Vector:
    if "permutation" in entry:
        return _permutation_vector(number, entry)
    if not isinstance(entry.get("cipher"), str):
        raise ValueError('it names no cipher. Add "cipher".')
    name = entry["cipher"].strip().lower()
    if name not in ciphers.names(gadgets=True):
        return Vector(number, name, None, {})
    cipher = ciphers.get(name)
    if isinstance(cipher, ciphers.Mode):
        cipher = cipher.sized(_field(entry, "plaintext").size, _field({"ad": ""} | entry, "ad").size)
    if section == "ape_bs_long_nonce" and name.startswith(
        "ape-bs"
    ):  # the one length that its author's code takes
        cipher = copy.copy(cipher)
        cipher.nonce_bytes = 30
    fields = {field: _field(entry, field) for field in (*cipher.input_sizes, "ciphertext")}
    return Vector(number, name, cipher, cipher.rows(fields))


def _permutation_vector(number: int, entry: dict[str, Any]) -> Vector:
    """Its states have one byte for each element."""
    name, permutation = f"primate-{entry.get('level')}", str(entry["permutation"]).strip().lower()
    if name not in ciphers.names() or permutation not in primates.PERMUTATIONS:
        raise ValueError(f"it needs a level of 80 or 120, and one of {', '.join(primates.PERMUTATIONS)}.")
    cipher, fields = ciphers.get(name), {}
    for field, given in (("ciphertext", "input"), ("permuted", "output")):
        elements, count = _field(entry, given), 8 * cipher.block_bytes // primates.ROW_BYTES
        if elements.size != count or elements.max() > 31:
            raise _BadField(f"{given}: {name} needs {count} bytes below 0x20.")
        fields[field] = primates.from_rows(elements.reshape(1, -1, 8))
    return Vector(number, name, cipher, fields, permutation)
