"""The registry. Every module here has a list `CASES`, and every test runs on all of them.

To add a model or a search, add a `Case`, or a module of them. A new kind of threat also needs its
own account of the edits: see `case.Edits` and the folder `edits`.
"""

from importlib import import_module
from pkgutil import iter_modules

import pytest

CASES = [
    case
    for module in iter_modules(__path__)
    for case in import_module(f"{__name__}.{module.name}").CASES
]


def each_case(where=lambda case: True):
    return pytest.mark.parametrize("case", list(filter(where, CASES)), ids=lambda case: case.name)
