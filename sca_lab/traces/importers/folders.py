"""A folder as arrays: numbered files go below each other, and any other file stands for itself."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sca_lab.support.errors import InputError, LabError
from sca_lab.support.progress import progress
from sca_lab.traces.importers.arrays import Contents, LazyArray, stacked
from sca_lab.traces.importers.formats import has_reader, read_file
from sca_lab.traces.importers.names import INPUT_FIELDS, field_name, meaning

# A channel's number tells captures apart that must not be mixed; any other number orders the files.
_CHANNEL_OR_NUMBER = re.compile(r"((?:^[CFMZ]|(?<![a-z])(?i:ch|channel))[1-8](?!\d))|\d+")
_MANY_SERIES = 8


def natural_order(path: Path) -> list[Any]:
    """
    >>> [str(path) for path in sorted(map(Path, ["t10", "T2", "t1"]), key=natural_order)]
    ['t1', 'T2', 't10']
    """
    parts = re.split(r"([0-9]+)", path.stem.lower())
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], path.name]


def read_folder(root: Path) -> Contents:
    contents = Contents({})
    inner = sorted(path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "__")))
    for folder in (root, *inner):
        series = _series(folder)
        # `run1_textin` beside `run1_traces`
        stems = [
            stem for stem, _, last in (name.rpartition("_") for name in series) if _role(last) == "traces"
        ]
        for pattern, files in series.items():
            name = pattern if folder == root else f"{folder.name} {pattern}"
            role = _role(pattern.removeprefix(stems[0] if len(stems) == 1 else ""))
            role = role or (_role(folder.name) if folder != root and len(series) == 1 else None)
            if len(files) > 1:
                _merge(contents, name, role, _read_series(files, role in INPUT_FIELDS), files)
                continue
            try:
                _merge(contents, name, role, read_file(files[0], role in INPUT_FIELDS), files)
            except LabError as error:  # such as notes on the capture
                if role:
                    raise
                contents.note(f"Left out: {error}")
    if not contents.arrays and not contents.notes:
        raise InputError(f"{root} is not a store, and has no trace files. Check the path.")
    return contents


def _role(name: str) -> str | None:
    return meaning(name) or (field_name(name) if field_name(name) in INPUT_FIELDS else None)


def _series(folder: Path) -> dict[str, list[Path]]:
    """Files by the pattern of their names, in which # stands for a number."""
    found: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for file in folder.iterdir():
        if has_reader(file) and not file.name.startswith(".") and file.is_file():
            pattern = _CHANNEL_OR_NUMBER.sub(lambda part: part[1] or "#", file.stem).lower()
            found[file.suffix.lower(), pattern].append(file)
    for suffix in {suffix for suffix, _ in found}:
        unnamed = [key for key in found if key[0] == suffix and not _role(key[1])]
        if len(unnamed) > _MANY_SERIES:  # their names hold more than numbers, such as the inputs
            found[suffix, "#"] = [file for key in unnamed for file in found.pop(key)]
    named: dict[str, list[Path]] = {}
    for (suffix, pattern), files in sorted(found.items()):
        name = pattern if len(files) > 1 else files[0].stem
        named[name if name not in named else f"{name} {suffix[1:]}"] = sorted(files, key=natural_order)
    return named


def _merge(whole: Contents, name: str, role: str | None, part: Contents, files: list[Path]) -> None:
    """A file with fields of its own becomes a group, so that its traces never get another's inputs."""
    for inner, array in part.arrays.items():
        outer = name if len(part.arrays) == 1 else f"{name}{' ' if part.channels else '/'}{inner}"
        if len(part.arrays) == 1 or part.channels:
            whole.meanings[outer] = role or ("traces" if "unit" in part.scale_of(inner) else "")
        whole.arrays[outer], whole.scales[outer] = array, part.scale_of(inner)
        whole.files[outer] = [*files, *part.files.get(inner, [])]
        whole.notes[outer] = part.notes.get("", []) + part.notes.get(inner, [])
        whole.counted |= {outer} if inner in part.counted else set()
        whole.lengths |= {outer: part.lengths[inner]} if inner in part.lengths else {}
        whole.channels += [outer] * (inner in part.channels)


