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

    def is_monotone_in(self, name: str) -> bool:
        """Whether it is sure to move one way as this column grows, on either side of 0."""

        def reads(node: ast.AST) -> int:
            leaves = (vars(part) for part in ast.walk(node))
            return sum(name in (leaf.get("id"), leaf.get("value")) for leaf in leaves)

        def may_turn(node: ast.AST) -> bool:
            match node:
                case ast.BinOp(_, ast.Div(), ast.BinOp() | ast.Call() as divisor):
                    return bool(reads(divisor))
                case ast.BinOp(_, ast.Mod() | ast.Pow() | ast.FloorDiv()) | ast.Call(
                    ast.Name("abs")
                ):
                    return bool(reads(node))
            return False

        return reads(tree := self._parse()) == 1 and not any(map(may_turn, ast.walk(tree)))

    def _parse(self) -> ast.expr:
        source = re.sub("`([^`]*)`", lambda name: f"({name[1]!r})", self.text.strip())
        return ast.parse(source, mode="eval").body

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

        try:
            with np.errstate(all="ignore"):
                return value(self._parse())
        except (SyntaxError, OverflowError, RecursionError):
            raise ValueError(
                f"the formula {self.text!r:.60} may hold only numbers, columns (in backticks, "
                f"unless one word), + - * / // % ** and {', '.join(_FUNCTIONS)}"
            ) from None
