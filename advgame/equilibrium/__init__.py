"""The Nash equilibrium of classifier and adversary on a finite set of instances."""

from advgame.equilibrium.empirical import EmpiricalEquilibrium, empirical_equilibrium
from advgame.equilibrium.nash import NashEquilibrium, nash_equilibrium

__all__ = ["EmpiricalEquilibrium", "NashEquilibrium", "empirical_equilibrium", "nash_equilibrium"]
