"""The camouflage solvers against their peers."""
