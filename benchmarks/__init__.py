"""Solver benchmarks and the papers' experiments; run each as `python -m benchmarks.NAME`."""
