"""The pattern of Table 3 of Dalvi et al., on half of Ling-Spam."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from advgame.threats.wordnet import WORDNET_FOLDER
from benchmarks.corpora import lingspam
from benchmarks.dalvi.protocol import play


@pytest.mark.parametrize("event_model", ["bernoulli", "multinomial"])
def test_the_attack_defeats_naive_bayes_and_the_aware_classifier_recovers(data, event_model):
    if event_model == "multinomial" and not Path(WORDNET_FOLDER).is_dir():
        pytest.skip("WordNet is not installed")
    mail = lingspam("lemm_stop")
    train, test = (mail.take(np.flatnonzero(half)) for half in (mail.folds < 5, mail.folds >= 5))
    lines = pd.DataFrame(play(train, test, event_model, 10, "greedy"))
    for scenario, table in lines.set_index(["mail", "classifier"]).groupby("scenario"):
        plain, attacked = (table.loc[kind, "naive Bayes"] for kind in ("unedited", "attacked"))
        aware, loss = table.loc["attacked", "aware, paper"], attacked.missed - plain.missed
        assert loss > test.malicious.sum() / 5
        assert aware.missed <= plain.missed + (loss / 2 if scenario == "synonyms" else 5)
        assert aware.blocked <= plain.blocked
        assert table.missed["unedited", "aware, default"] <= plain.missed + 15
