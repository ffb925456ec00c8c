import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from advgame.files import Dataset, fold_rows, split_rows

FORMS = {
    "texts": lambda ids: [f"Mail {n}" if i % 2 else f"mail  {n} " for i, n in enumerate(ids)],
    "frame": lambda ids: pd.DataFrame({"a": (ids // 9).astype(str), "b": ids % 9, "c": np.nan}),
    "array": lambda ids: np.column_stack([ids // 9, ids % 9]),
    "sparse": lambda ids: sparse.csr_array(np.column_stack([ids // 9, ids % 9])),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(3))
def test_folds_are_stratified_and_share_no_duplicate(form, seed):
    random = np.random.default_rng(seed)
    ids = random.integers(300, size=600)
    labels = (ids < 60) ^ (random.random(600) < 0.02)
    folds = fold_rows(FORMS[form](ids), labels, 4, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(600))
    for train, test in folds:
        assert len(train) + len(test) == 600
        assert not set(ids[train]) & set(ids[test])
        assert abs(len(test) - 150) < 12
        assert abs(labels[test].mean() - labels.mean()) < 0.05


def test_the_seed_decides_the_split():
    texts = list(map(str, range(100)))
    tests = [split_rows(texts, random_state=seed)[1].tolist() for seed in (0, 0, 1)]
    assert tests[0] == tests[1] != tests[2]
    assert len(tests[0]) == 25


@pytest.mark.parametrize("test_size", [0.01, 0.99])
def test_a_rare_class_lands_on_both_sides(test_size):
    data = Dataset(list("abcdefghij"), np.arange(10) < 2)
    for part in data.split(test_size):
        assert part.malicious.sum() == 1
        assert part.sources == [f"row {ord(text) - 96}" for text in part.instances]


def test_too_few_distinct_instances_are_refused():
    with pytest.raises(ValueError, match="2 distinct instances of class 'spam'"):
        split_rows(["a", "a", "b", "c"], ["spam", "spam", "ham", "ham"])
