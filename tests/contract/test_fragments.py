"""The certificate over fragments, against every real spelling and added word."""

import re
from itertools import chain, combinations, product

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from advgame import AddWords, Adversary, Combined, FragmentVectorizer, Misspell, TextNormaliser
from advgame.threats.misspelling import spellings

# One step turns several of these into each other, and they share fragments.
WORDS = ["cart", "cat", "caat", "art", "car", "at", "to", "too"]
TEXTS = ["cart cat", "Cat cat to", "cart art zzq", "zq zzq zzqq", "c\u0430t caat 10", "càrt to zq"]
TEXTS += ["cart $\ncat Cart", "\nart\nart to"]


def model_with_weights(seed):
    model = make_pipeline(TextNormaliser(), FragmentVectorizer(), LogisticRegression())
    model.fit([f"{word}\n$ \u00b7" for word in WORDS], np.arange(len(WORDS)) % 2)
    random, names = np.random.default_rng(seed), model[1].get_feature_names_out()
    weight = random.normal(0.3, 1, len(names)) * random.choice([0.1, 1], len(names))
    # Every third model has fragments and levels that count towards innocence.
    is_floored = ~np.isin(names, WORDS)
    weight[is_floored] = np.maximum(weight[is_floored], -0.03 * (seed % 3 == 0))
    model[-1].coef_, model[-1].intercept_ = weight[None], np.array([50.0])
    return model


def edited(text, count):
    """Every text that so many edits make."""
    written = {}
    for form in text.split():
        if form != "$":
            written.setdefault(TextNormaliser().normalise(form).lower(), []).append(form)
    for misspelt in range(count + 1):
        for words in combinations(written.values(), misspelt):
            choices = [zip(*(spellings(form) for form in forms), strict=False) for forms in words]
            for chosen in product(*choices):
                new = dict(zip(chain(*words), chain(*chosen), strict=True))
                body = re.sub(r"\S+", lambda m, new=new: new.get(m[0], m[0]), text)
                for added in combinations([*WORDS, "qq", "carts"], count - misspelt):
                    yield " ".join([body, *added])


@pytest.mark.parametrize("text", TEXTS)
def test_no_real_edit_beats_the_lower_bound(text):
    threat = Combined([AddWords(), Misspell(max_share=1)])
    features = [model_with_weights(0)[:-1].transform(list(edited(text, n))) for n in (1, 2)]
    proved = 0
    for seed in range(6):
        model = model_with_weights(seed)
        adversary, start = Adversary(model, threat, 2.5), model.decision_function([text])[0]
        for count, rows in enumerate(features, 1):
            lowest = model[-1].decision_function(rows).min()
            if lowest < start - 1e-3:
                attack = adversary.attack([text], threshold=lowest + 1e-6)
                assert attack.lower_bound[0] <= count
        proved += adversary.attack([text], threshold=lowest - 2).status[0] == "infeasible"
    assert proved


def test_a_sign_that_a_spelling_takes_away_is_not_proved_safe():
    model = model_with_weights(1)
    model[-1].coef_ = 1.0 * (model[1].get_feature_names_out() == "!\u00b7")[None]
    assert model.decision_function(["cart\u0140", "cart"]).tolist() == [51, 50]
    attack = Adversary(model, Misspell(max_share=1), 2).attack(["cart\u0140"], threshold=50.5)
    assert attack.status[0] != "infeasible"


@pytest.mark.parametrize(("text", "status"), [("cat\nto", "optimal"), ("to\nto cat", "infeasible")])
def test_misspelling_reaches_the_heading(text, status):
    model = model_with_weights(1)
    model[-1].coef_ = 1.0 * (model[1].get_feature_names_out() == "^cat")[None]
    threshold = model.decision_function([text])[0] - 0.5
    attack = Adversary(model, Misspell(max_share=1), 2).attack([text], threshold=threshold)
    assert attack.status[0] == status
