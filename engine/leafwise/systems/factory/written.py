"""The expressions of an activity, and the names that they read. A search asks many times, so the latest are kept."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from leafwise.model.pipeline import Activity
from leafwise.model.values import Value, entry
from leafwise.systems.factory.expressions import Reference, expression_texts, references_of, unwrap

KEPT = 4096

Names: TypeAlias = frozenset[tuple[str, str]]
"""Each is a function that reads the run, or else "parameters", with a folded name. That is empty if it is computed."""


@lru_cache(maxsize=KEPT)
def texts_of(activity: Activity) -> tuple[str, ...]:
    return tuple(expression_texts([*activity.properties.values()]))


@lru_cache(maxsize=KEPT)
def names_read_by(activity: Activity) -> Names:
    return frozenset().union(*map(names_read_in, texts_of(activity)))


@lru_cache(maxsize=KEPT)
def names_read_in(text: str) -> Names:
    return names_in(references_of(text))


def reads_item(activity: Activity) -> bool:
    return ("item", "") in names_read_by(activity)


def written_argument(call: Activity, name: str) -> Value:
    """What a call writes for one parameter, or the expression that computes all of its arguments."""
    written = unwrap(call.properties.get("parameters"))
    return entry(written, name) if isinstance(written, dict) else written


def names_in(references: Iterable[Reference]) -> Names:
    found = set()
    for reference in references:
        if reference.function != "pipeline":
            found.add((reference.function, (reference.name or "").casefold()))
        elif (path := reference.folded_path)[:1] in ([], ["parameters"]):
            found.add(("parameters", "".join(path[1:2])))
    return frozenset(found)
