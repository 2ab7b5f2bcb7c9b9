"""Checking a mapping against its shape, and gathering every mistake instead of stopping at the first."""

from collections.abc import Callable, Iterator
from itertools import filterfalse

from leafwise.model.conversion import convert
from leafwise.model.language import Language
from leafwise.model.place import KeyPlaces, Place
from leafwise.model.problems import InputError, Problem, Severity
from leafwise.model.shapes import Key, KeyType, Shape
from leafwise.model.spelling import nearest, suggest
from leafwise.model.timespan import read_seconds
from leafwise.model.values import Unknown, Value, as_list, as_object, preview

Hint = Callable[[str], str]

_MOST_PROBLEMS = 100
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Fields(dict[str, Value]):
    """A mapping's values under their proper spelling. `others` holds what a lenient reading let through."""

    __slots__ = ("others", "place", "places")

    def __init__(self, place: Place) -> None:
        self.place = place
        self.places = KeyPlaces(place)
        self.others: dict[str, Value] = {}

    def place_of(self, name: str) -> Place:
        place: Place = self.places.get(name, self.place)
        return place

    def text(self, name: str, default: str = "") -> str:
        return value if isinstance(value := self.get(name), str) else default

    def text_or_none(self, name: str) -> str | None:
        return value if isinstance(value := self.get(name), str) else None

    def count(self, name: str) -> int | None:
        return value if isinstance(value := self.get(name), int) else None

    def mapping(self, name: str) -> dict[str, Value]:
        return as_object(self.get(name))

    def entries(self, name: str) -> Iterator[tuple[str, Value, Place]]:
        """The keys and values of a mapping, each with the value's place."""
        if mapping := self.mapping(name):
            place = self.place_of(name)
            yield from ((key, value, place.child(key)) for key, value in mapping.items())

    def each(self, name: str) -> Iterator[tuple[Value, Place]]:
        """The items of a list, less the empty ones that a stray dash leaves."""
        place = self.place_of(name)
        return ((item, place.child(i)) for i, item in enumerate(as_list(self.get(name))) if item is not None)


