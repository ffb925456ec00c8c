"""The parts of the contract that the product does not meet yet. Each must fail until it does."""

import pytest

ADVERSARY = ("attack", "other_rows")
ANSWERS = (*ADVERSARY, "audit", "comparison", "attack_command", "audit_command")
REFUSED = (*ANSWERS, "jobs")
AUDITS = ("audit", "audit_command")
PYTHON = (*ADVERSARY, "audit", "comparison")

UNMET = {
    "per_unit needs a grid of at most 100,000 values": {
        "distance-real": REFUSED,
        "distance-real-unbounded": REFUSED,
        "distance-real-that-looks-whole": REFUSED,
        "distance-bytes": REFUSED,
    },
    "a column's values come from the rows in the batch": {
        "distance-whole-unbounded": ANSWERS,
        "open-count-of-zeros-and-ones": ANSWERS,
        "open-number": AUDITS,
        "open-default": AUDITS,
    },
    "blanks and unseen categories are not moves": {
        "blank-indicator": ANSWERS,
        "blank-constant": ANSWERS,
        "blank-category": ANSWERS,
        "unseen-ignored": ANSWERS,
        "unseen-ordinal": ANSWERS,
    },
    "a threat has no keys `blank` and `unseen`": {
        "blank-listed": REFUSED,
        "blank-forbidden": REFUSED,
        "unseen-infrequent": REFUSED,
        "unseen-target": REFUSED,
        "unseen-forbidden": REFUSED,
    },
    "an imputer with a sentinel is taken to be monotone": {"table-sentinel": ("other_rows",)},
    "a row that already breaks a rule must mend it": {"table-broken-inequality": ANSWERS},
    "the verdict is read from the score, not from an overridden predict": {
        "table-lenient": ANSWERS,
        "text-lenient": ANSWERS,
        "table-strict": REFUSED,
        "text-strict": REFUSED,
    },
    "Python does not pick the malicious class by name": {
        "table-fraud": PYTHON,
        "text-fraud": PYTHON,
    },
    "a step with copy=False writes to the rows that it is given": {"table-in-place": REFUSED},
}


@pytest.fixture(autouse=True)
def expect_unmet_parts_to_fail(request):
    parameters = getattr(request.node, "callspec", None)
    case = parameters and parameters.params.get("case")
    test = request.node.originalname.removeprefix("test_")
    for reason, cases in UNMET.items():
        if case and test in cases.get(case.name, ()):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
