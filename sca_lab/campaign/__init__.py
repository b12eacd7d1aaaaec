"""Campaigns: the schema, the plan of work, the run folder and the verdict."""
