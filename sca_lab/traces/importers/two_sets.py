"""A fixed and a random set that are kept apart, such as `traces_fixed` and `traces_random`, as one."""

import re

import numpy as np

from sca_lab.traces.importers.arrays import Contents, LazyArray, stacked
from sca_lab.traces.importers.names import meaning

_JOINED = "fixed-vs-random"


def _without(word: str, name: str) -> str | None:
    rest, found = re.subn(rf"(?<![a-z])({word})(?![a-z])", "", name.lower())
    return rest if found == 1 else None


def join_sets(contents: Contents, candidates: list[str]) -> str | None:
    """If the traces are one such pair, adds their union and returns its name."""
    randoms = {_without("random|rand|rnd", name): name for name in contents.arrays}
    pairs = {
        rest: (name, randoms[rest])
        for name in contents.arrays
        if (rest := _without("fixed|fix", name)) is not None and rest in randoms
    }
    found = [rest for rest, pair in pairs.items() if {*pair} == {*candidates} or meaning(rest) == "traces"]
    if len(found) != 1:
        return None
    traces = found[0]
    fixed, random = pairs[traces]
    sizes = [contents.arrays[name].shape[0] for name in pairs[traces]]
    scales = [contents.scale_of(name) | {"start": None} for name in pairs[traces]]
    joined: dict[str, LazyArray] = {}
    for rest, pair in pairs.items():
        parts = [contents.arrays[name] for name in pair]
        field = "traces" if rest == traces else contents.meanings.get(pair[0]) or meaning(rest)
        alike = parts[0].shape[1:] == parts[1].shape[1:] and not {*pair} & {
            *contents.lengths,
            *contents.holes,
        }
        if field and alike and len(parts[0].shape) == 2 and [part.shape[0] for part in parts] == sizes:
            dtype = np.result_type(*(part.dtype for part in parts))
            joined[field] = stacked([part.shape for part in parts], dtype, parts.__getitem__)
            contents.files[f"{_JOINED}/{field}"] = [f for name in pair for f in contents.files.get(name, [])]
    if "traces" not in joined or scales[0] != scales[1]:
        return None
    joined["group"] = LazyArray((sum(sizes),), np.dtype(np.uint8), lambda index: _labels(index[0], sizes[0]))
    contents.arrays |= {f"{_JOINED}/{field}": array for field, array in joined.items()}
    contents.scales[f"{_JOINED}/traces"] = contents.scale_of(fixed)
    contents.either_way = False
    contents.note(
        f"Inferred: the rows of '{fixed}' are group 0, and those of '{random}' group 1. "
        "Unless they were captured interleaved, drift can show as leakage."
    )
    return f"{_JOINED}/traces"


def _labels(rows: slice, fixed_count: int) -> np.ndarray:
    return (np.arange(rows.start, rows.stop) >= fixed_count).astype(np.uint8)
