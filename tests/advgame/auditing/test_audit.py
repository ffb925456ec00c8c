import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import SVC

from advgame import AddLength, AddWords, Adversary, FeatureCosts, NaiveBayes, Synonyms, Utilities
from advgame.auditing import audit, run
from tests.advgame.auditing.cases import (
    PRICES,
    WORDS,
    cheapest_addition,
    cheapest_changes,
    mail,
    table,
)

UTILITIES = Utilities(2, -10, -3, 1)


@pytest.mark.parametrize("seed", range(3))
def test_curve_of_mail_equals_brute_force_at_every_budget(seed):
    model, texts, labels = mail(seed, rows=40)
    report = audit(model, texts, labels, AddLength(0.1), 0.5, utilities=UTILITIES, locks=0)
    costs = np.array([cheapest_addition(model, text) / 10 for text in texts])
    flagged = model.predict(texts) == 1
    assert report.exact
    for line in report.curve([*np.arange(60) / 20, np.inf]).itertuples():
        held = flagged & ((costs >= line.budget) | (labels == 0))
        assert line.detection == line.proved_detection == held[labels == 1].mean()
        assert line.utility == pytest.approx(UTILITIES.score(labels == 1, held))


def test_each_step_holds_from_just_above_the_one_before():
    model, frame, labels = table()
    report = audit(model, frame, labels, FeatureCosts(PRICES), 0.3, pos_label="fraud", locks=0)
    steps = report.curve()
    assert steps.budget.iloc[[0, -1]].tolist() == [0, np.inf]
    assert steps.detection[steps.budget > 0.3].nunique() > 2
    just_above = report.curve(np.nextafter(steps.budget[:-1], np.inf))
    assert just_above.detection.tolist() == steps.detection[1:].tolist()


def test_outcomes_of_a_table_equal_brute_force_with_a_strict_reward():
    model, frame, labels = table()
    report = audit(model, frame, labels, FeatureCosts(PRICES), 0.3, pos_label="fraud")
    fraud, costs = labels == "fraud", cheapest_changes(model, frame)
    assert 0.3 in costs[fraud]
    expected = np.select(
        [~fraud & (costs == 0), ~fraud, costs == 0, costs < 0.3],
        ["passed", "blocked", "missed", "evaded"],
        "caught",
    )
    rows = report.to_frame()
    assert rows.outcome.tolist() == expected.tolist()
    assert rows.cost[fraud].tolist() == costs[fraud].tolist()
    assert ((rows.edits != "") == (expected == "evaded")).all()
    assert report.before.missed == np.sum(expected == "missed")
    assert report.after.missed == np.sum(costs[fraud] < 0.3)
    assert report.after.blocked == report.before.blocked == np.sum(expected == "blocked")
    assert report.after == report.proved


