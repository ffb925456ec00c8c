"""The kinds of problem that one flagged row can pose."""

from formulations.normalised import NormalisedBatch
from formulations.problem import CamouflageProblem
from formulations.trees import TreeBatch

# The batches have one row.
type Problem = CamouflageProblem | TreeBatch | NormalisedBatch