class _Part(NamedTuple):
    """What is kept of an array while its file is closed."""

    shape: tuple[int, ...]
    dtype: np.dtype
    scale: dict[str, Any]


def _opened(file: Path, of_bytes: bool) -> Contents:
    """With one row for each trace."""
    contents = read_file(file, of_bytes)
    arrays = contents.arrays
    if len(contents.channels) > 1:  # one acquisition, so not several traces
        arrays = {name: arrays[name] for name in contents.channels}
    counts = {a.shape[0] for name, a in arrays.items() if meaning(name) == "traces" and len(a.shape) == 2}
    several = any(min(a.shape) > 1 and len(a.shape) == 2 for a in arrays.values())

    def by_traces(array: LazyArray) -> LazyArray:
        if len(array.shape) == 1 and array.shape[0] not in counts:
            return array.as_row()
        return array.transposed() if array.shape[1:] == (1,) and not several else array

    return replace(contents, arrays={name: by_traces(array) for name, array in arrays.items()})


def _read_series(files: list[Path], of_bytes: bool) -> Contents:
    parts: dict[str, list[_Part]] = defaultdict(list)
    channels: list[str] = []
    with progress(f"Listing {files[0].parent.name}", len(files)) as advance:
        for done, file in enumerate(files, 1):
            contents = _opened(file, of_bytes)
            if parts and parts.keys() != contents.arrays.keys():
                raise InputError(
                    f"{file} does not hold the same arrays as {files[0].name}. {contents.listing()} "
                    "Keep one capture in a folder."
                )
            for name, array in contents.arrays.items():
                parts[name].append(_Part(array.shape, array.dtype, contents.scale_of(name)))
            channels = contents.channels
            advance(done)
    series = Contents({}, channels=channels)
    series.note(f"{len(files):,} files in natural order, from {files[0].name} to {files[-1].name}.")
    numbers = [int(found[-1]) for file in files if (found := re.findall("[0-9]+", file.stem))]
    if numbers in (list(range(len(files))), list(range(1, len(files) + 1))):
        series.counted = set(parts)
    else:
        series.note("They are not numbered from 0 or 1 without a gap, so check that the inputs match them.")
    opened = lru_cache(2)(partial(_opened, of_bytes=of_bytes))
    for name, found_parts in parts.items():
        _stack(series, name, files, found_parts, opened)
    return series


def _stack(series: Contents, name: str, files: list[Path], parts: list[_Part], opened: Any) -> None:
    first, shapes = parts[0], [part.shape for part in parts]
    for file, part in zip(files, parts, strict=True):
        intervals = [each.scale.get("sample_interval", 0) for each in (part, first)]
        units = [each.scale.get("unit") for each in (part, first)]
        alike = (
            len(part.shape) == len(first.shape) and part.shape[2:] == first.shape[2:] and len({*units}) == 1
        )
        if not alike or not math.isclose(intervals[0], intervals[1], rel_tol=1e-4):
            raise InputError(
                f"{file} differs from {files[0].name} in the sample rate, unit or shape of '{name}'. "
                "Keep one capture in a folder."
            )
    series.scales[name] = dict(first.scale)
    factors = [(part.scale.get("gain", 1), part.scale.get("offset", 0)) for part in parts]
    if rescaled := len(set(factors)) > 1:
        series.scales[name] |= {"gain": None, "offset": None}
        series.note("The files' gains or offsets differ, so their codes are scaled to one unit.", name)

    def part_of(number: int) -> LazyArray:
        array, (gain, offset) = opened(files[number]).arrays[name], factors[number]
        return (
            array.converted(float, lambda codes: codes.astype(float) * gain + offset) if rescaled else array
        )

    dtype = float if rescaled else np.result_type(*{part.dtype for part in parts})
    series.arrays[name] = stacked(shapes, dtype, part_of)
    if len({shape[1:] for shape in shapes}) > 1:
        counts, widths = np.array([shape[:2] for shape in shapes]).T
        series.lengths[name] = LazyArray.of(np.repeat(widths, counts).astype(np.uint32))
        series.note(
            f"The traces have {widths.min():,} to {widths.max():,} samples. They are padded, and the field "
            "'length' keeps the padding out of the analyses.",
            name,
        )
