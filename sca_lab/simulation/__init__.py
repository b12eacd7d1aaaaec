"""Engines that turn a design and its inputs into traces. Nothing here knows a cipher."""
