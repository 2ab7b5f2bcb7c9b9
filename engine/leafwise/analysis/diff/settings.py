"""Comparing settings value by value, and showing the values without their secrets."""

import json
import re
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import takewhile
from operator import eq
from typing import NamedTuple, TypeAlias

from leafwise.model.conversion import SECURE_STRING, is_secure_literal
from leafwise.model.place import Pointer
from leafwise.model.values import Unknown, Value, as_object, as_text, entry, shorten
from leafwise.runtime.secrets.recognising import credential_in

Canonical: TypeAlias = Callable[[str, str], str]
"""Gives the one spelling of a text, from its setting's name and the text."""

_PASSED_ON = ("parameters", "inputParameters", "outputParameters", "storedProcedureParameters", "value", "body")
"""Below these, an empty value is not the same as none."""
_SECRET_WORDS = (
    r"passw|pwd|secret|token|credential|authoriz|cookie|connection.?string|sas(?:ur|key|\b)"
    r"|(?:api|access|account|private|functions?|subscription|shared).?key"
)
_SECRET_NAME = re.compile(rf"{_SECRET_WORDS}|^(?:key|pat|auth)$", re.IGNORECASE)
_SECRET_TEXT = re.compile(
    rf"(?:{_SECRET_WORDS})\w*+['\"]?\s*+[=:]|[?&](?:sig|code|key)=|\b(?:bearer|basic) \S{{8}}"
    r"|://[^/\s:]*+:[^/\s@]++@|/webhook|://hooks\.",
    re.IGNORECASE,
)
_WIDTH = 70
_LEAD = 20


class Setting(NamedTuple):
    key: str
    """What is compared."""
    value: Value
    is_secret: bool


Settings: TypeAlias = dict[Pointer, Setting]


class SettingChange(NamedTuple):
    pointer: Pointer
    old: Setting | None
    new: Setting | None

    def words(self, *, is_secret: bool = False) -> str:
        """Such as "url changes from "a" to "b"". A secret on either side hides both."""
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.pointer).removeprefix(".")
        old, new = self.old, self.new
        if old and new and old.value == new.value:  # Only the name that it reads has changed its meaning.
            return f"the setting {name} still reads a renamed activity by its old name"
        if is_secret or (old and old.is_secret) or (new and new.is_secret):
            return f"{name} {'changes' if old and new else 'is now set' if new else 'is no longer set'} (masked)"
        before, after = (_text(each.value) if each else "" for each in (old, new))
        # Two long texts are shown from just before where they part.
        start = len(list(takewhile(bool, map(eq, before, after)))) - _LEAD
        if start > 0 and max(len(before), len(after)) > _WIDTH:
            before, after = f"…{before[start:]}", f"…{after[start:]}"
        before, after = shorten(before, _WIDTH), shorten(after, _WIDTH)
        if old and new:
            return f"{name} changes from {before} to {after}"
        return f"{name} is now {after}" if new else f"{name} is no longer set; it was {before}"


def flattened(values: Mapping[str, Value], canonical: Canonical, secret_names: Container[str] = ()) -> Settings:
    """Each single value by its pointer. `secret_names` are the folded names of keys that are known to hold secrets."""
    found: Settings = {}

    def visit(value: Value, pointer: Pointer, is_secret: bool, keeps_empty: bool) -> None:
        if isinstance(value, dict | list) and value:
            is_secret = is_secret or _declares_secret(value)
            keeps_empty = keeps_empty or (bool(pointer) and pointer[-1] in _PASSED_ON)
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                is_named = isinstance(step, str) and (step.casefold() in secret_names or names_secret(step))
                visit(item, (*pointer, step), is_secret or is_named, keeps_empty)
        elif keeps_empty or value not in (None, "", [], {}):
            key = (
                repr(canonical(str(pointer[0]), value.replace("\r\n", "\n")))
                if isinstance(value, str)
                else _text(value)
            )
            is_telling = isinstance(value, str) and _may_hold_secret(value, str(pointer[-1]))
            found[pointer] = Setting(key, value, is_secret or is_telling)

    if values:
        visit(dict(values), (), False, False)
    return found


def differences(old: Settings, new: Settings) -> Iterator[SettingChange]:
    for pointer in {**new, **old}:
        before, after = old.get(pointer), new.get(pointer)
        if before is None or after is None or before.key != after.key:
            yield SettingChange(pointer, before, after)


def names_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def secure_names(value: Value) -> set[str]:
    """The folded names of the parameters that a definition declares as secure."""
    declared = as_object(entry(value, "parameters")).items()
    return {name.casefold() for name, each in declared if _declares_secret(each)}


def _may_hold_secret(text: str, name: str) -> bool:
    """Whatever `check` calls a credential, and more, as a report is made to be shared."""
    return bool(_SECRET_TEXT.search(text) or credential_in(text, name))


def _declares_secret(value: Value) -> bool:
    """Whether an object is a secure text, a secure declaration, or a name and value whose name tells of a secret."""
    if not isinstance(value, dict):
        return False
    is_named = "value" in value and bool(
        _SECRET_NAME.search(as_text(value.get("name") or value.get("key") or value.get("variableName")))
    )
    return is_named or is_secure_literal(value) or as_text(value.get("type")).casefold() == SECURE_STRING.casefold()


def _text(value: Value) -> str:
    if isinstance(value, Unknown):
        return f"<{value.origin}>"
    if isinstance(value, str):
        return '"' + " ".join(value.split()) + '"' if "\n" in value else f'"{value}"'
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
