"""`advgame bench` at full size on the six knapsack families, with its files in `results/`."""

import sys

from advgame.cli import main
from solvers.benchmark.families import FAMILIES

if __name__ == "__main__":
    families = [f"--family={name}" for name in FAMILIES]
    main(["bench", "--full", "--out=results", *families, *sys.argv[1:]])