def test_fixes_equal_brute_force_without_the_locked_columns():
    model, frame, labels = table()
    report = audit(model, frame, labels, FeatureCosts(PRICES), 1, pos_label="fraud", locks=2)
    fraud = frame[labels == "fraud"]
    before = cheapest_changes(model, fraud)
    evaded = (before > 0) & (before < 1)
    assert [len(features) for features in report.fixes.features] == [1, 1, 2]
    assert report.fixes.used_by[0] >= report.fixes.used_by[1]
    for fix in report.fixes.itertuples():
        after = cheapest_changes(model, fraud, fix.features)
        left = evaded & (after < np.inf)
        assert fix.stopped == np.sum(after[evaded] >= 1)
        assert fix.detection == pytest.approx(np.mean(after >= 1))
        assert fix.mean_rise == pytest.approx(np.mean(after[left] - before[left]))
        assert fix.median_cost == np.sort(after[evaded])[(evaded.sum() - 1) // 2]
        assert fix.exact


def test_words_are_also_locked_together():
    model, texts, labels = mail(1, rows=40)
    report = audit(model, texts, labels, AddLength(1), 12, locks=2)
    sizes = [len(features) for features in report.fixes.features]
    assert sizes[:3] == [1, 1, 2]
    assert sizes[3] > 2
    for fix in report.fixes.itertuples():
        costs = [cheapest_addition(model, texts[row], fix.features) for row in report.retried]
        assert fix.stopped == sum(cost >= 12 for cost in costs)


def test_many_evasions_are_sampled_for_the_fixes_and_the_report_says_so(monkeypatch):
    monkeypatch.setattr(run, "MAX_RETRIED_ROWS", 5)
    report = audit(*mail(), AddWords())
    assert len(report.retried) == 5 < report.outcomes["evaded"]
    assert "A random 5 of the" in str(report)


def test_a_search_without_proof_gives_bounds():
    model, texts, labels = mail(0, 80, TfidfVectorizer(), SVC())
    report = audit(model, texts, labels, AddWords(), 2, max_queries=3)
    assert report.outcomes["unknown"] > 0
    assert not report.exact
    assert report.proved.detection < report.after.detection
    at_reward = report.curve([2]).iloc[0]
    assert at_reward.proved_detection == report.proved.detection
    assert not at_reward.exact
    assert "exact at every budget" not in str(report)


def test_past_max_budget_nothing_is_claimed():
    model, frame, labels = table()
    report = audit(model, frame, labels, FeatureCosts(PRICES), 0.2, max_budget=1, pos_label="fraud")
    assert report.curve().budget.max() == 1
    assert report.curve([1, 1.1]).exact.tolist() == [True, False]
    assert "impossible" not in str(report)


def test_a_reward_per_row_is_read_for_malicious_rows_only():
    model, frame, labels = table()
    fraud = labels == "fraud"
    rewards = np.where(fraud, np.arange(len(frame)) % 4 / 2, np.nan)
    report = audit(model, frame, fraud, FeatureCosts(PRICES), rewards, pos_label="fraud")
    costs = cheapest_changes(model, frame)
    assert report.reward is None
    assert report.outcomes["evaded"] == np.sum((costs > 0) & (costs < rewards))


def test_examples_pass_the_model():
    model, texts, labels = mail()
    examples = audit(model, texts, labels, AddWords()).examples
    assert len(examples) == 3
    assert model.predict([e.original for e in examples]).tolist() == [1, 1, 1]
    assert model.predict([e.sent for e in examples]).tolist() == [0, 0, 0]
    assert examples[0].cost < examples[-1].cost


def test_a_sparse_matrix_gives_the_costs_of_its_texts():
    model, texts, labels = mail()
    report = audit(model[-1], model[0].transform(texts), labels, AddWords(), 2)
    costs = Adversary(model, AddWords(), np.inf).attack(texts).cost
    assert report.results.cost[labels == 1].tolist() == costs[labels == 1].tolist()


def test_utilities_default_to_those_of_the_model():
    model, texts, labels = mail(classifier=NaiveBayes(utilities=UTILITIES))
    assert audit(model, texts, labels, AddWords()).utilities == UTILITIES


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1], {}, "2 labels for 3 rows"),
        ([0, 0, 0], {}, "no row is of the malicious class"),
        (["ham", "spam", "ham"], {}, "'ham' is not one of the model's classes"),
        ([0, 1, np.nan], {}, "nan is not one of"),
        ([0, 1, 1], {"max_budget": -1}, "max_budget must not be negative"),
        ([0, 1, 1], {"locks": -1}, "must not be negative"),
    ],
)
def test_bad_input_names_its_cause(labels, options, message):
    with pytest.raises(ValueError, match=message):
        audit(mail()[0], ["ab", "jk", "tu"], labels, AddWords(), **options)


def test_locking_a_word_also_bars_the_phrases_that_write_it():
    model, texts, labels = mail(2)
    threat = Synonyms({word: [f"{other} too" for other in WORDS] for word in WORDS})
    report = audit(model, texts[:12], labels[:12], threat, 2, locks=3)
    assert report.max_budget == 4
    evaded = [texts[row] for row in report.retried]
    assert report.fixes.stopped.any()
    for fix in report.fixes.itertuples():
        attack = Adversary(model, threat, 2).without(fix.features).attack(evaded)
        assert fix.stopped == attack.flagged_after.sum()
