"""Oracles and fixtures that share no code with what they check."""
