import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from advgame import AddWords, Combined, FeatureCosts, RemoveWords, Synonyms
from advgame.auditing import audit
from advgame.auditing.examples import MAX_ALIGNED_WORDS, Example
from tests.advgame.auditing.cases import PRICES, mail, table

HOSTILE = '=1+1<script>alert(1)</script><img src=x onerror="a">[/bold]:smile:\x1b[2J\u202e\ud800'


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def hostile_mail():
    model, texts, labels = mail()
    report = audit(model, [f"{HOSTILE} {text}" for text in texts], labels, AddWords())
    origin = replace(report.origin, data=HOSTILE, sources=[HOSTILE[:-1]] * len(texts))
    return replace(report, origin=origin)


def hostile_table():
    _, frame, labels = table()
    frame = (HOSTILE[:-1] + frame).add_prefix(HOSTILE[:-1]).set_axis([HOSTILE[:-1]] * len(frame))
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(frame, labels)
    return audit(model, frame, labels, FeatureCosts({}, default=1), pos_label="fraud")


@pytest.mark.parametrize("make", [hostile_mail, hostile_table])
def test_hostile_text_stays_text(make, tmp_path):
    report = make()
    page = BeautifulSoup(report.to_html(tmp_path / "page.html"), "html.parser")
    assert not page.select("script, img, link, a, [src], [href], [onerror]")
    assert "<script>alert(1)</script>" in page.select_one("article").text
    printed = str(report)
    assert "[/bold]:smile:\\x1b[2J" in printed
    for text in (printed, report.to_json(), (tmp_path / "page.html").read_text("utf-8")):
        assert not set(text) & set("\x1b\u202e")
    report.to_csv(tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8", newline="") as file:
        cells = [cell for line in csv.reader(file) for cell in line]
    assert "'" + HOSTILE[:-1] in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_json_is_strict_and_holds_the_figures():
    model, frame, labels = table()
    report = audit(model, frame, labels, FeatureCosts(PRICES), 0.3, pos_label="fraud")
    found = strict_json(report.to_json())
    assert (found["rows"], found["positives"]) == (200, np.sum(labels == "fraud"))
    assert sum(found["outcomes"].values()) == 200
    assert found["costs"]["max"] is None
    assert found["curve"][-1]["budget"] is None
    at_reward = next(line for line in found["curve"] if line["budget"] == 0.3)
    assert at_reward["utility"] == found["after"]["utility"] < found["before"]["utility"]
    for example in found["examples"]:
        row = frame.iloc[[example["row"]]]
        edited = row.assign(**{edit["feature"]: edit["new"] for edit in example["edits"]})
        assert [*model.predict(pd.concat([row, edited]))] == ["fraud", "honest"]


def test_the_page_highlights_exactly_the_edits():
    model, texts, labels = mail()
    report = audit(model, texts, labels, Combined([AddWords(), RemoveWords()]), examples=20)
    articles = BeautifulSoup(report.to_html(), "html.parser").select("article")
    assert len(articles) == 20
    for article, example in zip(articles, report.examples, strict=True):
        for tag, side in (("del", "old"), ("ins", "new")):
            marked = " ".join(mark.text for mark in article.select(tag)).split()
            assert sorted(marked) == sorted(edit[side] for edit in example.edits if edit[side])


def test_only_an_unproved_curve_has_a_band():
    proved = audit(*mail(), AddWords())
    searched = audit(*mail(0, 80, TfidfVectorizer(), SVC()), AddWords(), max_queries=20)
    assert 'class="band"' not in proved.to_html()
    assert "exact at every budget" in proved.to_html()
    assert searched.to_html().count('class="band"') == 2


@pytest.mark.parametrize(
    ("threat", "reward", "flagged"),
    [(AddWords(), 0, 1), (AddWords(), np.inf, 1), (Synonyms({}), 20, 1), (AddWords(), 20, 0)],
)
def test_reports_with_little_to_say(threat, reward, flagged):
    model, texts, _ = mail()
    texts = [text for text in texts if model.predict([text]) == flagged][:1]
    report = audit(model, texts, [1], threat, reward)
    assert strict_json(report.to_json())["before"]["detection"] == flagged
    for text in (str(report), report.to_html().split("</style>")[1]):
        assert "nan" not in text


def test_a_message_too_long_to_align_is_not_highlighted():
    text = "word " * MAX_ALIGNED_WORDS
    assert Example(0, 1, 1, -1, [], "cheap " + text, "modest " + text).pieces() == []
    assert Example(0, 1, 1, -1, [], text, text + " agenda").pieces()[-1] == ("added", "agenda")


def test_the_page_shows_a_message_with_its_own_spacing():
    report = audit(*mail(), AddWords(), examples=1)
    example = Example(0, 1, 1, -1, [], "a cheap\npill " + "x" * 600, "a <b>\npill " + "x" * 600)
    page = BeautifulSoup(replace(report, examples=[example]).to_html(), "html.parser")
    shown = "a cheapb\npill " + "x" * 154 + "286 characters unchanged" + "x" * 160
    assert page.select_one(".message").text == shown


@pytest.mark.parametrize(
    ("missing", "advice"),
    [
        (
            {"age": ["max"], "<pay>": ["min", "max"]},
            "give age a max, <pay> a min and a max in the threat, or pass reference data.",
        ),
        (
            {"age": ["step"], "job": ["values"]},
            "give age a step, job a list of values in the threat.",
        ),
        ({f"c{n}": ["min"] for n in range(30)}, "c6 a min, 23 more columns theirs in the threat"),
    ],
)
def test_every_report_says_what_would_settle_the_unknown_rows(missing, advice):
    settled = replace(audit(*mail(), AddWords()), missing_bounds=missing)
    assert "To settle" not in str(settled) + settled.to_html()
    assert strict_json(settled.to_json())["missing_bounds"] == {}
    results = settled.results.copy()
    results.iloc[results["malicious"].argmax(), results.columns.get_loc("outcome")] = "unknown"
    report = replace(settled, results=results)
    assert advice in " ".join(str(report).split())
    assert advice in BeautifulSoup(report.to_html(), "html.parser").text
    assert strict_json(report.to_json())["missing_bounds"] == missing
