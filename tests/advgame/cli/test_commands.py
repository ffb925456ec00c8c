import io
import json
import signal
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from advgame import AdversaryAwareClassifier, NaiveBayes, load_model
from advgame.cli import main
from advgame.synthetic import synthetic_claims, synthetic_mail

TEXTS, SPAM = synthetic_mail(150)
CLAIMS, FRAUD = synthetic_claims(150)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS, "label": np.where(SPAM, "spam", "ham")}).to_csv("mail.csv")
    CLAIMS.assign(is_fraud=FRAUD).to_csv("claims.csv", index=False)

    def run(command, code=0):
        with pytest.raises(SystemExit) as stop:
            main(command.split(" "))
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed

    return run


@pytest.mark.parametrize(("data", "malicious"), [("mail.csv", SPAM), ("claims.csv", FRAUD)])
def test_what_attack_writes_gets_past_classify(run, data, malicious):
    trained = run(f"train {data} --defence none --utilities 1,-1,-1,1 -o m.json")
    assert trained.out == ""
    assert f"{malicious.sum()} malicious" in trained.err
    before = pd.read_csv(io.StringIO(run(f"classify {data} --model m.json").out))
    assert (before.malicious == malicious).mean() > 0.85
    assert before.malicious.equals(before.score > 0)
    assert before.source[0] == f"{data}:2"

    run(f"attack {data} --model m.json --reward 3 -o sent.csv")
    sent = pd.read_csv("sent.csv")
    after = pd.DataFrame(json.loads(run("classify sent.csv --model m.json --json").out))
    assert sent.evaded.any()
    assert (sent.cost[sent.evaded] < 3).all()
    assert after.malicious.equals(before.malicious & ~sent.evaded)


def test_a_skops_model_of_text_and_numbers_is_attacked_in_its_text(run):
    frame = pd.DataFrame({"text": TEXTS, "size": np.arange(len(TEXTS)) % 7})
    columns = make_column_transformer((CountVectorizer(), "text"), remainder="passthrough")
    skops.io.dump(make_pipeline(columns, LogisticRegression()).fit(frame, SPAM), "m.skops")
    frame.assign(label=SPAM).to_csv("mixed.csv", index=False)
    sent = pd.DataFrame(json.loads(run("attack mixed.csv --model m.skops --json").out))
    assert sent.evaded.any()
    assert (sent.text != frame.text).equals(sent.evaded)
    assert sent["size"].equals(frame["size"])
    assert json.loads(run("audit mixed.csv --model m.skops --json").out)["rows"] == len(frame)


def test_the_defences_stop_more_than_none_does(run):
    caught = {}
    for defence in ("none", "hardened"):
        run(f"train mail.csv --defence {defence} --threat add-length --reward 8")
        printed = run("attack mail.csv --model model.json --json")
        assert "add-length (0.1 a character), for a reward of 8" in printed.err
        rows = pd.DataFrame(json.loads(printed.out))
        caught[defence] = rows.cost.isna()[SPAM].sum()
        if defence == "none":
            rows[["text"]][SPAM].to_csv("sent.csv", index=False)
    run("train mail.csv --defence aware --threat add-length --reward 8")
    verdicts = json.loads(run("classify sent.csv --model model.json --json").out)
    caught["aware"] = sum(row["malicious"] for row in verdicts)
    assert min(caught["hardened"], caught["aware"]) > caught["none"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train none.csv", "none.csv: No such file"),
        ("train mail.csv --defence hard", "did you mean 'hardened'"),
        ("train mail.csv --utilities 1,2", "four numbers"),
        ("train mail.csv --utilities 1,5,-1,1", "reward errors"),
        ("train mail.csv --label \x1b[2J", "unknown column"),
        ("train mail.csv -o mail.csv", "would be overwritten"),
        ("train mail.csv --model claims.csv", "exists and is not a model file"),
        ("train mail.csv -o no/m.json", "no folder no"),
        ("train \x1b[2J\n.csv", r"\x1b[2J\n.csv"),
        ("classify mail.csv", "--model"),
        ("attack mail.csv --model claims.csv", "not a model file"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(run, command, message):
    printed = run(command, code=2)
    assert printed.out == ""
    assert printed.err.startswith("error: ")
    assert printed.err.removesuffix("\n").isprintable()
    assert message in printed.err


def test_ctrl_c_exits_quietly_and_writes_nothing(run, monkeypatch, tmp_path):
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(signal.SIGINT))
    assert "Traceback" not in run("train mail.csv --defence none", code=130).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["claims.csv", "mail.csv"]


def test_a_closed_pipe_is_not_an_error_message():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "advgame", "--version"], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_version(run):
    assert run("--version").out.startswith("advgame 0.")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "advgame", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert all(name in done.stdout for name in ("audit", "train", "classify", "attack", "select"))
    assert "typer" in imported
    assert not imported & {"bs4", "matplotlib", "numba", "numpy", "pandas", "pulp", "sklearn"}


