"""Tree ensembles from each library, on tables and on word counts."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tests.contract import tree_models as models
from tests.contract.case import TRAINING_ROWS, Case
from tests.contract.cases import counts as counts_cases
from tests.contract.cases.tables import CLAIMS, CODES, MEASURES, RULES, at_most_above_a
from tests.contract.cases.texts import ADD, REMOVE, SWAP
from tests.contract.data import (
    WORDS,
    claims,
    claims_with_blanks,
    codes,
    counts,
    mail,
    measures,
    transfers,
)
from tests.contract.edits.steps import SteppedEdits
from tests.contract.edits.words import CountEdits, TextEdits
from tests.contract.forms import DENSE, FRAME, LIST, SPARSE, Form
from tests.contract.models import on_claims
from tests.contract.tree_models import boosting, extra, forest, histogram, lgbm, tree, xgb

HALVES = {
    "a": {"per_unit": 1, "min": 0, "max": 5, "step": 0.5},
    "b": {"per_unit": 0.6, "min": 0, "max": 5, "step": 0.5, "increase_only": True},
    "c": {"cost": 0.7, "values": [1.5, 2]},
}
REAL = {
    "a": {"per_unit": 1.3},
    "b": {"per_unit": 0.9, "min": -3, "max": 0.5, "increase_only": True},
    "c": {"cost": 0.4, "values": [-0.5]},
}
WIDER = REAL | {"d": {"cost": 0.6, "values": [0]}}
# Near 4e8 a float32 tells apart only every 32nd whole number.
LONG = {"bytes": {"per_unit": 1e-8, "min": 0, "max": 10**9}, "vpn": 0.4}
BLANKS = {
    "a": {"cost": 1, "values": [4], "blank": True},
    "b": {"per_unit": 0.5, "min": 0, "max": 5, "step": 1},
    "c": {"cost": 0.7, "values": [1]},
}
COMBINED = {"add_words": {"cost": 1.5}, "remove_words": {"cost": 1.25}, **counts_cases.SWAP}
CATEGORIES = {"channel": ["phone", "shop", "web"], "region": ["north", "south", "west"]}
NATIVE = {"channel": CLAIMS["channel"], "region": 0.4, "vpn": 0.6}
IMPUTED = {
    "days": 1,
    "orders": {"per_unit": 0.4, "min": 0, "max": 8},
    "vpn": 0.3,
    "risk": {"per_unit": 1.1, "min": 0.2, "max": 4},
}
CHEAP_CLAIMS = CLAIMS | {"vpn": 0.3, "risk": {"cost": 0.9, "values": [0.3]}}


def halves(n):
    """The training rows are whole, so splits are on a whole or a half. Later rows take both."""
    rows, fraud = codes(n)
    shift = np.random.default_rng(7).choice([0, 0.5], rows.shape)
    shift[:TRAINING_ROWS] = 0
    return (rows + shift).clip(upper=5), fraud


def halves_with_blanks(n):
    """A blank in `a` looks honest, and one in `b` does not. Only later rows have any in `c`."""
    rows, fraud = halves(n)
    draws = np.random.default_rng(8).random((3, n))
    return rows.assign(
        a=rows.a.mask(draws[0] < np.where(fraud, 0.1, 0.4)),
        b=rows.b.mask(draws[1] < np.where(fraud, 0.25, 0.05)),
        c=rows.c.mask((draws[2] < 0.3) & (rows.index >= TRAINING_ROWS)),
    ), fraud


def categories(n, unseen=True):
    """A blank `region` looks honest. Later rows may come from one that training never saw."""
    rows, fraud = claims(n)
    draws = np.random.default_rng(9).random((2, n))
    region = rows.region.mask(draws[0] < np.where(fraud, 0.05, 0.35))
    region = region.mask(unseen & (draws[1] < 0.2) & (rows.index >= TRAINING_ROWS), "east")
    return rows.assign(region=region).drop(columns="worth"), fraud


def with_categorical_types(rows):
    def typed(name):
        levels = dict.fromkeys([*CATEGORIES[name], *rows[name].dropna()])
        return pd.Categorical(rows[name], list(levels))

    return FRAME.write(rows.assign(**{name: typed(name) for name in CATEGORIES}))


CATEGORICAL = Form("categorical", with_categorical_types)


def table(name, model, data, costs, reward, rules=None, **keys):
    return Case(f"trees-{name}", model, data, SteppedEdits(costs, rules or {}), reward, **keys)


def text(name, classifier, sections, reward, **vectorizer):
    def model():
        return make_pipeline(CountVectorizer(**vectorizer), classifier())

    return Case(f"trees-{name}", model, mail, TextEdits(WORDS, sections), reward, (LIST,))


def imputed_and_logged():
    days = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    logged = FunctionTransformer(np.log1p), ["orders"]
    return on_claims((days, ["days"]), logged, ("drop", ["region"]), classifier=boosting)


def scaled_boosting():
    return make_pipeline(StandardScaler(), boosting())


def thresholded():
    return FixedThresholdClassifier(on_claims(classifier=xgb), threshold=0.3)


def calibrated():
    return CalibratedClassifierCV(extra(), cv=2, ensemble=False)


# The leaves are pure, so two votes often tie, and a tie goes to class 0.
voting = partial(forest, n_estimators=2, max_depth=None)
of_blanks = partial(table, data=halves_with_blanks, costs=BLANKS, reward=2.1)
of_halves = partial(table, data=halves, costs=HALVES, reward=2.1)
of_reals = partial(table, data=measures, costs=REAL, reward=1.5, tolerance=1e-6)
of_categories = partial(table, data=categories, costs=NATIVE, reward=2.1, forms=(CATEGORICAL,))
REVERSED = {"classes": (1, 0), "options": {"pos_label": 0}}

CASES = [
    of_blanks("xgboost-booster", models.xgb_booster, predict=models.xgb_booster_predict),
    of_blanks("lightgbm-booster", models.lgbm_booster, predict=models.lgbm_booster_predict),
    of_blanks("forest-blanks", forest, reward=(1, 3, 2.1), forms=(DENSE, FRAME)),
    of_blanks("histogram-blanks", histogram, **REVERSED),
    of_halves("xgboost-stopped", models.xgb_stopped, forms=(DENSE,), **REVERSED),
    of_halves(
        "lightgbm-stopped", models.lgbm_stopped, forms=(DENSE,), predict=models.lgbm_booster_predict
    ),
    of_halves("tree", tree, classes=("legit", "fraud")),
    of_reals("lightgbm-real", lgbm, **REVERSED),
    of_reals("boosting-real", scaled_boosting, forms=(DENSE,)),
    of_reals("extra-calibrated", calibrated, costs=WIDER, reward=1.5, forms=(DENSE,)),
    table("xgboost-long", xgb, transfers, LONG, 1.5, tolerance=1e-6),
    of_categories(
        "xgboost-categories",
        partial(xgb, enable_categorical=True),
        data=partial(categories, unseen=False),
    ),
    of_categories(
        "lightgbm-categories",
        partial(lgbm, min_data_per_group=5, max_cat_to_onehot=1, cat_smooth=1),
    ),
    of_categories(
        "histogram-categories",
        partial(histogram, categorical_features=list(CATEGORIES)),
        forms=(FRAME,),
    ),
    table("threshold-rules", thresholded, claims, CHEAP_CLAIMS, "worth", RULES),
    table(
        "boosting-steps",
        imputed_and_logged,
        claims_with_blanks,
        IMPUTED,
        1.6,
        reference=True,
        tolerance=1e-6,
    ),
    table(
        "boosting-inequality",
        boosting,
        codes,
        CODES,
        3.5,
        at_most_above_a(-1).rules,
        forms=(DENSE,),
    ),
    table("tie-passes", voting, measures, MEASURES, (2.5, 2.5, 0.7), forms=(DENSE,)),
    table("tie-flagged", voting, measures, MEASURES, 2.5, forms=(DENSE,), **REVERSED),
    # To XGBoost, a word that a sparse matrix leaves out is missing, and not zero.
    text("xgboost-add", xgb, ADD, 3),
    text("lightgbm-remove", lgbm, REMOVE, 5, dtype=np.float64),
    text("forest-synonyms", forest, SWAP, 3, binary=True),
    Case("trees-counts", boosting, counts, CountEdits(WORDS, COMBINED), 2.6, (SPARSE, DENSE)),
]
