"""The designs in data/designs, with reference models of what they compute."""

import shutil
from pathlib import Path

import numpy as np

from sca_lab import ciphers
from sca_lab.ciphers.block import BlockCipher
from sca_lab.simulation.gates.planes import to_words
from sca_lab.targets.answers import random_inputs
from sca_lab.targets.platforms import read_manifest
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.target import MaskKeys

DESIGNS = Path(__file__).parents[1] / "data" / "designs"
MASKS, TRACE = MaskKeys.of(1, "oracle"), range(1)
LEAD = 2  # cycles of reset


class Function(BlockCipher):
    rounds = 1

    def __init__(self, name, size, function):
        self.name, self.key_bytes, self.block_bytes, self._function = name, size, size, function

    def _encrypt(self, key, block):
        return self._function(key, block)

    def _decrypt(self, key, block):
        raise NotImplementedError

    def _intermediates(self, key, block):
        return {"text": block}


def chi(x):
    x = x & 31
    return (x ^ ~(x >> 1 | x << 4) & (x >> 2 | x << 3)) & 31


def register_models(monkeypatch):
    models = [
        Function("double-chi", 1, lambda key, text: chi(chi(key ^ text))),
        Function("and-1", 1, lambda key, text: key & text & 1),
        Function("and-4", 1, lambda key, text: key & text & 15),
        Function("and-64", 8, np.bitwise_and),
        Function("and-128", 16, np.bitwise_and),
    ]
    for model in models:
        monkeypatch.setitem(ciphers._MODELS, model.name, model)


def design(name, *edits):
    """The manifest of a copy. Each edit is (suffix of the design's file, old, new)."""
    shutil.copytree(DESIGNS, "designs", dirs_exist_ok=True)
    for suffix, old, new in edits:
        path = Path("designs", suffix if "." in suffix else f"{name}.{suffix}")
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    return str(Path("designs", f"{name}.yaml").absolute())


def built(name, *edits):
    manifest = read_manifest(Path(design(name, *edits)))
    return Circuit(manifest, manifest.default_shares)


def shares_of(circuit):
    """Of one trace: each input's shares, as bytes."""
    shares = circuit.ports.shares(TRACE, random_inputs(circuit.cipher, 1), MASKS)
    return {name: [bytes(row) for row in rows.reshape(circuit.shares, -1)] for name, rows in shares.items()}


def waves(circuit, names):
    """Of the same trace: each signal's value in each cycle from the reset to the window's end."""
    signals, cycles = (
        {s.name: s.nets for s in circuit.netlist.signals},
        np.arange(-LEAD, circuit.cycles(None).stop),
    )
    stimulus, found = circuit.ports.stimulus(TRACE, random_inputs(circuit.cipher, 1), MASKS), {}
    for name in names:
        nets = signals[name]
        _, seen = circuit._plain.run(
            stimulus, TRACE, range(0), cycles.repeat(len(nets)), np.tile(nets, len(cycles))
        )
        rows = to_words(seen, 1, TRACE).reshape(len(cycles), -1).tolist()
        found[name] = [sum(bit << at for at, bit in enumerate(row)) for row in rows]
    return found
