"""What has been assumed about unknown values, so that one question gets one answer throughout a run."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import MutableMapping

from leafwise.model.scenario import UNSET
from leafwise.model.values import Unknown, Value, holds_unknown, same


class Facts:
    def __init__(self) -> None:
        self._values: MutableMapping[str, Value] = {}
        self._excluded: MutableMapping[str, tuple[Value, ...]] = {}

    def fork(self) -> Facts:
        """A copy for trying something out. It costs nothing, however much is known."""
        fork = Facts()
        fork._values, fork._excluded = ChainMap({}, self._values), ChainMap({}, self._excluded)
        return fork

    def value_of(self, unknown: Unknown) -> Value:
        """UNSET if nothing pins it down."""
        return self._values.get(unknown.key, UNSET)

    def could_be(self, unknown: Unknown, value: Value) -> bool:
        known = self.value_of(unknown)
        if known is not UNSET:
            return same(known, value)
        return not any(same(value, excluded) for excluded in self._excluded.get(unknown.key, ()))

    def settle(self, unknown: Unknown, value: Value) -> None:
        self._values[unknown.key] = value

    def exclude(self, unknown: Unknown, value: Value) -> None:
        self._excluded[unknown.key] = (*self._excluded.get(unknown.key, ()), value)

    def truth(self, question: Value) -> bool | None:
        """The answer, if it follows from what was assumed before."""
        if not isinstance(question, Unknown):
            return question if isinstance(question, bool) else None
        known, function, arguments = self.value_of(question), question.function, question.arguments
        if isinstance(known, bool):
            return known
        if function in ("not", "bool") and arguments:
            inner = self.truth(arguments[0])
            return None if inner is None else inner == (function == "bool")
        if function in ("and", "or") and arguments:
            answers, decisive = [self.truth(argument) for argument in arguments], function == "or"
            return decisive if decisive in answers else None if None in answers else not decisive
        if sides := comparison(question):
            subject, value = sides
            if isinstance(value, bool) and (inner := self.truth(subject)) is not None:
                return inner == value
            if self.value_of(subject) is not UNSET or not self.could_be(subject, value):
                return self.could_be(subject, value)
        return None

    def only_answer(self, question: Value) -> bool | None:
        """Also where the other answer would contradict itself, as for `x` being both 'a' and 'b'."""
        if (answer := self.truth(question)) is not None:
            return answer
        return next((not answer for answer in (True, False) if not self.fork().suppose(question, answer)), None)

    def suppose(self, question: Value, answer: bool) -> bool:
        """Take an answer, and whatever follows from it. Tells whether that was free of contradiction."""
        if not isinstance(question, Unknown):
            return True
        function, arguments = question.function, question.arguments
        holds = self.truth(question) in (None, answer)
        if function in ("not", "bool") and arguments:
            holds &= self.suppose(arguments[0], answer == (function == "bool"))
        elif function in ("and", "or"):
            undecided = [argument for argument in arguments if self.truth(argument) is None]
            if answer == (function == "and") or (len(undecided) == 1 and self.truth(question) is None):
                for argument in undecided:
                    holds &= self.suppose(argument, answer)
        elif sides := comparison(question):
            subject, value = sides
            if isinstance(value, bool):
                holds &= self.suppose(subject, answer == value)
            else:
                (self.settle if answer else self.exclude)(subject, value)
        self.settle(question, answer)
        return holds


def comparison(question: Unknown) -> tuple[Unknown, Value] | None:
    """The two sides of `equals(unknown, known)`, written either way round."""
    if question.function == "equals" and len(question.arguments) == 2:
        for subject, value in (question.arguments, question.arguments[::-1]):
            if isinstance(subject, Unknown) and not holds_unknown(value):
                return subject, value
    return None
