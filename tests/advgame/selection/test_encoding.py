import pandas as pd
import pytest

from advgame.selection import TableEncoder


@pytest.mark.parametrize("fitted_on", ["str", "object", "category"])
@pytest.mark.parametrize("applied_to", ["str", "object", "category"])
def test_rare_unseen_and_missing_categories_are_all_zero(fitted_on, applied_to):
    train = pd.DataFrame({"home": ["boat", "own", "rent", "rent", "own", "rent", None]})
    new = pd.DataFrame({"home": ["own", None, "tent", "boat", "rent"]})
    encoder = TableEncoder(max_categories=2).fit(train.astype(fitted_on))
    encoded = encoder.transform(new.astype(applied_to))
    assert encoded.tolist() == [[0, 1], [0, 0], [0, 0], [0, 0], [1, 0]]
    assert encoder.transform(new[:2].astype(applied_to)).tolist() == [[0, 1], [0, 0]]
