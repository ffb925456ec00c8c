import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from advgame import (
    Adversary,
    HardenedClassifier,
    Misspell,
    RemoveWords,
    TextNormaliser,
    Utilities,
    load_model,
    save_model,
)
from advgame.scores.wrappers import own_utilities
from advgame.synthetic import synthetic_mail

# ruff: noqa: RUF001
normalise = TextNormaliser().normalise
TEXTS, SPAM = synthetic_mail(120)


def words(**settings):
    return CountVectorizer(binary=True, token_pattern=TextNormaliser.WORD_PATTERN, **settings)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("f\u200br\u200ce\u200de\u00ad c\x01ash", "free cash"),
        ("ｆｒｅｅ 𝐜𝐚𝐬𝐡 ᴡɪɴ", "free cash win"),
        ("f\u0337\u0322re\u0301\u0334ё", "free"),
        ("a сору of СΑЅН", "a copy of CASH"),
        ("Привeт, дорoгой друг", "Привет, дорогой друг"),
        ("Καλημέρα κόσμε", "Καλημέρα κόσμε"),
        ("免费发票ok", "免费 费发 发票 ok"),
        ("สวัสดี", "สวั วัส สดี"),
        ("मुफ्त इनाम", "मुफ्त इनाम"),
    ],
)
def test_disguises_are_undone_and_honest_words_kept(written, read):
    assert normalise(written) == read


def test_every_word_of_a_vocabulary_reads_as_itself():
    rng = random.Random(0)
    letters = "abBeHIrдгГвВНеоёйΣσςνΝάßǆ免费ｶﾞสีमु½1_ \u0301\u200d"
    texts = ["".join(rng.choices(letters, k=6)) for _ in range(3000)]
    analyse = words().build_analyzer()
    terms = {term for text in texts for term in analyse(normalise(text))}
    assert [term for term in terms if analyse(normalise(term)) != [term]] == []


@pytest.mark.parametrize("threat", [Misspell(max_share=1), RemoveWords()])
@pytest.mark.parametrize(
    ("spam", "ham"), [("免费发票", "会议记录"), ("मुफ्त इनाम", "बैठक सूची"), ("รับเงินฟรี", "ประชุม")]
)
def test_edits_to_other_scripts_cost_what_the_weights_say(spam, ham, threat):
    model = make_pipeline(TextNormaliser(), words(), LogisticRegression())
    model.fit([spam, ham, ""] * 5, [1, 0, 0] * 5)
    weights = np.sort(model[-1].coef_[0])[::-1]
    needed = 1 + np.argmax(model.decision_function([spam]) - weights.cumsum() <= 0)
    attack = Adversary(model, threat).attack([spam], 20)
    assert attack.cost.tolist() == [needed]
    assert model.predict(attack.instances).tolist() == [0]


def test_hardening_reads_through_the_normaliser(tmp_path):
    disguised = [text.replace("e", "е\u200b") for text in TEXTS]
    utilities = Utilities(false_positive=-3)
    plain, model = (
        HardenedClassifier(
            make_pipeline(*first, words(), LogisticRegression()),
            Misspell(),
            3,
            utilities=utilities,
            random_state=0,
        ).fit(texts, SPAM)
        for first, texts in [([], TEXTS), ([TextNormaliser()], disguised)]
    )
    save_model(model, tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    scores = loaded.estimator.decision_function(disguised)
    assert scores == pytest.approx(plain.decision_function(TEXTS))
    assert loaded.utilities == own_utilities(loaded.estimator) == utilities


def test_a_union_after_the_normaliser_is_saved_and_searched(tmp_path):
    union = make_union(words(), TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4)))
    model = make_pipeline(TextNormaliser(), union, LogisticRegression()).fit(TEXTS, SPAM)
    save_model(model, tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json").estimator
    disguised = [text.replace("e", "е") for text in TEXTS]
    assert np.array_equal(loaded.decision_function(disguised), model.decision_function(TEXTS))
    assert Adversary(loaded, Misspell()).search(disguised).name == "n-grams"
