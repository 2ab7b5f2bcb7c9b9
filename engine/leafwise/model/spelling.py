"""Words in messages: counts, several names as one phrase, and suggestions for mistyped ones."""

from collections.abc import Iterable, Sequence


def joined(words: Sequence[str], last: str = "and") -> str:
    """Join words as a sentence does: `A`, `A and B`, `A, B and C`."""
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name most like `word`, ignoring letter case."""
    spellings = {name.casefold(): name for name in known}
    if word.casefold() in spellings:
        return spellings[word.casefold()]
    from difflib import get_close_matches

    matches = get_close_matches(word.casefold()[:300], spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A fix for a name that is not known: the nearest one, or else the choices."""
    names = list(known)
    if match := nearest(word, names):
        return f"did you mean '{match}'?"
    if otherwise or not names:
        return otherwise or "remove it"
    return f"use one of {choices(names)}"


def choices(names: Sequence[str]) -> str:
    """List the first few names."""
    return f"{', '.join(names[:12])}{', …' if len(names) > 12 else ''}"
