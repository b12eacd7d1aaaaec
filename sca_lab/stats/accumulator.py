"""What every accumulator offers, and the handling of traces that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.jit import frozen

State = dict[str, np.ndarray]
_NATIVE = tuple(map(np.dtype, ("int8", "uint8", "int16", "uint16", "int32", "float32", "float64")))


class Accumulator(ABC):
    """Has `update`, `merge` and a saved state. It takes its shape from the first traces that it sees."""

    def __init__(self) -> None:
        self._state: State = {}

    @abstractmethod
    def _absorb(self, other: State) -> None:
        """Add the state of another accumulator of the same shape."""

    def state(self) -> State:
        """Arrays that `restore` takes back; `numpy.savez` can store them."""
        return self._state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._state = {name: np.array(values) for name, values in state.items()}

    def merge(self, other: Self) -> Self:
        """Add the traces that another accumulator has seen, leaving that one as it is."""
        mine, theirs = self.state(), other.state()
        compared = (name for name in mine.keys() & theirs.keys() if not name.endswith("counts"))
        if other._settings() != self._settings() or any(
            mine[name].shape != theirs[name].shape for name in compared
        ):
            raise InputError(
                "Only accumulators of one kind, with the same settings and sample count, can be merged."
            )
        self._merge_state(
            {name: values.copy() for name, values in theirs.items()} if other is self else theirs
        )
        return self

    def _settings(self) -> list[Any]:
        return [type(self), *(value for value in vars(self).values() if isinstance(value, int))]

    def _merge_state(self, other: State) -> None:
        if not self.state():
            self.restore(other)
        elif other:
            self._absorb(other)

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in self.state().values())

    def _get(self, name: str) -> np.ndarray:
        if not self._state:
            raise InputError("No traces have been given yet. Call update first.")
        return self._state[name]


class Bundle(Accumulator):
    """Named accumulators that are fed, merged and saved together."""

    def __init__(self, **parts: Any) -> None:
        self.parts = parts

    def __getitem__(self, name: str) -> Any:
        return self.parts[name]

    def state(self) -> State:
        return {
            f"{name}.{key}": values
            for name, part in self.parts.items()
            for key, values in part.state().items()
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for name, part in self.parts.items():
            part.restore(_under(name, state))

    def _absorb(self, other: State) -> None:
        for name, part in self.parts.items():
            part._merge_state(_under(name, other))


class Totals(Accumulator):
    """Plain sums of named arrays."""

    def update(self, **values: Any) -> None:
        self._absorb({name: np.asarray(value) for name, value in values.items()})

    def _absorb(self, other: State) -> None:
        for name, values in other.items():
            self._state[name] = np.asarray(self._state.get(name, 0) + values)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._state.get(name, np.array(0))


def _under(prefix: str, state: Mapping[str, np.ndarray]) -> State:
    return {
        key.removeprefix(f"{prefix}."): values
        for key, values in state.items()
        if key.startswith(f"{prefix}.")
    }


def checked_traces(traces: Any, n_samples: int | None) -> np.ndarray:
    """As the kernels take them; `n_samples` is the width of earlier traces, if there were any."""
    traces = np.asarray(traces)
    if traces.ndim != 2 or traces.dtype.kind not in "iuf" or not traces.shape[1]:
        raise InputError(
            f"Traces must be numbers shaped (traces, samples), but are {traces.dtype} {traces.shape}."
        )
    if n_samples not in (None, traces.shape[1]):
        raise InputError(
            f"These traces have {traces.shape[1]} samples, but the earlier ones had {n_samples}."
        )
    return frozen(traces if traces.dtype in _NATIVE else traces.astype(np.float64))


def checked_labels(labels: Any, n_traces: int, n_classes: int, what: str) -> np.ndarray:
    """Shaped traces × variables."""
    labels = np.asarray(labels)
    if labels.ndim not in (1, 2) or len(labels) != n_traces:
        raise InputError(
            f"There are {n_traces} traces, but the {what} have shape {labels.shape}. Give one a trace."
        )
    if labels.size and (labels.dtype.kind not in "biu" or labels.min() < 0 or labels.max() >= n_classes):
        raise InputError(f"The {what} must be whole numbers from 0 to {n_classes - 1}.")
    return labels[:, None] if labels.ndim == 1 else labels


def checked_lengths(lengths: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    return None if lengths is None else checked_labels(lengths, shape[0], shape[1] + 1, "lengths")[:, 0]


def full_spans(shape: tuple[int, ...], lengths: np.ndarray | None) -> Iterator[tuple[np.ndarray, range]]:
    """Cover all real samples, and no padding, with (rows, columns) rectangles."""
    if lengths is None:
        yield np.arange(shape[0]), range(shape[1])
        return
    start = 0
    for stop in np.unique(lengths[lengths > 0]).tolist():
        yield np.flatnonzero(lengths >= stop), range(start, stop)
        start = stop
