"""Turning a table into features: its commonest categories as they are, and numbers in bins.

The default models are made of scikit-learn's own steps, whose structure the adversary can read.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder

from advgame.core.arrays import Indices

MOST_CATEGORIES = 200
BINS = 5


@dataclass(frozen=True)
class Column:
    """A column's `categories`, or else its bins' `edges` and the number to `fill` gaps with."""

    name: str
    categories: list[Any] | None = None
    edges: list[float] | None = None
    fill: float | None = None

    @property
    def codes(self) -> int:
        """The number of ordinal codes, with one for categories unseen in training."""
        return len(self.edges) - 1 if self.edges else len(self.categories or []) + 1


def describe_columns(frame: pd.DataFrame) -> list[Column]:
    """How to encode each column of a training table."""
    return [_describe(name, frame[name].dropna()) for name in frame.columns]


def commonest_categories(values: pd.Series, most: int) -> list[Any]:
    """The `most` commonest values other than blanks. Of equals, the first to occur wins."""
    codes, found = values.array.factorize()
    counts = np.bincount(codes[codes >= 0], minlength=len(found))
    return list(np.asarray(found, dtype=object)[np.argsort(-counts, kind="stable")[:most]])


def category_codes(values: pd.Series, known: list[Any]) -> Indices:
    """Each value's place in `known`, or `len(known)` if it is blank or not there."""
    # Factorising first spares a Python object for every cell.
    codes, found = values.array.factorize()
    place = {category: code for code, category in enumerate(known)}
    places = [place.get(category, len(known)) for category in np.asarray(found, dtype=object)]
    return np.asarray(np.array([*places, len(known)])[codes])


def table_encoder(columns: list[Column], one_hot: bool) -> ColumnTransformer:
    """A fitted transformer to one-hot or ordinal codes, which depends only on `columns`."""
    # Neighbouring numbers share a branch, as each branch takes milliseconds on any number of rows.
    runs = [
        run
        for is_number, alike in groupby(columns, lambda column: not column.categories)
        for run in ([list(alike)] if is_number else [[column] for column in alike])
    ]
    steps = [
        (f"column{position}", _encoder(run, one_hot), [column.name for column in run])
        for position, run in enumerate(runs)
    ]
    # Fitting on two made-up rows sets everything but the fill and the edges.
    seed = {c.name: c.categories[:1] * 2 if c.categories else [0.0, 1.0] for c in columns}
    encoder = ColumnTransformer(steps).fit(pd.DataFrame(seed))
    for run, (_, fitted, _) in zip(runs, encoder.transformers_, strict=True):
        for place, column in enumerate(run):
            if column.edges:
                fitted[0].statistics_[place] = column.fill
                fitted[-1].bin_edges_[place] = np.array(column.edges, dtype=np.float64)
    return encoder


def encoded_columns(encoder: Any) -> tuple[list[Column], bool] | None:
    """The arguments from which `table_encoder` made `encoder`, or `None` if it did not."""
    steps = getattr(encoder, "transformers_", [])
    if not steps or [name for name, _, _ in steps] != [f"column{n}" for n in range(len(steps))]:
        return None
    columns = [
        Column(name, categories=fitted.categories_[0].tolist())
        if hasattr(fitted, "categories_")
        else Column(
            name,
            edges=fitted[-1].bin_edges_[place].tolist(),
            fill=fitted[0].statistics_[place].item(),
        )
        for _, fitted, names in steps
        for place, name in enumerate(names)
    ]
    first = steps[0][1]
    return columns, isinstance(first, OneHotEncoder) or (
        not isinstance(first, OrdinalEncoder) and first[-1].encode == "onehot"
    )


def _describe(name: str, values: pd.Series) -> Column:
    if values.empty:
        raise ValueError(f"column {name!r} has no values; leave it out with `ignore=`")
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return Column(name, categories=sorted(commonest_categories(values, MOST_CATEGORIES)))
    numbers = values.to_numpy(np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"column {name!r} holds an infinite number")
    distinct = np.unique(numbers)
    if len(distinct) == 1:
        cuts = distinct + 1 + np.abs(distinct)  # The discretiser needs two bins.
    elif len(distinct) <= BINS:
        cuts = distinct[1:]
    else:
        cuts = np.quantile(numbers, np.arange(1, BINS) / BINS, method="higher")
        # A column that is mostly at its minimum, such as a word's count, must keep a cut above it.
        cuts = np.unique(np.maximum(cuts, distinct[1]))
    top = max(distinct[-1], cuts[-1])
    edges = [float(edge) for edge in (distinct[0], *cuts, top)]
    return Column(name, edges=edges, fill=float(np.median(numbers)))


def _encoder(run: list[Column], one_hot: bool) -> Any:
    column = run[0]
    if column.categories and one_hot:
        return OneHotEncoder(categories=[column.categories], handle_unknown="ignore")
    if column.categories:
        return OrdinalEncoder(
            categories=[column.categories],
            handle_unknown="use_encoded_value",
            unknown_value=len(column.categories),
        )
    return make_pipeline(
        SimpleImputer(strategy="median"),
        KBinsDiscretizer(
            [each.codes for each in run],
            encode="onehot" if one_hot else "ordinal",
            strategy="uniform",
        ),
    )
