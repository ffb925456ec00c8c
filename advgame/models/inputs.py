"""What a fitted model takes as input, and bringing a file's rows into that form."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion

from advgame.core.class_names import label_key
from advgame.files.names import find_column, listing
from advgame.models.command import CommandModel
from advgame.models.unlabelled import Unlabelled
from advgame.normalising import TextNormaliser
from advgame.scores.trees import find_reader, native_categories
from advgame.scores.trees.boosters import is_xgboost
from advgame.scores.wrappers import peel

# A model fitted on the frame from `pandas.read_csv` knows these only as missing values.
_MISSING_TO_PANDAS = ("#n/a", "<na>", "n/a", "na", "nan", "none", "null")


def column_names(model: BaseEstimator) -> list[str] | None:
    """The columns that `model` reads: `None` for text, and empty if they have no names."""
    if isinstance(model, CommandModel):
        return None if model.reads_texts else []
    first = _first_step(model)
    if isinstance(first, FeatureUnion):
        first = _first_step(first.transformer_list[0][1])
    if isinstance(first, CountVectorizer | HashingVectorizer | TextNormaliser):
        return None
    return [str(name) for name in getattr(first, "feature_names_in_", [])]


def hides_input(model: BaseEstimator) -> bool:
    """Whether nothing shows if `model` reads texts or a table, so that the data must."""
    is_told = isinstance(model, CommandModel) or hasattr(_first_step(model), "n_features_in_")
    return not is_told and column_names(model) == []


def categories(model: BaseEstimator) -> dict[str, list[Any]]:
    """The categories of each named column that goes straight into an encoder or into trees."""
    names = column_names(model) or []
    native = native_categories(_first_step(model)) if names else {}
    known = {names[j]: values.tolist() for j, values in native.items() if len(values)}
    for step in _branches(model):
        read = getattr(_first_step(step), "feature_names_in_", [])
        encoded = getattr(_first_step(step, past=SimpleImputer), "categories_", [])
        if len(read) == len(encoded):
            known |= {str(name): list(values) for name, values in zip(read, encoded, strict=True)}
    return known


def text_columns(model: BaseEstimator) -> list[str]:
    """The columns of a table that `model` reads as text."""
    parts = getattr(_first_step(model), "transformers_", [])
    return [name for _, step, name in parts if isinstance(name, str) and column_names(step) is None]


def conform(model: BaseEstimator, instances: Any) -> Any:
    """`instances` with the column names, order and spellings that `model` was trained on."""
    names = column_names(model)
    if not isinstance(instances, pd.DataFrame):
        if names is None or hides_input(model):
            return instances
        if isinstance(model, CommandModel):
            raise ValueError("the data is text, but `feed='csv'` sends a table")
        if len(names) == 1:
            return pd.DataFrame({names[0]: instances})
        raise ValueError(
            "the model reads a table, but the data is text; "
            "a model of text must be saved as a pipeline, with its vectoriser"
        )
    if names is None:
        raise ValueError(
            "the model reads text, but the data is a table; name a column with `text=`"
            + ", or give `feed='csv'`" * isinstance(model, CommandModel)
        )
    if names:
        found = [find_column(instances.columns, name) for name in names]
        instances = instances[found].set_axis(names, axis="columns")
    elif (width := getattr(model, "n_features_in_", instances.shape[1])) != instances.shape[1]:
        raise ValueError(
            f"the model reads {width} unnamed columns, but the data has {instances.shape[1]} "
            f"({listing(instances.columns)})"
            + f"; if the last is the label, give `ignore={instances.columns[-1]!r}`"
            * (instances.shape[1] > width)
        )
    _check_numbers(model, instances)
    known, texts = categories(model), text_columns(model)
    table = pd.DataFrame(
        {
            name: cells.fillna("") if name in texts else _conform(cells, known.get(name))
            for name, cells in instances.items()
        }
    )
    first = _first_step(model)
    return _for_trees(first, table) if find_reader(first) else table


def _for_trees(classifier: BaseEstimator, table: pd.DataFrame) -> pd.DataFrame:
    """The table with a pandas categorical wherever the trees take one, and numbers elsewhere."""
    native = native_categories(classifier)
    for j, name in enumerate(table.columns):
        cells = table[name]
        if j not in native:
            _require_numbers(name, cells)
            continue
        known = pd.Index(native[j])
        unseen = pd.Index(cells[~cells.isin(known)].dropna().unique())
        if len(unseen) and is_xgboost(classifier):
            raise ValueError(
                f"column {name!r} holds {listing(unseen, 3)}, "
                "but XGBoost takes only the categories that it was trained on"
            )
        known = known.append(unseen) if len(unseen) else known
        table[name] = pd.Categorical.from_codes(known.get_indexer(cells), known)
    return table


def _branches(model: BaseEstimator) -> list[Any]:
    """The steps that each read some of the columns."""
    first = _first_step(model)
    is_split = isinstance(first, ColumnTransformer)
    return list(first.named_transformers_.values()) if is_split else [model]


def _check_numbers(model: BaseEstimator, table: pd.DataFrame) -> None:
    """Name the column of a word that would reach a step for numbers; scikit-learn does not."""
    for branch in _branches(model):
        step = _first_step(branch, past=SimpleImputer)
        if any(hasattr(step, learnt) for learnt in ("bin_edges_", "coef_", "scale_")):
            for name in getattr(_first_step(branch), "feature_names_in_", []):
                _require_numbers(name, table[name])


def _require_numbers(name: str, cells: pd.Series) -> None:
    words = cells[pd.to_numeric(cells, errors="coerce").isna()].dropna()
    if len(words):
        raise ValueError(
            f"the model reads numbers in column {name!r}, which holds {listing(words.unique(), 3)}"
        )


def _conform(column: pd.Series, known: list[Any] | None) -> pd.Series:
    if known is None:
        # ARFF declares categories such as -1 and 1, which a model may take as numbers.
        numbers = pd.to_numeric(column, errors="coerce")
        if numbers.count() < column.count():
            return column
        # to_numeric can miss the last bit, which may be all that passes a tree's threshold.
        return column.astype(numbers.dtype) if numbers.dtype == float else numbers
    spelled = dict.fromkeys(_MISSING_TO_PANDAS, np.nan) | {label_key(v): v for v in known}
    exact = set(known)
    values = column.dropna().unique()
    column = column.map({v: v if v in exact else spelled.get(label_key(v), v) for v in values})
    # Blanks alone would make a column of floats, which an encoder of strings cannot take.
    return column.astype(object) if isinstance(known[0], str) and not column.count() else column


def _first_step(model: BaseEstimator, past: type[Any] | tuple[()] = ()) -> Any:
    """The transformer or classifier that sees the input first, other than those of type `past`."""
    model = model.model if isinstance(model, Unlabelled) else model
    steps = (step for _, step in peel(model, through_defences=True))
    return next((step for step in steps if not isinstance(step, past)), None)
