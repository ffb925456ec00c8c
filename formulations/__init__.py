"""Questions: the data of each optimisation problem, and its program in PuLP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from formulations.batch import CamouflageBatch
from formulations.costs import total_cost
from formulations.problem import CamouflageProblem, Moves

if TYPE_CHECKING:
    from formulations.camouflage import CamouflageProgram, camouflage_program
    from formulations.equilibrium import ClassificationGame, equilibrium_program
    from formulations.zero_sum import zero_sum_program

__all__ = [
    "CamouflageBatch",
    "CamouflageProblem",
    "CamouflageProgram",
    "ClassificationGame",
    "Moves",
    "camouflage_program",
    "equilibrium_program",
    "total_cost",
    "zero_sum_program",
]

# These load PuLP, which takes a second, so they are imported on first use.
_MODULE_OF = {
    "CamouflageProgram": "camouflage",
    "ClassificationGame": "equilibrium",
    "camouflage_program": "camouflage",
    "equilibrium_program": "equilibrium",
    "zero_sum_program": "zero_sum",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
