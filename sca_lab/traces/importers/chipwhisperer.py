"""ChipWhisperer projects: a `.cwp` lists segments, each a `.cfg` with its `.npy` files beside it."""

import posixpath
import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from sca_lab.traces.importers.arrays import Contents, LazyArray, stacked, time_base
from sca_lab.traces.importers.numpy_files import npy_array, read_npz, zipped_array

_LISTED = "project"
_SETTINGS_BYTES = 1 << 22


class _Files(NamedTuple):
    """A folder or an archive. Names are relative to it, with slashes."""

    names: Callable[[str], list[str]]  # those in one folder
    head: Callable[[str], bytes]
    array: Callable[[str], LazyArray | None]

    def settings(self, name: str) -> dict[str, str]:
        """The sections nest, so this is not INI; no name that matters here occurs twice."""
        lines = (line.partition("=") for line in self.head(name).decode("utf-8-sig", "replace").splitlines())
        return {key.strip().lower(): value.strip().strip("\"'") for key, _, value in reversed(list(lines))}


class _Segment(NamedTuple):
    arrays: dict[str, LazyArray]
    files: list[str]
    rate: float
    pickled: list[str]


def read_cwp(path: Path) -> Contents:
    folder = path.parent

    def head(name: str) -> bytes:
        with (folder / name).open("rb") as file:
            return file.read(_SETTINGS_BYTES)

    def names(inner: str) -> list[str]:
        return sorted(posixpath.join(inner, file.name) for file in (folder / inner).glob("*"))

    contents = _project(_Files(names, head, lambda name: npy_array(folder / name)), path.name)
    contents.files = {array: [folder / name for name in used] for array, used in contents.files.items()}
    return contents


def read_zip(path: Path) -> Contents:
    archive = zipfile.ZipFile(path)
    everything = sorted(name for name in archive.namelist() if not name.startswith("__MACOSX/"))
    projects = [name for name in everything if name.lower().endswith(".cwp")]
    if not projects and any(name.endswith(".npy") for name in everything):
        return read_npz(path)
    if len(projects) != 1:
        raise ValueError(
            f"it holds {len(projects)} ChipWhisperer projects. Unzip it, and name what is inside"
        )
    files = _Files(
        lambda inner: [name for name in everything if posixpath.dirname(name) == inner],
        lambda name: archive.open(name).read(_SETTINGS_BYTES),
        lambda name: zipped_array(archive, name),
    )
    contents = _project(files, projects[0])
    contents.files = {}
    return contents


def _project(files: _Files, project: str) -> Contents:
    settings = files.settings(project)
    listed = [
        posixpath.normpath(posixpath.join(posixpath.dirname(project), settings[key].replace("\\", "/")))
        for key in reversed(settings)
        if re.fullmatch(r"tracefile\d+", key)
        and settings.get(key.replace("tracefile", "enabled"), "true").lower() == "true"
    ]
    folders = {f"{project[:-4]}_data/traces", *map(posixpath.dirname, listed)}
    present = [name for folder in sorted(folders) for name in files.names(folder)]
    if missing := [name for name in listed if name not in present]:
        raise ValueError(f"its segment {missing[0]} is missing")
    contents, segments = Contents({}), {}
    for name in (name for name in present if name.endswith(".cfg")):
        try:
            segments[name] = _segment(files, name, set(present))
        except ValueError as error:
            if name in listed:
                raise
            contents.note(f"An unlisted segment cannot be read: {error}.")
    if listed:
        _add(contents, _LISTED, [segments[name] for name in listed])
    for name, segment in segments.items():
        _add(contents, _segment_name(name), [segment])
    if f"{_LISTED}/traces" in contents.arrays:
        contents.places["traces"] = f"{_LISTED}/traces"
        if others := [_segment_name(name) for name in segments if name not in listed]:
            contents.note(
                f"Left out, as the project does not list or enable them: segments {', '.join(others)}. "
                f"To read one: --field traces={others[0]}",
                f"{_LISTED}/traces",
            )
    return contents


def _segment_name(config: str) -> str:
    return PurePosixPath(config).stem.removeprefix("config_")


def _segment(files: _Files, config: str, present: set[str]) -> _Segment:
    settings = files.settings(config)
    if not settings.get("numtraces", "").isdecimal():
        raise ValueError(f"{config} does not give numTraces")
    count, rate = int(settings["numtraces"]), settings.get("scopesamplerate", "")
    segment = _Segment({}, [config], float(rate) if re.fullmatch(r"\d+\.?\d*(e\+?\d+)?", rate) else 0, [])
    for kind in ("traces", "textin", "textout", "keylist", "knownkey"):
        name = posixpath.join(posixpath.dirname(config), f"{settings.get('prefix', '')}{kind}.npy")
        if name not in present or (kind == "knownkey" and "keylist" in segment.arrays):
            continue
        if (array := files.array(name)) is None:
            segment.pickled.append(kind)
            continue
        if kind == "knownkey" and len(array.shape) == 1 and 1 < array.shape[0] <= 64:
            kind, array = "keylist", LazyArray.of(np.broadcast_to(array[:], (count, *array.shape)))
        if len(array.shape) == 2 and array.shape[1]:
            if array.shape[0] < count:
                raise ValueError(f"{name} has {array.shape[0]:,} rows, but {config} counts {count:,} traces")
            segment.arrays[kind] = array.first(count)  # the rest is padding
            segment.files.append(name)
    if "traces" not in segment.arrays:
        raise ValueError(f"the traces of {config} are missing, or are not a matrix of numbers")
    return segment


def _add(contents: Contents, group: str, segments: list[_Segment]) -> None:
    traces = f"{group}/traces"
    if len({(segment.arrays["traces"].shape[1], segment.rate) for segment in segments}) > 1:
        return  # captures with other settings are not one set, so the user must choose
    for kind in dict.fromkeys(kind for segment in segments for kind in segment.arrays):
        parts = [segment.arrays[kind] for segment in segments if kind in segment.arrays]
        if len(parts) < len(segments) or len({part.shape[1] for part in parts}) > 1:
            contents.note(f"The segments do not all have the same kind of {kind}, so it is left out.", traces)
            continue
        dtype = np.result_type(*(part.dtype for part in parts))
        contents.arrays[f"{group}/{kind}"] = stacked([part.shape for part in parts], dtype, parts.__getitem__)
    for kind in dict.fromkeys(kind for segment in segments for kind in segment.pickled):
        contents.note(f"{kind}.npy is pickled, so it is left out.", traces)
    contents.scales[traces] = time_base({"sample_rate": segments[0].rate})
    contents.files[traces] = [Path(name) for segment in segments for name in segment.files]
