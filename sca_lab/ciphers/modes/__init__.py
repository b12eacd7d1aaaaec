"""Modes of operation, each written once over its primitive."""