def test_a_word_in_a_column_of_numbers_is_named(run):
    run("train claims.csv --defence none")
    CLAIMS[:2].assign(amount=["lots", "12"]).to_csv("new.csv", index=False)
    assert (
        "column 'amount', which holds 'lots'" in run("classify new.csv --model model.json", 2).err
    )


def test_a_model_that_cannot_read_the_data_says_what_to_do(run):
    numbers = CLAIMS.select_dtypes("number")
    numbers.assign(label=FRAUD * 1).to_csv("bare.csv", index=False, header=False)
    skops.io.dump(LogisticRegression(), "m.skops")
    assert "has not been fitted" in run("classify bare.csv --model m.skops", 2).err
    skops.io.dump(LogisticRegression().fit((numbers / numbers.max()).to_numpy(), FRAUD), "m.skops")
    option = f"--ignore column_{numbers.shape[1] + 1}"
    assert option in run("classify bare.csv --model m.skops", 2).err
    run(f"classify bare.csv --model m.skops {option}")
    assert "with its vectoriser" in run("audit mail.csv --model m.skops", 2).err


@pytest.mark.parametrize("defence", ["none", "aware", "hardened"])
def test_a_mistake_in_the_threat_is_not_saved_with_the_model(run, tmp_path, defence):
    (tmp_path / "t.toml").write_text("[columns]\nchanel = 1\n")
    printed = run(f"train claims.csv --threat t.toml --defence {defence}", 2)
    assert "did you mean 'channel'" in printed.err
    assert not (tmp_path / "model.json").exists()


def test_an_aware_model_is_never_read_the_wrong_way_round(run):
    plain = make_pipeline(CountVectorizer(binary=True), NaiveBayes())
    aware = AdversaryAwareClassifier(plain).fit(TEXTS, np.where(SPAM, "bad", "good"))
    joblib.dump(aware, "m.joblib")
    assert "pass --trust if" in run("classify mail.csv --model m.joblib", 2).err
    rows = pd.read_csv(io.StringIO(run("classify mail.csv --model m.joblib --trust").out))
    assert rows["class"].tolist() == aware.predict(TEXTS).tolist()
    assert "pos_label" in run("classify mail.csv --model m.joblib --trust --positive good", 2).err


def test_a_model_fitted_on_what_pandas_read_gives_its_own_verdicts(run):
    CLAIMS.replace({"web": "None", "theft": "NA"}).to_csv("gaps.csv", index=False)
    table = pd.read_csv("gaps.csv")
    numbers = make_column_selector(dtype_include="number")
    columns = make_column_transformer((StandardScaler(), numbers), remainder=OneHotEncoder())
    model = make_pipeline(columns, LogisticRegression()).fit(table, FRAUD)
    skops.io.dump(model, "m.skops")
    rows = pd.read_csv(io.StringIO(run("classify gaps.csv --model m.skops").out))
    np.testing.assert_allclose(rows.score, model.decision_function(table))
    assert "give min and max" in run("attack gaps.csv --model m.skops --reward 1.5").err


def test_train_reports_held_out_figures_and_admits_a_useless_model(run):
    CLAIMS.assign(is_fraud=FRAUD, w=1 + FRAUD).to_csv("weighed.csv", index=False)
    report = run("train weighed.csv --label is_fraud --weight w --reward 100").err
    assert all(row in report for row in ("held-out", "\nhardened linear ", "\nplain "))
    assert "no better than a constant answer" in report
    assert "w" not in load_model("model.json").columns
    report = run("train mail.csv --reward 1 --utilities 1,-1,-1,1 --false-positive-rate 0.1").err
    assert "no better" not in report


def test_train_picks_trees_where_no_sum_of_columns_will_do(run):
    a, b, c = np.random.default_rng(0).normal(size=(3, 600))
    pd.DataFrame({"a": a, "b": b, "c": c, "is_fraud": a * b > 0}).to_csv("xor.csv", index=False)
    assert "the hardened trees model" in run("train xor.csv --reward 1").err
