"""Accumulators against their definitions and against SCALib."""

import numpy as np
import pytest
from helpers import references
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scalib import metrics

from sca_lab import InputError
from sca_lab.sasca import Snr
from sca_lab.stats import thresholds
from sca_lab.stats.correlation import new_correlation
from sca_lab.tvla import PairTTest, TTest

DTYPES = ["int8", "uint8", "int16", "uint16", "float32", "float64", ">i2", "int64"]


def random_traces(rng, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return (rng.gamma(2, size=shape) * 1e-3).astype(dtype)
    limits = np.iinfo(np.int32 if dtype == "int64" else dtype)
    return rng.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)


def fed(accumulator, *arguments, **options):
    accumulator.update(*arguments, **options)
    return accumulator


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("max_order", [1, 2, 3, 4])
def test_t_values_match_the_definition(dtype, max_order, rng):
    traces, groups = random_traces(rng, (9000, 43), dtype), rng.random(9000) < 0.3
    expected = [references.t_values(traces, groups, order) for order in range(1, max_order + 1)]
    assert_allclose(fed(TTest(max_order), traces, groups).t_values(), expected, atol=1e-9)


def test_t_values_match_scalib(rng):
    traces, groups = (
        random_traces(rng, (4000, 30), "int16"),
        rng.permutation(np.arange(4000, dtype=np.uint16) % 2),
    )
    theirs = metrics.Ttest(4)
    theirs.fit_u(traces, groups)
    # SCALib divides variances by n, not by n - 1.
    assert_allclose(
        fed(TTest(4), traces, groups).t_values(), theirs.get_ttest() * np.sqrt(1999 / 2000), atol=1e-9
    )


def test_an_update_large_enough_for_threads(rng):
    traces, groups = random_traces(rng, (5000, 7001), "int8"), rng.integers(0, 2, 5000)
    assert_allclose(
        fed(TTest(), traces, groups).t_values()[0, ::97],
        references.t_values(traces[:, ::97], groups, 1),
        atol=1e-9,
    )


def test_a_huge_offset_costs_no_accuracy(rng):
    traces, groups = rng.integers(-50, 50, (3000, 9)), rng.integers(0, 2, 3000)
    test = TTest(4)
    for part in np.array_split(np.arange(3000), 7):
        test.merge(fed(TTest(4), traces[part] + 10**13, groups[part]))
    assert_allclose(
        test.t_values(), [references.t_values(traces, groups, order) for order in (1, 2, 3, 4)], atol=1e-6
    )
    assert_allclose(test.t_values()[0], references.t_values(traces, groups, 1), atol=1e-9)


def test_moments_hold_at_a_billion_traces(rng):
    traces, groups = rng.normal(30_000, 3, (1000, 5)), np.arange(1000) % 2
    small, large = fed(TTest(4), traces, groups), fed(TTest(4), traces, groups)
    for _ in range(20):
        large.merge(large)
    assert large.counts().sum(axis=0)[0] > 1e9
    assert_allclose(large.t_values(), small.t_values() * np.sqrt((500 * 2**20 - 1) / 499), rtol=1e-7)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 300), max_size=6), st.integers(0, 99))
def test_any_split_merge_and_restore_gives_the_same(cuts, seed):
    rng = np.random.default_rng(seed)
    traces, labels = rng.integers(900, 1100, (300, 5), np.int16), np.sort(rng.integers(0, 2, 300))
    table, wide = rng.integers(0, 9, (2, 4), np.uint8), rng.integers(0, 9, (300, 4), np.uint8)
    cases = [
        (lambda: TTest(3), labels, TTest.t_values),
        (PairTTest, labels, PairTTest.t_values),
        (lambda: Snr(2), np.stack([labels, labels[::-1]], 1), Snr.values),
        (lambda: new_correlation(table), labels, lambda total: total.peaks()),
        (lambda: new_correlation(wide), np.arange(300), lambda total: total.peaks()),
    ]
    for make, values, result in cases:
        merged = make()
        for part in filter(len, np.split(np.arange(300), sorted(cuts))):
            restored = make()
            restored.restore(fed(make(), traces[part], values[part]).state())
            merged.merge(restored)
        assert_allclose(result(merged), result(fed(make(), traces, values)), atol=1e-8)


def test_padding_stays_out_of_every_statistic(rng):
    traces, groups, lengths = (
        rng.integers(0, 99, (800, 40), np.int16),
        rng.integers(0, 2, 800),
        rng.integers(0, 60, 800).clip(0, 40),
    )
    labels = rng.integers(0, 4, (800, 2))
    traces[np.arange(40) >= lengths[:, None]] = 30_000
    t = fed(TTest(2), traces, groups, lengths).t_values()
    snr = fed(Snr(4), traces[:400], labels[:400], lengths[:400]).merge(
        fed(Snr(4), traces[400:], labels[400:], lengths[400:])
    )
    for sample in (0, 17, 39):
        real = lengths > sample
        assert t[1, sample] == pytest.approx(references.t_values(traces[real, sample], groups[real], 2))
        assert snr.values()[1, sample] == pytest.approx(references.snr(traces[real, sample], labels[real, 1]))


