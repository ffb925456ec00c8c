"""Arithmetic on columns. A formula is parsed and walked, never run as code."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from advgame.core.arrays import Floats

_LONGEST = 500
_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
_FUNCTIONS: dict[str, Any] = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log1p": np.log1p,
    "max": np.maximum,
    "min": np.minimum,
    "round": np.rint,
    "sqrt": np.sqrt,
}


@dataclass(frozen=True)
class Formula:
    """Numbers, columns, `+ - * / // % **` and a few functions. Backticks quote a column's name.

    >>> Formula("amount / `net pay`")({"amount": np.array([3.0]), "net pay": np.array([2.0])})
    array([1.5])
    """

    text: str

    @property
    def inputs(self) -> list[str]:
        """The columns that it reads."""
        names: list[str] = []

        def note(name: str) -> float:
            names.append(name)
            return 1.0

        self._evaluate(note)
        return list(dict.fromkeys(names))

    def __call__(self, cells: Mapping[str, Floats]) -> Floats:
        return np.asarray(self._evaluate(cells.__getitem__))

    def _evaluate(self, cell: Callable[[str], Any]) -> Any:
        if not isinstance(self.text, str) or len(self.text) > _LONGEST:
            raise ValueError(f"a formula is text of up to {_LONGEST} characters: {self.text!r:.60}")

        def value(node: ast.expr) -> Any:
            match node:
                case ast.Constant(str(name)) | ast.Name(name):
                    return cell(name)
                case ast.Constant(int(number) | float(number)):
                    return float(number)
                case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                    return _OPERATORS[type(operator)](value(left), value(right))
                case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                    return _OPERATORS[type(operator)](value(operand))
                case ast.Call(ast.Name(name), given, []) if name in _FUNCTIONS:
                    if len(given) == _FUNCTIONS[name].nin:
                        return _FUNCTIONS[name](*map(value, given))
            raise SyntaxError

        source = re.sub("`([^`]*)`", lambda name: f"({name[1]!r})", self.text.strip())
        try:
            with np.errstate(all="ignore"):
                return value(ast.parse(source, mode="eval").body)
        except (SyntaxError, OverflowError, RecursionError):
            raise ValueError(
                f"the formula {self.text!r:.60} may hold only numbers, columns (in backticks, "
                f"unless one word), + - * / // % ** and {', '.join(_FUNCTIONS)}"
            ) from None
