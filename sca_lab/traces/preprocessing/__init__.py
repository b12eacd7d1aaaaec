"""Filtering, aligning, cutting and rejecting traces as they are read, and finding out when that is needed."""

from collections.abc import Mapping
from typing import Any

from sca_lab.traces.batch import TraceSource
from sca_lab.traces.preprocessing.selection import Part
from sca_lab.traces.preprocessing.settings import PreprocessSettings
from sca_lab.traces.preprocessing.source import Preprocessed
from sca_lab.traces.preprocessing.steps import Steps

__all__ = ["Part", "PreprocessSettings", "Preprocessed", "preprocess"]


def preprocess(
    source: TraceSource, settings: Mapping[str, Any] | None = None, reference: TraceSource | None = None
) -> Preprocessed:
    """A view of the source. `settings` are those of a campaign's `preprocess` section.

    Datasets that are compared must be aligned to the same `reference`; by default each is its own.
    """
    return Preprocessed.of(
        source, Steps(PreprocessSettings.from_arguments(**settings or {}), reference or source)
    )
