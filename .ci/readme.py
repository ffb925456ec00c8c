"""Run the README's examples and commands with the installed package, on files made here."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import skops.io
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from advgame.synthetic import synthetic_claims, synthetic_mail

README = (Path(__file__).resolve().parent.parent / "README.md").read_text("utf-8")


def write_inputs():
    for number, (text, is_spam) in enumerate(zip(*synthetic_mail(200), strict=True)):
        folder = Path("mail", "spam" if is_spam else "ham")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text, "utf-8")
    claims, is_fraud = synthetic_claims(300)
    claims.assign(fraud=is_fraud).to_csv("claims.csv", index=False)
    claims.assign(**{"class": is_fraud}).to_csv("table.csv", index=False)
    numbers = make_column_selector(dtype_include="number")
    encode = make_column_transformer((StandardScaler(), numbers(claims)), remainder=OneHotEncoder())
    skops.io.dump(make_pipeline(encode, LogisticRegression()).fit(claims, is_fraud), "model.skops")


def advgame(arguments):
    print("advgame", arguments, flush=True)
    program = Path(sys.executable).with_name("advgame")
    command = [program, *shlex.split(arguments, comments=True)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


with TemporaryDirectory() as scratch, chdir(scratch):
    write_inputs()
    for block in re.findall(r"^```python\n(.*?)^```", README, re.M | re.S):
        exec(block, {"__name__": "__main__"})
    for arguments in [*re.findall(r"^(?:uv run )?advgame (.*)", README, re.M), "audit --help"]:
        advgame(arguments)
    # No solver may print into the JSON.
    json.loads(advgame("attack mail/spam --model filter.json --method highs --reward 2 --json"))
