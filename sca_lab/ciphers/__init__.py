"""Reference models, vectorised over traces.

>>> get("pyjamask-96").encrypt(bytes(16), bytes(12)).hex()
'6dc2b7fcf6cc7fc93120ea83'
"""

from sca_lab.ciphers.aes import Aes128
from sca_lab.ciphers.base import AttackGraph, Cipher, CpaModel
from sca_lab.ciphers.pyjamask import Pyjamask
from sca_lab.support.errors import InputError, suggest

__all__ = ["AttackGraph", "Cipher", "CpaModel", "get", "names"]

_CIPHERS = {cipher.name: cipher for cipher in (Pyjamask(3), Pyjamask(4), Aes128())}


def names() -> list[str]:
    return list(_CIPHERS)


def get(name: str) -> Cipher:
    if name.lower() not in _CIPHERS:
        raise InputError(f"There is no cipher '{name}'. {suggest(name, _CIPHERS)}")
    return _CIPHERS[name.lower()]
