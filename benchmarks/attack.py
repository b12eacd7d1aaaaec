"""LDA and belief propagation over three shares mod 127, against the script that a SCALib user would write."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scalib.attacks import BPState, FactorGraph
from scalib.metrics import SNR
from scalib.modeling import Lda, LdaAcc

from benchmarks.timing import Side, compare
from sca_lab import ciphers
from sca_lab.ciphers.bits import hamming_weight
from sca_lab.sasca import profiled_attack
from sca_lab.sasca.attack import AttackSettings
from sca_lab.traces.batch import ArraySource

P, SHARES, KEY, POINTS, DIMENSIONS = 127, 3, 77, 4, 2
BATCH = 10_000  # what SCALib propagates fastest


def traces_of(count: int, names: list[str], key: int | None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each share leaks its weight at POINTS samples."""
    rng = np.random.default_rng(count)
    fields = {name: rng.integers(0, P, (count, 2), np.uint8) for name in ("plaintext", "key")}
    fields["key"] = fields["key"] if key is None else np.full_like(fields["key"], key)
    values = ciphers.get("square-gadget").intermediates(**fields)
    for name in names:
        shares = rng.integers(0, P, (count, SHARES, 1))
        shares[:, 0] = (values[name] - shares[:, 1:].sum(axis=1)) % P
        fields[f"probe_{name}"] = shares.astype(np.uint8)
    weights = np.hstack([hamming_weight(fields[f"probe_{name}"][..., 0]) for name in names]).repeat(
        POINTS, axis=1
    )
    return (32 * (weights + rng.normal(0, 1.5, weights.shape))).astype(np.int16), fields


def with_scalib(names: list[str], profiling: tuple, attack: tuple) -> None:
    labels = np.hstack([profiling[1][f"probe_{name}"][..., 0] for name in names]).astype(np.uint16)
    snr = SNR(P)
    snr.fit_u(profiling[0], labels)
    sums = LdaAcc(P, np.argsort(-snr.get_snr(), axis=1)[:, :POINTS].tolist())
    sums.fit_u(profiling[0], labels)
    lda, variables = Lda(sums, DIMENSIONS), [f"{name}{share}" for name in names for share in range(SHARES)]
    rules = ["x = k + p", *(f"{name} = {name}0 + {name}1 + {name}2" for name in names)]
    rules += ["square = squares[x]"] * ("square" in names)
    declared = "".join(f"VAR MULTI {name}\n" for name in (*names, *variables))
    text = f"NC {P}\nTABLE squares\nVAR SINGLE k\nPUB MULTI p\n{declared}" + "".join(
        f"PROPERTY {rule}\n" for rule in rules
    )
    graph, scores = FactorGraph(text, {"squares": (np.arange(P) ** 2 % P).astype(np.uint32)}), np.zeros(P)
    for first in range(0, len(attack[0]), BATCH):
        rows = slice(first, first + BATCH)
        state = BPState(graph, BATCH, {"p": attack[1]["plaintext"][rows, 0].astype(np.uint32)})
        for variable, evidence in zip(variables, lda.predict_proba(attack[0][rows]), strict=True):
            state.set_evidence(variable, evidence)
        state.bp_acyclic("k")
        scores += np.log(state.get_distribution("k") + 1e-300)
    assert scores.argmax() == KEY


def with_ours(profiling: tuple, attack: tuple) -> None:
    """It also draws the curve of rank against traces."""
    settings = AttackSettings(points=POINTS, dimensions=DIMENSIONS)
    result = profiled_attack(
        ArraySource(*profiling), ArraySource(*attack), ciphers.get("square-gadget"), settings
    )
    assert result["log2_key_rank"] == 0


def run() -> Iterator[str]:
    for names, counts in (
        (["x"], (100_000, 500_000)),
        (["x", "square"], (100_000, 200_000)),
        (["x"], (20_000, 20_000)),
    ):
        data = traces_of(counts[0], names, None), traces_of(counts[1], names, KEY)
        ours, peer = (
            Side("ours", partial(with_ours, *data), counts[1]),
            Side("SCALib", partial(with_scalib, names, *data), counts[1]),
        )
        yield compare(
            f"{' and '.join(names)}, {counts[0]:,} + {counts[1]:,} traces", ours, peer, 2, 2, "traces"
        )
