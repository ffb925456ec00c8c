"""What a reader decides on: the plan, the rates, the assumptions and the baseline."""

import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

from advgame import AddWords, FeatureCosts
from advgame.auditing import audit, plan
from advgame.auditing.hashes import hash_object
from advgame.synthetic import synthetic_mail
from tests.advgame.auditing.cases import PRICES, cheapest_changes, mail, table


def said(report):
    return " ".join(str(report).split())


@pytest.fixture(scope="module")
def claims():
    model, frame, labels = table()
    return audit(model, frame, labels, FeatureCosts(PRICES), 1, examples=0)


def test_each_step_of_the_plan_equals_brute_force(claims):
    model, frame, labels = table()
    steps = claims.plan
    assert len(steps) > 1
    for count, step in enumerate(steps.itertuples(), 1):
        costs = cheapest_changes(model, frame[labels == "fraud"], list(steps.feature[:count]))
        assert step.detection == pytest.approx(np.mean(costs >= 1))
    assert steps.detection.iloc[-1] == pytest.approx(claims.before.detection)
    assert steps.gain.sum() == pytest.approx(claims.before.detection - claims.after.detection)
    assert sorted(steps.feature) == ["a", "b", "c"]


def test_a_plan_on_a_sample_says_so(monkeypatch):
    monkeypatch.setattr(plan, "MAX_PLANNED_ROWS", 5)
    report = audit(*table(), FeatureCosts(PRICES), 1, locks=2)
    assert "A random 5 of the" in said(report)
    assert "would be about" in report.next_step


def test_among_many_columns_a_plan_that_stops_nothing_ends_halfway():
    frame, labels = np.repeat([[0], [1]], 60, axis=1), [0, 1]
    threat = FeatureCosts({}, default={"cost": 1, "values": [-100]})
    report = audit(LogisticRegression().fit(frame, labels), frame, labels, threat, 2, locks=1)
    assert report.plan.stopped.tolist() == [0]
    assert "With 1 column locked, 1 still evade" in said(report)


def test_every_report_opens_with_the_verdict_and_the_next_step(claims):
    opening = f"{claims.verdict} Next step: {claims.next_step}"
    assert claims.next_step.startswith("Verify or lock")
    assert said(claims).startswith(opening)
    page = BeautifulSoup(claims.to_html(), "html.parser").header.get_text(" ")
    assert " ".join(page.split()).startswith(f"advgame audit {opening}")
    assert list(json.loads(claims.to_json()).values())[:2] == [claims.verdict, claims.next_step]


def test_each_end_of_an_interval_leaves_a_tail_of_one_in_forty(claims):
    rate, blocked, rows = claims.rates["false_positive"], claims.before.blocked, claims.negatives
    assert rate.value == blocked / rows
    assert binom.sf(blocked - 1, rows, rate.low) == pytest.approx(0.025)
    assert binom.cdf(blocked, rows, rate.high) == pytest.approx(0.025)


def test_the_amount_at_risk_equals_brute_force(claims):
    model, frame, labels = table()
    rewards = 0.05 + np.arange(len(frame)) % 4 / 2
    report = audit(model, frame, labels, FeatureCosts(PRICES), rewards, locks=0)
    lost = (labels == "fraud") & (cheapest_changes(model, frame) < rewards)
    assert report.amounts["at_risk"] == pytest.approx(rewards[lost].sum())
    assert report.amounts["total"] == pytest.approx(rewards[labels == "fraud"].sum())
    assert claims.amounts is None


@pytest.mark.parametrize(
    ("model", "entry", "reference", "values", "source"),
    [
        (LogisticRegression(), {"cost": 1, "min": -5, "max": 50}, None, "-5 to 50", "threat"),
        (LogisticRegression(), 1, [2.0, 30.0], "2 to 30", "reference"),
        (LogisticRegression(), 1, None, "0 to 19", "plausible"),
        (
            LogisticRegression(),
            {"cost": 1, "min": 3},
            None,
            "3 to 19",
            "min: threat, max: plausible",
        ),
        (LogisticRegression(), {"cost": 1, "values": [1, 2]}, None, "1, 2", "threat"),
        (DecisionTreeClassifier(), 1, None, "any number, or blank", "model"),
    ],
)
def test_a_range_is_stated_with_its_source(model, entry, reference, values, source):
    frame, labels = pd.DataFrame({"x": np.arange(20.0), "y": 0.0}), np.arange(20) > 9
    report = audit(
        model.fit(frame, labels),
        frame,
        labels,
        FeatureCosts({"x": entry}),
        reference=reference and pd.DataFrame({"x": reference}),
        locks=0,
    )
    assert report.assumptions.prices == [("x", "1", values, source)]
    assert report.assumptions.fixed == ["y"]
    assert not [word for word in ("True", "FeatureCosts", "{") if word in str(report)]


