"""Correlation power analysis: which guess of each key word best predicts the traces."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sca_lab.ciphers import Cipher, CpaModel
from sca_lab.sasca.attack import fixed_key, model_named, require_encryption
from sca_lab.sasca.rank import key_rank, word_ranks
from sca_lab.stats import thresholds
from sca_lab.stats.correlation import Correlation, new_correlation
from sca_lab.stats.scan import Scan, growth_counts, passes
from sca_lab.stats.summary import holds_from, rounded
from sca_lab.support.errors import InputError
from sca_lab.support.settings import Count, Settings, Span
from sca_lab.traces.batch import Batch, TraceSource

_ALPHA = 1e-5
_TIE = 1e-9  # correlations lose more to rounding than plain sums do
_MIN_TRACES, _MAX_STEPS = 4, 1000


class CpaSettings(Settings):
    model: str | None = None
    samples: Span | None = None
    step: Count | None = Field(None, ge=1)  # traces between rankings; by default they grow geometrically


def correlation_attack(
    source: TraceSource, cipher: Cipher, settings: CpaSettings | None = None, save_in: Path | None = None
) -> dict[str, Any]:
    """The `cpa` part of results.json.

    Unless a model is named, the cipher's are tried in turn until one succeeds, and the best is reported.
    """
    settings, models = settings or CpaSettings(), cipher.cpa_models()
    require_encryption(source)
    if not models:
        raise InputError(f"There is no CPA model for {cipher.name}. Use another analysis.")
    if settings.model is not None:
        model_named(cipher, settings.model)
    possible = [name for name, model in models.items() if set(model.needs) <= set(source.fields)] or list(
        models
    )
    results = []
    for name in [settings.model] if settings.model else possible:
        results.append(
            {
                "origin": source.origin,
                "model": name,
                **_attack(source, cipher, models[name], settings, save_in),
            }
        )
        if results[-1]["words_recovered"] == len(results[-1]["guesses"]):
            break
    return max(results, key=lambda result: (result["words_recovered"], np.median(np.abs(result["peak_r"]))))


def _counts(total: int, step: int | None) -> list[int]:
    if total < _MIN_TRACES:
        raise InputError(f"CPA needs {_MIN_TRACES} traces or more, but there are {total}.")
    if step and total // step > _MAX_STEPS:
        raise InputError(
            f"A step of {step} would rank the key more than {_MAX_STEPS:,} times. Use a larger one."
        )
    return [*range(step, total, step), total] if step else growth_counts(total, first=10, per_decade=8)


def _labels(model: CpaModel, batch: Batch) -> np.ndarray:
    return model.labels(*(batch.fields[name] for name in model.needs))


def _peaks(
    source: TraceSource,
    cipher: Cipher,
    model: CpaModel,
    samples: range,
    counts: list[int],
    save_in: Path | None,
) -> np.ndarray:
    """Shaped counts × (signed r, sample) × words × guesses.

    A prediction in several parts gets the root mean square of their peaks, with the sign and the
    sample of the strongest.
    """

    def feed(total: Correlation, batch: Batch) -> None:
        total.update(batch.traces, _labels(model, batch))

    words = _labels(model, source.read(range(1), range(0), model.needs)).shape[1]
    best, table = None, model.table.reshape(len(model.table), -1)
    identity = [cipher.identity, *model.needs, model.table.shape]
    for columns in passes(samples, 8 * words * min(table.shape)):
        scan: Scan[Any] = Scan(
            "CPA", source, lambda: new_correlation(table), feed, columns, model.needs, in_place=True
        )
        peaks = np.array(scan.run(counts, lambda total: total.peaks(), save_in, identity)[1])
        peaks[:, 1] += columns.start
        best = peaks if best is None else np.where(np.abs(peaks[:, :1]) > np.abs(best[:, :1]), peaks, best)
    assert best is not None
    parts = best.reshape(*best.shape[:3], *model.table.shape[1:])
    strongest = np.take_along_axis(parts, np.abs(parts[:, :1]).argmax(axis=-1, keepdims=True), -1)[..., 0]
    strongest[:, 0] = np.copysign(np.sqrt((parts[:, 0] ** 2).mean(axis=-1)), strongest[:, 0])
    return strongest


def _encrypts_right(source: TraceSource, cipher: Cipher, key: np.ndarray) -> bool:
    names = (*cipher.public_inputs, "ciphertext")
    if key.size != cipher.key_bytes or not set(names) <= set(source.fields):
        return False
    first = source.read(range(1), range(0), names).fields
    return np.array_equal(cipher.encrypt(*cipher.inputs_in({**first, "key": key})), first["ciphertext"])


def _attack(
    source: TraceSource, cipher: Cipher, model: CpaModel, settings: CpaSettings, save_in: Path | None
) -> dict[str, Any]:
    source.require(model.needs, "This CPA model")
    key = fixed_key(source, "CPA") if "key" in source.fields else None
    for public in source.field_batches(model.needs):  # checks their sizes and values
        cipher.rows({name: public[name] for name in model.needs} | ({} if key is None else {"key": key}))
    samples, counts = (
        source.shared_by_all(source.sample_range(settings.samples)),
        _counts(source.n_traces, settings.step),
    )
    peaks = _peaks(source, cipher, model, samples, counts, save_in)

    strength = np.abs(peaks[:, 0])
    guesses = strength[-1].argmax(axis=1)
    peak_r, peak_sample = peaks[-1][:, np.arange(len(guesses)), guesses]
    limit = thresholds.threshold(
        _ALPHA, len(guesses) * model.table[0].size * len(samples), source.n_traces - 2
    )
    needed_r = float(limit / np.sqrt(source.n_traces - 2 + limit**2))
    runner_up, found = np.sort(strength[-1], axis=1)[:, -2], model.to_key(guesses.astype(np.uint8))
    # Public values leak too, and give strong peaks of their own. So a peak alone proves nothing about
    # the key.
    stands_out = (np.abs(peak_r) > needed_r) & (word_ranks(strength[-1], guesses, _TIE) == 1)
    recovered = np.full(len(guesses), _encrypts_right(source, cipher, found))
    known: dict[str, Any] = dict.fromkeys(
        ("words_correct", "traces_needed", "log2_key_rank", "information", "growth")
    )
    if key is not None:
        key_words = model.key_words(key)[0]
        ranks = word_ranks(strength, key_words, _TIE)
        # What a Gaussian channel of this correlation carries; times the traces, a guess's log-likelihood.
        nats = -np.log1p(-(strength[-1].round(9).clip(max=1 - _TIE) ** 2)) / 2
        right = ranks == 1
        # All words right at once cannot be chance, however weak each peak is.
        recovered |= right[-1] & (stands_out | right[-1].all())
        known = {
            "words_correct": int(right[-1].sum()),
            "traces_needed": holds_from(counts, right.all(axis=1)),
            "log2_key_rank": key_rank(nats * source.n_traces, key_words).estimate,
            "information": float(nats[np.arange(len(nats)), key_words].mean() / np.log(2)),
            "growth": {"traces": counts, "word_ranks": ranks.tolist()},
        }
    return {
        "traces": source.n_traces,
        "samples": [samples.start, samples.stop],
        "key": found.tobytes().hex(),
        "attacked_key_bits": cipher.bits_in(found.size),
        "key_bits": cipher.bits_in(cipher.key_bytes),
        "guesses": guesses.tolist(),
        "peak_r": peak_r.tolist(),
        "peak_sample": peak_sample.astype(int).tolist(),
        "runner_up_r": rounded(runner_up),
        "significant_r": needed_r,
        "words_recovered": int(recovered.sum()),
        "words_unconfirmed": int((stands_out & ~recovered).sum()),
        **known,
    }
