"""The cheapest evasion of a tree ensemble: branch and bound in numba, or the 0-1 program."""
