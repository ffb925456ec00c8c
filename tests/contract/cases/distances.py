"""A price per unit on real numbers, and on more whole numbers than can be listed."""

from tests.contract.case import Case
from tests.contract.data import claims, measures, transfers
from tests.contract.edits.columns import ColumnEdits
from tests.contract.forms import DENSE, FRAME
from tests.contract.models import on_claims, scaled

BOUNDED = {
    "a": {"per_unit": 1, "min": 0, "max": 3},
    "b": {"per_unit": 1.7, "min": -3, "max": 1, "increase_only": True},
}
UNBOUNDED = {"a": {"per_unit": 1.3}, "c": {"cost": 0.4, "values": [-0.5]}}
BYTES = {"bytes": {"per_unit": 1e-8, "min": 0, "max": 10**9}, "vpn": 0.4}
CENTS = {"cents": {"per_unit": 0.0005, "min": 0, "max": 20_000}, "vpn": 0.4}
ORDERS = {"orders": {"per_unit": 0.25, "increase_only": True}, "vpn": 0.1}


def case(name, model, data, costs, reward, **keys):
    return Case(f"distance-{name}", model, data, ColumnEdits(costs), reward, tolerance=1e-6, **keys)


def whole_looking(n):
    rows, fraud = measures(n)
    return rows.assign(a=rows.a.round()), fraud


CASES = [
    case("real", scaled, measures, BOUNDED, 2.5, forms=(FRAME, DENSE)),
    case("real-unbounded", scaled, measures, UNBOUNDED, 3),
    case("real-that-looks-whole", scaled, whole_looking, BOUNDED, 2.5),
    case("bytes", scaled, transfers, BYTES, 2),
    case("cents", scaled, transfers, CENTS, 2, methods=("dp",)),
    case("whole-unbounded", on_claims, claims, ORDERS, "worth"),
    case("whole-in-reference", on_claims, claims, ORDERS, "worth", reference=True),
]
