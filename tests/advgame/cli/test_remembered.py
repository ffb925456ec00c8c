"""What the commands learn from a model's file, and what they do without."""

import joblib
import numpy as np
import pandas as pd
import pytest

from advgame.cli import main
from advgame.synthetic import synthetic_mail

TEXTS, SPAM = synthetic_mail(60)


class Rule:
    def __init__(self, answers):
        self.answers = answers

    def predict(self, texts):
        return np.array([self.answers["free" in text.lower()] for text in texts])


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS, "label": np.where(SPAM, "spam", "ham")}).to_csv("mail.csv")

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        assert stop.value.code == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run


def test_the_audit_uses_the_utilities_of_training_unless_told_others(run):
    run("train mail.csv --defence none --utilities 5,-2,-3,1")
    audit = "audit mail.csv --model model.json --locks 0"
    remembered = run(audit)
    assert remembered == run(f"{audit} --utilities 5,-2,-3,1")
    assert remembered != run(f"{audit} --utilities 1,-10,-1,1")


def test_a_model_without_classes_is_read_by_its_answers(run):
    outputs = set()
    for answers in [(0, 1), (False, True), ("ham", "spam")]:
        joblib.dump(Rule(answers), "m.joblib")
        outputs.add(run("classify mail.csv --model m.joblib --trust"))
        run("audit mail.csv --model m.joblib --trust --locks 0 --max-queries 5")
    (output,) = outputs
    assert output.count(",malicious,True") == sum("free" in text.lower() for text in TEXTS) > 0
