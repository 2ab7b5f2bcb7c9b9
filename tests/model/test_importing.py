"""Importing one module of a library alone."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(("package", "module"), [("oxidd", "_oxidd"), ("tzlocal", "windows_tz")])
def test_the_package_stays_unloaded_and_can_still_be_imported(package, module):
    program = f"""
import sys
from leafwise.model.importing import import_alone
alone = import_alone({package!r}, {module!r})
assert {package!r} not in sys.modules
from {package} import {module} as usual
assert usual is alone
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
