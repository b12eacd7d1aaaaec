"""LDA, belief propagation, key rank, and the attacks built from them."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from helpers.campaigns import write
from numpy.testing import assert_allclose
from scalib import attacks, modeling
from scipy.special import logsumexp

import sca_lab
from sca_lab import InputError, ciphers
from sca_lab.ciphers.bits import hamming_weight
from sca_lab.sasca import Lda, correlation_attack, key_rank, profiled_attack, propagation
from sca_lab.sasca.attack import AttackSettings
from sca_lab.sasca.rank import word_ranks
from sca_lab.traces.batch import ArraySource

AES = ciphers.get("aes-128")
KEY = np.arange(100, 116, dtype=np.uint8)


def normalised(log_values):
    values = np.exp(log_values - log_values.max())
    return values / values.sum()


def key_scores(log_likelihoods, table, public):
    """Of one word, from shares × values × traces."""
    messages = propagation.KeyMessages(table.astype(np.uint8), 1, log_likelihoods.shape[1])
    messages.add(propagation.recombine(log_likelihoods[None]), public[None].astype(np.uint8))
    return messages.scores()[0]


@pytest.mark.parametrize("shares", [1, 2, 3, 4])
@pytest.mark.parametrize("values", [2, 4, 3, 7])
def test_propagation_matches_enumeration(shares, values, rng):
    """Two intermediates of one key word, with random tables and evidence."""
    tables, public = rng.integers(0, values, (2, values, values)), rng.integers(0, values, 3)
    evidence = rng.random((2, shares, values, 3)) ** 4 + 0.001
    expected = np.ones(values)
    for key, signal, trace in itertools.product(range(values), range(2), range(3)):
        sharings = [
            s
            for s in itertools.product(range(values), repeat=shares)
            if (sum(s) % values if values % 2 else np.bitwise_xor.reduce(s))
            == tables[signal, public[trace], key]
        ]
        expected[key] *= sum(np.prod(evidence[signal, range(shares), sharing, trace]) for sharing in sharings)
    scores = sum(key_scores(np.log(of), table, public) for of, table in zip(evidence, tables, strict=True))
    assert_allclose(normalised(scores), expected / expected.sum(), rtol=1e-10)


@pytest.mark.parametrize(("values", "plus"), [(16, "^"), (127, "+")])
def test_propagation_matches_scalib(values, plus, rng):
    sbox, public = rng.integers(0, values, values, np.uint32), rng.integers(0, values, 11, np.uint32)
    evidence = rng.random((4, 11, values)) ** 8 + 1e-6
    variables = "".join(f"VAR MULTI {name}\n" for name in ("x", "y", "x0", "x1", "y0", "y1"))
    rules = (f"x = k {plus} p", "y = s[x]", f"x = x0 {plus} x1", f"y = y0 {plus} y1")
    properties = "".join(f"PROPERTY {rule}\n" for rule in rules)
    graph = attacks.FactorGraph(
        f"NC {values}\nTABLE s\nVAR SINGLE k\nPUB MULTI p\n{variables}{properties}", {"s": sbox}
    )
    theirs = attacks.BPState(graph, 11, {"p": public})
    for name, of_share in zip(("x0", "x1", "y0", "y1"), evidence, strict=True):
        theirs.set_evidence(name, of_share)
    theirs.bp_acyclic("k")
    every = np.arange(values)
    added = every[:, None] ^ every if plus == "^" else (every[:, None] + every) % values
    logs = np.log(evidence).swapaxes(1, 2)
    ours = key_scores(logs[:2], added, public) + key_scores(logs[2:], sbox[added], public)
    assert_allclose(normalised(ours), theirs.get_distribution("k"), rtol=1e-8)


def test_one_share_is_normalised_at_any_scale(rng):
    logs = rng.normal(size=(1, 1, 5, 400)) * np.logspace(-9, 3, 400) + 1e4
    expected = np.maximum(logs[0] - logsumexp(logs[0], axis=1, keepdims=True), np.log(propagation.FLOOR))
    assert_allclose(propagation.recombine(logs), expected, atol=1e-11)


def test_contradicting_certainties_leave_finite_scores():
    evidence = np.array([[[0.0, -1e9], [-1e9, 0.0]]])
    assert np.isfinite(key_scores(evidence, np.array([[0, 1]]), np.zeros(2))).all()


@pytest.mark.parametrize("dimensions", [1, 3])
def test_lda_matches_scalib(dimensions, rng):
    labels = rng.integers(0, 8, 20_000, np.uint16)
    points = (
        rng.normal(0, 30, (8, 5))[labels] + rng.normal(0, 20, (20_000, 5)) @ rng.random((5, 5)) + 9000
    ).astype(np.int16)
    first, second, theirs = Lda(8), Lda(8), modeling.LdaAcc(8, [list(range(5))])
    first.update(points[:7000], labels[:7000])
    second.update(points[7000:], labels[7000:])
    theirs.fit_u(points, labels[:, None])
    expected = modeling.Lda(theirs, dimensions).predict_proba(points[:200])[0]
    assert_allclose(first.merge(second).fit(dimensions).probabilities(points[:200]), expected, atol=1e-3)


def test_lda_on_noise_free_constant_and_repeated_points():
    labels = np.arange(400) % 4
    points = np.stack([labels, labels, np.full(400, 7), labels**2], axis=1)
    lda = Lda(4)
    lda.update(points, labels)
    assert_allclose(lda.fit(2).probabilities(points[:4]), np.eye(4), atol=1e-9)


def test_lda_names_a_class_that_never_occurs():
    lda = Lda(3)
    lda.update(np.arange(8.0)[:, None], [0, 2] * 4)
    with pytest.raises(InputError, match="Class 1 never occurs"):
        lda.fit(1)


@pytest.mark.parametrize(("words", "values"), [(2, 256), (3, 127), (5, 16), (7, 8)])
@pytest.mark.parametrize("advantage", [0, 1, 2.5])
def test_rank_bounds_contain_the_enumerated_rank(words, values, advantage, rng):
    for _ in range(4):
        scores, key = rng.normal(size=(words, values)) * 50, rng.integers(0, values, words)
        scores[range(words), key] += 50 * advantage
        totals = sum(np.ix_(*scores))
        exact = np.log2((totals >= totals[tuple(key)]).sum())
        rank = key_rank(scores, key)
        assert rank.lower - 1e-9 <= exact <= rank.upper + 1e-9
        assert rank.upper - rank.lower <= 1.01


def test_ties_never_count_as_rank_1():
    assert key_rank(np.zeros((16, 256)), np.zeros(16, int)) == (0, 128, 128)
    assert word_ranks(np.array([[1.0, 1.0, 0.0]]), np.array([0])).tolist() == [2]
    with pytest.raises(InputError, match="finite"):
        key_rank([[0, np.nan]], [0])


def test_a_small_lead_counts_after_a_billion_traces():
    assert word_ranks(np.array([[2.0, 0.0, 0.0]]) - 1e9 * np.log(256), np.array([0])).tolist() == [1]


def aes_traces(rng, count, key=None, noise=1.0, shares=1, leaks=True):
    """The weight of each share of each S-box output, one to a sample."""
    fields = {"plaintext": rng.integers(0, 256, (count, 16), np.uint8)}
    fields["key"] = rng.integers(0, 256, (count, 16), np.uint8) if key is None else np.tile(key, (count, 1))
    shared = rng.integers(0, 256, (count, shares, 16), np.uint8)
    shared[:, 0] = AES.intermediates(fields["key"], fields["plaintext"])["sbox"] ^ np.bitwise_xor.reduce(
        shared[:, 1:], axis=1
    )
    traces = hamming_weight(shared).reshape(count, -1) * leaks + rng.normal(0, noise, (count, 16 * shares))
    return traces, fields | ({"probe_sbox": shared} if key is None and shares > 1 else {})


@pytest.mark.parametrize(("noise", "shares", "at_most"), [(0.0, 1, 25), (1.0, 1, 100), (0.5, 2, 1000)])
def test_profiled_attack_on_aes(noise, shares, at_most, rng):
    profiling, attack = (
        ArraySource(*aes_traces(rng, n, key, noise, shares)) for n, key in ((30_000, None), (2000, KEY))
    )
    result = profiled_attack(profiling, attack, AES)
    assert 1 < result["traces_to_rank_1"] <= at_most
    assert (result["log2_key_rank"], result["attacked_key_bits"], result["order"]) == (0, 128, shares)


def squaring_traces(rng, count, key, leaking):
    """Two shares mod 127. Share 0 leaks its value; `leaking` says what else does."""
    fields = {name: rng.integers(0, 127, (count, 2), np.uint8) for name in ("plaintext", "key")}
    fields["key"] = fields["key"] if key is None else np.tile(np.uint8(key), (count, 1))
    x, mask = rng.integers(0, 127, (2, count, 2, 1))
    x[:, 0, 0] = (fields["plaintext"][:, 0] + fields["key"][:, 0] - x[:, 1, 0]) % 127
    probes = {"x": x, "x-blinded": (2 * x + mask) % 127, "x-mask": mask}
    traces = np.hstack([x[:, 0], *(probes[name][:, 1] for name in leaking)]) + rng.normal(
        0, 2, (count, 1 + len(leaking))
    )
    return ArraySource(
        traces, fields | {f"probe_{name}": values.astype(np.uint8) for name, values in probes.items()}
    )


@pytest.mark.parametrize(
    ("leaking", "breaks"), [(["x"], True), (["x-blinded", "x-mask"], True), (["x-blinded"], False)]
)
def test_a_share_mod_127_is_found_itself_or_through_its_blinding(leaking, breaks, rng):
    profiling, attack = (
        squaring_traces(rng, 30_000, None, leaking),
        squaring_traces(rng, 1000, [77, 0], leaking),
    )
    result = profiled_attack(profiling, attack, ciphers.get("square-gadget"))
    assert ((result["traces_to_rank_1"] or 1000) < 1000) == breaks
    assert result["intermediates"] == (["x", *leaking] if len(leaking) == 2 else ["x"])


@pytest.mark.parametrize(("words", "attacked"), [("strongest", [5]), (["9", "2"], [2, 9])])
def test_profiled_attack_on_chosen_words(words, attacked, rng):
    leaks = np.where(np.arange(16) == 5, 2, 1)
    profiling, attack = (
        ArraySource(*aes_traces(rng, n, key, leaks=leaks)) for n, key in ((20_000, None), (300, KEY))
    )
    result = profiled_attack(profiling, attack, AES, AttackSettings(words=words))
    assert (result["attacked_words"], result["attacked_key_bits"], result["log2_key_rank"]) == (
        attacked,
        8 * len(attacked),
        0,
    )
    with pytest.raises(InputError, match="only the words 0 to 15"):
        profiled_attack(profiling, attack, AES, AttackSettings(words=[16]))


def test_profiled_attack_finds_nothing_in_noise_and_survives_infinities(rng):
    traces, fields = aes_traces(rng, 300, KEY, leaks=False)
    traces[::7] = np.inf
    result = profiled_attack(
        ArraySource(*aes_traces(rng, 8000, leaks=False)), ArraySource(traces, fields), AES
    )
    assert result["traces_to_rank_1"] is None
    assert result["log2_key_rank"] > 110


@pytest.mark.parametrize(
    ("profiled", "key", "message"), [(300, KEY, "never occurs"), (8000, None, "key changes")]
)
def test_profiled_attack_refuses_unfit_data(profiled, key, message, rng):
    with pytest.raises(InputError, match=message):
        profiled_attack(ArraySource(*aes_traces(rng, profiled)), ArraySource(*aes_traces(rng, 50, key)), AES)


def test_cpa_breaks_unmasked_but_not_masked_traces(rng):
    broken = correlation_attack(ArraySource(*aes_traces(rng, 1000, KEY)), AES)
    assert (broken["key"], broken["words_recovered"]) == (KEY.tobytes().hex(), 16)
    masked = correlation_attack(ArraySource(*aes_traces(rng, 1000, KEY, shares=2)), AES)
    assert (masked["words_recovered"], masked["traces_needed"]) == (0, None)


def test_messages_under_many_public_words_match_their_definition(rng):
    table, public = rng.integers(0, 9, (1000, 256), np.uint8), rng.integers(0, 1000, (2, 40), np.uint16)
    logs, messages = rng.normal(size=(2, 9, 40)), propagation.KeyMessages(table, 2, 9)
    messages.add(logs, public)
    expected = [np.take_along_axis(logs[word].T, table[public[word]], 1).sum(axis=0) for word in range(2)]
    assert_allclose(messages.scores(), expected)


@pytest.mark.parametrize("model", [None, "first-round"])
def test_held_out_information_nears_that_of_the_channel(model, rng):
    """A byte's Hamming weight under noise of 1, by numerical integration."""
    prior, leakage = (
        np.bincount(hamming_weight(np.arange(256, dtype=np.uint8))) / 256,
        np.arange(-8, 16, 0.01),
    )
    density = prior @ np.exp(-((leakage - np.arange(9)[:, None]) ** 2) / 2) / np.sqrt(2 * np.pi)
    exact = -(density * np.log2(density)).sum() * 0.01 - np.log2(2 * np.pi * np.e) / 2
    profiling, attack = (ArraySource(*aes_traces(rng, n, key)) for n, key in ((30_000, None), (4000, KEY)))
    result = profiled_attack(profiling, attack, AES, AttackSettings(model=model, words=[0, 1, 2, 3]))
    information = result["information"][-1]
    assert information["bits"] == pytest.approx(exact, abs=0.03)
    assert 0.003 < information["error"] < 0.015
    assert (result["log2_key_rank"], result["shared_key"]) == (0, False)


