import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from advgame import AddWords, Adversary, CommandModel, read_dataset
from advgame.models import CommandError
from advgame.models.command.feeds import FEEDS

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the filters are POSIX programs")


def script(code, feed="mail", **settings):
    return CommandModel([sys.executable, "-S", "-c", f"import sys\n{code}"], feed, **settings)


@pytest.mark.parametrize(
    ("code", "settings", "flagged", "score"),
    [
        ("sys.exit(0)", {}, True, np.nan),
        ("sys.exit(1)", {}, False, np.nan),
        ("sys.exit(2)", {}, False, np.nan),
        ("print('ham')", {}, False, np.nan),
        ("print(1)", {}, True, np.nan),
        ("print('0,0.25')", {}, False, 0.25),
        ("print('U 5.2e-01'); sys.exit(2)", {}, False, 0.52),
        ("print(0.25)", {"cutoff": 0.2}, True, 0.25),
        ("print(1)", {"cutoff": 5}, False, 1),
        ("print(10)", {"cutoff": 5}, True, 10),
        ("print('7.5/5.0'); sys.exit(1)", {"status": 1}, True, 7.5),
        ("print('-1.5/5.0')", {"status": 1}, False, -1.5),
    ],
)
def test_the_verdict_comes_from_the_output_or_the_exit_status(code, settings, flagged, score):
    np.testing.assert_equal(script(code, **settings).judge(["a"]), ([flagged], [score]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CommandModel("./no-such-filter"), "no-such-filter cannot be run: No such file"),
        (script("sys.exit(3)"), "failed with status 3$"),
        (script("raise KeyError('oops')"), "failed with status 1: .*KeyError: 'oops'$"),
        (script("import os; os.kill(os.getpid(), 9)"), "failed with signal 9"),
        (script("print(1)", "lines"), "one line for each instance, but printed 1 for 2"),
        (script("print(1); print(1)"), "printed 2 for 1"),
        (script("pass", "mbox"), "printed 0 for 2"),
        (script("print('spam: false')"), "not a verdict"),
        (script("print('nan')", cutoff=0), "not a verdict"),
        (script("print(0.7)"), "no verdict; give `cutoff=`"),
        (CommandModel("yes"), "printed more than"),
    ],
)
def test_a_broken_program_gets_one_clear_line(model, message):
    with pytest.raises(CommandError, match=message) as caught:
        model.predict(["a", "b"])
    assert "\n" not in str(caught.value)


def test_a_program_that_hangs_is_killed_with_its_children(tmp_path):
    late = tmp_path / "late"
    model = CommandModel(["sh", "-c", '(sleep 0.6; touch "$0") & wait', str(late)], timeout=0.1)
    with pytest.raises(CommandError, match=r"did not finish in 0\.1 seconds"):
        model.predict(["a"])
    time.sleep(0.9)
    assert not late.exists()


def test_no_shell_reads_the_command(tmp_path):
    assert CommandModel(f"true ; touch {tmp_path}/ran").predict(["a"]).all()
    assert not Path(tmp_path, "ran").exists()


def test_batches_keep_their_order_across_runs():
    model = script("for line in sys.stdin: print(line.split()[-1])", "lines", cutoff=0)
    assert not hasattr(model, "decision_function")
    texts = [f"two\nlines\r{n}" for n in range(4500)]
    assert model.tried_on(texts).decision_function(texts).tolist() == list(range(4500))


def test_a_table_arrives_as_csv():
    code = "import csv\nfor row in csv.DictReader(sys.stdin): print(row['note'] == 'a,\\nb')"
    frame = pd.DataFrame({"n": [1, 2], "note": ["a", "a,\nb"]})
    assert script(code, "csv").predict(frame).tolist() == [False, True]


@pytest.fixture(scope="module")
def bogofilter(data, tmp_path_factory):
    """The command, trained on 400 messages, and 200 others with their classes."""
    if not shutil.which("bogofilter") or not (data / "spamassassin.tar.gz").exists():
        pytest.skip("needs bogofilter and the SpamAssassin corpus")
    mail = read_dataset(data / "spamassassin.tar.gz")
    command = ["bogofilter", "-C", "-d", str(tmp_path_factory.mktemp("words"))]
    rng, held = np.random.default_rng(0), []
    for flag, is_spam in (("-n", False), ("-s", True)):
        rows = rng.permutation(np.flatnonzero(mail.malicious == is_spam))[:300]
        texts = [mail.instances[row] for row in rows]
        mbox = FEEDS["mbox"](texts[:200]).encode(errors="replace")
        subprocess.run([*command, "-M", flag], input=mbox, check=True, timeout=60)
        held += texts[200:]
    return command, held, np.arange(200) >= 100


def test_bogofilter_answers_alike_in_every_form(bogofilter):
    command, texts, is_spam = bogofilter
    flagged, scores = CommandModel([*command, "-M", "-T"], "mbox").judge(texts)
    assert flagged[is_spam].mean() > 0.5
    assert flagged[~is_spam].mean() < 0.02
    np.testing.assert_equal(CommandModel(command).predict(texts[::5]), flagged[::5])
    np.testing.assert_allclose(CommandModel([*command, "-T"]).judge(texts[::5])[1], scores[::5])


@pytest.mark.parametrize("start", ["", "note: ", "From ", "\n\nFrom ", "Subject: x\nTo: ", "\0"])
def test_bogofilter_reads_words_that_look_like_headers_as_the_body(bogofilter, start):
    model = CommandModel([*bogofilter[0], "-M", "-T"], "mbox")
    words = "guaranteed mortgage money credit removed offer click"
    empty, score = model.judge([start, start + words])[1]
    assert empty < 0.9 < score


def test_bogofilter_itself_passes_the_evasions(bogofilter):
    command, texts, is_spam = bogofilter
    model = CommandModel([*command, "-M", "-T"], "mbox").tried_on(texts)
    spam = sorted(np.array(texts, object)[is_spam & model.predict(texts)], key=len)[:5]
    attack = Adversary(model, AddWords(), max_queries=200).among(texts).attack(spam)
    assert attack.evaded.any()
    assert "infeasible" not in attack.status
    np.testing.assert_equal(CommandModel(command).predict(attack.instances), ~attack.evaded)
