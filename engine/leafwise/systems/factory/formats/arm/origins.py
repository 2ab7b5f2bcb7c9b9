"""Tracing a value in a template to the parameter file that gives it."""

import re

from leafwise.files.text.documents import Document
from leafwise.model.place import Place
from leafwise.model.values import entry

_WHOLE_PARAMETER = re.compile(r"(?i)\[\s*parameters\(\s*'([^']+)'\s*\)\s*\]")


def origin(template: Document, given: Document, place: Place) -> Place | None:
    """Where a value is written, if the template takes it unchanged from the file's `given` parameters."""
    value, rest = template.value, list(place.pointer)
    # A nested template has parameters of its own.
    while rest and rest[0] != "template" and isinstance(value, dict | list):
        step = rest.pop(0)
        if isinstance(value, list):
            value = value[step] if isinstance(step, int) and step < len(value) else None
        else:
            value = entry(value, str(step))
    found = _WHOLE_PARAMETER.fullmatch(value) if isinstance(value, str) else None
    if not found or (place.at_key and not rest):
        return None
    argument = given.member(found[1]).member("value")
    # A pipeline and its activities are shown in the template's text, so their own places stay there.
    is_structure = isinstance(argument.value, dict | list) and _is_structure(place)
    if argument.value in (None, "") or is_structure:
        return None
    return argument.place.child(*rest)._replace(at_key=place.at_key)


def _is_structure(place: Place) -> bool:
    last = next((step for step in reversed(place.pointer) if isinstance(step, str)), "").casefold()
    return last == "properties" or last.endswith("activities")
