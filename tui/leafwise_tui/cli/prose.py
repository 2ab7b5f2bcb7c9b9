"""What the reports of `explore` and `test` share: wrapped sentences, and commands that can be pasted."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator

from leafwise.debug.lines import Line
from leafwise_tui.cli.output import Piece, unstyled
from leafwise_tui.wrapping import wrap

_WIDEST = 100
_NARROWEST = 40


def width() -> int:
    return max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST) if sys.stdout.isatty() else 80


def paragraph(text: str, indent: int, lead: Piece = "", style: str = "") -> Iterator[list[Piece]]:
    """Later lines hang under the text, not under `lead`."""
    mark = unstyled([lead])
    for number, row in enumerate(wrap(Line(((text, "plain"),), indent=indent, lead=(mark, "plain")), width())):
        shown = "".join(piece for piece, _ in row)[indent + len(mark) :]
        yield [" " * indent, " " * len(mark) if number else lead, (shown, style)]


def command_line(*words: str) -> str:
    """Never wrapped, so that it can be copied."""
    return " ".join(map(_quoted, ("leafwise", *words)))


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    # Double quotes are the only kind that both cmd and PowerShell take.
    return word if re.fullmatch(r"[\w.:/\\=+-]+", word) else '"' + word.replace('"', '""') + '"'
