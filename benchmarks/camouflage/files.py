"""Read a user's own problems: JSON, or a 0-1 knapsack in Pisinger's text format."""

import json
from fractions import Fraction
from pathlib import Path

from formulations import CamouflageProblem


def read_problem(path: Path) -> CamouflageProblem:
    """A `.json` file holds the arguments of `CamouflageProblem`; any other file is a knapsack."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":
            return CamouflageProblem(**json.loads(text))
        return parse_knapsack(text)
    except (OSError, TypeError, ValueError) as error:
        raise SystemExit(f"Cannot read a problem from {path}: {error}") from None


def parse_knapsack(text: str) -> CamouflageProblem:
    """Read "n capacity", then n lines of "profit weight". A move leaves one item out."""
    count, capacity, *numbers = text.split()
    profits, weights = numbers[: 2 * int(count) : 2], numbers[1 : 2 * int(count) : 2]
    if len(weights) < int(count):
        raise ValueError(f"it announces {count} items but lists {len(weights)}")
    # Weights are decimals, so they are made whole before floats compare them exactly.
    scale = 10 ** max(len(number.partition(".")[2]) for number in (capacity, *weights))
    gains = [Fraction(weight) * scale for weight in weights]
    gap = sum(gains) - Fraction(capacity) * scale
    return CamouflageProblem(range(len(gains)), list(map(float, profits)), gains, float(gap))
