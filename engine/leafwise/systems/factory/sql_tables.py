"""The tables that SQL plainly names. What it takes a parser to tell is left out."""

import re
from collections.abc import Iterator
from functools import lru_cache

from leafwise.runtime.sql_text import COMMENT

_WORD = r"""(?:\[[^\]\n]+\]|"[^"\n]+"|`[^`\n]+`|(?:[\w$#]|\{[^{}\n]*\})++)"""
_NAME = rf"{_WORD}(?:\.{_WORD})*"
_NO_CODE = rf"{COMMENT}|('[^']*')"
# Phrases with a keyword that no table follows.
_NO_TABLE = (
    r"\b(?:(?<!\{)(?:extract|trim|substring) ?\([^()]*\)|distinct from\b|update statistics\b"
    r"|top ?\((?:[^()]|\([^()]*\))*\)(?: percent\b)?|fetch(?: \w+| (?:absolute|relative) \S+)? from\b"
    r"|(?:do|then|for|on|after|before|of|key|grant|deny|revoke) (?:insert|update|delete)\b"
    r"(?:(?:, ?| or )(?:insert|update|delete)\b)*|merge(?= join\b))"
)
_WRITING = (
    r"into|insert(?: or \w+| ignore| overwrite)?(?: into)?(?: table)?|update(?: or \w+)?|delete(?: from)?"
    r"|merge(?: into)?|(?:truncate|create|drop|alter) table(?: if(?: not)? exists)?"
)
_TABLE = rf"\b(?:({_WRITING})|from|join|(using)) ({_NAME})( ?\()?"
_CTE = rf"(?<![\w.])(?<!table )({_WORD})(?: ?\([^()]*\))? ?\bas(?: not)?(?: materialized)? ?\("
_STATEMENT = r";|\b(?:insert|update|delete|merge|create) "
_KEYWORDS = {"from", "into", "on", "to", "set", "values", "select", "where", "all", "first", "table", "top"}


@lru_cache(maxsize=1024)
def tables_in(sql: str) -> tuple[tuple[bool, str], ...]:
    """Each table with whether it is written, less subqueries, temporary tables and functions."""
    if not sql:
        return ()
    code = re.sub(_NO_CODE, lambda found: " '' " if found[1] else " ", sql, flags=re.DOTALL)
    code = " ".join(re.sub(_NO_TABLE, " ", " ".join(code.split()), flags=re.IGNORECASE).split())
    has_ctes = re.search(r"(?i)(?:as|materialized) ?\(", code)
    own = {_plain(each).casefold() for each in re.findall(_CTE, code, re.IGNORECASE)} if has_ctes else set()
    found = ((is_write, _plain(table)) for is_write, table in _named(code) if table.casefold() not in _KEYWORDS)
    return tuple((is_write, name) for is_write, name in found if name.casefold() not in own and name[:1] not in "#@")


def _named(code: str) -> Iterator[tuple[bool, str]]:
    verb, target_at = "", -1
    for found in re.finditer(_TABLE, code, re.IGNORECASE):
        writing, using, table, bracket = found.groups()
        if writing and writing[:6].casefold() in ("update", "delete") and (real := _aliased(code, found)):
            target_at = real.start(1)
            yield True, real[1] or ""
        elif writing:
            yield True, table
        elif not bracket and found.start(3) != target_at and (not using or verb.startswith(("merge", "delete"))):
            yield False, table
        verb = (writing or "").casefold()


def _aliased(code: str, target: re.Match[str]) -> re.Match[str] | None:
    """Where the statement gives its target as an alias: to the table in group 1, or else to a subquery."""
    following = re.compile(_STATEMENT, re.IGNORECASE).search(code, target.end())
    end = following.start() if following else len(code)
    if clause := re.compile(r"\bfrom\b", re.IGNORECASE).search(code, target.end(), end):
        sources = re.compile(rf"(?:(?:\bfrom |\bjoin |, ?)(@?{_NAME}) |\) ?)(?=(?:as )?({_WORD}))", re.IGNORECASE)
        alias = _plain(target[3]).casefold()
        return next((e for e in sources.finditer(code, clause.start(), end) if _plain(e[2]).casefold() == alias), None)
    return None


def _plain(name: str) -> str:
    return re.sub(r'[\[\]"`]', "", name)
