import json
import shlex
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from advgame import load_model
from advgame.cli import main

TEXTS = ["cheap pills", "pills now", "pills pills offer", "agenda notes", "agenda today", "notes"]
LABELS = ["spam"] * 3 + ["ham"] * 3
TABLE = pd.DataFrame({"amount": [90, 80, 70, 10, 20, 30], "age": [1, 2, 3, 1, 2, 3]})
WORDS = "for t in sys.stdin: print('pills' in t and 'agenda' not in t)"
AMOUNTS = "for r in csv.DictReader(sys.stdin): print(float(r['amount'] or 0) - 50)"


def program(code):
    return "--model-command " + shlex.quote(
        shlex.join([sys.executable, "-S", "-c", f"import csv, sys\n{code}"])
    )


class Rules:
    classes_ = ("ham", "spam")

    def predict(self, texts):
        return np.array([self.classes_["pills" in t and "agenda" not in t] for t in texts])


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv("mail.csv", index=False)
    TABLE.assign(label=LABELS).to_csv("table.csv", index=False)

    def run(line, expected=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        printed = capsys.readouterr()
        assert stop.value.code == expected, printed.err
        return printed

    return run


@pytest.mark.parametrize(
    "given",
    [
        f"mail.csv {program(WORDS)} --command-feed lines",
        f"table.csv {program(AMOUNTS)} --command-feed csv --command-cutoff 0",
    ],
    ids=["texts", "table"],
)
def test_every_command_takes_a_program(run, given):
    verdicts = json.loads(run(f"classify {given} --json").out)
    assert [row["malicious"] for row in verdicts] == [True] * 3 + [False] * 3
    printed = run(f"attack {given} --json --max-queries 50")
    assert [row["cost"] for row in json.loads(printed.out)] == [1] * 3 + [0] * 3
    assert "Search: queries (" in printed.err
    found = json.loads(run(f"audit {given} --json --max-queries 50 --locks 0").out)
    assert (found["search"], found["outcomes"]["evaded"]) == ("queries", 3)
    assert 0 < found["queries"] <= 6 * 50
    assert [example["cost"] for example in found["examples"]] == [1, 1, 1]
    spent = f"{found['queries']:,} queries spent"
    out = run(f"audit {given} --max-queries 50 --locks 0 --html a.html").out
    assert spent in " ".join(out.split())
    assert spent in Path("a.html").read_text("utf-8")
    locked = json.loads(run(f"audit {given} --json --max-queries 50 --locks 1").out)
    assert locked["queries"] > found["queries"]


def test_the_words_of_the_data_prove_nothing_and_a_reference_brings_more(run):
    joblib.dump(Rules(), "m.joblib")
    pd.DataFrame({"text": ["pills", "notes"], "label": ["spam", "ham"]}).to_csv("few.csv")
    line = "audit few.csv --model m.joblib --trust --text text --reward 2 --json --fail-under 1"
    printed = run(line, 1)
    assert json.loads(printed.out)["outcomes"]["unknown"] == 1
    assert "--fail-under needs proofs" in printed.err
    assert json.loads(run(f"{line} --reference mail.csv", 1).out)["outcomes"]["evaded"] == 1


@pytest.mark.parametrize(
    ("data", "model"),
    [
        ("mail.csv", Rules()),
        ("mail.csv", make_pipeline(CountVectorizer(), SVC())),
        ("mail.csv", make_pipeline(HashingVectorizer(n_features=256), LogisticRegression())),
        ("mail.csv", VotingClassifier([("a", make_pipeline(CountVectorizer(), MultinomialNB()))])),
        ("table.csv", KNeighborsClassifier(1)),
    ],
    ids=["own", "kernel", "hashing", "voting", "neighbours"],
)
def test_no_classifier_is_refused(run, data, model):
    if hasattr(model, "fit"):
        model.fit(TEXTS if data == "mail.csv" else TABLE, LABELS)
    joblib.dump(model, "m.joblib")
    given = f"{data} --model m.joblib --trust --json"
    assert [row["class"] for row in json.loads(run(f"classify {given}").out)] == LABELS
    rows = pd.DataFrame(json.loads(run(f"attack {given} --max-queries 100").out))
    sent = rows.query("evaded")
    assert set(model.predict(sent["text"] if "text" in sent else sent[list(TABLE)])) == {"ham"}
    assert json.loads(run(f"audit {given} --max-queries 100 --locks 1").out)["outcomes"]["evaded"]


def test_an_aware_classifier_is_attacked_as_itself(run):
    run("train mail.csv --defence aware --reward 2")
    printed = run("attack mail.csv --model model.json --json --reward 5 --max-queries 50")
    rows = pd.DataFrame(json.loads(printed.out))
    assert "Search: queries (" in printed.err
    passes = load_model("model.json").judge(rows["text"].tolist())[0] == 0
    assert passes.tolist() == rows["cost"].notna().tolist()


def test_a_model_that_is_read_spends_no_queries(run):
    out = " ".join(run("audit --no-compare --locks 0").out.split())
    assert "additive (the score is a sum of one term per word); no queries spent" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit mail.csv --model-command ./absent", "./absent cannot be run"),
        ("attack mail.csv --model-command 'sleep 9' --command-timeout 0.1", "--command-timeout"),
        ("classify mail.csv --model-command 'echo 0.5'", "give --command-cutoff"),
        ("classify mail.csv --model-command 'echo 1' --command-feed lines", "printed 1 for 6"),
        ("classify mail.csv --model-command ''", "the command is empty"),
        ('classify mail.csv --model-command "a \'b"', "No closing quotation"),
        ("classify mail.csv --model-command true --model m.json", "not both"),
        ("audit mail.csv --command-feed mbox", "needs --model-command"),
        ("audit mail.csv --model-command true --compare", "fits copies"),
        ("audit table.csv --model-command true", "--command-feed csv"),
        ("audit mail.csv --model-command true --command-feed csv", "sends a table"),
    ],
)
def test_mistakes_with_a_program_end_in_one_line(run, line, message):
    last = run(line, 2).err.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last
