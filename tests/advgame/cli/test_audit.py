import hashlib
import io
import json
import shlex
import tarfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from advgame.auditing.comparison import ATTACKERS, DEFENCES
from advgame.cli import audit_subject, main
from advgame.synthetic import synthetic_mail
from tests.advgame.auditing.cases import PRICES, cheapest_changes, table
from tests.test_docs import ROOT, blocks

QUICK = ("--no-compare", "--locks", "0")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, command="audit"):
        with pytest.raises(SystemExit) as stop:
            main([command, *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def report(run):
    def report(*arguments):
        code, out, err = run(*arguments, "--json")
        assert code == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return report


@pytest.fixture
def mail(tmp_path):
    """Writes mail.csv, and gives its texts and classes."""
    texts, is_spam = synthetic_mail(200)
    classes = np.where(is_spam, "spam", "ham")
    pd.DataFrame({"label": classes, "text": texts}).to_csv(tmp_path / "mail.csv", index=False)
    return texts, classes


def test_without_data_it_audits_synthetic_mail_and_compares_defences(run, tmp_path):
    code, out, _ = run("--html", "page.html", "--csv", "rows.csv")
    assert code == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    for words in ("synthetic mail", "exact at every budget", "What to fix", *DEFENCES):
        assert words in out
        assert words in page
    rows = pd.read_csv("rows.csv")
    assert len(rows) == 250
    assert f"{(rows.outcome == 'evaded').sum()} evaded" in out


def test_the_undefended_line_of_the_comparison_is_the_audit(report, mail):
    found = report("mail.csv", "--reward", 3, "--locks", 0)
    assert (found["rows"], found["positives"], found["audited"]["rows"]) == (200, 60, 50)
    cells = {(cell["defence"], cell["attacker"]): cell for cell in found["defences"]}
    assert len(cells) == len(DEFENCES) * len(ATTACKERS)
    for attacker, key in [("none", "before"), ("informed", "after")]:
        assert cells["none", attacker]["utility"] == pytest.approx(found[key]["utility"])


def test_on_large_data_the_report_says_that_the_comparison_was_skipped(report, mail, monkeypatch):
    monkeypatch.setattr(audit_subject, "QUICK_CHARACTERS", 1000)
    found = report("mail.csv", "--locks", 0)
    assert found["defences"] is None
    assert "Add --compare" in found["defences_note"]


@pytest.mark.parametrize("threat", ["add-length", "synonyms", "remove-words", "any-column"])
def test_every_named_threat_runs_without_data(report, threat):
    found = report("--threat", threat, *QUICK)
    assert found["exact"]
    assert found["after"]["missed"] > found["before"]["missed"]


def test_a_model_is_audited_on_all_rows_and_nothing_is_trained(report, tmp_path, monkeypatch):
    model, frame, labels = table()
    amount = np.arange(len(frame)) % 4 / 2
    frame.assign(amount=amount, label=labels).to_csv("claims.csv", index=False)
    skops.io.dump(model, "model.skops")
    prices = "".join(f"{name} = {cost}\n" for name, cost in PRICES.items())
    (tmp_path / "threat.toml").write_text(f'reward = "amount"\n[columns]\n{prices}')
    monkeypatch.setattr(LogisticRegression, "fit", lambda *_: pytest.fail("it was trained"))
    found = report("claims.csv", "--model", "model.skops", "--threat", "threat.toml")
    fraud = labels == "fraud"
    costs = cheapest_changes(model, frame)[fraud]
    assert found["audited"] == {"rows": 200, "positives": fraud.sum()}
    assert found["after"]["missed"] == np.sum((costs == 0) | (costs < amount[fraud]))
    assert "nothing is trained" in found["defences_note"]


def test_file_names_that_are_not_utf8_reach_the_csv(report, mail):
    with tarfile.open("mail.tar", "w") as archive:
        for number, (text, label) in enumerate(zip(*mail, strict=True)):
            member = tarfile.TarInfo(f"{label}/\udcff{number}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    report("mail.tar", "--csv", "rows.csv", *QUICK)
    assert pd.read_csv("rows.csv").source.str.contains("\\udcff", regex=False).all()


def test_fail_under_sets_the_exit_code(run, report, mail):
    arguments = ("mail.csv", "--reward", 3, *QUICK)
    detection = report(*arguments)["after"]["detection"]
    assert run(*arguments, "--fail-under", detection)[0] == 0
    code, out, err = run(*arguments, "--fail-under", detection + 0.001, "--json")
    assert code == 1
    assert json.loads(out)["rows"] == 200
    assert "proved detection under attack" in err


def test_fail_under_does_not_pass_on_unknown_rows(run, report, mail):
    joblib.dump(make_pipeline(TfidfVectorizer(), SVC()).fit(*mail), "model.joblib")
    arguments = ("mail.csv", "--model", "model.joblib", "--trust", "--reward", 2, *QUICK)
    arguments += ("--max-queries", 10)
    assert report(*arguments)["after"]["detection"] > 0.1
    code, _, err = run(*arguments, "--fail-under", 0.1)
    assert code == 1
    assert "unknown rows count as missed" in err


def test_an_aware_model_is_not_passed_off_as_proved(run, mail):
    assert run("mail.csv", "--defence", "aware", command="train")[0] == 0
    arguments = ("mail.csv", "--model", "model.json", "--max-queries", 10, *QUICK)
    code, out, err = run(*arguments, "--fail-under", 0.1, "--json")
    found = json.loads(out)
    assert (code, found["search"], found["proved"]["detection"]) == (1, "queries", 0)
    assert "AdversaryAwareClassifier" in found["model"]
    assert "--fail-under needs proofs" in err
    code, _, err = run(*arguments, "--positive", "ham")
    assert code == 2
    assert "trained to flag 'spam'" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fail-under", "90"], "a share from 0 to 1"),
        (["--fail-under", "nan"], "a share from 0 to 1"),
        (["--max-false-positive-rate", "5"], "a share from 0 to 1"),
        (["--fail-on-regression"], "needs --baseline"),
        (["--baseline", "mail.csv"], "not the JSON report"),
        (["--baseline", "mail.csv", "--html", "mail.csv"], "also an input"),
        (["mail.csv", "--csv", "mail.csv"], "also an input"),
        (["--html", "same", "--csv", "same"], "the same file"),
        (["--html", "nowhere/page.html"], "there is no folder"),
        (["--model", "model.json"], "name the DATA"),
        (["--max-budget", "-1"], "must not be negative"),
        (["--test-size", "1"], "between 0 and 1"),
    ],
)
def test_bad_options_end_in_one_line(run, mail, arguments, message):
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("name", ["audit-text.md", "audit-table.md"])
def test_the_commands_of_the_how_to_run(run, tmp_path, name):
    page = ROOT / "docs" / "how-to" / name
    exec(blocks(page)[0], {})
    for line in page.read_text("utf-8").splitlines():
        if line.startswith("advgame "):
            _, command, *arguments = shlex.split(line)
            code, _, err = run(*arguments, command=command)
            assert code == 0, err
    assert (tmp_path / "report.html").exists()


def test_the_reference_names_every_key_and_column(report):
    found = report("--locks", 1, "--no-compare", "--csv", "rows.csv")
    parts = [found, found["curve"][0], found["fixes"][0], found["examples"][0], found["outcomes"]]
    parts += [found["rates"]["after"], found["assumptions"]["prices"][0]]
    reference = (ROOT / "docs" / "reference" / "audit.md").read_text("utf-8")
    names = [name for part in [*parts, pd.read_csv("rows.csv")] for name in part]
    assert [name for name in names if f"`{name}`" not in reference] == []


@pytest.mark.parametrize(
    ("file", "rows", "positives"),
    [
        ("credit-g.csv", 1000, 300),
        ("phishing.arff", 11_055, 4898),
        ("sms/SMSSpamCollection", 5574, 747),
        ("spamassassin.tar.gz", 3000, 500),
    ],
)
def test_public_data_goes_from_the_raw_file_to_a_report(report, data, file, rows, positives):
    found = report(data / file, *QUICK)
    assert (found["rows"], found["positives"], found["exact"]) == (rows, positives, True)
    assert found["after"]["detection"] < found["before"]["detection"]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_model_whose_classes_are_the_other_way_round_is_pointed_out(run, mail, reverse):
    texts, labels = mail
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    skops.io.dump(model.fit(texts, ((np.array(labels) == "spam") != reverse) * 1), "m.skops")
    code, _, err = run("mail.csv", "--model", "m.skops", "--reward", "1", *QUICK)
    assert code == 0
    assert ("check that its class 1 means" in err) == reverse


@pytest.mark.parametrize("command", ["audit", "attack"])
def test_a_reference_file_states_the_range_of_numbers(run, command):
    frame = pd.DataFrame({"amount": np.linspace(0, 100, 60)})
    frame["label"] = np.where(frame["amount"] > 50, "fraud", "legit")
    skops.io.dump(LogisticRegression().fit(frame[["amount"]], frame["label"] == "fraud"), "m.skops")
    frame.to_csv("all.csv", index=False)
    frame.tail(20).to_csv("high.csv", index=False)
    frame.tail(20).assign(label=["fraud", "legit"] * 10).to_csv("data.csv", index=False)

    def evaded(reference):
        arguments = ("data.csv", "--model", "m.skops", "--reference", reference, "--json")
        code, out, err = run(*arguments, command=command)
        assert code == 0, err
        found = json.loads(out)
        return (
            found["outcomes"]["evaded"] if command == "audit" else sum(r["evaded"] for r in found)
        )

    assert evaded("all.csv") == (10 if command == "audit" else 20)
    assert evaded("high.csv") == 0


def test_a_reference_is_never_overwritten(run):
    pd.DataFrame({"n": [1, 2]}).to_csv("ranges.csv")
    assert "would be overwritten" in run("--reference", "ranges.csv", "--csv", "ranges.csv")[2]


def test_errors_and_notes_name_flags_instead_of_keywords(run, report):
    texts, is_spam = synthetic_mail(60)
    frame = pd.DataFrame({"text": texts, "label": np.where(is_spam, "spam", "ham")})
    frame.assign(text="é " + frame["text"]).to_csv("mail.csv", index=False, encoding="cp1252")
    assert "; --encoding names another" in report("mail.csv", *QUICK)["data"]
    assert "; --encoding names another" in run("mail.csv", "--defence", "none", command="train")[2]
    assert "--positive 'junk' is not in" in run("mail.csv", "--positive", "junk")[2]


def test_a_model_that_blocks_everyone_does_not_pass_the_gate(run):
    model, frame, labels = table()
    model[-1].intercept_ -= 100
    frame.assign(label=labels).to_csv("claims.csv", index=False)
    skops.io.dump(model, "m.skops")
    arguments = ("claims.csv", "--model", "m.skops", "--fail-under", 0.99, *QUICK)
    code, out, err = run(*arguments)
    assert code == 1
    assert out.startswith("The model blocks every legitimate row")
    assert hashlib.sha256(Path("m.skops").read_bytes()).hexdigest() in out
    assert "blocks 100.0% of legitimate rows" in err
    assert "is 1, over 0.9" in run(*arguments, "--max-false-positive-rate", 0.9)[2]
    assert run(*arguments, "--max-false-positive-rate", 1)[0] == 0


def test_a_regression_fails_only_when_asked(run, report, mail):
    Path("old.json").write_text(json.dumps(report("mail.csv", "--reward", 1, *QUICK)), "utf-16")
    arguments = ("mail.csv", "--baseline", "old.json", *QUICK)
    assert run(*arguments, "--reward", 1, "--fail-on-regression")[::2] == (0, "")
    code, out, err = run(*arguments)
    assert (code, "(worse)" in out, "warning: The reward differs" in err) == (0, True, True)
    assert run(*arguments, "--fail-on-regression")[0] == 1


def test_large_text_gets_a_quick_hardened_fit(report, mail, monkeypatch):
    monkeypatch.setattr(audit_subject, "QUICK_CHARACTERS", 1000)
    found = report("mail.csv", "--threat", "add-words", "--locks", 1)
    assert found["hardening"]["after"] > found["after"]["detection"]
    assert "a quick fit on 150 training rows" in found["next_step"]


def test_the_next_step_measures_the_model_that_train_writes(report, mail):
    found = report("mail.csv", "--locks", 1)
    compared = {(line["defence"], line["attacker"]): line for line in found["defences"]}
    caught = 1 - compared["hardened", "informed"]["missed"] / found["audited"]["positives"]
    assert found["hardening"]["after"] > caught
    assert "a quick fit on 150 training rows" in found["next_step"]


@pytest.mark.parametrize("defence", ["hardened", "none"])
def test_only_a_model_that_is_not_hardened_is_advised_to_be(defence, run, report, mail):
    game = "--threat", "add-words", "--reward", 5
    assert run("mail.csv", *game, "--defence", defence, "-o", "f.json", command="train")[0] == 0
    advice = report("mail.csv", "--model", "f.json", "--reward", 100, *QUICK)["next_step"]
    assert ("hardened already" in advice) == (defence == "hardened")
