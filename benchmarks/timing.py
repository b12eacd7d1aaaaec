"""Timing two implementations of one job."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock


class Side(NamedTuple):
    name: str
    job: Callable[[], object]
    samples: int


def compare(work: str, ours: Side, peer: Side, target: float, rounds: int = 5, unit: str = "samples") -> str:
    """Each side's best of several alternating rounds, after one round to warm up."""
    seconds: dict[str, list[float]] = {ours.name: [], peer.name: []}
    for _ in range(1 + rounds):
        for side in (ours, peer):
            began = time.perf_counter()
            side.job()
            seconds[side.name].append(time.perf_counter() - began)
    mine, theirs = (side.samples / min(seconds[side.name][1:]) / 1e6 for side in (ours, peer))
    outcome = "met" if mine / theirs >= target else "MISSED"
    rates = (
        f"{mine:8,.{2 if mine < 100 else 0}f} against "
        f"{theirs:8,.{3 if theirs < 1 else 0}f} M {unit}/s ({peer.name})"
    )
    return f"{work:44} {rates:62} {mine / theirs:9,.2f}×  target {target:,g}× {outcome}"


@contextmanager
def one_thread() -> Iterator[None]:
    with mock.patch.dict(os.environ, SCA_LAB_THREADS="1"):
        yield
