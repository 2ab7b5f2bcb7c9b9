"""The options of the sources and sinks in a mapping data flow's script, with `{…}` for what a run computes."""

import re
from collections.abc import Iterator

from leafwise.model.values import Value, as_list, as_text, entry

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"{_STRING}|\$?\w+|\S", re.DOTALL)
_JOINING = {"concat", "toString", "+", ",", "(", ")"}


def steps_of(settings: Value) -> dict[str, str]:
    """The text of each step of a data flow, by its name."""
    script = as_text(entry(settings, "script")) or "\n".join(map(as_text, as_list(entry(settings, "scriptLines"))))
    pieces = re.split(r"~>\s*(\w+)", script)
    return dict(zip(pieces[1::2], pieces[::2], strict=False))


def options_of(step: str) -> dict[str, list[str]]:
    """The texts that a source or a sink is given, by option. Only a list has several."""
    call = re.search(r"\b(?:source|sink)\s*\(", step)
    options: dict[str, list[str]] = {}
    for tokens in _items(_TOKEN.findall(step, call.end())) if call else ():
        if len(tokens) > 2 and tokens[1] == ":":
            options[tokens[0]] = list(map(_sketch, _items(tokens[3:]) if tokens[2] == "[" else [tokens[2:]]))
    return options


def _items(tokens: list[str]) -> Iterator[list[str]]:
    """What stands between the commas, up to the bracket that closes the list."""
    depth = start = 0
    for at, token in enumerate(tokens):
        depth += (token in "([") - (token in ")]")
        if depth < 0 or (token == "," and depth == 0):
            yield tokens[start:at]
            start = at + 1
            if depth < 0:
                return
    yield tokens[start:]


def _sketch(tokens: list[str]) -> str:
    text = ""
    for token in (each for each in tokens if each not in _JOINING):
        if token[0] == "$":
            text += f"{{{token[1:]}}}"
        elif token[0] in "'\"":
            literal = re.sub(r"\\(.)", lambda found: "\n" if found[1] in "nrt" else found[1], token[1:-1])
            text += re.sub(r"\{(?:\$(\w+)|[^{}]*)\}", _hole, literal) if token[0] == '"' else literal
        else:
            return "{…}"
    return text


def _hole(found: re.Match[str]) -> str:
    return f"{{{found[1] or '…'}}}"
