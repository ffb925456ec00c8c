import unicodedata

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from advgame import (
    AddWords,
    Adversary,
    AdversaryAwareClassifier,
    Combined,
    HardenedClassifier,
    Misspell,
    NaiveBayes,
)
from advgame.spaces.plan import Plan
from advgame.threats.misspelling import spellings
from tests.contract.data import mail

SPAM = ["cheap", "offers", "winner", "pills", "casino", "lottery"]
TRAINING = [" ".join(SPAM), "the agenda", "the notes", "the minutes"], [1, 0, 0, 0]


def fitted(**vectorizer):
    return make_pipeline(CountVectorizer(**vectorizer), NaiveBayes("multinomial")).fit(*TRAINING)


def normalise(text):
    plain = text.lower().translate(str.maketrans("013457", "oieast"))
    return "".join(letter for letter in plain if unicodedata.category(letter) != "Cf")


def stems(text):
    return [word[:4] for word in text.split()]


@pytest.mark.parametrize(
    "vectorizer",
    [
        {},
        {"strip_accents": "ascii"},
        {"preprocessor": normalise},
        {"tokenizer": stems, "token_pattern": None},
    ],
)
def test_the_model_reads_no_misspelt_word(vectorizer):
    model, texts = fitted(**vectorizer), [f"{word.title()} - {word.upper()} ?" for word in SPAM]
    attack = Adversary(model, Misspell(max_share=1)).attack(texts)
    assert attack.evaded.all()
    assert attack.cost.tolist() == attack.edits.cost.tolist() == [1] * len(SPAM)
    assert model[0].transform(attack.instances).nnz == 0
    for word, new, sent in zip(SPAM, attack.edits.new, attack.instances, strict=True):
        assert new in spellings(word.title())
        assert sent == f"{new} - {new.upper()} ?"


def test_every_kind_of_spelling_comes_early():
    first = set(list(spellings("Offer"))[:6])
    assert first == {"Off\u0435r", "Off3r", "Of\u200bfer", "Offfer", "Ofer", "Ofefr"}


def test_the_cap_counts_unknown_words_and_rounds_as_decimals():
    texts = [" ".join(["cheap cheap", *(f"w{i}" for i in range(size - 1))]) for size in (3, 4, 100)]
    adversary = Adversary(fitted(), Misspell(max_share=0.29))
    assert adversary.search(texts).space.read(texts).most_misspelt.tolist() == [0, 1, 29]
    assert adversary.attack(texts).status.tolist() == ["infeasible", "optimal", "optimal"]


def test_a_plan_can_choose_the_spelling():
    texts = ["cheap"]
    batch = Adversary(fitted(), Misspell()).search(texts).space.read(texts)
    edit = np.flatnonzero(batch.edits.names[batch.edits.old] == "cheap")
    plan = Plan.of(Plan.idle(1), [0], edit, number=4)
    assert batch.apply(plan) == batch.describe(plan).new.tolist() == [list(spellings("cheap"))[4]]


def test_a_word_that_cannot_be_hidden_is_not_called_evaded():
    model = fitted(preprocessor=lambda text: "cheap cheap" if text.startswith("#") else text)
    attack = Adversary(model, Misspell(max_share=1)).attack(["#cheap cheap"])
    assert attack.status.tolist() == ["unknown"]


@pytest.mark.parametrize("binary", [True, False])
def test_hardening_resists_misspelling(binary):
    rows, spam = mail(400)
    texts, threat = rows.text.tolist(), Combined([AddWords(2), Misspell(max_share=0.4)])
    plain = make_pipeline(CountVectorizer(binary=binary), LogisticRegression())
    errors = []
    for model in (HardenedClassifier(plain, threat, 2.5), plain):
        model.fit(texts[:200], spam[:200])
        flagged = Adversary(model, threat, 2.5).attack(texts[200:]).flagged_after
        errors.append(np.sum(np.where(spam[200:], ~flagged, model.predict(texts[200:]))))
    assert errors[0] < errors[1]


def test_what_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        Misspell(max_share=25)
    with pytest.raises(ValueError, match="one max_share"):
        Adversary(fitted(), Combined([Misspell(), Misspell(max_share=1)])).attack(["cheap"])
    with pytest.raises(ValueError, match="does not support Misspell"):
        AdversaryAwareClassifier(fitted(), Misspell()).fit(*TRAINING)
