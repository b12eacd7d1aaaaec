"""Reading YAML into plain data that remembers its lines.

Every scalar stays the text that was typed, so `00112233` and `1e10` survive; the schema converts.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from sca_lab.support import limits
from sca_lab.support.errors import InputError

KeyPath = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")


def canonical(key: str) -> str:
    """Settings match whatever their letter case, and with hyphens or underscores."""
    return key.strip().lower().replace("-", "_")


def _canonical_path(path: KeyPath) -> KeyPath:
    return tuple(canonical(part) if isinstance(part, str) else part for part in path)


@dataclass
class Document:
    source: str
    data: Any = None
    places: dict[KeyPath, str] = field(default_factory=dict)

    def error(self, path: KeyPath, message: str) -> InputError:
        """An error that starts with the place of this setting, or of the nearest one around it."""
        setting = ".".join(map(str, path))
        return InputError(f"{self.place(path)}: {setting + ': ' if setting else ''}{message}")

    def place(self, path: KeyPath) -> str:
        known = (self.places.get(_canonical_path(path[:length])) for length in range(len(path), -1, -1))
        return next(filter(None, known), self.source)

    @contextmanager
    def blaming(self, path: KeyPath) -> Iterator[None]:
        """Give an error from a lower layer the place of the setting that caused it."""
        try:
            yield
        except InputError as error:
            raise self.error(path, str(error)) from None

    def get(self, key: str) -> Any:
        return self.data.get(spelling(self.data, key))

    def override(self, assignment: str) -> None:
        """Apply `a.b=VALUE`, where VALUE is YAML."""
        setting, equals, text = assignment.partition("=")
        path = tuple(setting.strip().split("."))
        if not equals or not all(path):
            raise InputError(f"--set {assignment}: expected a setting and a value, such as scope.noise=2.")
        self.assign(path, parse(text, f"--set {assignment}").data, f"--set {assignment}")

    def assign(self, path: tuple[str, ...], value: Any, place: str) -> None:
        (*parents, last), node = path, self.data
        for depth, part in enumerate(parents, 1):
            key = spelling(node, part)
            # A copy, since an alias may share the section with another that must not change.
            node[key] = dict(node[key]) if isinstance(node.get(key), dict) else {}
            node = node[key]
            self.places.setdefault(_canonical_path(path[:depth]), place)
        node[spelling(node, last)] = value
        inside = _canonical_path(path)
        self.places = {at: where for at, where in self.places.items() if at[: len(path)] != inside} | {
            inside: place
        }


def spelling(mapping: dict[str, Any], key: str) -> str:
    """The key as this mapping has it, if it does."""
    return next((present for present in mapping if canonical(present) == canonical(key)), key)


class _Builder:
    """Builds data from parser events, within the limits on nesting and on what aliases expand to."""

    def __init__(self, source: str, events: Iterator[Any]) -> None:
        self.document = Document(source)
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, depth
        self._size = self._deepest = 0

    def place(self, event: Any) -> str:
        return f"{self.document.source}, line {event.start_mark.line + 1}"

    def node(self, event: Any, path: KeyPath) -> Any:
        size_before, deepest_outside, self._deepest = self._size, self._deepest, len(path)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(
                    f"{self.place(event)}: *{event.anchor} is not defined above. Add &{event.anchor}."
                )
            value, size, depth = self._anchors[event.anchor]
            self._grow(event, size, len(path) + depth)
        else:
            self._grow(event, 1 + len(getattr(event, "value", "")), len(path))
            value = self._content(event, path)
            if event.anchor:
                self._anchors[event.anchor] = value, self._size - size_before, self._deepest - len(path)
        self._deepest = max(self._deepest, deepest_outside)
        return value

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size, self._deepest = self._size + size, max(self._deepest, depth)
        if depth > limits.DOCUMENT_NESTING:
            raise InputError(
                f"{self.place(event)}: nested more than {limits.DOCUMENT_NESTING} deep. Flatten it."
            )
        if self._size > limits.DOCUMENT_BYTES:
            raise InputError(
                f"{self.place(event)}: aliases expand to more than the limit of 1 MB. Use fewer."
            )

    def _content(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            return None if not event.style and event.value in _NULLS else event.value
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(path)
        items: list[Any] = []
        while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
            self.document.places[_canonical_path((*path, len(items)))] = self.place(item)
            items.append(self.node(item, (*path, len(items))))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise InputError(f"{self.place(key)}: a key must be a plain word.")
            if key.value in mapping:
                raise InputError(f"{self.place(key)}: '{key.value}' is given twice. Keep one.")
            self.document.places[_canonical_path((*path, key.value))] = self.place(key)
            mapping[key.value] = self.node(next(self._events), (*path, key.value))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self.document.error((*path, "<<"), "only a section of settings can be merged in.")
            mapping |= {name: value for name, value in defaults.items() if name not in mapping}
        return mapping


def parse(text: str | bytes, source: str) -> Document:
    try:
        events = yaml.parse(text, yaml.CBaseLoader)
        builder, documents = _Builder(source, events), 0
        for event in events:
            if isinstance(event, yaml.NodeEvent) and (data := builder.node(event, ())) is not None:
                builder.document.data, documents = data, documents + 1
                if documents > 1:
                    raise InputError(
                        f"{builder.place(event)}: a second document starts here. Keep one in a file."
                    )
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cure = "Check the indentation (spaces, not tabs), and quote text that holds ':', '#' or brackets."
        raise InputError(f"{source}{line}: not valid YAML: {error.problem}. {cure}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        reason = re.sub(r"\s+in \".*", "", str(error), flags=re.DOTALL)
        raise InputError(f"{source}: cannot be read as text ({reason}). Save it as UTF-8.") from None
    return builder.document


def read(path: Path, what: str) -> Document:
    """Read a file that must hold a section of settings; `what` is its kind, for messages."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.DOCUMENT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(content) > limits.DOCUMENT_BYTES:
        raise InputError(f"{path} is larger than 1 MB, the limit for a {what}. Is it the right file?")
    # Text from a web page has no-break spaces where YAML needs plain ones.
    content = re.sub(rb"(?m)(^|:)( |\xc2\xa0)+", lambda gap: gap[0].replace(b"\xc2\xa0", b" "), content)
    document = parse(content, str(path))
    if not isinstance(document.data, dict):
        raise InputError(f"{path} is not a {what}: it should hold lines of the form 'key: value'.")
    return document
