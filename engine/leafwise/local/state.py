"""The state folder, which keeps databases from one run to the next.

Several files cannot be replaced at once. So a save writes them all into a folder of its own, and commits by renaming
that to `_COMMITTED`. Then it moves them into place. If it is cut short there, reading prefers the files that are still
in `_COMMITTED`, and the next save finishes the move.
"""

from __future__ import annotations

import re
import shutil
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from leafwise.local.database import Database
from leafwise.local.origins import SIDE_FILES
from leafwise.model.place import Position
from leafwise.model.problems import InputError
from leafwise.model.scenario import Binding

_STAGING = ".leafwise-saving-"
_COMMITTED = ".leafwise-saved"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE)


def file_name(name: str) -> str:
    """Whatever could lead out of the folder, or that Windows refuses, is spelled as in a URL."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name) + ".db"


def saved_file(folder: Path, name: str) -> Path | None:
    try:
        return next((path for base in (folder / _COMMITTED, folder) if (path := base / file_name(name)).exists()), None)
    except OSError as error:
        raise _failure(folder, "read", error) from None


def save(folder: Path, databases: Mapping[str, Database], bindings: Iterable[Binding]) -> None:
    staging = None
    try:
        _check_targets([folder / file_name(name) for name in databases], list(bindings))
        folder.mkdir(parents=True, exist_ok=True)
        _move_into_place(folder)
        for abandoned in folder.glob(_STAGING + "*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        staging = Path(mkdtemp(prefix=_STAGING, dir=folder))
        for name, database in databases.items():
            with closing(sqlite3.connect(staging / file_name(name))) as copy:
                database.connection.backup(copy)
                copy.execute("pragma journal_mode = delete").fetchall()
        staging.rename(folder / _COMMITTED)
        _finish(folder, staging, len(databases))
    except (OSError, sqlite3.Error) as error:
        raise _failure(folder, "save", error) from None
    finally:
        if staging is not None:
            shutil.rmtree(staging, ignore_errors=True)


def _check_targets(targets: list[Path], bindings: list[Binding]) -> None:
    for target in targets:
        if target.is_dir():
            raise InputError.at(Position(str(target), 0, 0), "state", "this is a folder, not a database", "remove it")
        for binding in bindings:
            source = Path(binding.path)
            if target.resolve() == source.resolve() or (
                target.exists() and source.exists() and target.samefile(source)
            ):
                message = f"saving the state would overwrite {source}, which is bound here"
                raise InputError.at(binding.place.position, "state", message, "choose another state folder")


def _finish(folder: Path, staging: Path, count: int) -> None:
    try:
        _move_into_place(folder)
    except OSError:
        # While nothing has moved, the commit can be taken back. After that it stands.
        if len(list((folder / _COMMITTED).iterdir())) == count:
            (folder / _COMMITTED).rename(staging)
        raise


def _move_into_place(folder: Path) -> None:
    committed = folder / _COMMITTED
    if committed.is_dir():
        for path in sorted(committed.iterdir()):
            # SQLite would apply these to the new file.
            for suffix in (*SIDE_FILES, "-shm"):
                (folder / (path.name + suffix)).unlink(missing_ok=True)
            path.replace(folder / path.name)
        committed.rmdir()


def _failure(folder: Path, verb: str, error: Exception) -> InputError:
    message = f"cannot {verb} the state here ({getattr(error, 'strerror', None) or error})"
    fix = "name a folder that you can write to, and close any program that has its databases open"
    return InputError.at(Position(str(folder), 0, 0), "state", message, fix)
