"""The parameters that a search may vary, and values for them that meet a guard."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from leafwise.analysis.explore.search.summary import SummaryKey
from leafwise.model.conversion import SECURE_STRING, fits
from leafwise.model.scenario import LEFT_UNKNOWN, UNSET, Unset
from leafwise.model.values import Unknown, Value, holds_unknown
from leafwise.runtime.secrets.masking import is_written_secret
from leafwise.runtime.unknowns.atoms import Answers, Atom, converted, is_number, relates

_STEP = re.compile(r"\.([^.\[]*)|\[([0-9]+)\]")
_SAMPLES: tuple[Value, ...] = (True, False, 0, 1, "other", "", "true", "false", [])


class Parameters:
    def __init__(self, context: SummaryKey) -> None:
        self._pipeline, self._given = context.pipeline, context.scenario.parameters
        pipeline, fixed = self._pipeline, {context.pipeline.fold(name) for name in self._given or ()}
        names = pipeline.system.explorer.parameter_names(pipeline) if context.scenario.trigger is None else ()
        self._free = [name for name in names if pipeline.fold(name) not in fixed]
        declared = (pipeline.parameters.get(name) for name in self._free)
        self._defaults = {each.name: each.default for each in declared if each and each.has_default}
        self.lifted: dict[str, Value] = dict.fromkeys(self._defaults, LEFT_UNKNOWN)
        """The values that keep each default from counting."""

    @cached_property
    def unknowns(self) -> dict[str, Unknown]:
        """The unknown that stands for each parameter, by the parameter's name."""
        given = {**(self._given or {}), **dict.fromkeys(self._free, LEFT_UNKNOWN)}
        bound = self._pipeline.system.rules.new_frame(self._pipeline, given, None).parameters if self._free else {}
        return {name: value for name in self._free if isinstance(value := bound.get(name), Unknown)}

    @cached_property
    def names(self) -> dict[str, str]:
        """By the key of each one's unknown."""
        return {unknown.key: name for name, unknown in self.unknowns.items()}

    def with_values(self, values: Mapping[str, Value]) -> Mapping[str, Value] | None:
        """A scenario's `parameters`."""
        if not values and self._given is None:
            return None
        # Once a scenario gives any input, one that is not declared would be missing.
        undeclared = {name: LEFT_UNKNOWN for name in self._free if name not in self._pipeline.parameters}
        return {**(self._given or {}), **undeclared, **values}

    def changed(self, values: Mapping[str, Value]) -> Mapping[str, Value] | None:
        """A scenario's `parameters`, less those that only repeat a default."""
        given, declared = self.with_values(values), self._pipeline.parameters
        if self._pipeline.open_parameters:
            return given
        defaults = {name: repr(each.default) for name, each in declared.items() if given and each.has_default}
        return {name: value for name, value in (given or {}).items() if repr(value) != defaults.get(name)}

    def usual_answer(self, atom: Atom, values: Mapping[str, Value]) -> bool | None:
        """What a run with these values answers, if the atom is about a parameter that is then known."""
        name = self.names.get(atom.subject, "")
        value = values.get(name, self._defaults.get(name, UNSET))
        return None if value == LEFT_UNKNOWN else _answer(atom, value)

    def meeting(self, guard: Answers, values: Mapping[str, Value], *, may_fill: bool = False) -> dict[str, Value]:
        """Some values, changed to meet a guard. A parameter for which no value is found becomes unknown.

        Only an unknown stands for any text, so one that must merely not be empty gets a value only with `may_fill`.
        """
        asked: dict[str, list[tuple[Atom, bool]]] = {}
        for atom, answer in guard:
            if found := subject_of(atom, self.names):
                asked.setdefault(found[0], []).append((atom, answer))
        met = dict(values)
        for name, answers in asked.items():
            if all(self.usual_answer(atom, values) is answer for atom, answer in answers):
                continue
            declared = self._pipeline.parameters.get(name)
            kind = declared.type if declared else None
            is_plain = kind != SECURE_STRING and all(atom.subject in self.names for atom, _ in answers)
            shown = (each for each in _samples(answers, may_fill) if not is_written_secret(each, name))
            samples = (each for each in shown if is_plain and fits(each, kind))
            fitting = (each for each in samples if all(_answer(atom, each) is answer for atom, answer in answers))
            if (value := next(fitting, LEFT_UNKNOWN)) != LEFT_UNKNOWN or name in self._defaults:
                met[name] = value
        return met


def subject_of(atom: Atom, names: Mapping[str, str]) -> tuple[str, list[str | int]] | None:
    """The parameter that an atom is about, and the way into its value. `names` is by the key of each one's unknown."""
    if atom.subject in names:
        return names[atom.subject], []
    key = next((key for key in names if atom.subject.startswith((f"{key}.", f"{key}["))), None)
    if key is None:
        return None
    return names[key], [int(index) if index else name for name, index in _STEP.findall(atom.subject[len(key) :])]


def _answer(atom: Atom, value: Value | Unset) -> bool | None:
    if value is UNSET or holds_unknown(value):
        return None
    return relates(converted(value, atom.conversions), atom.relation, atom.value)


def _samples(answers: list[tuple[Atom, bool]], may_fill: bool) -> Iterator[Value]:
    for atom in (atom for atom, _ in answers if "length" not in atom.conversions):
        near = (atom.value, atom.value + 1, atom.value - 1) if is_number(atom.value) else ()
        yield from near or [atom.value]
        yield from map(str, near)
    is_filled = all(atom.conversions[-1:] == ("length",) for atom, _ in answers)
    yield from ("", []) if is_filled else _SAMPLES
    if may_fill:
        yield "any"
