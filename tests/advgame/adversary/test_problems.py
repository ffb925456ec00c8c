import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from advgame import (
    AddWords,
    Adversary,
    Combined,
    FeatureCosts,
    Misspell,
    RemoveWords,
    Synonyms,
    load_problems,
    save_problems,
)
from advgame.threats import MaxChanges
from solvers import compare, solve

TEXTS = ["agenda today", "cheap pills pills", "agenda notes", "pills today", "notes", "cheap cash"]
SPAM = [0, 1, 0, 1, 0, 1]
TABLE = pd.DataFrame(np.random.default_rng(0).integers(0, 6, (60, 2)), columns=["debt", "late"])
BAD = TABLE["debt"] + 2 * TABLE["late"] > 7
STEPS = {name: {"per_unit": 1, "min": 0, "max": 5, "step": 1} for name in TABLE}


def texts(threat, *steps):
    return Adversary(make_pipeline(*steps).fit(TEXTS, SPAM), threat, 6), TEXTS


def table(model, costs=STEPS, **options):
    return Adversary(model.fit(TABLE, BAD), FeatureCosts(costs, **options), 3), TABLE[:12]


def boosted():
    return GradientBoostingClassifier(n_estimators=5, learning_rate=0.5, random_state=0)


EXACT = {
    "presence": lambda: texts(AddWords(), CountVectorizer(), BernoulliNB()),
    "counts": lambda: texts(
        Combined([AddWords(), RemoveWords()]), CountVectorizer(), MultinomialNB()
    ),
    "misspelt": lambda: texts(Misspell(max_share=1), CountVectorizer(), MultinomialNB()),
    "tf-idf": lambda: texts(AddWords(), TfidfVectorizer(), LogisticRegression()),
    "word trees": lambda: texts(
        Combined([AddWords(), RemoveWords()]), CountVectorizer(), boosted()
    ),
    "table": lambda: table(LogisticRegression()),
    "votes": lambda: table(RandomForestClassifier(4, random_state=0)),
    "ruled trees": lambda: table(boosted(), rules=[MaxChanges(1)]),
}
INEXACT = {
    "queries": lambda: table(KNeighborsClassifier()),
    "needs the search": lambda: texts(
        AddWords(), CountVectorizer(ngram_range=(1, 2)), BernoulliNB()
    ),
    "interact": lambda: texts(Synonyms({"pills": ["notes"]}), CountVectorizer(), BernoulliNB()),
    "rules": lambda: table(LogisticRegression(), rules=[MaxChanges(1)]),
    "debt can slide": lambda: (
        Adversary(
            LogisticRegression().fit(TABLE / 7, BAD), FeatureCosts({"debt": {"per_unit": 1}})
        ),
        TABLE / 7,
    ),
}


@pytest.mark.parametrize("case", EXACT)
def test_a_rows_problem_has_the_attacks_cost_and_survives_a_file(case, tmp_path):
    adversary, instances = EXACT[case]()
    attack, problems = adversary.attack(instances), adversary.problems(instances)
    assert [each.row for each in problems] == np.flatnonzero(attack.flagged_before).tolist()
    assert attack.evaded.any()
    save_problems(problems, tmp_path / "saved.npz")
    for problem, loaded in zip(problems, load_problems(tmp_path / "saved.npz"), strict=True):
        solution, sent = solve(loaded), attack.take(np.array([problem.row]))
        assert (loaded.row, solution.cost) == (problem.row, sent.cost[0])
        assert np.array_equal(problem.edited(solution), sent.instances)
        edits = loaded.edits(solution)
        assert set(zip(edits.feature, edits.new, strict=True)) == set(
            zip(sent.edits.feature, sent.edits.new, strict=True)
        )
        assert edits["cost"].sum() == pytest.approx(sent.edits["cost"].sum())
    compared = compare(problems[:2])
    assert {"dp", "highs"} <= set(compared["method"])
    assert not compared["disagrees"].any()


@pytest.mark.parametrize(("case", "takes"), [("tf-idf", "no options"), ("votes", "max_work")])
def test_each_kind_names_its_options_and_highs_needs_no_time_limit(case, takes):
    adversary, instances = EXACT[case]()
    problem = adversary.problems(instances)[0]
    with pytest.raises(ValueError, match=f"'dp' takes {takes}, not time_limit"):
        solve(problem, time_limit=1)
    assert solve(problem, "highs", time_limit=None).cost == solve(problem).cost


@pytest.mark.parametrize("reason", INEXACT)
def test_what_cannot_be_stated_exactly_is_refused(reason):
    adversary, instances = INEXACT[reason]()
    with pytest.raises(ValueError, match=f"cannot state.*{reason}"):
        adversary.problems(instances)


def test_another_version_and_arrays_that_do_not_fit_are_refused(tmp_path):
    adversary, instances = EXACT["votes"]()
    save_problems(adversary.problems(instances)[:1], path := tmp_path / "saved.npz")
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    left = header["problems"][0]["arrays"]["left"]
    later = np.frombuffer(json.dumps(header | {"version": 2}).encode(), np.uint8)
    for change, message in ({"header": later}, "version 2"), ({left: arrays[left] * 99}, "not fit"):
        np.savez(path, **arrays | change)
        with pytest.raises(ValueError, match=message):
            load_problems(path)


def test_a_knapsack_with_a_column_of_item_numbers_is_refused(tmp_path):
    (path := tmp_path / "numbered.txt").write_text("3 10\n1 5 4\n2 6 5\n3 7 6\n")
    with pytest.raises(ValueError, match="item 1 is not a line `profit weight`"):
        load_problems(path)


def test_a_changed_problem_refuses_nan():
    adversary, rows = table(boosted())
    with pytest.raises(ValueError, match="gap must not be NaN"):
        replace(adversary.problems(rows)[0].problem, gap=np.array([np.nan]))
    adversary, rows = texts(AddWords(), TfidfVectorizer(), LogisticRegression())
    with pytest.raises(ValueError, match="budget must not be NaN"):
        replace(adversary.problems(rows)[0].problem, budget=np.array([np.nan]))
