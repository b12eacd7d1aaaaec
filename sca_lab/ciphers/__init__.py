"""Reference models, vectorised over traces.

>>> get("pyjamask-96").encrypt(bytes(16), bytes(12)).hex()
'6dc2b7fcf6cc7fc93120ea83'
"""

import re
from pathlib import Path

from sca_lab.ciphers import loading
from sca_lab.ciphers.aes import Aes128
from sca_lab.ciphers.base import Cipher
from sca_lab.ciphers.gadgets import AndGadget, SquareGadget
from sca_lab.ciphers.graph import AttackGraph, CpaModel
from sca_lab.ciphers.ls_designs import Fantomas, Robin, RobinStar
from sca_lab.ciphers.mid_psquare import MidPSquare
from sca_lab.ciphers.modes.base import Mode
from sca_lab.ciphers.modes.ocb import Ocb
from sca_lab.ciphers.modes.primates import Ape, Gibbon, Hanuman
from sca_lab.ciphers.modes.unauthenticated import Cbc, Ctr
from sca_lab.ciphers.noekeon import Noekeon
from sca_lab.ciphers.primates import Primate
from sca_lab.ciphers.pyjamask import Pyjamask
from sca_lab.ciphers.skinny import Skinny
from sca_lab.ciphers.small_psquare import SmallPSquare
from sca_lab.ciphers.user_cipher import UserCipher
from sca_lab.support.errors import InputError, suggest

__all__ = ["AttackGraph", "Cipher", "CpaModel", "Mode", "UserCipher", "get", "names"]

_PYJAMASKS, _LS_DESIGNS = (Pyjamask(3), Pyjamask(4)), (Fantomas(), Robin(), RobinStar())
_CIPHERS: tuple[Cipher, ...] = (
    *_PYJAMASKS,
    *_LS_DESIGNS,
    *map(Primate, (80, 120)),
    *map(SmallPSquare, range(3)),
    *map(MidPSquare, range(3)),
    Aes128(),
    *map(Skinny, range(3)),
    *map(Noekeon, (False, True)),
    *map(Ocb, _PYJAMASKS),
    *(mode(primitive) for primitive in _LS_DESIGNS for mode in (Cbc, Ctr)),
    *(mode(level, lanes) for mode in (Ape, Hanuman, Gibbon) for lanes in (1, 8) for level in (80, 120)),
)
_MODELS = {model.name: model for model in (*_CIPHERS, AndGadget(), SquareGadget())}


def names(gadgets: bool = False) -> list[str]:
    """With `gadgets`, also the one-gadget ciphers that put a gadget under test."""
    return list(_MODELS) if gadgets else [cipher.name for cipher in _CIPHERS]


def get(name: str, folder: Path = Path()) -> Cipher:
    """A shipped or an installed cipher, or the one in `FILE.py` or `FILE.py:CLASS`, relative to `folder`."""
    if name.lower() in _MODELS:
        return _MODELS[name.lower()]
    if own := re.fullmatch(r"(.+\.py)(?::(\w+))?", name, re.IGNORECASE):
        return loading.from_file(folder / own[1], own[2] or "")
    if name.lower() not in (installed := loading.installed()):
        raise InputError(f"There is no cipher '{name}'. {suggest(name, [*_MODELS, *installed])}")
    return loading.from_entry_point(installed[name.lower()])
