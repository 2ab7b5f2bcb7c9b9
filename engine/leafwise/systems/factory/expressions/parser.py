"""Text to syntax tree, by recursive descent, and to the pieces between which SQL binds its parameters."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, NoReturn

from leafwise.model import limits
from leafwise.model.expression_errors import ExpressionError, Span
from leafwise.model.spelling import suggest
from leafwise.model.values import shorten
from leafwise.systems.factory.expressions.functions import all_functions, find_function
from leafwise.systems.factory.expressions.functions.registry import Function
from leafwise.systems.factory.expressions.numbers import read_number_literal
from leafwise.systems.factory.expressions.syntax import Accessor, Chain, FunctionCall, Interpolation, Literal, Node

_NAME = re.compile(r"(?:[^\W\d]|\$)[\w$\u0300-\u036f]*")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]+)?")
_TOKEN = re.compile(rf"([(),.]|{_NAME.pattern}|(?:'[^']*')+|{_NUMBER.pattern}|\S)")
_UP_TO_BRACE = re.compile(r"(?s)(?:[^'}]++|'[^']*+')*+.?")
_STEPS = {".", "?", "["}
_OPENING = re.compile(r"@@?\{")
_KEYWORDS = {"true": True, "false": False, "null": None}

_NO_OPERATORS = "there are no operators: use a function such as add(), concat(), equals() or and()"
_STRAY_MARKS = {
    "'": "this string is never closed: end it with ', and write '' for a quote inside it",
    "@": "remove it: only the start of an expression takes an @",
    **dict.fromkeys('"‘’“”', "strings take plain single quotes"),
    **dict.fromkeys("+-*/%=<>!&|", _NO_OPERATORS),
}
_FALSE_STARTS = {
    "[": "there are no array literals: use createArray(1, 2) or json('[]')",
    "{": "there are no object literals: use json('{\"a\": 1}')",
    "(": "parentheses only follow a function's name",
    ".": "a number starts with a digit, as in 0.5",
}


def parse_tree(text: str) -> Node:
    """The tree of any string: plain text, one expression, or text with expressions in it."""
    if text.startswith("@@"):
        return Literal(text[1:], (0, len(text)))
    if text.startswith("@") and text != "@" and not text.startswith("@{"):
        return _ExpressionParser(text, 1, len(text)).until("", "the end of the expression")
    return _interpolation(text)


def _interpolation(text: str) -> Node:
    pieces: list[Node] = []
    position = 0
    while opening := _OPENING.search(text, position):
        escaped = opening[0] == "@@{"
        if plain := text[position : opening.start()] + ("@{" if escaped else ""):
            pieces.append(Literal(plain, (position, opening.start())))
        position = opening.end()
        if not escaped:
            inside = _UP_TO_BRACE.match(text, position)
            assert inside, "it may be empty"
            pieces.append(_ExpressionParser(text, *inside.span()).until("}", "} to close the @{"))
            position = inside.end()
    if position < len(text):
        pieces.append(Literal(text[position:], (position, len(text))))
    concat = find_function("concat")
    assert concat
    return Interpolation(concat, pieces, (0, len(text)))


class _ExpressionParser:
    """Reads one expression. `token` is the next unread token, and is empty at the end of the text."""

    __slots__ = ("at", "offsets", "pieces", "text", "token")

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text = text
        self.pieces = _TOKEN.split(text[start:end])
        """The tokens, with the spaces before and after each."""
        self.pieces += ("", "")
        self.offsets = list(accumulate(map(len, self.pieces), initial=start))
        self.at, self.token = 1, self.pieces[1]

    @property
    def span(self) -> Span:
        return self.offsets[self.at], self.offsets[self.at + 1]

    def until(self, closer: str, wanted: str) -> Node:
        node = self._value(1)
        if self.token != closer:
            raise self._unexpected(wanted)
        return node

    def _advance(self) -> None:
        self.at += 2
        self.token = self.pieces[self.at]

    def _value(self, depth: int) -> Node:
        token, span = self.token, (self.offsets[self.at], self.offsets[self.at + 1])
        if len(token) > 1 and token[0] == "'":
            self._advance()
            return Literal(token[1:-1].replace("''", "'"), span)
        if token.isalpha() or _NAME.match(token):
            self._advance()
            if self.token == "(":
                call = self._call(find_function(token.lower()) or self._refuse_function(token, span), span, depth)
                return self._chain(call, depth) if self.token in _STEPS else call
            if token.lower() in _KEYWORDS:
                return Literal(_KEYWORDS[token.lower()], span)
            raise self._bare_name(token, span)
        if not _NUMBER.match(token):
            raise self._unexpected("a value", _FALSE_STARTS.get(token, ""))
        self._advance()
        try:
            return Literal(read_number_literal(token), span)
        except OverflowError:
            raise self._error("this number does not fit in 64 bits; write it as text", span) from None

    def _refuse_function(self, name: str, span: Span) -> NoReturn:
        if name.lower() == "parameters":
            fix = "read a parameter with pipeline().parameters.name"
        else:
            fix = suggest(name, (known.name for known in all_functions().values()), "docs/expressions.md lists them")
        raise self._error(f"there is no function '{shorten(name, 60)}'; {fix}", span)

    def _call(self, function: Function, name_span: Span, depth: int) -> FunctionCall:
        if depth > limits.EXPRESSION_NESTING:
            message = f"calls nest more than {limits.EXPRESSION_NESTING} deep; move a part into a variable"
            raise self._error(message, name_span)
        self._advance()
        arguments = []
        if self.token != ")":
            arguments.append(self._value(depth + 1))
            while self.token == ",":
                self._advance()
                arguments.append(self._value(depth + 1))
            if self.token != ")":
                raise self._unexpected(f"a comma or the ) of {function.name}(")
        span = (name_span[0], self.offsets[self.at + 1])
        if not function.fewest <= len(arguments) <= function.most:
            raise self._error(function.wrong_count(len(arguments)), span)
        self._advance()
        return FunctionCall(function, arguments, span)

    def _chain(self, call: FunctionCall, depth: int) -> Chain:
        steps = []
        while self.token in _STEPS:
            null_safe = self.token == "?"
            if null_safe:
                self._advance()
            key = self._property() if self.token == "." else self._index(depth)
            steps.append(Accessor(key, null_safe, (call.span[0], self.offsets[self.at - 1])))
        return Chain(call, steps)

    def _property(self) -> Node:
        self._advance()
        token, start, end = self.token, self.offsets[self.at], self.offsets[self.at + 1]
        is_name = token.isalpha() or _NAME.match(token)
        if self.text.startswith("-", end) if is_name else _NUMBER.match(token):
            self._refuse_undottable_name(start)
        if not is_name:
            raise self._unexpected("a property name", "drop the dot before [" if token == "[" else "")
        self._advance()
        return Literal(token, (start, end))

    def _refuse_undottable_name(self, start: int) -> None:
        if word := re.match(r"[\w$-]+", self.text[start:]):
            name = shorten(word[0], 60)
            fix = f"[{name}] for an item, or ['{name}']" if name.isdigit() else f"['{name}']"
            message = f"a name after a dot cannot hold - or start with a digit; write {fix} in place of .{name}"
            raise self._error(message, (start, start + word.end()))

    def _index(self, depth: int) -> Node:
        if self.token != "[":
            raise self._unexpected(". or [ after ?")
        self._advance()
        key = self._value(depth + 1)
        if self.token != "]":
            raise self._unexpected("]")
        self._advance()
        return key

    def _bare_name(self, name: str, span: Span) -> ExpressionError:
        if function := find_function(name.lower()):
            return self._error(f"{function.name} is a function; call it as {function.signature}", span)
        fix = "put text in single quotes" + (", or start with @@ to keep an @ as text" if span[0] == 1 else "")
        return self._error(f"'{shorten(name, 60)}' is neither a call nor a literal; {fix}", span)

    def _unexpected(self, wanted: str, fix: str = "") -> ExpressionError:
        if not self.token:
            return self._error(f"the expression ends too soon: expected {wanted}", (self.offsets[self.at - 1],) * 2)
        if _NUMBER.match(self.token) and self.token[0] in "+-":
            fix = _NO_OPERATORS
        elif _NAME.match(self.token) and self.text[self.span[0] - 1] == "'":
            fix = "write '' for a quote inside a string"
        elif self.token in _STEPS:
            fix = fix or "only a call can be followed by a property or an index"
        fix = fix or _STRAY_MARKS.get(self.token, "")
        message = f"expected {wanted}, found {shorten(self.token, 30)}"
        return self._error(f"{message}; {fix}" if fix else message, self.span)

    def _error(self, message: str, span: Span) -> ExpressionError:
        return ExpressionError(message, text=self.text, span=span)


class Template(NamedTuple):
    texts: tuple[str, ...]
    """What stands before, between and after the expressions."""
    expressions: tuple[str, ...]
    """Each with its own @ in front."""


@lru_cache(maxsize=256)
def split_template(text: str) -> Template | None:
    """A string's pieces, or None if it is one whole expression. Raises ExpressionError for bad syntax."""
    tree = parse_tree(text)
    if not isinstance(tree, Interpolation):
        return None
    texts, expressions = [""], []
    for piece in tree.arguments:
        written = text[slice(*piece.span)]
        # A string inside the braces is shorter than what was written, which has quotes.
        if isinstance(piece, Literal) and isinstance(piece.value, str) and piece.value.startswith(written):
            texts[-1] += piece.value
        else:
            expressions.append("@" + written)
            texts.append("")
    return Template(tuple(texts), tuple(expressions))
