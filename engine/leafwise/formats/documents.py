"""From a file to plain data that knows its positions."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from leafwise.model import limits
from leafwise.model.place import Place, Position, Source
from leafwise.model.problems import InputError
from leafwise.model.values import Value
from leafwise.model.values import entry as entry
from leafwise.model.values import spelling as spelling

YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".json", ".jsonc", *YAML_SUFFIXES)


class Document(NamedTuple):
    value: Value
    place: Place


def read_text(path: Path) -> str:
    start = Position(str(path), 1, 1)
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            data = file.read(min(size or limits.FILE_BYTES, limits.FILE_BYTES) + 1)
        if len(data) > limits.FILE_BYTES:
            message = f"the file is over the limit of {limits.FILE_BYTES >> 20} MB"
            raise InputError.at(start, "limit", message, "split it into smaller files")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        message = f"cannot read this file ({error.strerror})"
        raise InputError.at(Position(str(path), 0, 0), "unreadable", message, "check the path") from None
    except UnicodeDecodeError as error:
        position = Source(str(path), error.object.decode("latin-1")).position_at(error.start)
        raise InputError.at(position, "encoding", "this is not UTF-8 text", "save the file as UTF-8") from None


def parse(file: str, text: str) -> Document:
    """JSON is parsed as JSON, as YAML readers refuse or misread some of it."""
    source, name = Source(file, text), file.lower()
    if text.lstrip().startswith("```"):
        fence = source.position_at(text.index("```"))
        raise InputError.at(fence, "syntax", "the text is inside a Markdown code fence", "remove the lines with ```")
    if name.endswith(YAML_SUFFIXES) or not (name.endswith(SUFFIXES) or text.lstrip().startswith(("{", "["))):
        from leafwise.formats.yaml_text import parse_yaml

        return Document(parse_yaml(source), Place(source))
    from leafwise.formats.json_text import parse_json

    return Document(parse_json(source), Place(source))


def read_document(path: Path) -> Document:
    return parse(str(path), read_text(path))
