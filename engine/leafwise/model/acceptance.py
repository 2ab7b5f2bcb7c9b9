"""The kinds of finding that explore reports, and the entries that accept a finding or a problem as meant."""

import re
from collections.abc import Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from leafwise.model.paths import Segment, match
from leafwise.model.place import Place

WILDCARD = "*"

_SEPARATOR = re.compile(r"(?:\[[0-9*\s]+\]\s*)?[/\\]")


class FindingKind(StrEnum):
    HIDDEN_FAILURE = "hidden-failure"
    BROKEN_HANDLER = "broken-handler"
    SHARED_HANDLER = "shared-handler"
    UNREACHABLE = "unreachable"


FINDING_KINDS = frozenset(kind.value for kind in FindingKind)


def fits_pattern(text: str, pattern: str) -> bool:
    """Whether a text is the pattern, in which `*` stands for any text and no other character is special."""
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


class Acceptance(NamedTuple):
    pipeline: str
    kind: str
    path: str
    reason: str
    place: Place
    kinds: frozenset[str]
    """The kinds of finding and the codes of problems that `kind` stands for."""

    @property
    def is_only_for_explore(self) -> bool:
        return self.kinds <= FINDING_KINDS

    @property
    def is_only_for_check(self) -> bool:
        return self.kinds.isdisjoint(FINDING_KINDS)

    @property
    def stale_text(self) -> str:
        return f"There is no {self.kind} to accept for '{self.path}' in '{self.pipeline}'; correct or remove the entry."

    def names_pipeline(self, name: str) -> bool:
        return fits_pattern(name.casefold(), self.pipeline.casefold())

    def names_activity(self, segments: Sequence[Segment], name: str, *, exact_case: bool = False) -> bool:
        if WILDCARD not in self.path:
            return match(self.path, segments, name, exact_case=exact_case, any_pass=True) is not None
        fold = str if exact_case else str.casefold
        pattern = "/".join(part.strip() for part in _SEPARATOR.split(fold(self.path)))
        ways = (segments, [segment for segment in segments if not segment.is_loop])
        return any(fits_pattern(fold("/".join([*(each.name for each in way), name])), pattern) for way in ways)

    def to_dict(self) -> dict[str, Any]:
        fields = {"pipeline": self.pipeline, "kind": self.kind, "path": self.path, "reason": self.reason}
        return {**fields, **self.place.position._asdict()}
