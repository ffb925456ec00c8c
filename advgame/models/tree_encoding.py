"""The features of the trees that `train` makes: one-hot categories, then numbers as they are."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from advgame.core.table_encoding import Column


def tree_encoder(columns: list[Column]) -> ColumnTransformer:
    """A fitted transformer that depends only on the columns' `categories` or `fill`."""
    named = [c for c in columns if c.categories]
    one_hot = OneHotEncoder(
        categories=[c.categories for c in named], handle_unknown="ignore", sparse_output=False
    )
    steps = [
        ("categories", one_hot, [c.name for c in named]),
        ("numbers", SimpleImputer(), [c.name for c in columns if not c.categories]),
    ]
    # The mean of one made-up row is its fill.
    seed = {c.name: c.categories[:1] if c.categories else [c.fill] for c in columns}
    return ColumnTransformer([step for step in steps if step[2]]).fit(pd.DataFrame(seed))


def tree_columns(encoder: Any) -> list[Column] | None:
    """The argument from which `tree_encoder` made `encoder`, or `None` if it did not."""
    found: dict[str, Column] = {}
    for name, step, names in getattr(encoder, "transformers_", []):
        if name == "categories" and type(step) is OneHotEncoder:
            pairs = zip(names, step.categories_, strict=True)
            found |= {n: Column(n, categories=known.tolist()) for n, known in pairs}
        elif name == "numbers" and type(step) is SimpleImputer:
            pairs = zip(names, np.asarray(step.statistics_).tolist(), strict=True)
            found |= {n: Column(n, fill=fill) for n, fill in pairs}
        else:
            return None
    if not found or list(found.keys() ^ set(getattr(encoder, "feature_names_in_", []))):
        return None
    columns = [found[name] for name in encoder.feature_names_in_]
    # A user's encoder may have the same names and other settings.
    return columns if _settings(tree_encoder(columns)) == _settings(encoder) else None


def _settings(encoder: ColumnTransformer) -> str:
    return repr([(name, step.get_params(), names) for name, step, names in encoder.transformers])
