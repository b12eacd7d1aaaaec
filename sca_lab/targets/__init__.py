"""Implementations under test: their manifests, builds and drivers."""