def test_templates_of_noise_have_no_information_on_held_out_traces(rng):
    profiling, attack = (ArraySource(*aes_traces(rng, 500, KEY, leaks=False)) for _ in range(2))
    result = profiled_attack(profiling, attack, AES, AttackSettings(model="first-round", words=[0, 1]))
    assert (result["information"][0]["bits"] < 0, result["shared_key"]) == (True, True)


def split_campaign(file, profiling, attack, sasca, **more):
    datasets = {"profiling": {"file": str(file), **profiling}, "attack": {"file": str(file), **attack}}
    analyses = {"sasca": sasca, "cpa": {"model": sasca["model"]}}
    return write(target={"cipher": "aes-128"}, datasets=datasets, analyses=analyses, **more)


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        ({"skip": 299}, "profiles on the traces that it attacks"),
        ({"skip": 600}, "600 are skipped"),
        ({"file": "copy.npz"}, "Trace 299 of set.npz is also trace 300 of copy.npz"),
    ],
)
def test_profiling_and_attack_traces_never_overlap(attack, message, rng):
    traces, fields = aes_traces(rng, 600, KEY)
    np.savez("set.npz", traces=traces, **fields)
    np.savez("copy.npz", traces=traces[:298:-1], **{name: rows[:298:-1] for name, rows in fields.items()})
    with pytest.raises(InputError, match=message):
        sca_lab.analyze(split_campaign("set.npz", {"traces": 300}, attack, {"model": "first-round"}))


