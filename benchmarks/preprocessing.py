"""Each step of preprocessing against the SciPy that a user would write, and the default checks."""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage, signal

from benchmarks.store import InMemory
from benchmarks.timing import Side, compare, one_thread
from sca_lab.support.threads import split
from sca_lab.traces.preprocessing import preprocess
from sca_lab.tvla.blind_spots import inspect

WIDTH, JITTER = 5000, 30


def jittered(count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    pattern = ndimage.gaussian_filter1d(rng.normal(0, 1000, WIDTH + 2 * JITTER), 1).astype(np.int16)
    rows = np.lib.stride_tricks.sliding_window_view(pattern, WIDTH)[rng.integers(0, 2 * JITTER, count)]
    return rows + rng.integers(-100, 100, rows.shape, np.int16)


def ours(traces: np.ndarray, steps: dict[str, Any]) -> None:
    source = preprocess(InMemory(traces), steps)
    for rows in split(range(source.n_traces), source.batch_traces):
        source.read(rows, fields=())


def filter_with_scipy(traces: np.ndarray) -> None:
    signal.oaconvolve(
        traces.astype(np.float32), signal.firwin(41, 0.1, fs=1).astype(np.float32)[None], "same", 1
    )


def align_with_scipy(traces: np.ndarray) -> None:
    first = WIDTH // 8
    pattern = traces[0, first:-first] - traces[0, first:-first].mean()
    for trace in traces:
        np.roll(trace, first - signal.correlate(trace - trace.mean(), pattern, "valid", "fft").argmax())


def best_of(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, timer=time.perf_counter, number=1, repeat=3))


def run() -> Iterator[str]:
    traces = jittered(4096)
    jobs = {
        "low-pass filter, 41 taps": ({"filter": {"lowpass": 0.1}}, filter_with_scipy),
        "decimation by 4": ({"decimate": 4}, lambda rows: rows.reshape(len(rows), -1, 4).mean(2, np.float32)),
        "static alignment, ±625": ({"align": {"max_shift": WIDTH // 8}}, align_with_scipy),
    }
    with one_thread():
        for work, (steps, peer) in jobs.items():
            mine = Side("ours", partial(ours, traces, steps), traces.size)
            yield compare(
                work, mine, Side("NumPy and SciPy", partial(peer, traces), traces.size), 1, rounds=2
            )
        seconds = best_of(partial(ours, traces, {"elastic": True}))
        yield f"{'elastic alignment, ±64':44} {traces.size / seconds / 1e6:8,.0f} M samples/s"
        seconds = best_of(partial(inspect, InMemory(traces), range(WIDTH)))
        yield f"{'looking for misalignment and rails':44} {seconds * 1000:8,.0f} ms"
