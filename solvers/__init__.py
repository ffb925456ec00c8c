
from solvers.status import Status

__all__ = ["Status"]
