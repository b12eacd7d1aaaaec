"""Reference models from outside the lab: a Python file, or an installed package's entry point."""

import hashlib
import inspect
import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from sca_lab.ciphers.base import Cipher
from sca_lab.ciphers.user_cipher import users_code
from sca_lab.support.errors import InputError, suggest


def _instance(found: Any, origin: str, source: bytes) -> Cipher:
    with users_code(origin):
        cipher = found() if isinstance(found, type) else found
    if not isinstance(cipher, Cipher):
        raise InputError(f"{origin} is not a cipher. Make it a subclass of sca_lab.ciphers.UserCipher.")
    for name, kind in (("name", str), ("key_bytes", int), ("block_bytes", int)):
        if not (isinstance(value := getattr(cipher, name, None), kind) and value):
            keyless = " For a target without a key, name no cipher, and give it 'vectors'." * (
                name == "key_bytes"
            )
            raise InputError(f"The cipher of {origin} has no '{name}'. Set it in the class.{keyless}")
    cipher.source_sha256 = hashlib.sha256(source).hexdigest()
    return cipher


@cache
def _defined_by(path: Path, source: bytes, chosen: str) -> Cipher:
    module = ModuleType(f"sca_lab_user_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with users_code(path.name):
        exec(compile(source, path, "exec"), vars(module))  # not imported, which could run stale bytecode
    classes = {
        name: item
        for name, item in vars(module).items()
        if isinstance(item, type) and issubclass(item, Cipher) and item.__module__ == module.__name__
    }
    if not classes:
        raise InputError(f"{path} defines no cipher. Add a subclass of sca_lab.ciphers.UserCipher.")
    if (name := chosen or (len(classes) == 1 and next(iter(classes)))) not in classes:
        raise InputError(f"Name one class, as in {path.name}:CLASS. {suggest(chosen, classes)}")
    return _instance(classes[str(name)], path.name, source)


def from_file(path: Path, chosen: str) -> Cipher:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    return _defined_by(path.resolve(), path.read_bytes(), chosen)


def installed() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group="sca_lab.ciphers")}


@cache
def from_entry_point(point: EntryPoint) -> Cipher:
    with users_code(f"The entry point {point.name}"):
        found = point.load()
        source = Path(inspect.getfile(sys.modules[point.module])).read_bytes()
    return _instance(found, f"The entry point {point.name}", source)
