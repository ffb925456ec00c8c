"""The base of the file schemas: pydantic models whose errors name the key in one line."""

from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from advgame.core.names import require_known

_CONTAINERS = {"list_type": "list", "dict_type": "table", "model_type": "table"}


class Schema(BaseModel):
    """A table of keys in a file. Unknown keys are refused, and the others keep their order."""

    model_config = ConfigDict(strict=True, defer_build=True)

    @classmethod
    def read(cls, document: object) -> Self:
        """Check a parsed file, raising a `ValueError` about its first fault."""
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise ValueError(_describe(error.errors()[0])) from None

    def stated(self) -> dict[str, Any]:
        """The keys that were given, with their values."""
        return {key: value for key, value in self if key in self.model_fields_set}

    @model_validator(mode="wrap")
    @classmethod
    def _known_keys(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        keys = list(given) if isinstance(given, dict) else []
        for key in keys:
            require_known(key, cls.model_fields, "key")
        table = validate(given)
        # The order of threats and of rules breaks ties among the cheapest attacks.
        for key in keys:
            vars(table)[key] = vars(table).pop(key)
        return table


def plain(value: Any) -> Any:
    """`value` in the types that JSON holds, with None for every kind of blank."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str):
        return [plain(item) for item in value]
    return None if pd.isna(value) else value.item() if isinstance(value, np.generic) else value


def _describe(fault: Mapping[str, Any]) -> str:
    path, kind, found = list(fault["loc"]), fault["type"], f"{fault['input']!r:.60}"
    if kind == "value_error":
        problem = str(fault["ctx"]["error"])
    elif kind in ("missing", "union_tag_not_found"):
        problem = f"it lacks {path.pop() if kind == 'missing' else 'kind'!r}"
    elif kind == "union_tag_invalid":
        problem = "unknown kind {tag!r}; the choices are {expected_tags}".format(**fault["ctx"])
    elif kind in _CONTAINERS and path and isinstance(path[-1], int):
        problem = f"expected a list of {_CONTAINERS[kind]}s, but entry {path.pop() + 1} is {found}"
    elif kind in _CONTAINERS:
        problem = f"expected a {_CONTAINERS[kind]}, not {found}"
    else:
        problem = f"{fault['msg'].replace('Input should be', 'expected')}; found {found}"
    return f"{'.'.join(map(str, path))}: {problem}" if path else problem
