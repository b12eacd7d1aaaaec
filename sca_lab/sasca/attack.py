"""The profiled attack: points of interest by SNR, LDA, belief propagation, and key rank against traces."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sca_lab.ciphers import AttackGraph, Cipher
from sca_lab.ciphers.base import Bytes, slices
from sca_lab.sasca import propagation
from sca_lab.sasca.lda import Lda
from sca_lab.sasca.rank import key_rank, word_ranks
from sca_lab.sasca.signals import Signal
from sca_lab.sasca.snr import MAX_POINTS, Survey, survey
from sca_lab.stats.accumulator import Bundle, Totals
from sca_lab.stats.scan import Scan, growth_counts
from sca_lab.stats.summary import holds_from, rounded
from sca_lab.support.errors import InputError
from sca_lab.support.settings import Settings
from sca_lab.support.threads import ordered_map, split
from sca_lab.traces.batch import Batch, TraceSource

_SIGNIFICANT = 5  # standard deviations above the SNR of noise
_CURVE_ACCURACY_BITS = 3  # the final rank is bounded to 1 bit
_TILE_VALUES = 1 << 16  # of one intermediate's evidence at a time, so that it stays in the cache


class AttackSettings(Settings):
    points: int = Field(24, ge=1, le=MAX_POINTS)
    dimensions: int = Field(4, ge=1, le=MAX_POINTS)
    repeats: int = Field(5, ge=1, le=1000)


@dataclass(frozen=True)
class _Model:
    """The templates of one intermediate, for all bytes of all its shares."""

    signal: Signal
    points: np.ndarray  # bytes × points: sample numbers
    weights: np.ndarray  # bytes × (slices · values) × points
    bias: np.ndarray  # bytes × (slices · values) × 1


def fixed_key(source: TraceSource, purpose: str) -> Bytes:
    """The one key of an attack set, as one row."""
    source.require(["key"], purpose)
    key = source.read(range(1), range(0), ["key"]).fields["key"]
    if any((fields["key"] != key).any() for fields in source.field_batches(["key"])):
        raise InputError(f"{purpose} needs one fixed key, but the key changes within {source.name}.")
    return key


def profiled_attack(
    profiling: TraceSource,
    attack: TraceSource,
    cipher: Cipher,
    settings: AttackSettings | None = None,
    snr: Survey | None = None,
    save_in: Path | None = None,
) -> dict[str, Any]:
    """The `sasca` part of results.json. `snr` is the survey of the profiling set, if there is one already."""
    settings, graph = settings or AttackSettings(), cipher.attack_graph()
    attack.require(["plaintext"], "The profiled attack")
    key = fixed_key(attack, "The profiled attack")
    cipher.intermediates(
        key, attack.read(range(1), range(0), ["plaintext"]).fields["plaintext"]
    )  # checks sizes
    key_words = graph.key_words(key)[0]
    snr = snr or survey(profiling, cipher, save_in=save_in)
    signals = [
        s
        for s in snr.signals.items
        if s.name in graph.tables and s.size * 8 == len(key_words) * graph.slice_bits
    ]
    if not signals:
        raise InputError(
            f"{profiling.name} has no known values to profile. It needs its keys and plaintexts, or probes "
            f"named after {cipher.name}'s intermediates: {', '.join(graph.tables)}."
        )
    usable = min(source.shared_by_all(range(source.n_samples)).stop for source in (profiling, attack))
    points = {
        column: _points_of_interest(snr, column, usable, settings.points)
        for s in signals
        for column in s.columns
    }
    models = _profile(profiling, snr, signals, points, graph, settings, save_in)

    counts = growth_counts(attack.n_traces, first=1, per_decade=5)
    # Each attack has traces of its own, so fewer attacks are averaged as the count nears the whole set.
    spans = [
        [(n * run, n * (run + 1)) for run in range(min(settings.repeats, attack.n_traces // n))]
        for n in counts
    ]
    cuts = sorted({stop for runs in spans for _, stop in runs})
    samples = range(min(int(m.points.min()) for m in models), max(int(m.points.max()) for m in models) + 1)
    scan = Scan(
        "Attack",
        attack,
        Totals,
        lambda total, batch: total.update(scores=_score(batch, graph, models)),
        samples,
        ["plaintext"],
    )
    identity = (
        [profiling.provenance, profiling.n_traces, cipher.name, settings.model_dump()] if save_in else None
    )
    sums = dict(zip(cuts, scan.run(cuts, lambda total: total["scores"], save_in, identity)[1], strict=True))
    scores = [np.array([sums[stop] - sums.get(start, 0) for start, stop in runs]) for runs in spans]
    return {
        "origin": attack.origin,
        "profiling_traces": profiling.n_traces,
        "traces": attack.n_traces,
        "order": min(signal.shares for signal in signals),
        "profiled": snr.signals.kind,
        "intermediates": [signal.name for signal in signals],
        "attacked_key_bits": len(key_words) * graph.word_bits,
        "key_bits": 8 * cipher.key_bytes,
        "word_bits": graph.word_bits,
        **_ranks(counts, scores, key_words),
    }


def _points_of_interest(snr: Survey, column: int, usable: int, most: int) -> np.ndarray:
    """The strongest samples that stand out from noise; or, if none does, the strongest one."""
    samples, values = snr.best_samples[column], snr.best_values[column]
    spread = np.sqrt(2 / max(snr.classes_seen[column] - 1, 1))
    chosen = samples[(samples < usable) & (values > snr.noise_floor[column] * (1 + _SIGNIFICANT * spread))][
        :most
    ]
    return chosen if len(chosen) else np.append(samples[samples < usable], 0)[:1]


def _profile(
    source: TraceSource,
    snr: Survey,
    signals: list[Signal],
    points: dict[int, np.ndarray],
    graph: AttackGraph,
    settings: AttackSettings,
    save_in: Path | None,
) -> list[_Model]:
    def feed(total: Bundle, batch: Batch) -> None:
        labels = snr.signals.labels(batch.fields)
        for column, chosen in points.items():
            total[str(column)].update(
                batch.traces.take(chosen - batch.first_sample, axis=1), labels[:, column]
            )

    every = np.concatenate(list(points.values()))
    samples = range(int(every.min()), int(every.max()) + 1)
    state_bytes = 8 * 256 * (len(every) + len(points))
    scan = Scan(
        "Profiling",
        source,
        lambda: Bundle(**{str(c): Lda(256) for c in points}),
        feed,
        samples,
        snr.signals.fields,
        working_bytes=3 * state_bytes,
        in_place=state_bytes > 64 << 20,
    )
    total, _ = scan.run(
        save_in=save_in, settings=[[column, chosen.tolist()] for column, chosen in points.items()]
    )
    slice_classes = slices(np.arange(256, dtype=np.uint8)[:, None], graph.slice_bits).T

    def model(signal: Signal) -> _Model:
        width = max(len(points[column]) for column in signal.columns)
        try:
            fits = [
                [total[str(c)].fit(settings.dimensions, classes) for classes in slice_classes]
                for c in signal.columns
            ]
        except InputError as error:
            raise InputError(
                f"Cannot profile {signal.name}: {error} Use more traces, with random inputs."
            ) from None
        weights = [np.vstack([fit.weights for fit in of_byte]) for of_byte in fits]
        return _Model(
            signal,
            np.array([np.resize(points[column], width) for column in signal.columns]),
            np.array([np.pad(rows, [(0, 0), (0, width - rows.shape[1])]) for rows in weights]),
            np.array([np.hstack([fit.bias for fit in of_byte]) for of_byte in fits])[..., None],
        )

    return [model(signal) for signal in signals]


def _score(batch: Batch, graph: AttackGraph, models: list[_Model]) -> np.ndarray:
    """The batch's log-likelihood for each value of each key word."""
    needed = np.unique(np.concatenate([model.points.ravel() for model in models]))
    traces = batch.traces.take(needed - batch.first_sample, axis=1)
    finite = np.isfinite(traces).all(axis=1)  # any other trace gives no evidence
    by_sample, public = (
        traces[finite].T.astype(np.float64, order="C"),
        graph.public_words(batch.fields)[finite].T,
    )
    scores = np.zeros((len(public), 1 << graph.word_bits))
    for model in models:
        rows = np.searchsorted(needed, model.points)
        for tile in split(range(by_sample.shape[1]), max(_TILE_VALUES // model.bias.size, 128)):
            evidence = model.weights @ by_sample[rows, tile.start : tile.stop]
            evidence += model.bias
            unmasked = propagation.recombine(
                evidence.reshape(model.signal.shares, len(public), -1, len(tile))
            )
            scores += propagation.key_scores(
                unmasked, graph.tables[model.signal.name], public[:, tile.start : tile.stop]
            )
    return scores


def _ranks(counts: list[int], scores: list[np.ndarray], key_words: np.ndarray) -> dict[str, Any]:
    """`scores` has, for each count, an array of attacks × words × values."""

    def mean_rank(runs: np.ndarray) -> np.ndarray:
        accuracy = 1 if runs is scores[-1] else _CURVE_ACCURACY_BITS
        return np.mean([key_rank(run, key_words, accuracy) for run in runs], axis=0)

    whole = np.array(list(ordered_map(mean_rank, scores)))
    words = [word_ranks(runs, key_words) for runs in scores]
    first = np.array([(ranks == 1).all(axis=0) for ranks in words])
    return {
        "traces_to_rank_1": holds_from(counts, first.all(axis=1)),
        "log2_key_rank": float(whole[-1, 1]),
        "log2_key_rank_bounds": [float(whole[-1, 0]), float(whole[-1, 2])],
        "words": [
            {"rank": int(words[-1][0, word]), "traces_to_rank_1": holds_from(counts, first[:, word])}
            for word in range(len(key_words))
        ],
        "growth": {
            "traces": counts,
            "attacks": [len(runs) for runs in scores],
            **{
                name: rounded(whole[:, at])
                for at, name in enumerate(("log2_lower", "log2_key_rank", "log2_upper"))
            },
            "mean_word_ranks": [rounded(ranks.mean(axis=0)) for ranks in words],
        },
    }
