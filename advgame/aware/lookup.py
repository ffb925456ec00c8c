"""The plain model's score on a table of categories and binned numbers, without its slow steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from advgame.aware.places import Cells, Places, bin_ends
from advgame.core.arrays import Floats
from advgame.core.instances import replace_cells, take
from advgame.scores import Model
from advgame.search.additive.tables import TERM_STEP, steady_terms
from advgame.spaces.probing import probe_columns

# Past this, probing takes longer than most tables do.
_MOST_PROBED_CELLS = 1_000_000


@dataclass(frozen=True)
class ScoreLookup:
    """A row's score is `base` plus a term for each column. The last of a column's terms is NaN."""

    target: Model
    places: list[Places]
    terms: list[Floats]
    base: float
    rounding_error: float

    @classmethod
    def build(cls, target: Model, names: Sequence[str], table: pd.DataFrame) -> Self | None:
        """For tables with the columns of `table`; None if the model takes a number as it is."""
        uses = target.column_uses(names, by_name=True)
        if not target.is_known or list(uses) != list(names):
            return None
        ends = [bin_ends(use) for use in uses.values()]
        values = [
            numbers if use.categories is None else use.categories
            for use, numbers in zip(uses.values(), ends, strict=True)
        ]
        if not all(map(len, values)) or sum(map(len, values)) * len(values) > _MOST_PROBED_CELLS:
            return None
        first = np.zeros(1, np.int64)
        try:
            # A base row of the model's own values makes the terms the same for every table.
            row = replace_cells(
                take(table, first), {p: (first, v[:1]) for p, v in enumerate(values)}
            )
            probed = probe_columns(
                row, dict(enumerate(values)), lambda rows: np.column_stack(target.measure(rows))
            )
        except (ValueError, TypeError, IndexError):  # the model will say what is wrong
            return None
        terms = [steady_terms(found[:, 0], first) for found in probed]
        places = [
            Places(tried, np.arange(len(numbers)), term)
            for tried, numbers, term in zip(values, ends, terms, strict=True)
        ]
        error = max(found[:, 1].max() for found in probed) + len(terms) * TERM_STEP
        return cls(target, places, [np.append(t, np.nan) for t in terms], probed[0][0, 0], error)

    def measure(self, cells: Cells) -> tuple[Floats, Floats]:
        """As `Model.measure`, which is asked about the rows with a blank or a new category."""
        score = self.base + sum(
            terms[places.of(cells[position])]
            for position, (places, terms) in enumerate(zip(self.places, self.terms, strict=True))
        )
        score, error = np.asarray(score), np.full(len(score), self.rounding_error)
        if len(others := np.flatnonzero(np.isnan(score))):
            score[others], error[others] = self.target.measure(take(cells.table, others))
        return score, error
