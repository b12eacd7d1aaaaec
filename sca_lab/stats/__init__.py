"""Mergeable accumulators, and the loop that feeds them a dataset."""
