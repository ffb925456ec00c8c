"""Questions: the data of each optimisation problem, and its program in PuLP."""

from typing import TYPE_CHECKING

from formulations.batch import CamouflageBatch
from formulations.costs import total_cost
from formulations.lazy import import_on_use
from formulations.problem import CamouflageProblem, Moves

if TYPE_CHECKING:
    from formulations.camouflage import CamouflageProgram, camouflage_program
    from formulations.equilibrium import ClassificationGame, equilibrium_program
    from formulations.normalised_programs import normalised_program
    from formulations.tree_programs import TreeProgram, tree_program
    from formulations.zero_sum import zero_sum_program

__all__ = [
    "CamouflageBatch",
    "CamouflageProblem",
    "CamouflageProgram",
    "ClassificationGame",
    "Moves",
    "TreeProgram",
    "camouflage_program",
    "equilibrium_program",
    "normalised_program",
    "total_cost",
    "tree_program",
    "zero_sum_program",
]

# These load PuLP, which takes a second, so they are imported on first use.
__getattr__ = import_on_use(
    __name__,
    CamouflageProgram="camouflage",
    ClassificationGame="equilibrium",
    TreeProgram="tree_programs",
    camouflage_program="camouflage",
    equilibrium_program="equilibrium",
    normalised_program="normalised_programs",
    tree_program="tree_programs",
    zero_sum_program="zero_sum",
)
