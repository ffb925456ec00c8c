"""Tables whose threat lists every value that a column can take."""

from functools import partial

from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, SplineTransformer, StandardScaler

from advgame import NaiveBayes
from tests.contract.case import Case
from tests.contract.data import claims, codes, measures
from tests.contract.edits.columns import ColumnEdits
from tests.contract.forms import DENSE, FRAME, MATRICES
from tests.contract.models import Lenient, Strict, on_claims, scaled

CLAIMS = {
    "channel": {"pairs": {"web": {"phone": 0.5, "shop": 2}, "phone": {"shop": 0.7}}},
    "region": {"cost": 1, "values": ["north", "south"]},
    "vpn": 1.5,
    "orders": {"per_unit": 0.6, "min": 0, "max": 8, "increase_only": True},
    "risk": {"immutable": True},
}
CODES = {
    "a": {"per_unit": 1, "min": 0, "max": 5, "decrease_only": True},
    "b": {"cost": 1.3, "min": 0, "max": 4},
    "c": {"cost": 0.4, "values": [1, 3]},
}
MEASURES = {
    "a": {"per_unit": 1, "min": -1, "max": 2, "step": 0.5},
    "b": {"cost": 1.2, "min": -1, "max": 1, "step": 1, "increase_only": True},
    "c": {"cost": 0.8, "values": [-0.5, 0.25]},
}
RANGES = {"a": {"cost": 1, "min": 0, "max": 2}, "b": {"cost": 1.5, "min": -1, "max": 0.5}}
RULES = {"max_changes": 2, "never_together": [["vpn", "orders"]], "requires": [["region", "vpn"]]}

of_claims = partial(Case, data=claims, edits=ColumnEdits(CLAIMS), reward=3)
of_codes = partial(Case, data=codes, edits=ColumnEdits(CODES), reward=2.1)
of_measures = partial(Case, data=measures, edits=ColumnEdits(MEASURES), reward=2.5)


def obedient_codes(n):
    rows, fraud = codes(n)
    return rows.assign(b=rows.b.clip(upper=rows.a + 1)), fraud


def at_most_above_a(limit):
    rule = {"coefficients": {"b": 1, "a": -1}, "at_most": limit}
    return ColumnEdits(CODES, {"linear": [rule]})


def behind(step):
    return lambda: make_pipeline(step(), LogisticRegression())


CASES = [
    of_claims("table-mixed", on_claims),
    of_claims("table-rules", on_claims, edits=ColumnEdits(CLAIMS, RULES)),
    of_claims("table-reward-column", on_claims, reward="worth"),
    of_claims("table-threshold", lambda: FixedThresholdClassifier(on_claims(), threshold=0.3)),
    of_claims("table-lenient", partial(on_claims, classifier=Lenient), reward=2.1, exact=False),
    of_claims("table-strict", partial(on_claims, classifier=Strict), exact=False),
    of_claims("table-fraud", on_claims, classes=("legit", "fraud")),
    of_codes("table-linear", LogisticRegression, forms=MATRICES),
    of_codes("table-rewards", LogisticRegression, reward=(1, 4, 2.5), forms=(DENSE,)),
    of_codes("table-categorical", partial(CategoricalNB, min_categories=6), forms=(DENSE, FRAME)),
    of_codes("table-own-bayes", partial(NaiveBayes, event_model="categorical"), forms=MATRICES),
    of_codes("table-tuned", lambda: TunedThresholdClassifierCV(LogisticRegression(), cv=2)),
    of_codes("table-reversed", LogisticRegression, classes=(1, 0), options={"pos_label": 0}),
    of_codes("table-inequality", LogisticRegression, data=obedient_codes, edits=at_most_above_a(1)),
    of_codes("table-broken-inequality", LogisticRegression, edits=at_most_above_a(-1), reward=3.5),
    of_codes(
        "table-sentinel",
        behind(partial(SimpleImputer, missing_values=0)),
        edits=ColumnEdits(CODES | {"a": {"cost": 1, "min": 0, "max": 5}}),
        reward=1.5,
    ),
    of_measures("table-gaussian", GaussianNB, forms=(FRAME, DENSE)),
    of_measures("table-splines", behind(SplineTransformer)),
    of_measures("table-bins", behind(partial(KBinsDiscretizer, 4, strategy="uniform"))),
    of_measures("table-in-place", behind(partial(StandardScaler, copy=False)), forms=(DENSE,)),
    of_measures("table-ranges", scaled, edits=ColumnEdits(RANGES), reward=3),
]
