import json

import pytest

import leafwise


@pytest.fixture
def diff(write, tmp_path):
    """Compare two folders. The second is given as edits to the text of the first, or as whole files."""

    def compare(files, *edits, **others):
        for name, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content)
            write(text, f"old/{name}")
            for before, after in edits:
                text, name = text.replace(before, after), name.replace(before, after)
            write(text, f"new/{name}")
        for name, text in others.items():
            write(text, f"new/{name.replace('_', '-')}.yaml")
        return leafwise.load(tmp_path / "new").diff(tmp_path / "old")

    return compare
