"""Problems that can be found without running."""

from __future__ import annotations

from leafwise.formats.catalog import Catalog
from leafwise.model.pipeline import Pipeline
from leafwise.model.problems import Problem
from leafwise.model.structure import structural_problems


def check(catalog: Catalog, pipelines: list[Pipeline]) -> list[Problem]:
    found = [problem for pipeline in pipelines for problem in (*pipeline.flaws, *structural_problems(pipeline))]
    return sorted([*catalog.problems(), *found], key=lambda problem: problem.position)
