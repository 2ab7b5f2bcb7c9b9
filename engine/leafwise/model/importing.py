"""Importing one module of a library whose package takes far longer to start."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType


def import_alone(package: str, module: str) -> ModuleType:
    """Import a module that needs nothing of its package, without running the package's own code."""
    name = f"{package}.{module}"
    if name not in sys.modules:
        outer = find_spec(package)
        spec = outer and PathFinder.find_spec(name, outer.submodule_search_locations)
        assert spec and spec.loader
        spec.loader.exec_module(loaded := module_from_spec(spec))
        sys.modules[name] = loaded
    return sys.modules[name]
