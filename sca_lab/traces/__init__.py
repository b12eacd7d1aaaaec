"""Traces in memory and on disk: batches, the zarr store and importers."""

from sca_lab.traces.batch import ArraySource, Batch, TraceSource

__all__ = ["ArraySource", "Batch", "TraceSource"]
