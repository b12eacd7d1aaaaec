"""Bitstreams: a screened core in a board's wrapper."""
