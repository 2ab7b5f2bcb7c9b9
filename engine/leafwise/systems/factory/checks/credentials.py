"""The check for credentials that are written into a file. No problem repeats one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from leafwise.analysis.check.rules import Callees, Violation, rule
from leafwise.model.conversion import SECURE_STRING
from leafwise.model.pipeline import Activity
from leafwise.model.place import Place, Pointer
from leafwise.model.problems import Problem
from leafwise.model.values import MASK, Value
from leafwise.runtime.secrets.recognising import SHORTEST, credential_in
from leafwise.systems.factory.checks.context import CheckContext, is_for_service
from leafwise.systems.factory.checks.links import COLUMN_LISTS, fault_in
from leafwise.systems.factory.parts import FactoryPart
from leafwise.systems.factory.pipeline import dialect_of, factory_of

_PASSED_OVER = {*COLUMN_LISTS, "type"}
_NAMELESS = {"value", "defaultValue"}


class Credential(NamedTuple):
    owner: Activity | FactoryPart | None
    place: Place
    what: str
    text: str


def _names_vault_entry(text: str, name: str) -> bool:
    """Whether a text is what a vault calls a secret. Under a bare `secret`, only plain words are taken for that."""
    if re.search(r"(?i)(vault|kv).?secret$|secret.?(name|id|ref|version)$", name):
        return bool(re.fullmatch(r"[A-Za-z0-9-]+", text))
    return name.casefold().endswith("secret") and bool(re.fullmatch(r"(?:[A-Z]{0,5}[a-z]{2,}+|-)++\d{0,3}", text))


def _credential(text: str, name: str, is_secure: bool) -> tuple[str, str] | None:
    hit = credential_in(text, "secret" if is_secure else name)
    return credential_in(text, "") if hit and _names_vault_entry(text, name) else hit


def _search(
    value: Value, name: str, pointer: Pointer, found: list[tuple[Pointer, str, str]], is_secure: bool = False
) -> None:
    """`name` is the nearest key that says what a value is."""
    if isinstance(value, str):
        if hit := _credential(value, name, is_secure):
            found.append((pointer, *hit))
    elif isinstance(value, dict):
        if value.get("type") == SECURE_STRING and not re.search("(?i)string|ur[il]|name|id$|user|tenant", name):
            is_secure = True
        elif "name" in value and "value" in value and isinstance(label := value["name"], str):
            name, is_secure = label, False
        for key, item in value.items():
            if key in _PASSED_OVER and (key != "type" or type(item) is str):
                continue
            own, is_own_secure = (name, is_secure) if key in _NAMELESS else (key, False)
            if type(item) is str:
                if len(item) >= 8 and (hit := _credential(item, own, is_own_secure)):
                    found.append(((*pointer, key), *hit))
            elif item and isinstance(item, (dict, list)):
                _search(item, own, (*pointer, key), found, is_own_secure)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _search(item, "", (*pointer, index), found)


def _credentials_in(context: CheckContext) -> list[Credential]:
    """Those of a pipeline, of its inactive activities too, and of the parts that it brings into the check."""
    pipeline = context.pipeline
    credentials: list[Credential] = []

    def search(
        owner: Activity | FactoryPart | None, name: str, value: Value, place: Place, is_secure: bool = False
    ) -> None:
        found: list[tuple[Pointer, str, str]] = []
        _search(value, name, (), found, is_secure)
        credentials.extend(Credential(owner, place.child(*pointer), what, text) for pointer, what, text in found)

    for activity in pipeline.walk():
        found: list[tuple[Pointer, str, str]] = []
        _search({**activity.properties, "description": activity.description}, "", (), found)
        for pointer, what, text in found:
            credentials.append(Credential(activity, activity.place_at(pointer), what, text))
    for declared in (*pipeline.parameters.values(), *pipeline.variables.values()):
        if declared.default:
            place = declared.place.child("defaultValue")
            search(None, declared.name, declared.default, place, declared.type == SECURE_STRING)
    for part in (*(part for _, part in context.surveyed.parts), *context.surveyed.factories):
        search(part, "", part.properties, part.place)
    return credentials


class _CredentialsByFile(dict[str, list[str]]):
    """The credentials that a check has found."""


class _GivenCredentials(set[tuple[str, str]]):
    """Those that are reported in a parameter file, and so not again where its template uses them."""


def _note_for_masking(context: CheckContext, found: list[Credential], parameter_files: set[str]) -> None:
    """A template's problems may quote its parameter file, and may be placed there, so each hides the other's too."""
    known = context.callees.shared(_CredentialsByFile)
    for _, place, _, text in found:
        files = {place.file, *parameter_files}
        if place.file in parameter_files:
            files.add(context.pipeline.place.file)
        for file in files:
            known.setdefault(file, []).append(text)


@rule("written-credential", "warning", only_if=is_for_service)
def written(context: CheckContext) -> Iterator[Violation]:
    found, is_deployed = _credentials_in(context), dialect_of(context.pipeline).is_deployed
    parameter_files = {part.place.file for part in factory_of(context.pipeline).definitions if is_deployed}
    _note_for_masking(context, found, parameter_files)
    given = context.callees.shared(_GivenCredentials)
    given.update((place.file, text) for _, place, _, text in found if place.file in parameter_files)
    for owner, place, what, text in found:
        is_given = is_deployed and place.file not in parameter_files and text not in place.source.text
        if is_given and any(file in parameter_files and each in text for file, each in given):
            continue
        fix = "move it to a Key Vault and change it, as the file's history keeps it"
        is_elsewhere = is_given and place.position.file == place.file
        where = "the template's parameters, which give this value" if is_elsewhere else "this file"
        yield fault_in(owner, place, f"{what} is written into {where}", fix)


def without_credentials(problems: list[Problem], callees: Callees) -> Iterator[Problem]:
    """Mask what other problems quote of a file's credentials, even in part."""
    for problem in problems:
        if (known := callees.shared(_CredentialsByFile).get(problem.file)) and problem.code != written.code:
            yield replace(problem, message=_masked(problem.message, known), fix=_masked(problem.fix, known))
        else:
            yield problem


def _masked(text: str, credentials: list[str]) -> str:
    hidden: set[int] = set()
    for start in range(len(text) - SHORTEST + 1):
        if any(text[start : start + SHORTEST] in each for each in credentials):
            hidden.update(range(start, start + SHORTEST))
    return "".join(MASK * (at - 1 not in hidden) if at in hidden else each for at, each in enumerate(text))
