"""What a diff reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from leafwise.analysis.diff.changes import Change, ChangeKind, Rename
from leafwise.model.problems import Problem
from leafwise.model.spelling import counted

if TYPE_CHECKING:
    from leafwise.analysis.explore.findings.causes import Cause
    from leafwise.files.project.catalog import Catalog
    from leafwise.files.revision import Revision

_TURNS = {
    ChangeKind.NOW_FAILS: "used to succeed now fails",
    ChangeKind.NOW_HIDDEN: "used to fail now succeeds",
}


@dataclass(eq=False)
class Diff:
    """The changes between two versions of a project, and what they do to its runs."""

    catalogs: tuple[Catalog, Catalog]
    """The old side and the new."""
    revision: Revision | None
    changes: list[Change] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    """The high causes that only the new side has."""
    problems: list[Problem] = field(default_factory=list)
    """The errors of `check` that only the new side has."""
    warnings: list[Problem] = field(default_factory=list)
    """Likewise its warnings, which do not fail the diff."""
    turned: dict[ChangeKind, list[str]] = field(default_factory=dict)
    """The pipelines in which a run with no failure forced has another status, by the way that it turns."""
    renames: list[Rename] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """What was cut short or could not be settled."""

    @property
    def complete(self) -> bool:
        return not self.left

    @property
    def passed(self) -> bool:
        return not (self.causes or self.problems or any(change.is_problem for change in self.changes))

    def of_kind(self, kind: ChangeKind) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]

    @property
    def summary(self) -> str:
        hidden, fatal = sum(change.is_problem for change in self.changes), len(self.of_kind(ChangeKind.NOW_FAILS))
        worst = {"newly hidden failure": hidden, "new high cause": len(self.causes), "new error": len(self.problems)}
        rest = {"newly fatal failure": fatal, "new warning": len(self.warnings)}
        rest["other change" if hidden or fatal else "change"] = len(self.changes) - hidden - fatal
        bad, others = (", ".join(counted(n, noun) for noun, n in each.items() if n) for each in (worst, rest))
        counts = "; ".join(filter(None, [bad or "No new problems" * (not self.warnings), others]))
        sentences = [counts if bad or others else "No change in behaviour"]
        for kind, words in _TURNS.items():
            if names := self.turned.get(kind):
                where = f"'{names[0]}'" + f" and {len(names) - 1:,} more" * bool(names[1:])
                sentences.append(f"In {where}, a run that {words}")
        return ". ".join([*sentences, *["The search is incomplete"] * (not self.complete)]) + "."

    def to_dict(self) -> dict[str, Any]:
        """What `leafwise diff --json` prints."""
        return {
            "complete": self.complete,
            "passed": self.passed,
            "changes": [change.to_dict() for change in self.changes],
            "causes": [cause.to_dict() for cause in self.causes],
            "problems": [problem.to_dict() for problem in self.problems],
            "warnings": [problem.to_dict() for problem in self.warnings],
            "renames": [{"pipeline": each.pipeline, "old": each.old, "new": each.new} for each in self.renames],
            "left": self.left,
        }

    def to_markdown(self) -> str:
        """What `leafwise diff --format markdown` prints."""
        from leafwise.analysis.diff.formats import as_markdown

        return as_markdown(self)

    def to_sarif(self) -> dict[str, Any]:
        """What `leafwise diff --format sarif` prints."""
        from leafwise.analysis.diff.formats import as_sarif

        return as_sarif(self)
