"""Files and folders, on disk or in a zip. A zip is a folder, so `export.zip/pipeline/Main.json` is a path."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from functools import lru_cache
from io import BufferedReader, FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from leafwise.model.place import Place
from leafwise.model.problems import InputError

if TYPE_CHECKING:
    from leafwise.files.zips import Folder

ZIP = ".zip"
YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".json", ".jsonc", *YAML_SUFFIXES)
HIDDEN_NAMES = (".platform", ".schedules")
"""The files that a format reads beside a pipeline, although no listing of documents has them."""
# A zip is read into memory, so only what some format reads is kept of it.
_KEPT_FROM_ZIPS = (*SUFFIXES, ".bicep", ".tf", *HIDDEN_NAMES)


def zip_of(path: Path) -> Path | None:
    """The zip that a path names, or leads into."""
    if ZIP not in str(path).lower():
        return None
    zips = (each for each in reversed((path, *path.parents)) if each.suffix.lower() == ZIP)
    return next(filter(os.path.isfile, zips), None)


def on_disk(path: Path) -> Path:
    """The path itself, or the zip that it leads into."""
    return zip_of(path) or path


def exists(path: Path) -> bool:
    """Whether a path exists. Raises for a zip that cannot be read, which the other tests take to be empty."""
    if archive := zip_of(path):
        return _member(archive, path) is not None
    return os.path.exists(path)  # noqa: PTH110 (Path's own can raise)


def is_file(path: Path) -> bool:
    if archive := zip_of(path):
        return isinstance(_readable_member(archive, path), bytes)
    return os.path.isfile(path)  # noqa: PTH113 (Path's own can raise)


def is_folder(path: Path) -> bool:
    if archive := zip_of(path):
        return path == archive or isinstance(_readable_member(archive, path), dict)
    return os.path.isdir(path)  # noqa: PTH112 (Path's own can raise)


def read_bytes(path: Path, most: int) -> bytes:
    """The start of a file. Raises OSError as the disk does, and InputError for a zip that cannot be read."""
    if archive := zip_of(path):
        member = _member(archive, path)
        if isinstance(member, bytes):
            return member[:most]
        if member is None:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        raise OSError(errno.EISDIR, "it is a zip, or a folder in one")
    with FileIO(path) as file:
        # Asking for all that is allowed would set that much memory aside. A pipe has no size.
        is_small = 0 < os.fstat(file.fileno()).st_size < most
        return file.readall()[:most] if is_small else BufferedReader(file).read(most)


def walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`. A zip that is met on the way is a file, and is not entered."""
    if (archive := zip_of(top)) is None:
        yield from ((Path(directory), folders, files) for directory, folders, files in os.walk(top))
        return
    waiting = [(top, _readable_member(archive, top))]
    while waiting:
        path, members = waiting.pop()
        if isinstance(members, dict):
            folders = [name for name, member in members.items() if isinstance(member, dict)]
            yield path, folders, [name for name, member in members.items() if isinstance(member, bytes)]
            waiting += [(path / name, members[name]) for name in reversed(folders)]


def names_in(folder: Path) -> list[str]:
    """The names of a folder's files and subfolders."""
    _, folders, files = next(walk(folder), (folder, [], []))
    return [*folders, *files]


def _readable_member(archive: Path, path: Path) -> Folder | bytes | None:
    try:
        return _member(archive, path)
    except (InputError, OSError):
        return None


def _member(archive: Path, path: Path) -> Folder | bytes | None:
    status = archive.stat()
    stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    found: Folder | bytes | None = _contents(archive, stamp)
    for name in Path(os.path.normpath(path.relative_to(archive))).parts:
        found = found.get(name) if isinstance(found, dict) else None
    return found


@lru_cache(maxsize=2)
def _contents(archive: Path, stamp: tuple[int, ...]) -> Folder:
    """Read a zip. `stamp` tells one version of the zip from the next."""
    from leafwise.files.zips import read_zip

    return read_zip(archive, lambda name: name.lower().endswith(_KEPT_FROM_ZIPS))


def parent_of(folder: Path) -> Path:
    """The folder above, also above `.` and `..`. It stays relative, so messages name files as the user would."""
    return Path(os.path.normpath(folder / os.pardir))


def beside(place: Place, written: str) -> str:
    """Resolve a path that a file gives relative to itself, with either kind of slash."""
    return os.path.normpath(place.folder / written.replace("\\", "/"))
