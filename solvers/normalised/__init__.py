"""The cheapest word edits under a normalised score: branch and bound in numba, or HiGHS."""
