"""Traces that behave like a scope's: a pattern that all share, noise, a planted leak, and faults."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

import sca_lab
from helpers.campaigns import write

WIDTH, LEAK = 300, 200
_SPARE = 64


def pattern(width=WIDTH + 2 * _SPARE, smooth=1.0):
    values = gaussian_filter1d(np.random.default_rng(99).normal(size=width), smooth)
    return 10 * values / values.std()


def capture(rng, count=4000, effect=0.0, jitter=0, delays=0):
    """Traces, groups and how early each trace is. `jitter` shifts whole traces, except the first; `delays`
    inserts up to so many samples at one place before the leak."""
    groups, early = rng.integers(0, 2, count), rng.integers(-jitter, jitter + 1, count)
    early[0] = 0
    traces = pattern() + rng.normal(size=(count, WIDTH + 2 * _SPARE))
    traces[:, _SPARE + LEAK] += effect * groups
    places = _SPARE + early[:, None] + np.arange(WIDTH)
    start, waits = rng.integers(60, 150, (count, 1)), rng.integers(0, delays + 1, (count, 1))
    waits[0] = 0
    places -= (np.arange(WIDTH) - start).clip(0, waits)
    return np.take_along_axis(traces, places, 1).astype(np.float32), groups, early


def judge(traces, groups, preprocess=False, whole=False, **tvla):
    """A campaign on these traces, whose positive control is the same traces with a strong leak added."""
    np.save("t.npy", traces)
    np.save("g.npy", groups)
    np.save("control.npy", traces + (5 * groups[:, None]).astype(traces.dtype))
    files = {"fixed-vs-random": "t.npy", "control": "control.npy"}
    file = write(
        datasets={name: {"file": file, "fields": {"group": "g.npy"}} for name, file in files.items()},
        analyses={"tvla": {"effect_size": 0.3, "orders": [1], **tvla}},
        controls={"positive": "control"},
        preprocess=preprocess,
    )
    return (sca_lab.run if whole else sca_lab.analyze)(file)