def test_degenerate_samples_are_never_nan(rng):
    groups = np.arange(200) % 2
    traces = rng.normal(size=(200, 7))
    traces[:, 0], traces[:, 1], traces[:, 5] = 0.1, 0.1 + groups, np.arange(200) // 2 % 2 * 0.3
    traces[5, 2], traces[6, 3], traces[groups == 0, 4] = np.inf, np.nan, 0
    test = fed(TTest(4), traces, groups)
    t = test.t_values()
    assert not np.isnan(t).any()
    assert (t[:, 0] == 0).all()
    assert t[0, 1] == -np.inf
    assert t[1, 4] < -5
    assert np.abs(t[:, 5]).max() < 1e-6  # two values, without noise, alike in both groups
    assert test.undefined().tolist() == [[False, False, True, True, False, False, False]] * 4
    assert fed(Snr(2), traces, groups).values()[0, :4].tolist() == [0, np.inf, 0, 0]
    assert not np.isnan(fed(PairTTest(), traces, groups).t_values()).any()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: TTest(5), "from 1 to 4"),
        (lambda: TTest().t_values(), "No traces"),
        (lambda: fed(TTest(), np.ones((4, 3)), [0, 0, 0, 0]).t_values(), "Group 1 has 0 traces"),
        (lambda: fed(TTest(), np.ones((4, 3)), [0, 1, 2, 0]), "from 0 to 1"),
        (lambda: fed(TTest(), np.ones((4, 3)), [0, 1]), "4 traces"),
        (lambda: fed(TTest(), np.ones(4), [0, 1, 0, 1]), "shaped"),
        (lambda: fed(fed(TTest(), np.ones((2, 3)), [0, 1]), np.ones((2, 4)), [0, 1]), "earlier ones had 3"),
        (
            lambda: fed(TTest(1), np.ones((2, 3)), [0, 1]).merge(fed(TTest(2), np.ones((2, 3)), [0, 1])),
            "same settings",
        ),
        (lambda: TTest(1).merge(fed(TTest(2), np.ones((2, 3)), [0, 1])), "same settings"),
        (lambda: fed(Snr(4), np.ones((2, 3)), [0, 4]), "from 0 to 3"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse()


def test_pairs_match_the_definition_and_scalib(rng):
    traces, groups = (
        random_traces(rng, (5000, 12), "int16") // 16 + 20_000,
        np.arange(5000, dtype=np.uint16) % 2,
    )
    ours = fed(PairTTest(), traces, groups).t_values()
    assert_allclose(ours, references.pair_t_values(traces, groups), atol=1e-8)
    assert_allclose(
        fed(PairTTest(), traces[:, :5], groups, traces[:, 5:]).t_values(), ours[:5, 5:], atol=1e-8
    )
    pairs = np.array(np.triu_indices(12, 1), np.uint32)
    theirs = metrics.MTtest(2, pairs)
    theirs.fit_u(traces, groups)
    assert_allclose(ours[tuple(pairs)], theirs.get_ttest() * np.sqrt(2499 / 2500), atol=1e-7)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("variables", [1, 3])
def test_snr_matches_the_definition(dtype, variables, rng):
    traces, labels = random_traces(rng, (9000, 77), dtype), rng.integers(0, 127, (9000, variables))
    expected = [references.snr(traces, column) for column in labels.T]
    assert_allclose(fed(Snr(256), traces, labels).values(), expected, rtol=1e-9)


def test_snr_at_full_range_does_not_overflow(rng):
    traces = rng.choice(np.array([65535, 65534, 0], np.uint16), (140_000, 35), p=[0.9, 0.099, 0.001])
    labels = (rng.random((140_000, 2)) < 0.001).astype(int)
    assert_allclose(fed(Snr(2), traces, labels).values()[1], references.snr(traces, labels[:, 1]), rtol=1e-7)


def test_snr_matches_scalib(rng):
    traces, labels = (
        random_traces(rng, (6000, 1100), "int16") // 16,
        rng.integers(0, 256, (6000, 4), np.uint16),
    )
    theirs = metrics.SNR(256)
    theirs.fit_u(traces, labels)
    assert_allclose(fed(Snr(256), traces, labels).values(), theirs.get_snr(), rtol=1e-9)


@pytest.mark.parametrize("n_labels", [16, 1000])
def test_correlation_is_pearsons(n_labels, rng):
    traces, labels = rng.normal(5000, 2, (700, 20)), rng.integers(0, n_labels, (700, 2))
    traces[:, 3], traces[9, 4] = 1, np.inf
    table = rng.integers(0, 9, (n_labels, 6), np.uint8)
    r, sample = fed(new_correlation(table), traces, labels).peaks()[:, 1]
    usable = np.delete(np.arange(20), [3, 4])
    expected = np.corrcoef(table[labels[:, 1]].T, traces[:, usable].T)[:6, 6:]
    assert (sample == usable[np.abs(expected).argmax(axis=1)]).all()
    assert_allclose(r, expected[np.arange(6), np.abs(expected).argmax(axis=1)], atol=1e-10)


def test_the_threshold_gives_its_false_alarm_rate_and_power(rng):
    """400 campaigns side by side, of 25 samples each."""
    limit, groups = thresholds.threshold(0.2, 25, 999), np.arange(2000) % 2
    traces = rng.normal(size=(2000, 10_000)).astype(np.float32)
    alarms = (np.abs(fed(TTest(), traces, groups).t_values()).reshape(400, 25) > limit).any(axis=1)
    assert alarms.mean() == pytest.approx(0.2, abs=0.06)
    traces[groups == 1] += thresholds.detectable_effect(limit, 1000, 1000)
    assert (np.abs(fed(TTest(), traces, groups).t_values()) > limit).mean() == pytest.approx(0.95, abs=0.01)