def test_a_split_is_aligned_to_its_profiling_set(rng):
    traces, fields = aes_traces(rng, 600, KEY)
    traces = np.pad(traces, [(0, 0), (50, 50)]) + rng.normal(0, 20, 116) + rng.normal(0, 0.1, (600, 116))
    traces[300:] = np.roll(traces[300:], 7, axis=1)
    np.savez("set.npz", traces=traces, **fields)
    file = split_campaign(
        "set.npz", {"traces": 300}, {"skip": 300}, {"model": "first-round", "words": [0, 1, 2], "repeats": 1}
    )
    assert sca_lab.analyze(file)["sasca"]["log2_key_rank"] > 10
    results = sca_lab.analyze(file, overrides={"preprocess.align": True})
    assert results["datasets"]["attack"]["preprocessing"]["align"]["shifts"] == [7, 7]
    assert results["sasca"]["log2_key_rank"] == 0


def test_a_split_of_dpa_v2_against_linear_regression(third_party):
    file, sasca = (
        third_party / "dpa-v2-ets/dpa_v2_sub.ets",
        {"model": "last-round", "points": 50, "repeats": 1},
    )
    results = sca_lab.run(split_campaign(file, {"traces": "10k"}, {"skip": "10k"}, sasca))
    batch, model = sca_lab.open_traces(file).read(), AES.cpa_models()["last-round"]
    key, table = model.key_words(batch.fields["key"][:1])[0], model.table[..., 0]
    prior = np.bincount(hamming_weight(np.arange(256, dtype=np.uint8))) / 256
    known, unseen = batch.traces[:10_000], batch.traces[10_000:]
    bits, scores = [], []
    for labels, right in zip(model.labels(batch.fields["ciphertext"]).T, key, strict=True):
        weights = table[labels, right]
        slope, offset = np.polyfit(weights[:10_000], known, 1)
        whiten = np.linalg.inv(np.linalg.cholesky(np.cov((known - np.outer(weights[:10_000], slope)).T)))
        white, step = (unseen - offset) @ whiten.T, whiten @ slope
        logs = np.outer(white @ step, range(9)) - step @ step * np.arange(9) ** 2 / 2
        bits.append((logs[range(10_000), weights[10_000:]] - logsumexp(logs, axis=1, b=prior)) / np.log(2))
        scores.append(np.take_along_axis(logs, table[labels[10_000:]], 1).sum(axis=0))
    ours = results["sasca"]
    assert ours["information"][0]["bits"] == pytest.approx(np.mean(bits), rel=0.01)
    assert ours["information"][0]["bits"] > 4 * ours["information"][0]["error"]
    assert [word["rank"] for word in ours["words"]] == word_ranks(np.array(scores), key).tolist()
    assert ours["log2_key_rank"] < results["cpa"]["log2_key_rank"] < 30
    report = Path("runs/c/report.html").read_text()
    assert all(words in report for words in ("share one key", "held out", "<td>CPA</td>"))
