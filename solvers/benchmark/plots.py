"""The solver benchmark's two figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure


def performance_profile(seconds: pd.DataFrame) -> Figure:
    """Dolan and Moré's profile, from a column of times per solver; NaN where it did not solve."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    ratios = seconds.div(seconds.min(axis=1), axis=0)
    right = 2 * np.nanmax(ratios.to_numpy(), initial=1)
    for solver, column in ratios.items():
        steps = np.concatenate([[1], np.sort(column.dropna()), [right]])
        shares = np.minimum(np.arange(len(steps)), column.count()) / len(ratios)
        axes.step(steps, shares, where="post", label=solver)
    axes.set(xscale="log", xlim=(1, right), ylim=(0, 1.03), title="Performance profile")
    axes.set(xlabel="Time as a multiple of the fastest solver's", ylabel="Share of problems solved")
    figure.legend(loc="outside right upper")
    return figure


def error_against_time(results: pd.DataFrame) -> Figure:
    """One point per problem and method. A method that found no camouflage has no point."""
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for solver, rows in results[np.isfinite(results["error"])].groupby("solver", sort=False):
        axes.scatter(rows["seconds"], rows["error"], s=16, alpha=0.7, label=solver)
    axes.set_yscale("symlog", linthresh=1e-6)
    axes.set_ylim(bottom=-3e-7)
    axes.set(xscale="log", xlabel="Seconds", ylabel="Cost above the optimum, relative")
    axes.set_title("Error against time")
    figure.legend(loc="outside right upper")
    return figure
