"""A bare cost allows whatever the model accepts: any number, a blank, an unseen category."""

from functools import partial

from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder

from tests.contract.case import Case
from tests.contract.data import claims, claims_by_domain, claims_with_blanks, codes
from tests.contract.edits.columns import ColumnEdits
from tests.contract.models import on_claims, scaled

OTHERS = {"channel": {"cost": 1, "values": ["phone", "shop"]}, "vpn": 0.6}
DAYS = {"cost": 1, "min": 1, "max": 30}
COMMON = {"cost": 1, "values": ["a.example", "b.example"]}


def with_blanks(**imputer):
    days = make_pipeline(SimpleImputer(**imputer), StandardScaler())
    return lambda: on_claims((days, ["days"]))


def blanks(name, costs, model=None, **keys):
    model = model or with_blanks(add_indicator=True)
    return Case(
        f"blank-{name}", model, claims_with_blanks, ColumnEdits(OTHERS | costs), 2.5, **keys
    )


def common_domains(n):
    """The common domains, where "b" sorts last and leans to fraud."""
    rows, fraud = claims(n)
    domain = rows.region.map({"north": "a.example", "south": "a.example", "west": "b.example"})
    return rows.assign(domain=domain), fraud


def unseen(name, encoder, cost=1, data=claims_by_domain, reward=2.5):
    def model():
        return on_claims((encoder(), ["domain"]), ("drop", ["region"]))

    return Case(f"unseen-{name}", model, data, ColumnEdits(OTHERS | {"domain": cost}), reward)


ignoring = partial(OneHotEncoder, categories=[COMMON["values"]], handle_unknown="ignore")
pooling = partial(OneHotEncoder, handle_unknown="infrequent_if_exist", min_frequency=30)
numbering = partial(OrdinalEncoder, handle_unknown="use_encoded_value", unknown_value=-1)
averaging = partial(TargetEncoder, cv=KFold(3))


def numbers(name, costs, reward, default=None, **keys):
    return Case(f"open-{name}", on_claims, claims, ColumnEdits(costs, {}, default), reward, **keys)


def zeros_and_ones(n):
    """In the last rows, which are the ones attacked, a count happens to look like a switch."""
    rows, fraud = codes(n)
    rows.loc[n - 30 :, "b"] = rows.b[n - 30 :].clip(upper=1)
    return rows, fraud


# A reward follows edits of its column, which `test_ties` checks.
FIXED = {"immutable": True}
FIXED_WORTH = {"worth": FIXED}
CASES = [
    blanks("indicator", {"days": 1}, reference=True),
    blanks(
        "constant", {"days": 1}, with_blanks(strategy="constant", fill_value=99), reference=True
    ),
    blanks("closed-by-bounds", {"days": DAYS}),
    blanks("listed", {"days": DAYS | {"blank": True}}),
    blanks("forbidden", {"days": {"cost": 1, "blank": False}}, reference=True),
    blanks("category", {"region": 1}),
    unseen("refused", OneHotEncoder),
    unseen("ignored", ignoring),
    unseen("infrequent", pooling, COMMON | {"unseen": True}),
    unseen("ordinal", numbering, data=common_domains),
    unseen("target", averaging, COMMON | {"unseen": True}, reward=3),
    unseen("closed-by-values", numbering, COMMON, common_domains),
    unseen("forbidden", numbering, {"cost": 1, "unseen": False, "blank": False}, common_domains),
    numbers("number", OTHERS | {"risk": 2.4}, "worth", exact=False),
    numbers("number-in-reference", OTHERS | {"orders": 1.5}, "worth", reference=True),
    numbers("default", FIXED_WORTH | {"risk": FIXED, "orders": 2.4}, "worth", 1, exact=False),
    numbers(
        "default-in-reference",
        FIXED_WORTH | {"risk": 2.4, "orders": 2.4},
        "worth",
        1,
        reference=True,
    ),
    Case(
        "open-count-of-zeros-and-ones",
        scaled,
        zeros_and_ones,
        ColumnEdits(
            {"b": {"per_unit": 0.7, "increase_only": True}, "c": {"cost": 1, "values": [1]}}
        ),
        2.5,
    ),
]
