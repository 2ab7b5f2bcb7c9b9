"""Telling a credential by its looks or its name, where nothing declares it to be one."""

import re
from collections.abc import Callable
from functools import lru_cache

from leafwise.model.text import DEPLOYMENT_TOKEN
from leafwise.model.values import MASK, Value

_CREDENTIALS = (
    ("a token", "bearer |basic ", r"\b(?:Bearer|Basic) +((?=[\w.~+/-]*(?:\d|[a-z][A-Z].*=))[\w.~+/-]{16,}=*)"),
    ("a token", "eyj", r"\b(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})"),
    ("a token", "gh._|dapi|xox", r"\b(gh[pousr]_\w{30,}|dapi[0-9a-f]{32}|xox[abp]-[\w-]{20,})"),
    ("a signature", "sig=", r"(?:^|[?&;])sig=([\w%+/=-]{16,})"),
    ("a key", "key=", r"(?i)\b(?:AccountKey|SharedAccessKey)=([\w+/=]{16,})"),
    (
        "a key",
        "code=|key=|token=",
        r"(?i)[?&](?:code|api[_-]?key|subscription-key|access_token)=((?=[\w%+/=-]*\d)[\w%+/=-]{24,})",
    ),
    ("a secret", "client_secret", r"(?i)\bclient_secret(?:=|\"\s*:\s*\")([\w%+/=.~-]{16,})"),
    ("a password", "password=|pwd=", r"(?i)(?:^|[;&])\s*(?:password|pwd)=(?:\"|'(?=\w))?([^;&'\"\s]+)"),
    ("a password", "://", r"://[\w.%-]+:([^/@\s'\"{}]+)@[\w-]"),
    ("a private key", "key--", r"PRIVATE KEY-----(?:\s|\\n)*([\w+/=]{32,})"),
)
"""What each pattern finds, and a hint in lower case that a text must hold before the pattern is worth trying."""
_ANY_HINT = re.compile("|".join(hint for _, hint, _ in _CREDENTIALS))
_SECRET_NAME = re.compile(
    r"(?i)(password|pwd|passphrase|secret|(access|auth|bearer|sas|api|refresh).?token|^token|authorization"
    r"|(api|account|access|function|functions|subscription|principal).?key)$"
)
_MAY_NAME_SECRET = re.compile(r"(?i)(token|cookie|credentials?|signature|private.?key|secret.?key|connection.?string)$")
_VAULT_SECRET = re.compile(r"(?i)https://[^/]+\.vault\.[^/]+/+secrets/")
SHORTEST = 6
_PLACEHOLDER = re.compile(
    rf"(?i){DEPLOYMENT_TOKEN}|@\{{|^@\w+\(|[<‹].*[>›]|^[\[{{%$].*[\]}}%]$|^\$\w+$|\*\*\*|xxxx|\.\.\.|^(.)\1*$|^password$"
    r"|your|placeholder|change.?(me|it)|replace|example|dummy|sample|redacted|sanitized|secret|to.?do|fake|.here$"
)


def _patterns_for(text: str) -> list[tuple[str, str]]:
    if not _ANY_HINT.search(lowered := text.lower()):
        return []
    return [(what, pattern) for what, hint, pattern in _CREDENTIALS if re.search(hint, lowered)]


def _in_text(text: str) -> tuple[str, str] | None:
    for what, pattern in _patterns_for(text):
        for found in re.finditer(pattern, text):
            if len(found[1]) >= SHORTEST and not _PLACEHOLDER.search(found[1]):
                return what, found[1]
    return None


@lru_cache(maxsize=4096)
def _names_secret(key: str) -> bool:
    return _SECRET_NAME.search(key) is not None


def _looks_secret(text: str) -> bool:
    """Whether a value under a secret's name is one, and not the name or the address of one in a vault."""
    is_name = re.fullmatch(r"(?:[A-Za-z]+\d{0,2}[-_.])*[A-Za-z]+|(?:[A-Za-z]*\d{0,3}[-_.])+[A-Za-z]*\d{0,3}", text)
    is_other = is_name or re.search(r"\s|://|^/|^@(?!@)", text) or _PLACEHOLDER.search(text)
    return len(text) >= 8 and not is_other


@lru_cache(maxsize=8192)
def credential_in(text: str, name: str) -> tuple[str, str] | None:
    """The kind of credential in a text, and the credential. `name` is the nearest key that says what the text is."""
    return _in_text(text) or (("a secret", text) if _names_secret(name) and _looks_secret(text) else None)


def without_credentials(value: Value) -> Value:
    """A value with what `check` would call a credential masked, and the text around it kept."""

    def masked(text: str, name: str) -> str:
        found = credential_in(text, name)
        return with_credentials_masked(text).replace(found[1], MASK) if found else text

    return with_texts(value, masked)


def may_name_secret(name: str) -> bool:
    """A wider test than `_names_secret`, for real data, where a miss is a leak."""
    return _names_secret(name) or _MAY_NAME_SECRET.search(name) is not None


def is_vault_address(value: Value) -> bool:
    return isinstance(value, str) and _VAULT_SECRET.match(value) is not None


def with_credentials_masked(text: str) -> str:
    for _, pattern in _patterns_for(text):
        text = re.sub(pattern, lambda found: found[0].replace(found[1], MASK), text)
    return text


def with_texts(value: Value, change: Callable[[str, str], Value], name: str = "") -> Value:
    """A value with each text changed. `change` also gets the nearest key that says what the text is."""
    if isinstance(value, dict):
        label = value["name"] if isinstance(value.get("name"), str) else name
        return {key: with_texts(item, change, str(label) if key == "value" else key) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change, name) for item in value]
    return change(value, name) if isinstance(value, str) else value


def without_likely_secrets(value: Value) -> Value:
    return with_texts(value, lambda text, name: MASK if may_name_secret(name) else with_credentials_masked(text))
