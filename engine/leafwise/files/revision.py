"""A path as a git revision has it, in a temporary folder.

Git is only asked for objects as they are stored, so it runs no hook and no filter, fetches nothing, and leaves the
working tree and the index alone.
"""

import os
import shutil
import subprocess
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from leafwise.files import filesystem as files
from leafwise.files.project.surroundings import documents_under
from leafwise.files.user.acceptances import ACCEPT_FILE
from leafwise.model.place import Position
from leafwise.model.problems import InputError

_FILE_MODES = (b"100644", b"100755")
"""Not links, which could lead out of the folder, and not submodules."""


class Revision:
    """The files that opening a path needs. They are removed once nothing refers to this object."""

    def __init__(self, name: str, path: Path, supporting_folders: frozenset[str]) -> None:
        self.name = name
        self._given = path
        on_disk = files.on_disk(path).resolve()
        self._folder = on_disk if on_disk.is_dir() else on_disk.parent
        self._git_program = self._find_git()
        self._top = Path(os.fsdecode(self._top_level())).resolve()
        self._blobs = self._list(self._commit())
        self._copy = Path(tempfile.mkdtemp(prefix="leafwise-")).resolve() / (self._top.name or "top")
        weakref.finalize(self, shutil.rmtree, self._copy.parent, ignore_errors=True)
        # A search for files above a pipeline stops at the top of its repository.
        (self._copy / ".git").mkdir(parents=True)
        stored = self._before_a_move(on_disk)
        self.path = self._copy / stored / path.relative_to(files.on_disk(path))
        """Where the path stands in the copy, if the revision has it."""
        self._write(self._needed(str(stored), stored if on_disk.is_dir() else stored.parent, supporting_folders))

    def label(self, file: str) -> str:
        """Name a file of the copy as git does, such as `main:pipeline/Load.json`."""
        path = Path(file)
        return f"{self.name}:{path.relative_to(self._copy).as_posix()}" if path.is_relative_to(self._copy) else file

    def add(self, paths: Iterable[str]) -> None:
        """Add files or folders of the copy that were left out, such as a pipeline's local data."""
        wanted = [Path(each) for each in paths]
        self._write([name for name in self._blobs if any((self._copy / name).is_relative_to(each) for each in wanted)])

    def _before_a_move(self, path: Path) -> PurePosixPath:
        """The revision's name for a path. One that it lacks came from the place that has lost most of its documents."""
        own = PurePosixPath(path.relative_to(self._top).as_posix())
        if path == self._top or any(f"{name}/".startswith(f"{own}/") for name in self._blobs):
            return own
        documents = documents_under(path, lambda *_: ()) if path.is_dir() else [path]
        wanted = {each.relative_to(self._folder).parts for each in documents}
        lost = Counter(
            PurePosixPath(*parts[:at])
            for parts in (tuple(name.split("/")) for name in self._blobs)
            for at in range(len(parts))
            if parts[at:] in wanted and not files.exists(self._top.joinpath(*parts))
        )
        sources = [folder for folder, count in lost.items() if 2 * count > len(wanted)]
        return sources[0] / path.relative_to(self._folder).as_posix() if len(sources) == 1 else own

    def _needed(self, opened: str, folder: PurePosixPath, supporting_folders: frozenset[str]) -> list[str]:
        """The documents below the path's folder, and further out those that a pipeline can rely on."""
        below, beside = (f"{each}/".removeprefix("./") for each in (folder, folder.parent))
        items = {name.rpartition("/")[0] for name in self._blobs if name.endswith(files.HIDDEN_NAMES)}

        def is_needed(name: str) -> bool:
            parent, _, last = name.rpartition("/")
            is_supporting = (
                name.startswith(beside) and name[len(beside) :].partition("/")[0].casefold() in supporting_folders
            )
            return name.startswith(below) or is_supporting or parent in items or last == ACCEPT_FILE

        documents = (name for name in self._blobs if name.lower().endswith((*files.SUFFIXES, *files.HIDDEN_NAMES)))
        return list(dict.fromkeys([*filter(is_needed, documents), *([opened] if opened in self._blobs else [])]))

    def _find_git(self) -> str:
        # Windows would also take a program from the current folder, which the change under review may have put there.
        folders = [each for each in os.get_exec_path() if os.path.isabs(each)]  # noqa: PTH117
        found = (shutil.which(str(Path(each, "git.exe" if os.name == "nt" else "git"))) for each in folders)
        if program := next(filter(None, found), None):
            return program
        raise self._error("--base needs git, which is not on the PATH", "install git, or compare two folders")

    def _git(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # A hook sets these for its own repository and relative to its own folder.
        own = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
        environment = {
            **own,
            "LC_ALL": "C",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_ALLOW_PROTOCOL": "",
        }
        command = [self._git_program, "-c", "core.fsmonitor=false", *arguments]
        try:
            return subprocess.run(
                command, input=given, capture_output=True, cwd=self._folder, env=environment, check=False
            )
        except OSError as error:
            raise self._error(f"git cannot be started ({error.strerror})", "check its installation") from None

    def _top_level(self) -> bytes:
        done = self._git("rev-parse", "--show-toplevel")
        if not done.returncode:
            return done.stdout.rstrip(b"\r\n")
        if b"not a git repository" in done.stderr:
            raise self._error("this is not in a git repository", "leave out --base, and name two folders")
        raise self._refusal(done)

    def _commit(self) -> str:
        if self.name.startswith("-") or not self.name.strip() or not self.name.isprintable():
            raise self._error(f"'{self.name}' is not a revision", "name a branch, a tag or a commit")
        done = self._git("rev-parse", "--verify", "--quiet", f"{self.name}^{{commit}}")
        if not done.returncode and not done.stdout.startswith(b"^"):
            return done.stdout.decode().strip()
        if self._git("rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
            fix = "fetch more of its history, with `git fetch --unshallow` or a greater fetch depth"
            raise self._error(f"this clone is shallow, and has no revision '{self.name}'", fix)
        fix = "name a branch, a tag or a commit, and fetch it if it is only on the server"
        raise self._error(f"the repository has no revision '{self.name}'", fix)

    def _list(self, commit: str) -> dict[str, bytes]:
        """The id of each file, by its path from the top."""
        done = self._git("ls-tree", "-r", "-z", "--full-tree", commit)
        if done.returncode:
            raise self._refusal(done)
        found = {}
        for line in filter(None, done.stdout.split(b"\0")):
            about, _, name = line.partition(b"\t")
            mode, _, blob = about.split()
            if mode in _FILE_MODES and _stays_inside(path := name.decode(errors="surrogateescape")):
                found[path] = blob
        return found

    def _write(self, names: list[str]) -> None:
        done = self._git("cat-file", "--batch", "--buffer", given=b"".join(self._blobs[name] + b"\n" for name in names))
        data, start, folders = done.stdout, 0, set[Path]()
        for name in names:
            end = data.find(b"\n", start)
            size = data[start:end].rpartition(b" ")[2]
            if end < 0 or not size.isdigit():
                raise self._error(
                    f"this clone lacks the files of '{self.name}'",
                    "clone without a --filter, or check out that revision once",
                )
            path, start = self._copy / name, end + int(size) + 2
            try:
                if path.parent not in folders:
                    folders.add(path.parent)
                    path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data[end + 1 : start - 1])
            except OSError as error:
                raise self._error(
                    f"cannot copy '{name}' to a temporary folder ({error.strerror})",
                    "check out the revision yourself, and compare two folders",
                ) from None

    def _refusal(self, done: subprocess.CompletedProcess[bytes]) -> InputError:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        return self._error(f"git refuses: {said}", "run `git status` there to see what it needs")

    def _error(self, message: str, fix: str) -> InputError:
        return InputError.at(Position(str(self._given)), "git", message, fix)


def _stays_inside(name: str) -> bool:
    """Whether a path from a tree, which git does not check, stays in the folder that it is written to."""
    is_odd = os.name == "nt" and ("\\" in name or ":" in name)
    return not is_odd and all(part.strip(". ") and part.casefold() != ".git" for part in name.split("/"))
