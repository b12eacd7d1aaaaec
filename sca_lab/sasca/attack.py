"""The profiled attack: points of interest by SNR, LDA, belief propagation, and key rank against traces."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from sca_lab.ciphers import AttackGraph, Cipher, CpaModel
from sca_lab.ciphers.bits import Bytes
from sca_lab.sasca.held_out import has_only_key, require_disjoint
from sca_lab.sasca.propagation import KeyMessages, recombine
from sca_lab.sasca.rank import key_rank, word_ranks
from sca_lab.sasca.signals import Signal, predictions_of
from sca_lab.sasca.snr import MAX_POINTS, Survey, survey
from sca_lab.sasca.templates import Model, Profiler, Templates
from sca_lab.sasca.transforms import LANES
from sca_lab.stats.accumulator import Totals
from sca_lab.stats.scan import Scan, growth_counts
from sca_lab.stats.summary import holds_from, rounded
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.settings import Settings
from sca_lab.support.threads import ordered_map, pieces, split
from sca_lab.traces.batch import Batch, TraceSource

_CURVE_ACCURACY_BITS = 3  # the final rank is bounded to 1 bit
_TILE_VALUES = 1 << 18  # of one intermediate's evidence at a time, so that it stays in the cache


class AttackSettings(Settings):
    model: str | None = None  # one of CPA's, to profile its prediction in place of the intermediates
    points: int = Field(24, ge=1, le=MAX_POINTS)
    dimensions: int = Field(4, ge=1, le=MAX_POINTS)
    repeats: int = Field(5, ge=1, le=1000)
    words: Literal["all", "strongest"] | Annotated[list[int], Field(min_length=1)] = "all"

    @field_validator("words", mode="before")
    @classmethod
    def _numbers(cls, given: Any) -> Any:
        listed = given if isinstance(given, list) else [given]
        if given not in ("all", "strongest") and not (
            listed and all(str(word).isdecimal() for word in listed)
        ):
            raise ValueError(f"expected all, strongest, or numbers such as [0, 3], but found '{given}'.")
        return given if given in ("all", "strongest") else sorted(set(map(int, listed)))

    def graph(self, cipher: Cipher) -> tuple[AttackGraph, tuple[str, ...]]:
        """With it come the fields that the attacker sees."""
        if self.model is None:
            return cipher.attack_graph(), cipher.public_inputs
        model = model_named(cipher, self.model)
        if model.table.shape[2] > 1:
            raise InputError(
                f"The model {self.model} predicts several parts, and only one can be profiled. Leave it out."
            )
        graph = AttackGraph(
            word_bits=(model.table.shape[1] - 1).bit_length(),
            slice_bits=8,
            tables={self.model: model.table[..., 0]},
            key_words=model.key_words,
            public_words=lambda fields: model.labels(*(fields[name] for name in model.needs)),
        )
        return graph, model.needs

    def check_words(self, cipher: Cipher) -> None:
        count = self.graph(cipher)[0].key_words(np.zeros((1, cipher.key_bytes), np.uint8)).shape[1]
        if isinstance(self.words, list) and max(self.words) >= count:
            raise InputError(f"The attack on {cipher.name} has only the words 0 to {count - 1}.")


def model_named(cipher: Cipher, name: str) -> CpaModel:
    if name not in (models := cipher.cpa_models()):
        raise InputError(f"{cipher.name} has no CPA model '{name}'. {suggest(name, models)}")
    return models[name]


def require_encryption(source: TraceSource) -> None:
    if source.is_of_decryption:
        raise InputError(f"{source.name} holds traces of decryption, and the attacks are on encryption.")


def fixed_key(source: TraceSource, purpose: str) -> Bytes:
    """The one key of an attack set, as one row."""
    source.require(["key"], purpose)
    key = source.read(range(1), range(0), ["key"]).fields["key"]
    if not has_only_key(source, key):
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
    settings = settings or AttackSettings()
    graph, public = settings.graph(cipher)
    settings.check_words(cipher)
    for source in (profiling, attack):
        require_encryption(source)
    attack.require(public, "The profiled attack")
    key = fixed_key(attack, "The profiled attack")
    first = attack.read(range(1), range(0), public).fields
    cipher.rows({"key": key} | {name: first[name] for name in public})
    key_words = graph.key_words(key)[0]
    require_disjoint(profiling, attack, public)
    if settings.model:
        profiling.require(["key", *public], "Profiling this model")
        for source in (profiling, attack):
            for fields in source.field_batches(["key", *public]):  # checks their sizes and values
                cipher.rows({name: fields[name] for name in ("key", *public)})
        snr = survey(profiling, cipher, None, save_in, predictions_of(graph, public, len(key_words)))
    snr = snr or survey(profiling, cipher, save_in=save_in)
    intermediates = ", ".join(graph.tables)
    if not (signals := _signals_in(graph, snr, len(key_words))):
        graph = graph.by_planes()
        signals = _signals_in(graph, snr, len(key_words))
    if not signals and snr.signals.kind == "probes":
        raise InputError(
            f"No probe of {profiling.name} is one that the attack on {cipher.name} uses. Probe all of one of "
            f"these: {intermediates}. For unmasked code, you can also remove the probes."
        )
    if not signals:
        raise InputError(
            f"{profiling.name} has no known values to profile. It needs its keys and plaintexts, or probes "
            f"named after {cipher.name}'s intermediates: {intermediates}."
        )
    usable = min(source.shared_by_all(range(source.n_samples)).stop for source in (profiling, attack))
    words, per_byte = _attacked_words(settings, snr, signals[0], len(key_words)), 8 // graph.slice_bits
    attacked_bytes = np.unique(words // per_byte)
    profiler = Profiler(snr, graph, attacked_bytes.tolist(), usable, settings.points)
    models = profiler.profile(profiling, signals, settings.dimensions, save_in)
    profiled_words = (attacked_bytes[:, None] * per_byte + np.arange(per_byte)).ravel()
    scorer = _Scorer(graph, models, profiled_words, words, key_words)

    counts = growth_counts(attack.n_traces, first=1, per_decade=5)
    # Each attack has traces of its own, so fewer attacks are averaged as the count nears the whole set.
    spans = [
        [(n * run, n * (run + 1)) for run in range(min(settings.repeats, attack.n_traces // n))]
        for n in counts
    ]
    cuts = sorted({stop for runs in spans for _, stop in runs})
    scan = Scan(
        "Attack",
        attack,
        Totals,
        lambda total, batch: total.update(**scorer.score(batch)),
        range(int(scorer.samples[0]), int(scorer.samples[-1]) + 1),
        public,
    )
    identity = (
        [profiling.provenance, profiling.n_traces, cipher.identity, settings.model_dump()]
        if save_in
        else None
    )
    total, observed = scan.run(cuts, lambda total: total["scores"], save_in, identity)
    sums = dict(zip(cuts, observed, strict=True))
    scores = [np.array([sums[stop] - sums.get(start, 0) for start, stop in runs]) for runs in spans]
    return {
        "origin": attack.origin,
        "profiling_traces": profiling.n_traces,
        "traces": attack.n_traces,
        "shared_key": has_only_key(profiling, key),
        "public": list(public),
        "information": [
            _information(model.signal.name, *moments)
            for model, moments in zip(models, total["information"], strict=True)
        ],
        "order": min(model.signal.shares for model in models),
        "profiled": snr.signals.kind,
        "intermediates": [
            name
            for model in models
            for name in (
                model.signal.name,
                *(graph.blindings[model.signal.name][:2] if model.blinding else ()),
            )
        ],
        "attacked_words": words.tolist(),
        "attacked_key_bits": len(words) * graph.word_bits,
        "key_bits": cipher.bits_in(cipher.key_bytes),
        "word_bits": graph.word_bits,
        **_ranks(counts, scores, key_words[words]),
    }


def _information(name: str, count: float, total: float, squares: float) -> dict[str, Any]:
    """Perceived information: the mean over the held-out traces, with its standard error."""
    mean = total / max(count, 1)
    variance = max(squares - total * mean, 0) / max(count - 1, 1)
    return {"name": name, "bits": float(mean), "error": float(np.sqrt(variance / max(count, 1)))}


def _signals_in(graph: AttackGraph, snr: Survey, words: int) -> list[Signal]:
    return [s for s in snr.signals.items if s.name in graph.tables and s.size * 8 == words * graph.slice_bits]


def _attacked_words(settings: AttackSettings, snr: Survey, first: Signal, count: int) -> np.ndarray:
    """The strongest is the one whose shares have the highest mean SNR in the first intermediate."""
    if settings.words == "strongest":
        strength = snr.best_values[first.columns, 0].reshape(first.shares, -1).mean(axis=0)
        return np.array([strength.argmax() * count // first.size])
    return np.arange(count) if settings.words == "all" else np.array(settings.words)


class _Scorer:
    def __init__(
        self,
        graph: AttackGraph,
        models: list[Model],
        words: np.ndarray,
        attacked: np.ndarray,
        key: np.ndarray,
    ) -> None:
        """The `attacked` words are among the profiled `words`. The `key` only measures information."""
        self._graph, self._models, self.words = graph, models, words
        self._attacked, self._key = np.flatnonzero(np.isin(words, attacked)), key[attacked, None]
        self._priors = [self._prior(model) for model in models]
        every = [templates for model in models for templates in (model.templates, *model.blinding)]
        self.samples = np.unique(np.concatenate([templates.points.ravel() for templates in every]))

    def _prior(self, model: Model) -> np.ndarray:
        table, values = self._graph.tables[model.signal.name], model.templates.weights.shape[3]
        counts = np.sum([np.bincount(rows.ravel(), minlength=values) for rows in pieces(table, 256)], axis=0)
        return np.asarray(counts / table.size)

    def _bits(self, message: np.ndarray, public: np.ndarray, table: Bytes, prior: np.ndarray) -> np.ndarray:
        """By how much each trace makes the right values likelier than they were; the mean over the words."""
        right = table[public[self._attacked], self._key]
        gain = message[self._attacked[:, None], right, np.arange(right.shape[1])]
        if np.ptp(prior):
            gain -= np.log(prior @ np.exp(message))[self._attacked, : right.shape[1]]
        else:
            gain -= np.log(prior[0])
        return np.asarray(gain.mean(axis=0) / np.log(2))

    def _evidence(self, templates: Templates, by_sample: np.ndarray) -> np.ndarray:
        rows = np.searchsorted(self.samples, templates.points)
        return templates.evidence(by_sample[np.dstack([rows, np.full(rows.shape[:2], -1)])])

    def _message(self, model: Model, by_sample: np.ndarray) -> np.ndarray:
        shares = self._evidence(model.templates, by_sample)
        if model.blinding:
            terms = np.stack([self._evidence(templates, by_sample) for templates in model.blinding], axis=2)
            shares += recombine(terms.reshape(-1, *terms.shape[2:])).reshape(shares.shape)
        return recombine(shares)

    def score(self, batch: Batch) -> dict[str, np.ndarray]:
        """The batch's log-likelihood for each value of each attacked word, and each model's sums of the
        zeroth, first and second power of its bits."""
        traces = batch.traces.take(self.samples - batch.first_sample, axis=1)
        finite = np.isfinite(traces).all(axis=1)  # any other trace gives no evidence
        public = self._graph.public_words(batch.fields)[finite].T[self.words]
        count = public.shape[1]
        by_sample = np.ones((len(self.samples) + 1, count + -count % LANES))  # the last row takes the bias
        by_sample[:-1, :count] = traces[finite].T
        scores, information = [], np.zeros((len(self._models), 3))
        for model, prior, moments in zip(self._models, self._priors, information, strict=True):
            weights, table = model.templates.weights, self._graph.tables[model.signal.name]
            messages = KeyMessages(table, len(self.words), weights.shape[3])
            # An odd number of vectors, so that the rows of a tile spread over the cache.
            size = (max(_TILE_VALUES // weights[..., 0].size // LANES, 8) | 1) * LANES
            for tile in split(range(by_sample.shape[1]), size):
                columns = slice(tile.start, tile.stop)
                message = self._message(model, by_sample[:, columns])
                messages.add(message, public[:, columns])
                bits = self._bits(message, public[:, columns], table, prior)
                moments += len(bits), bits.sum(), bits @ bits
            scores.append(messages.scores())
        return {"scores": np.sum(scores, axis=0)[self._attacked], "information": information}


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
