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


def infer(path: Path, contents: Contents, given: Mapping[str, str]) -> tuple[dict[str, str], bool]:
    """The places of the traces and of the fields with a known meaning, and whether the narrow rules hold.

    Stores and run folders know a file by its fields. So where an exact name leads to the traces of a .npy,
    HDF5 or TRS file, the rules stay narrow for good: exact usual names, and no spare arrays.
    """
    where = dict(given)
    narrow = contents.narrow and not any(
        array_behind(contents, place, given.get("traces")) in contents.spare for place in given.values()
    )
    if "traces" in where:
        if not array_behind(contents, where["traces"]) and (found := _in_group(contents, where["traces"])):
            where["traces"], narrow = found, False
    elif "traces" in contents.places:
        where["traces"] = contents.places["traces"]
    elif narrow and len(exact := _named(contents, "traces", where, narrow)) == 1:
        where["traces"] = exact[0]
    else:
        where["traces"], narrow = _only_traces(path, contents, where), False
    if not narrow and (name := array_behind(contents, where["traces"])) and "/" in name:
        group, typed = PurePosixPath(name).parent, where["traces"]
        where["traces"] = typed if "/" in typed else f"{group}/{typed}"
    where |= {field: place for field, place in contents.places.items() if field not in where}
    for field in USUAL:
        if field not in where and len(named := _named(contents, field, where, narrow)) == 1:
            where[field] = named[0]
    return where, narrow


def further_fields(contents: Contents, where: Mapping[str, str], count: int, narrow: bool) -> dict[str, str]:
    """Every other array beside the traces that has a row for each of them, under its own name."""
    found: dict[str, str] = {}
    taken = {*where.values(), *contents.channels}
    if not narrow:
        taken |= {array_behind(contents, place, where["traces"]) or "" for place in where.values()}
    for name in _unused(contents, where, narrow):
        field, array = field_name(name), contents.arrays[name]
        small = array.shape[0] == count and math.prod(array.shape[1:]) <= 1024 and array.dtype.kind in "biuf"
        # Fields with a meaning of their own are taken only where the user, or a usual name, says so.
        reserved = field in (*USUAL, CHECKSUMS, "length", *where)
        if small and name not in taken and FIELD_NAME.fullmatch(field) and not reserved:
            found.setdefault(field, name)
    return found


def passed_over(contents: Contents, where: Mapping[str, str]) -> list[str]:
    """The arrays that the wide rules would take for a field that is missing."""
    return [name for field in USUAL if field not in where for name in _named(contents, field, where, False)]


def _unused(contents: Contents, where: Mapping[str, str], narrow: bool) -> list[str]:
    return [
        name
        for name in contents.arrays
        if name not in where.values()
        and is_near(name, where.get("traces"))
        and not (narrow and name in contents.spare)
    ]


def _named(contents: Contents, field: str, where: Mapping[str, str], narrow: bool) -> list[str]:
    unused = _unused(contents, where, narrow)
    if narrow:
        return [name for name in unused if field_name(name) in USUAL[field]]
    # A single number called `samples` or `traces` is a count.
    return [
        name
        for name in unused
        if contents.meaning_of(name) == field and _size(contents, name) > (field == "traces")
    ]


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
    unused = [name for name in _unused(contents, where, False) if name + TRANSPOSED not in where.values()]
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
