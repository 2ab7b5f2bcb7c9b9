"""Conductor workflows and Product-Live jobs."""

from leafwise.formats.conductor.shapes import WORKFLOW
from leafwise.formats.conductor.workflows import read

__all__ = ["WORKFLOW", "read"]
