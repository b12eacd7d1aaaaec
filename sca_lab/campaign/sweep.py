"""The `sweep` section of a campaign, as a list of points. A point maps dotted settings to their values."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from sca_lab.reports.comparison import OUTPUTS
from sca_lab.support import limits
from sca_lab.support.documents import Document, canonical
from sca_lab.support.files import fingerprint
from sca_lab.support.settings import Settings

Point = dict[str, Any]
_LABEL_LENGTH = 80
_RESERVED = (*OUTPUTS, "results.json", "run.json", "state", "earlier")


def _dotted(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _combinations(document: Document, given: Any) -> list[Point]:
    if isinstance(given, dict):
        axes = {canonical(key): (key, values) for key, values in _dotted(given)}.values()
        choices = [
            [(key, value) for value in (values if isinstance(values, list) else [values])]
            for key, values in axes
        ]
        count, combinations = math.prod(map(len, choices)), map(dict, product(*choices))
    elif isinstance(given, list) and all(isinstance(point, dict) for point in given):
        count, combinations = len(given), iter(given)  # type: ignore[assignment]
    else:
        raise document.error(
            ("sweep",), "expected settings with lists, such as {target.shares: [2, 3]}, or a list of runs."
        )
    if not 0 < count <= limits.SWEEP_POINTS:
        raise document.error(
            ("sweep",), f"has {count:,} points, but may have from 1 to {limits.SWEEP_POINTS:,}."
        )
    return [dict(_dotted(combination)) for combination in combinations]


def points_of(document: Document, overrides: Sequence[str]) -> list[Point] | None:
    """A setting that `--set` gives is no longer swept."""
    given = Settings.switched(document.get("sweep"))
    if given in (None, {}):
        return None
    fixed = tuple(canonical(assignment.partition("=")[0]) + "." for assignment in overrides)
    points = [
        {key: value for key, value in point.items() if not f"{canonical(key)}.".startswith(fixed)}
        for point in _combinations(document, given)
    ]
    for key in {key for point in points for key in point}:
        if not all(key.split(".")) or canonical(key.split(".")[0]) == "sweep":
            raise document.error(("sweep", key), "is not a setting that can be swept, as target.shares is.")
    points = list({fingerprint(point): point for point in points}.values())
    return points if any(points) else None


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")


def _shown(key: str, value: Any) -> str:
    if key.lower().endswith(".fields.key"):  # it may be a real device's, and labels get into reports
        return f"key-{fingerprint(value)[:4]}"
    name = key.rpartition(".")[2]
    return str(value) if canonical(name) in ("cipher", "variant", "model") else f"{name}-{value}"


def labels_of(points: list[Point]) -> list[str]:
    """Folder names that stay the same when points are added."""
    labels: dict[str, str] = {}
    for point in points:
        values = "_".join(_slug(_shown(key, value)) for key, value in point.items())
        label = _slug(str(point.get("name") or values)) or "base"
        if len(label) > _LABEL_LENGTH or label.lower() in labels or label.lower() in _RESERVED:
            label = f"{label[: _LABEL_LENGTH - 9]}-{fingerprint(point)[:8]}"
        labels[label.lower()] = label
    return list(labels.values())
