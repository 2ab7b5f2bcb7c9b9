"""Fitting users' text to a terminal's columns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from leafwise.debug.lines import Line, Piece
from leafwise.model.text import printable

_WORDS = re.compile(r"\s+|\S+")
_MAYBE_WIDE = re.compile("[^\x00-\u02ff\u2010-\u203a\u2190-\u22ff\u2500-\u25fc✓✗]")


def columns(text: str) -> int:
    # Our own glyphs are all one column wide, and a plain run is not worth loading Rich for.
    if text.isascii() or not _MAYBE_WIDE.search(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def cut(text: str, width: int) -> str:
    """No wider than `width`, with an ellipsis where something is left off."""
    if columns(text) <= width:
        return text
    return _head(text, width - 1) + "…" if width > 0 else ""


def cut_start(text: str, width: int) -> str:
    """For a path, whose end matters most."""
    return cut(text[::-1], width)[::-1]


def plain(pieces: Iterable[Piece]) -> str:
    return "".join(text for text, _ in pieces)


def wrap(line: Line, width: int) -> tuple[tuple[Piece, ...], ...]:
    return _wrap(line.pieces, line.indent, line.lead, width)


@lru_cache(maxsize=8192)
def _wrap(pieces: tuple[Piece, ...], indent: int, lead: Piece, width: int) -> tuple[tuple[Piece, ...], ...]:
    indent = min(indent, width // 3)
    margin = indent + columns(lead[0])
    room = max(width - margin, 4)
    rows: list[list[Piece]] = [[(" " * indent, "plain"), lead]]
    used = 0
    for text, ink in pieces:
        text = printable(text)
        for word in [text] if used + columns(text) <= room else _WORDS.findall(text):
            while used + columns(word) > room:
                if word.isspace():
                    word = ""
                elif columns(word) > room and used < room - 1:
                    head = _head(word, room - used)
                    rows[-1].append((head, ink))
                    word = word[len(head) :]
                rows.append([(" " * margin, "plain")])
                used = 0
            rows[-1].append((word, ink))
            used += columns(word)
    if len(rows) > 1 and not used:
        rows.pop()
    return tuple(map(tuple, rows))


def _head(text: str, width: int) -> str:
    head = text[: max(width, 0)]
    while columns(head) > width and head:
        head = head[:-1]
    return head
