"""Which of a file's arrays are its traces and their fields, where the user has not said."""

import math
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from sca_lab.support.errors import InputError
from sca_lab.traces.chunks import CHECKSUMS
from sca_lab.traces.importers.arrays import Contents
from sca_lab.traces.importers.names import USUAL, field_name
from sca_lab.traces.importers.places import TRANSPOSED, array_behind, is_near
from sca_lab.traces.importers.two_sets import join_sets

FIELD_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_WIDEST_INPUT = 64


def infer(path: Path, contents: Contents, given: Mapping[str, str]) -> dict[str, str]:
    """The places of the traces and of the fields with a known meaning."""
    where = dict(given)
    if "traces" in where:
        if not array_behind(contents, where["traces"]):
            where["traces"] = _in_group(contents, where["traces"]) or where["traces"]
    elif "traces" in contents.places:
        where["traces"] = contents.places["traces"]
    else:
        named = _named(contents, "traces", where)
        where["traces"] = named[0] if len(named) == 1 else _only_traces(path, contents, where)
    if (name := array_behind(contents, where["traces"])) and "/" in name and "/" not in where["traces"]:
        where["traces"] = f"{PurePosixPath(name).parent}/{where['traces']}"
    where |= {field: place for field, place in contents.places.items() if field not in where}
    for field in USUAL:
        if field not in where and len(named := _named(contents, field, where)) == 1:
            where[field] = named[0]
    return where


def further_fields(contents: Contents, where: Mapping[str, str], count: int) -> dict[str, str]:
    """Every other array beside the traces that has a row for each of them, under its own name."""
    found: dict[str, str] = {}
    taken = {
        *contents.channels,
        *(array_behind(contents, place, where["traces"]) for place in where.values()),
    }
    for name in _unused(contents, where):
        field, array = field_name(name), contents.arrays[name]
        small = array.shape[0] == count and math.prod(array.shape[1:]) <= 1024 and array.dtype.kind in "biuf"
        # Fields with a meaning of their own are taken only where the user, or a usual name, says so.
        reserved = field in (*USUAL, CHECKSUMS, "length", *where)
        if small and name not in taken and FIELD_NAME.fullmatch(field) and not reserved:
            found.setdefault(field, name)
    return found


def _unused(contents: Contents, where: Mapping[str, str]) -> list[str]:
    return [
        name for name in contents.arrays if name not in where.values() and is_near(name, where.get("traces"))
    ]


def _named(contents: Contents, field: str, where: Mapping[str, str]) -> list[str]:
    """Usual names come before other spellings. A single number called `samples` or `traces` is a count."""
    named = [
        name
        for name in _unused(contents, where)
        if contents.meaning_of(name) == field and _size(contents, name) > (field == "traces")
    ]
    return [name for name in named if field_name(name) in USUAL[field]] or named


def _size(contents: Contents, name: str) -> int:
    return math.prod(contents.arrays[name].shape)


def _could_be_traces(contents: Contents, names: list[str]) -> list[str]:
    """By their names; failing that, matrices too wide for an input; failing that, any array."""
    names = [
        name for name in names if contents.arrays[name].dtype.kind in "iuf" and _size(contents, name) > 1
    ]
    unnamed = [name for name in names if contents.meaning_of(name) is None]
    shapes = {name: contents.arrays[name].shape for name in unnamed}
    return (
        [name for name in names if contents.meaning_of(name) == "traces"]
        or [
            name for name, shape in shapes.items() if len(shape) == 2 and _is_wide(shape, contents.either_way)
        ]
        or unnamed
    )


def _is_wide(shape: tuple[int, ...], either_way: bool) -> bool:
    return (min(shape) if either_way else shape[1]) > _WIDEST_INPUT


def _in_group(contents: Contents, place: str) -> str | None:
    """The traces of the one group that has this name, or else whose name ends so."""
    wanted = place.strip("/").lower()
    groups = {name: name.rpartition("/")[0].lower() for name in contents.arrays}
    inside = [name for name, group in groups.items() if group == wanted] or [
        name for name, group in groups.items() if wanted and group.endswith(wanted)
    ]
    found = _could_be_traces(contents, inside)
    return found[0] if len(found) == 1 else None


def _only_traces(path: Path, contents: Contents, where: Mapping[str, str]) -> str:
    unused = [name for name in _unused(contents, where) if name + TRANSPOSED not in where.values()]
    found = _could_be_traces(contents, unused)
    if len(found) == 1:
        if not contents.channels and contents.meaning_of(found[0]) is None:
            contents.note(f"Inferred: the traces are '{found[0]}', as no other array could be.")
        return found[0]
    if joined := join_sets(contents, found):
        return joined
    groups = [name.rpartition("/")[0] for name in found]
    choices = groups if all(groups) and len(set(groups)) == len(groups) else found
    example = f", with one of: {', '.join(choices[:30])}" if choices else ""
    notes = "".join(f" {note}" for note in contents.notes.get("", [])[:5])
    raise InputError(
        f"Cannot tell where the traces are in {path}. {contents.listing()}{notes} "
        f"Add --field traces=NAME{example}."
    )
