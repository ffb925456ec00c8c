"""The keys of a threat file, which are also those of the threat in a model file.

The threats check their own values, so that Python and a file give the same errors.
"""

import tomllib
from collections.abc import Callable, Iterable
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, create_model, model_validator

from advgame.core.names import require_known
from advgame.core.schema import Schema
from advgame.threats.moves import check_cost
from advgame.threats.rules import Linear, MaxChanges, NeverTogether, Requires, Rule
from advgame.threats.words import AddLength, AddWords, Misspell, RemoveWords, Synonyms

# A section's keys are the fields of its dataclass, so a new threat to text needs only a line here.
TEXT_THREATS: dict[str, Any] = {
    "add_words": AddWords,
    "add_length": AddLength,
    "misspell": Misspell,
    "remove_words": RemoveWords,
    "synonyms": Synonyms,
}
_TABLE_KEYS = ("columns", "default", "rules", "one_hot", "derived")


class _Linear(Schema):
    coefficients: dict[str, Any]
    at_most: Any


class _Rules(Schema):
    max_changes: Any = None
    never_together: list[list[Any]] = Field([])
    requires: list[Annotated[list[Any], Field(min_length=2, max_length=2)]] = Field([])
    linear: list[_Linear] = Field([])

    def build(self) -> list[Rule]:
        rules: dict[str, Iterable[Rule]] = {
            "max_changes": map(MaxChanges, [self.max_changes]),
            "never_together": (NeverTogether(*group) for group in self.never_together),
            "requires": (Requires(*pair) for pair in self.requires),
            "linear": (Linear(**rule.stated()) for rule in self.linear),
        }
        return [rule for key in self.stated() for rule in rules[key]]


def _section(kind: Any) -> Any:
    names = [field.name for field in fields(kind)] + ["wordnet"] * (kind is Synonyms)
    keys: dict[str, Any] = dict.fromkeys(names, (Any, None))
    return create_model(kind.__name__, __base__=Schema, **keys), None


_TextSections = create_model(
    "_TextSections", __base__=Schema, **{name: _section(k) for name, k in TEXT_THREATS.items()}
)


class ThreatSchema(_TextSections):  # type: ignore[misc, valid-type]
    """A threat to a table, or one or more sections of threats to text."""

    reward: Any = None
    protected: Any = ()
    columns: dict[str, Any] = Field({})
    default: Any = None
    rules: _Rules = Field(default_factory=lambda: _Rules.read({}))
    one_hot: dict[str, Any] = Field({})
    derived: dict[str, Any] = Field({})

    @property
    def sections(self) -> dict[str, dict[str, Any]]:
        """The keys given in each section on text; nothing for a threat to a table."""
        return {name: keys.stated() for name, keys in self.stated().items() if name in TEXT_THREATS}

    @property
    def table_arguments(self) -> tuple[Any, ...]:
        """The arguments of `FeatureCosts`."""
        ties = self.one_hot or None, self.derived or None
        return self.columns, self.default, self.reward, self.rules.build(), *ties

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.model_fields_set.intersection(_TABLE_KEYS):
            for key in self.stated():
                require_known(key, (*_TABLE_KEYS, "reward"), "key in a threat to a table:")
        elif not self.sections:
            raise ValueError(f"it names no threat: add [columns], or one of {list(TEXT_THREATS)}")
        synonyms = self.sections.get("synonyms", ["table"])
        if ("table" in synonyms) == ("wordnet" in synonyms):
            raise ValueError("[synonyms] needs either a table or the folder of wordnet")
        if not isinstance(self.reward, str | None):
            check_cost(self.reward, "the reward")
        return self


def read_toml[T](path: str | PathLike[str], build: Callable[[ThreatSchema], T]) -> T:
    """What `build` makes of a threat file. Every error names the file."""
    try:
        return build(ThreatSchema.read(tomllib.loads(Path(path).read_text("utf-8-sig"))))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: a TOML file must be saved as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
