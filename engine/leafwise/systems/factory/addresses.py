"""A URL or a path without the parts that may hold a credential. They never tell which data is meant."""

import re

# In an address of Azure's storage, what stands before the @ is the container.
_USER = re.compile(r"(?i)\b(?!abfs|wasb)([a-z][a-z0-9+]*://)[^/\s]*@")
# In a path, ? is a wildcard and `month=1` a folder.
_PATH_QUERY = re.compile(r"[?&;][^/?*&;=\s]+=.*", re.DOTALL)
_URL_QUERY = re.compile(r"(?:[?#]|[&;][^/&;=]+=|^[\w.-]+=).*", re.DOTALL)


def bare_address(text: str, *, is_url: bool = False) -> str:
    """Drop the user, the password, the query and the fragment. `is_url` is for one that may lack its scheme."""
    if "://" in text:
        text, is_url = _USER.sub(r"\1", text), is_url or bool(re.search(r"(?i)https?://", text))
    bare = (_URL_QUERY if is_url else _PATH_QUERY).sub("", text)
    is_cut_in_call = bare != text and re.search(r"\{\w+\([^{}]*\Z", bare)
    return f"{bare}…)}}" if is_cut_in_call else bare
