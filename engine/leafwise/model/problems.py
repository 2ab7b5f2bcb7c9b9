"""The user's mistakes, as opposed to our bugs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from leafwise.model.place import Position

Severity = Literal["error", "warning"]


@dataclass(frozen=True, slots=True)
class Problem:
    """An error is something that the service would refuse; the rest are warnings."""

    code: str
    position: Position
    message: str
    fix: str
    severity: Severity = "error"
    pipeline: str | None = None
    activity: str | None = None

    @property
    def file(self) -> str:
        return self.position.file

    @property
    def line(self) -> int:
        return self.position.line

    @property
    def column(self) -> int:
        return self.position.column

    @property
    def text(self) -> str:
        return f"{self.message}; {self.fix}" if self.fix else self.message

    def __str__(self) -> str:
        return f"{self.position}: {self.text}"

    def to_dict(self) -> dict[str, Any]:
        names = ("severity", "code", "file", "line", "column", "message", "fix", "pipeline", "activity")
        return {name: getattr(self, name) for name in names}


class InputError(Exception):
    """Input that cannot be used. Reads as one `file:line:column: what is wrong; the fix` line for each problem."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @classmethod
    def at(cls, position: Position, code: str, message: str, fix: str) -> InputError:
        return cls(Problem(code, position, message, fix))

    @property
    def position(self) -> Position:
        return self.problems[0].position

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
