"""Labelled instances, with an account of where they came from."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from advgame.core.arrays import Flags, Indices
from advgame.core.splits import split_rows


@dataclass(frozen=True, eq=False)
class Dataset:
    """Texts or table rows, each marked malicious or not.

    >>> print(Dataset(["win cash", "lunch?"], np.array([True, False]), name="demo").description)
    demo: 2 messages, 1 malicious and 1 legitimate.
    """

    instances: Any = field(repr=False)
    """A list of n texts, or a DataFrame of n rows."""
    malicious: Flags = field(repr=False)
    name: str = "data"
    class_names: tuple[str, str] = ("legitimate", "malicious")
    """What the file calls the legitimate class, then the malicious one."""
    sources: list[str] = field(default_factory=list, repr=False)
    """Each row's file, or file and line. Row numbers by default."""
    folds: Indices | None = field(default=None, repr=False)
    """Each row's fold, from 0, where the corpus comes with folds."""
    label: str | None = None
    """The column that the classes came from."""
    text: str | None = None
    """The column that the texts came from."""
    notes: tuple[str, ...] = ()
    """Everything that was skipped or assumed."""

    def __post_init__(self) -> None:
        if len(self.instances) != len(self.malicious):
            raise ValueError(f"{len(self.instances)} instances have {len(self.malicious)} labels")
        if not self.sources:
            object.__setattr__(self, "sources", [f"row {n + 1}" for n in range(len(self))])

    def __len__(self) -> int:
        return len(self.malicious)

    @property
    def is_text(self) -> bool:
        return isinstance(self.instances, list)

    @property
    def description(self) -> str:
        """The summary, then a line for each note."""
        return "\n".join([self.summary, *self.notes])

    @property
    def summary(self) -> str:
        """One line on the rows, the classes, and which is malicious."""
        what = "messages" if self.is_text else f"rows of {self.instances.shape[1]} features"
        positives = int(self.malicious.sum())
        good, bad = self.class_names
        summary = (
            f"{self.name}: {len(self)} {what}, {positives} {_class_phrase('malicious', bad)} "
            f"and {len(self) - positives} {_class_phrase('legitimate', good)}"
        )
        if self.label is not None:
            summary += f", by column {self.label!r}"
        if self.text is not None:
            summary += f", with the text in {self.text!r}"
        return summary + "."

    def take(self, rows: ArrayLike) -> Self:
        """The given rows, by position or by a mask."""
        positions = np.arange(len(self))[np.asarray(rows)]
        return replace(
            self,
            instances=[self.instances[row] for row in positions]
            if self.is_text
            else self.instances.iloc[positions].reset_index(drop=True),
            malicious=self.malicious[positions],
            sources=[self.sources[row] for row in positions],
            folds=None if self.folds is None else self.folds[positions],
        )

    def split(self, test_size: float = 0.25, random_state: int | None = 0) -> tuple[Self, Self]:
        """A stratified training set and test set that share no duplicate, where that can be."""
        try:
            train, test = split_rows(self.instances, self.malicious, test_size, random_state)
        except ValueError:
            if self.is_text:
                raise
            # A few categories make few distinct rows, which are alike without being copies.
            train, test = split_rows(np.arange(len(self)), self.malicious, test_size, random_state)
            warnings.warn(
                "few rows are distinct, so equal rows are on both sides of the split", stacklevel=2
            )
        return self.take(train), self.take(test)

    def given_folds(self) -> list[tuple[Indices, Indices]]:
        """The training and test rows of each fold that came with the corpus."""
        if self.folds is None:
            raise ValueError(f"{self.name} comes with no folds; fold_rows makes some")
        return [
            (np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold))
            for fold in np.unique(self.folds)
        ]


def _class_phrase(kind: str, name: str) -> str:
    return kind if name == kind else f"{kind} ({name})"