class Reader:
    """Our own files are read strictly. A service's files are read leniently, as services add keys over time."""

    def __init__(self, language: Language | None = None, *, lenient: bool = False) -> None:
        self._language = language
        """Says what counts as an expression, under the keys that take one."""
        self.lenient = lenient
        self.problems: list[Problem] = []
        self.flaws: list[Problem] = []

    def refuse(self, place: Place, code: str, message: str, fix: str) -> None:
        """Record a mistake that stops the file from loading. `finish` raises them all."""
        self.problems.append(Problem(code, place.position, message, fix))
        if len(self.problems) >= _MOST_PROBLEMS:
            self.finish()

    def flaw(self, place: Place, code: str, message: str, fix: str, severity: Severity = "error") -> None:
        """Record a mistake for `check` to report, which does not stop the file from loading."""
        self.flaws.append(Problem(code, place.position, message, fix, severity))

    def finish(self) -> None:
        if self.problems:
            raise InputError(*sorted(self.problems, key=lambda problem: problem.position))

    def fields(
        self, value: Value, place: Place, shape: Shape, *, open_ended: bool = False, hint: Hint | None = None
    ) -> Fields:
        """Check a mapping against a shape. `hint` gives the fix for an unknown key that resembles no known one."""
        fields = Fields(place)
        if not isinstance(value, dict):
            if not isinstance(value, Unknown):
                keys = ", ".join(key.name for key in shape.keys[:3])
                message = f"{shape.noun} must be a mapping, not {preview(value, 40)}"
                self.refuse(place, "wrong-type", message, f"write keys such as {keys}")
            return fields
        spellings, ready = fields.places.spellings, shape.ready
        for written, item in value.items():
            if written in ready and isinstance(item, ready[written]) and written not in spellings:
                fields[written], spellings[written] = item, written
            elif (key := shape.find(written)) is None:
                if open_ended or self._tolerates(written, place, shape, value, hint):
                    fields.others[written], spellings[written] = item, written
            elif key.name in spellings:
                message = f"'{written}' repeats '{spellings[key.name]}'"
                self.refuse(place.child(written).key, "repeated-key", message, "merge the two, or remove one")
            else:
                spellings[key.name] = written
                if key.kind is KeyType.ANY or (item is not None and (item := self._fit(item, fields, key)) is not None):
                    fields[key.name] = item
        return fields

    def require(self, fields: Fields, shape: Shape, subject: str = "") -> bool:
        missing = [*filterfalse(fields.__contains__, shape.required)]
        for name in missing:
            # A key that is there but wrong, or mistyped, has its own message already.
            if not any(f"'{name}'" in problem.text for problem in self.problems[-len(shape.keys) :]):
                report = self.flaw if self.lenient and name != "name" else self.refuse
                report(fields.place, "missing-key", f"{subject or shape.noun} has no '{name}'", "add it")
        return not missing

    def choice(self, written: Value, place: Place, choices: tuple[str, ...], noun: str) -> str | None:
        """Give the choice that is meant, in its proper spelling, or refuse the value."""
        text = written if isinstance(written, str) else preview(written, 40)
        for choice in choices:
            if choice.casefold() == text.strip().casefold():
                return choice
        self.refuse(place, "unknown-value", f"unknown {noun} '{text}'", suggest(text, choices))
        return None

    def _tolerates(
        self, written: str, place: Place, shape: Shape, mapping: dict[str, Value], hint: Hint | None
    ) -> bool:
        if self.lenient:
            # Even in a service's file, a near miss of a key that shapes the run must not pass quietly.
            shaping = (KeyType.EDGES, KeyType.BODY, KeyType.LIST)
            absent = [key.name for key in shape.keys if key.kind in shaping and key.name not in mapping]
            if not absent or not nearest(written, absent, cutoff=0.8):
                return True
        fix = suggest(written, shape.spellings)
        if hint and not nearest(written, shape.spellings, cutoff=0.75):
            fix = hint(written) or fix
        self.refuse(place.child(written).key, "unknown-key", f"unknown key '{written}' in {shape.noun}", fix)
        return False

    def _fit(self, value: Value, fields: Fields, key: Key) -> Value:
        """The value as its key's kind, or None after reporting that it is not."""
        if type(value) is int and value >= 0 and key.kind is KeyType.COUNT:
            return value
        if isinstance(value, Unknown):
            return value if key.computed else None
        language = self._language if key.computed else None
        if language:
            inner = language.unwrap(value)
            if isinstance(inner, Unknown) or (isinstance(inner, str) and language.is_expression(inner)):
                return value
            value = inner
        if (fitted := _as_kind(value, key.kind)) is not None:
            is_choice = key.choices and key.kind is KeyType.TEXT
            return self.choice(fitted, fields.place_of(key.name), key.choices, key.name) if is_choice else fitted
        if self.lenient and key.computed:
            return value  # The service finds this out when the activity runs, and so do we.
        fix = language.expression_fix if language else "correct the value"
        message = f"'{key.name}' must be {key.kind.value}, not {preview(value, 40)}"
        self.refuse(fields.place_of(key.name), "wrong-type", message, fix)
        return None


def _as_kind(value: Value, kind: KeyType) -> Value:
    if kind is KeyType.TEXT:
        text = convert(value, "String")
        return text if isinstance(text, str) else None
    if kind is KeyType.FLAG:
        return FLAGS.get(str(value).strip().lower()) if isinstance(value, bool | str) else None
    if kind is KeyType.COUNT:
        count = convert(value, "Integer")
        return count if type(count) is int and count >= 0 else None
    if kind is KeyType.SECONDS:
        return None if read_seconds(value) is None else value
    if kind is KeyType.LIST or kind is KeyType.BODY:
        return value if isinstance(value, list) else None
    if kind is KeyType.MAPPING or kind is KeyType.DECLARATIONS:
        return value if isinstance(value, dict) else {} if value == [] else None
    return value