def test_the_threshold_is_the_one_that_predict_uses():
    model, frame, labels = table()
    moved = FixedThresholdClassifier(model, threshold=1.5, response_method="decision_function")
    report = audit(moved.fit(frame, labels), frame, labels, FeatureCosts(PRICES), 1, locks=0)
    assert report.assumptions.threshold.endswith("below 1.5")


def test_the_hash_follows_the_weights_and_not_the_process():
    model = mail()[0]
    other = deepcopy(model)
    other[0]._stop_words_id = 1
    assert hash_object(other) == hash_object(model) is not None
    other[-1].class_log_prior_[0] += 1e-9
    assert hash_object(other) != hash_object(model)
    assert hash_object(lambda: 0) is None


def test_the_hash_of_a_vocabulary_heeds_its_words_and_places_but_not_their_order():
    assert hash_object({"a": 0, "b": 1}) == hash_object({"b": np.int64(1), "a": np.int64(0)})
    others = [
        {"a": 0, "b": 1},
        {"a": 1, "b": 0},
        {"a": 0, "c": 1},
        ["a", "b"],
        ["a, b"],
        ["\ud800"],
    ]
    assert len({hash_object(other) for other in others} - {None}) == len(others)


def test_for_text_it_says_that_locking_cannot_help_and_what_hardening_gives():
    texts, labels = synthetic_mail(200)
    model = mail()[0].fit(texts[:150], labels[:150])
    report = audit(model, texts[150:], labels[150:], AddWords(), 20, locks=1)
    assert "Locking words cannot help" in said(report)
    assert "with_defences" in report.next_step
    data = texts[:150], labels[:150], texts[150:], labels[150:]
    report = report.with_defences(model, *data, AddWords(), 20, defences=["hardened"])
    missed = report.defences.set_index("attacker").missed["informed"]
    assert report.hardening.after == pytest.approx(1 - missed / report.positives)
    assert f"A hardened model detects {report.hardening.after:.1%}" in report.next_step


@pytest.mark.parametrize(("utility", "is_best"), [(1.0, True), (-9.0, False)])
def test_it_says_when_the_best_defence_flags_nothing(claims, utility, is_best):
    model, frame, labels = table()
    data = frame[:150], labels[:150], frame[150:], labels[150:]
    report = claims.with_defences(model, *data, FeatureCosts(PRICES), 1, defences=["none"])
    lines = report.defences
    idle = lines.assign(defence="idle", missed=np.sum(labels[150:] == "fraud"), blocked=0)
    both = pd.concat([lines, idle.assign(utility=utility)])
    both.attrs = lines.attrs
    assert ("best defence flags nothing" in said(replace(report, defences=both))) == is_best


def test_a_baseline_shows_what_is_worse_and_what_else_differs(claims):
    model, frame, labels = table()
    old = json.loads(claims.to_json())
    same = claims.with_baseline(old).changes
    assert (same.regressions, same.warnings, same.same_model) == ([], [], True)
    cheaper = audit(model, frame, labels, FeatureCosts(PRICES | {"d": 0.1}), 1, locks=0)
    changes = cheaper.with_baseline(old).changes
    assert [c.name for c in changes.regressions] == ["Detection under attack", "Proved detection"]
    assert [warning.split()[1] for warning in changes.warnings] == ["threat"]
    others = audit(model, frame.assign(f="x"), labels, FeatureCosts(PRICES), 1, locks=0)
    changes = others.with_baseline(old).changes
    assert "False-positive rate" in [change.name for change in changes.regressions]
    assert [warning.split()[1] for warning in changes.warnings] == ["data"]


def test_a_baseline_without_hashes_is_compared_by_its_descriptions(claims):
    old = json.loads(claims.to_json())
    del old["assumptions"], old["rates"], old["false_positive_rate"]
    assert len(claims.with_baseline(old).changes.warnings) == 1
    renamed = replace(claims, origin=replace(claims.origin, threat="other"))
    assert "The threat differs" in said(renamed.with_baseline(old))


def test_tied_columns_are_stated_and_locked_as_the_user_priced_them():
    random = np.random.default_rng(0)
    kind, amount = random.integers(2, size=60), random.integers(1, 10, 60)
    frame = pd.DataFrame({"web": kind, "shop": 1 - kind, "amount": amount, "half": amount / 2})
    labels = amount + 4 * kind > 6
    threat = FeatureCosts(
        {"channel": 1, "amount": {"cost": 2, "min": 1, "max": 9}},
        reward="amount",
        one_hot={"channel": ["web", "shop"]},
        derived={"half": "amount / 2"},
    )
    report = audit(LogisticRegression().fit(frame, labels), frame, labels, threat, examples=0)
    assert sorted(report.plan.feature) == ["amount", "channel"]
    assert report.plan.detection.iloc[-1] == pytest.approx(report.before.detection)
    assumed = report.assumptions
    assert assumed.rules == ["channel is one of web, shop", "half follows amount / 2"]
    assert assumed.prices == [
        ("amount", "2", "1 to 9, whole", "threat"),
        ("channel", "1", "web, shop", "threat"),
    ]
    assert assumed.fixed == []
