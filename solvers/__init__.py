
from solvers.status import Status
from solvers.zero_sum import Equilibrium, solve_zero_sum

__all__ = ["Equilibrium", "Status", "solve_zero_sum"]
