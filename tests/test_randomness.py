"""The random streams, and the noise and ADC that are built on them."""

import numpy as np
import pytest
from helpers import philox_reference
from scipy import stats

from sca_lab import ciphers
from sca_lab.acquisition.plans import DEFAULT_KEY, InputPlan
from sca_lab.simulation.adc import Adc
from sca_lab.support.philox import random_words, stream_key

KEY = stream_key(1, "dataset", "stream")


def test_the_reference_generator_gives_the_published_vectors():
    assert philox_reference.block([0] * 4, [0] * 2) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    digits_of_pi = [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344], [0xA4093822, 0x299F31D0]
    assert philox_reference.block(*digits_of_pi) == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


@pytest.mark.parametrize("first", [0, 2**32 - 3, 10**11])
def test_words_are_philox_of_trace_and_position(first):
    words = random_words(KEY, range(first, first + 11), 3)
    key = [int(KEY) & 0xFFFFFFFF, int(KEY) >> 32]
    for (row, position), word in np.ndenumerate(words):
        assert (
            word
            == philox_reference.block([position, 0, (first + row) & 0xFFFFFFFF, (first + row) >> 32], key)[0]
        )


def test_streams_differ_by_seed_dataset_and_name():
    assert (
        len(
            {
                stream_key(*parts)
                for parts in [(1, "a", "b"), (2, "a", "b"), (1, "b", "a"), (1, "ab", ""), (1, "a", "c")]
            }
        )
        == 5
    )


def digitised(adc, level, shape, first_trace=0, first_sample=0):
    traces = np.full(shape, level, np.int16)
    return traces, adc.digitise(traces, first_trace, first_sample, KEY)


@pytest.mark.parametrize(("noise", "bits"), [(2.0, 12), (0.5, 14), (30.0, 8), (1000.0, 14)])
def test_noise_is_gaussian_white_and_of_the_stated_size(noise, bits):
    adc = Adc.covering(200, noise, bits)
    codes, clipped = digitised(adc, 101, (2000, 500))
    errors = (codes.astype(float) - adc.offset) / adc.gain - 101
    assert not clipped.any()
    assert abs(errors.mean()) < 5 * errors.std() / 1000
    assert errors.var() == pytest.approx(noise**2 + 1 / adc.gain**2 / 12, rel=0.01)
    assert abs(stats.skew(errors, axis=None)) < 0.02
    assert abs(stats.kurtosis(errors, axis=None)) < 0.03
    for between in (np.corrcoef(errors.T), np.corrcoef(errors[:500])):
        assert np.abs(between - np.eye(500)).max() < 0.25
    assert np.abs(np.corrcoef(errors.T) - np.eye(500)).max() < 6 / np.sqrt(2000)


def test_any_tile_has_the_noise_of_the_whole():
    adc = Adc.covering(200, 3.0, 12)
    assert (digitised(adc, 7, (5, 77), 3, 61)[0] == digitised(adc, 7, (9, 200))[0][3:8, 61:138]).all()


def test_without_noise_codes_are_exact_and_only_the_clipped_trace_is_flagged():
    adc = Adc(0.0, 12, 256)
    traces = np.tile(np.arange(100, dtype=np.int16), (4, 1))
    traces[1, 99], traces[2, 3] = 256, 4000
    assert adc.digitise(traces, 0, 0, KEY).tolist() == [False, True, True, False]
    assert (traces[0] == 16 * np.arange(100) - 2048).all()
    assert traces[1, 99] == traces[2, 3] == 2047


@pytest.mark.parametrize(
    ("vary", "varied", "constant"), [("text", "plaintext", "key"), ("key", "key", "plaintext")]
)
def test_fixed_against_random_is_interleaved_at_random(vary, varied, constant):
    plan = InputPlan(
        ciphers.get("aes-128"),
        "fixed-vs-random",
        3,
        "d",
        {"plaintext": bytes(range(16)), "key": DEFAULT_KEY},
        vary,
    )
    inputs = plan.inputs(range(20_000))
    groups = inputs["group"].astype(int)
    assert abs(groups.mean() - 0.5) < 0.02
    assert abs((groups[1:] == groups[:-1]).mean() - 0.5) < 0.02
    assert {row.tobytes() for row in inputs[varied][groups == 0]} == {plan.fixed[varied]}
    assert len({row.tobytes() for row in inputs[varied][groups == 1]}) == groups.sum()
    assert {row.tobytes() for row in inputs[constant]} == {plan.fixed[constant]}
    assert all(
        (values == inputs[name][777:800]).all() for name, values in plan.inputs(range(777, 800)).items()
    )


@pytest.mark.parametrize(("kind", "keys"), [("profiling", 100), ("attack", 1)])
def test_profiling_and_attack_plans(kind, keys):
    inputs = InputPlan.usual(ciphers.get("aes-128"), kind, 3, "d").inputs(range(100))
    assert (len(np.unique(inputs["key"], axis=0)), len(np.unique(inputs["plaintext"], axis=0))) == (keys, 100)
