"""Ordered, bounded work on threads. Kernels, BLAS and codecs all release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from sca_lab.support.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# What the tasks in flight may hold together, so that more cores never break the memory promise.
_TASK_MEMORY = 900 << 20
_local = threading.local()


def thread_count() -> int:
    """One inside a worker, where the cores are already shared out."""
    if getattr(_local, "is_worker", False):
        return 1
    if setting := os.environ.get("SCA_LAB_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"SCA_LAB_THREADS is '{setting}'. Set it to a whole number from 1, or unset it.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _become_worker() -> None:
    _local.is_worker = True


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], task_bytes: int = 1
) -> Iterator[Result]:
    """Like `map`, with at most two tasks in flight for each thread."""
    items = iter(items)
    head = list(islice(items, 2))
    threads = min(thread_count(), max(1, _TASK_MEMORY // max(task_bytes, 1)))
    if threads == 1 or len(head) < 2:
        yield from map(work, chain(head, items))
        return
    pool = ThreadPoolExecutor(threads, initializer=_become_worker)
    running: deque[Future[Result]] = deque()
    try:
        for item in chain(head, items):
            running.append(pool.submit(work, item))
            if len(running) >= 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def split(whole: range, size: int) -> Iterator[range]:
    """Cut at the multiples of `size`, so that the pieces line up with batches and chunks.

    >>> list(split(range(3, 10), 4))
    [range(3, 4), range(4, 8), range(8, 10)]
    """
    for start in range(whole.start - whole.start % size, whole.stop if whole else 0, size):
        yield range(max(start, whole.start), min(start + size, whole.stop))


def pieces(items: Any, size: int) -> list[Any]:
    """Consecutive slices of a range or array, counted from its start."""
    return [items[at : at + size] for at in range(0, len(items), size)]


def over_columns(work: Callable[[range], None], columns: range, cells_per_column: int) -> None:
    """Share independent columns among the threads, when there is enough work to pay for them."""
    parts = min(thread_count(), len(columns) // 64, len(columns) * cells_per_column >> 21)
    if parts < 2:
        work(columns)
        return
    width = -(-len(columns) // (parts * 32)) * 32
    deque(ordered_map(work, pieces(columns, width)), maxlen=0)
