"""Pipelines, scenarios, positions and problems, as frozen data."""
