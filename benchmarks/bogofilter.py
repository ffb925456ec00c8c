"""Audit bogofilter, trained on part of the SpamAssassin corpus, on mail that it has not seen."""

import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from advgame import cli
from advgame.models.command.feeds import FEEDS
from benchmarks.corpora import spamassassin

AUDITED_ROWS = 200


def main() -> None:
    training, test = spamassassin().split(0.25, 0)
    with TemporaryDirectory() as folder:
        command = ["bogofilter", "-C", "-d", folder, "-M"]
        for flag, rows in (("-s", training.malicious), ("-n", ~training.malicious)):
            mbox = FEEDS["mbox"]([training.instances[row] for row in np.flatnonzero(rows)])
            subprocess.run([*command, flag], input=mbox.encode(errors="replace"), check=True)
        held = pd.DataFrame({"text": test.instances, "is_spam": test.malicious})
        held.sample(AUDITED_ROWS, random_state=0).to_csv(
            path := Path(folder, "held.csv"), index=False
        )
        print(f"Trained on {len(training):,} messages.")
        model = ["--model-command", shlex.join([*command, "-T"]), "--command-feed", "mbox"]
        cli.main(
            ["audit", str(path), *model, "--locks", "0", "--threat", "add-words", *sys.argv[1:]]
        )


if __name__ == "__main__":
    main()
