"""The t-test and SNR on 12-bit traces in memory, against SCALib on the same cores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scalib import config, metrics

from benchmarks.timing import Side, compare
from sca_lab.sasca import Snr
from sca_lab.tvla import TTest

SHAPES = ((100_000, 2000), (40_000, 5000), (10_000, 20_000), (1_000_000, 200))


def our_ttest(order: int, traces: np.ndarray, groups: np.ndarray) -> np.ndarray:
    test = TTest(order)
    test.update(traces, groups)
    return test.t_values()


def their_ttest(order: int, traces: np.ndarray, groups: np.ndarray) -> np.ndarray:
    test = metrics.Ttest(order)
    test.fit_u(traces, groups)
    return test.get_ttest()


def our_snr(traces: np.ndarray, labels: np.ndarray) -> np.ndarray:
    snr = Snr(256)
    snr.update(traces, labels)
    return snr.values()


def their_snr(traces: np.ndarray, labels: np.ndarray) -> np.ndarray:
    snr = metrics.SNR(256)
    snr.fit_u(traces, labels)
    return snr.get_snr()


def run() -> Iterator[str]:
    config.default_config(show_progress=False)
    rng = np.random.default_rng(0)
    for count, width in SHAPES:
        traces, groups = (
            rng.integers(-2048, 2048, (count, width), np.int16),
            rng.integers(0, 2, count, np.uint16),
        )
        jobs = [
            (f"t-test, order {order}", our_ttest, their_ttest, (order, traces, groups), 3)
            for order in (1, 2, 3)
        ]
        for variables in (1, 16):
            labels = rng.integers(0, 256, (count, variables), np.uint16)
            jobs.append((f"SNR, {variables} × 256 classes", our_snr, their_snr, (traces, labels), 2))
        for work, ours, theirs, arguments, target in jobs:
            np.testing.assert_allclose(ours(*arguments), theirs(*arguments), rtol=1e-3, atol=1e-6)
            sides = (
                Side("ours", partial(ours, *arguments), traces.size),
                Side("SCALib", partial(theirs, *arguments), traces.size),
            )
            yield compare(f"{work}, {count:,} × {width:,}", *sides, target)
