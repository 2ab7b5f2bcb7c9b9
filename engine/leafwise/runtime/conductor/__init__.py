"""Conductor's rules, which Product-Live's jobs follow too. docs/conductor.md is the manual."""

from leafwise.runtime.conductor.console import evaluate_at, paths_read
from leafwise.runtime.conductor.rules import is_dead_end, new_frame, run_pipeline, run_scope

__all__ = ["evaluate_at", "is_dead_end", "new_frame", "paths_read", "run_pipeline", "run_scope"]
