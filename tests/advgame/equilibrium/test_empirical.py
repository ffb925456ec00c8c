from collections import Counter
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from advgame import AddLength, AddWords, Combined, FeatureCosts, RemoveWords, Synonyms
from advgame.equilibrium import empirical_equilibrium
from advgame.threats import MaxChanges

WORDS = ["aa", "bbb", "cccc"]
BAGS = [bag for size in range(4) for bag in combinations_with_replacement(WORDS, size)]
SYNONYMS = Synonyms({"aa": ["bbb", "zz"], "bbb": ["cccc"]}, cost=0.5)


def moves(equilibrium, reward):
    game = equilibrium.game
    return dict(zip(zip(game.origin, game.target, strict=True), game.price * reward, strict=True))


def reachable(bag, threat):
    """Each bag's least cost, by trying every fate of each word and every list to append."""
    fates, appended = {word: [(word, 0)] for word in WORDS}, []
    for block in threat.word_moves(WORDS):
        size = len(block.old or block.new)
        sides = block.old or [None] * size, block.new or [None] * size
        for old, new, cost in zip(*sides, np.broadcast_to(block.cost, size), strict=True):
            if old:
                fates[old].append((new, cost))
            elif block.repeat is not False:
                appended += [(new, cost)] * 3
            elif new not in bag:
                appended.append((new, cost))
    least = {}
    extras = [
        [((), 0)] + [((e[0],) * k, e[1] * k) for k in range(1, n + 1)]
        for e, n in Counter(appended).items()
    ]
    for edits, added in product(product(*(fates[word] for word in bag)), product(*extras)):
        result = tuple(sorted([w for w, _ in edits if w] + [w for ws, _ in added for w in ws]))
        least[result] = min(least.get(result, np.inf), sum(cost for _, cost in edits + added))
    return least


@pytest.mark.parametrize(
    "threat",
    [
        AddWords(),
        AddWords(repeat=False),
        AddLength(0.35),
        SYNONYMS,
        Combined([AddWords(), RemoveWords(0.7, protected=["aa"])]),
        Combined([AddWords(repeat=False), RemoveWords(1.2), SYNONYMS]),
    ],
    ids=repr,
)
@pytest.mark.parametrize("as_texts", [True, False])
def test_costs_between_bags_of_words_equal_brute_force(threat, as_texts):
    counts = sparse.csr_array([[bag.count(word) for word in WORDS] for bag in BAGS] * 2)
    instances = [" ".join(bag) for bag in BAGS] * 2 if as_texts else counts
    y = np.repeat([0, 1], len(BAGS))
    found = empirical_equilibrium(instances, y, threat, 2.55, feature_names=WORDS)
    expected = {
        (i, BAGS.index(result)): cost
        for i, bag in enumerate(BAGS)
        for result, cost in reachable(bag, threat).items()
        if result in BAGS and cost < 2.55
    }
    assert len(expected) > len(BAGS)
    assert moves(found, 2.55) == pytest.approx(expected)


def test_a_huge_reward_does_not_blur_small_costs():
    texts, threat = iter(["aa cc", "aa cc bb"]), AddWords(0.3, protected=["aa", "cc"])
    found = empirical_equilibrium(texts, [1, 0], threat, 1e15)
    assert moves(found, 1e15) == pytest.approx({(0, 0): 0, (0, 1): 0.3})


@pytest.fixture
def claims():
    rows = list(product(["web", "agent", None], [20, 30, 45], [4.0, 9.0]))
    table = pd.DataFrame(rows * 2, columns=["channel", "age", "amount"])
    return table, np.repeat(["fraud", "honest"], len(rows))


@pytest.mark.parametrize("most_changes", [1, 2])
def test_costs_between_rows_follow_the_price_list(claims, most_changes):
    table, y = claims
    costs = {"channel": 2, "age": {"per_unit": 0.2, "increase_only": True}}
    threat = FeatureCosts(costs, reward="amount", rules=[MaxChanges(most_changes)])
    found = empirical_equilibrium(table, y, threat, pos_label="fraud")
    expected, rows = {}, list(found.instances.fillna("none").itertuples())
    for (i, old), (j, new) in product(enumerate(rows), repeat=2):
        switches, years = old.channel != new.channel, new.age - old.age
        cost = 2 * switches + 0.2 * years
        possible = (
            old.amount == new.amount and years >= 0 and not (switches and new.channel == "none")
        )
        if possible and switches + (years > 0) <= most_changes and cost < old.amount:
            expected[i, j] = cost / old.amount
    assert moves(found, 1) == pytest.approx(expected)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, pd.DataFrame, list])
def test_the_classifier_knows_its_rows_and_flags_all_others(form):
    X, y = form([[0, 1], [1, 1], [0, 1], [0, 0]]), [1, 0, 1, 0]
    found = empirical_equilibrium(X, y, FeatureCosts({0: 1}), 4, sample_weight=[1, 1, 1, 4])
    assert found.malicious.tolist() == pytest.approx([2 / 7, 0, 0])
    for other in (np.array, sparse.csr_array, pd.DataFrame):
        new = other([[1.0, 1], [0, 0], [5, 5], [0, 1]])
        assert found.flag_chance_of(new) == pytest.approx([0.75, 0, 1, 1])
    drawn = found.flags([[1, 1]] * 2000, random_state=0)
    assert drawn.mean() == pytest.approx(0.75, abs=0.03)
    assert np.array_equal(drawn, found.flags([[1, 1]] * 2000, random_state=0))
    assert not np.array_equal(found.flags([[1, 1]] * 2000), found.flags([[1, 1]] * 2000))


def test_new_rows_are_matched_by_column_name(claims):
    table, y = claims
    found = empirical_equilibrium(table, y, FeatureCosts({}), sample_weight=np.arange(36) % 5)
    assert found.flag_chance_of(table.iloc[:18, ::-1]).tolist() == found.flag_chance.tolist()
    with pytest.raises(ValueError, match="lack the column 'age'"):
        found.flag_chance_of(table.drop(columns="age"))
    with pytest.raises(ValueError, match="in the form"):
        found.flag_chance_of(["a text"])


@pytest.mark.parametrize(
    ("instances", "y", "threat", "message"),
    [
        (["aa", "bb"], [0, 1], FeatureCosts({}), "are texts"),
        (["aa", "bb"], [1, 1], AddWords(), "only one class"),
        (["aa", "bb"], [0, 1, 1], AddWords(), "3 labels for 2 rows"),
        (["aa", "bb"], [0, 1], "add-words", "not a threat"),
        (["aa", "bb"], [0, 1], Synonyms({"aa": ["bb bb"]}), "phrase"),
        ([[0.5], [1]], [0, 1], AddWords(), "word counts"),
        ([[0], [1]], [0, 1], AddLength(), "feature_names"),
        (pd.DataFrame({"age": [1, 2]}), [0, 1], FeatureCosts({"aeg": 1}), "did you mean 'age'"),
        (np.arange(20_000)[:, None], np.arange(20_000) % 2, FeatureCosts({}), "too large"),
    ],
)
def test_bad_input_is_named(instances, y, threat, message):
    with pytest.raises(ValueError, match=message):
        empirical_equilibrium(instances, y, threat)
