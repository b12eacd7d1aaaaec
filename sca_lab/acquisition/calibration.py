"""Finding the noise that brings a simulated target to a wanted signal-to-noise ratio."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from sca_lab.acquisition.plans import InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import SimulatedScope
from sca_lab.sasca.snr import Snr
from sca_lab.stats.scan import Scan, passes
from sca_lab.stats.summary import number
from sca_lab.support.errors import InputError
from sca_lab.traces.batch import PROBE_PREFIX

# Traces × SNR. With this many, one word's SNR is known to about 7%, and the median of many more closely.
_EFFORT = 1000
_TRACES = range(20_000, 2_000_000)


def calibrate(quiet: SimulatedScope, window: str | None, wanted: float) -> dict[str, Any]:
    """From a scope without noise. The SNR is the median, over all words and shares of the first probe,
    of the largest in the window. If the design's own noise is already too much, none is added."""
    target = quiet.target
    if not target.probe_shapes:
        raise InputError("needs a probe whose SNR to set. Add one to the manifest, or give 'noise'.")
    probe, traces = (
        next(iter(target.probe_shapes)),
        int(np.clip(_EFFORT / wanted, _TRACES.start, _TRACES.stop)),
    )
    source = quiet.capture(
        Request(InputPlan.usual(target.cipher, "profiling", 0, "calibration"), traces, window)
    )
    field, classes = PROBE_PREFIX + probe, target.cipher.byte_values

    def feed(snr: Snr, batch: Any) -> None:
        snr.update(batch.traces, batch.fields[field].reshape(len(batch.traces), -1))

    parts = [
        Scan("Setting the noise", source, lambda: Snr(classes), feed, columns, [field], in_place=True)
        .run()[0]
        .variances()
        for columns in passes(
            source.shared_by_all(range(source.n_samples)), 8 * classes * source.fields[field].nbytes
        )
    ]
    signal, own_noise = np.concatenate(parts, axis=2) / quiet.settings()["gain"] ** 2

    def snr_at(noise: float) -> float:
        return float(np.median((signal / (own_noise + noise**2 + 1e-12)).max(axis=1)))

    # Three digits, so that every machine comes to the same traces.
    noise = float(f"{brentq(lambda x: snr_at(x) - wanted, 0, 1e9):.3g}") if snr_at(0) > wanted else 0.0
    return {
        "wanted": wanted,
        "probe": probe,
        "traces": traces,
        "without_noise": number(snr_at(0)),
        "reached": number(snr_at(noise)),
        "noise": noise,
    }
