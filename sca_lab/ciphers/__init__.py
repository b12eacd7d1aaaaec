"""Reference models, vectorised over traces.

>>> get("pyjamask-96").encrypt(bytes(16), bytes(12)).hex()
'6dc2b7fcf6cc7fc93120ea83'
"""

from sca_lab.ciphers.aes import Aes128
from sca_lab.ciphers.base import AttackGraph, Cipher, CpaModel
from sca_lab.ciphers.gadgets import AndGadget, SquareGadget
from sca_lab.ciphers.pyjamask import Pyjamask
from sca_lab.ciphers.skinny import Skinny
from sca_lab.ciphers.small_psquare import SmallPSquare
from sca_lab.support.errors import InputError, suggest

__all__ = ["AttackGraph", "Cipher", "CpaModel", "get", "names"]

_CIPHERS = (Pyjamask(3), Pyjamask(4), Aes128(), *map(SmallPSquare, range(3)), *map(Skinny, range(3)))
_MODELS = {model.name: model for model in (*_CIPHERS, AndGadget(), SquareGadget())}


def names(gadgets: bool = False) -> list[str]:
    """With `gadgets`, also the one-gadget ciphers that put a gadget under test."""
    return list(_MODELS) if gadgets else [cipher.name for cipher in _CIPHERS]


def get(name: str) -> Cipher:
    if name.lower() not in _MODELS:
        raise InputError(f"There is no cipher '{name}'. {suggest(name, _MODELS)}")
    return _MODELS[name.lower()]
