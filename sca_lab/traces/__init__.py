"""Traces in memory and on disk: batches, the zarr store and importers."""
