"""Progress bars: on stderr, only on a terminal, and only when the command line asks for them."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

shown: ContextVar[bool] = ContextVar("shown", default=False)


def _watched() -> bool:
    return shown.get() and sys.stderr.isatty()


def announce(line: str) -> None:
    if _watched():
        print(line, file=sys.stderr)


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of traces finished so far."""
    if not _watched():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,.0f}/{task.total:,.0f}  {task.fields[rate]:,.0f} traces/s"),
        TimeRemainingColumn(),
    )
    began = time.perf_counter()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total, completed=done, rate=0)
        yield lambda now: bar.update(task, completed=now, rate=(now - done) / (time.perf_counter() - began))
