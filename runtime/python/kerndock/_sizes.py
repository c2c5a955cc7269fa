"""Working out the shapes of an op's outputs in a framework's own sizes, which may be symbolic."""

import functools
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from kerndock import _dtypes

Operation = Callable[[Any, Any], Any]


class Form(NamedTuple):
    """An array that is to be made. `dtype` is the name that the libraries share."""

    shape: tuple[Any, ...]
    dtype: str


def _divide(a: Any, b: Any) -> Any:
    """Towards zero, as in C."""
    return a // b if (a >= 0) == (b > 0) else -(-a // b)


# A symbolic size has no bits, so those operators ask for its value.
_OPERATIONS: dict[str, Operation] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a % b if a >= 0 and b > 0 else a - _divide(a, b) * b,
    "ceil_div": lambda a, b: (a + b - 1) // b if b > 0 else -(-a // b),
    "<<": lambda a, b: a * 2 ** int(b),
    ">>": lambda a, b: a // 2 ** int(b),
    "&": lambda a, b: int(a) & int(b),
    "|": lambda a, b: int(a) | int(b),
    "^": lambda a, b: int(a) ^ int(b),
}
_COMPARISONS: dict[str, Operation] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class Formulas:
    """C++'s `OpShapes`."""

    terms: list[tuple[str, int, str, tuple[int, int, int]]]
    outputs: list[tuple[str, str, tuple[int, ...]]]
    conditions: tuple[int, ...]
    may_change: bool

    def evaluate(
        self,
        arrays: Mapping[str, Any],
        scalar: Callable[[str], Any],
        extremes: Mapping[str, Operation],
    ) -> dict[str, Form]:
        """`extremes` has the framework's `min` and `max`."""

        @functools.cache
        def value_of(term: int) -> Any:
            kind, number, name, (a, b, c) = self.terms[term]
            if kind == "constant":
                return number
            if kind == "extent":
                return arrays[name].shape[number]
            if kind == "scalar":
                return scalar(name)
            if kind == "?":
                return value_of(b if value_of(a) != 0 else c)
            if kind in _COMPARISONS:
                return 1 if _COMPARISONS[kind](value_of(a), value_of(b)) else 0
            return (extremes.get(kind) or _OPERATIONS[kind])(value_of(a), value_of(b))

        for condition in self.conditions:  # To decide one has the framework guard on it.
            value_of(condition)
        forms = {}
        for name, spelling, shape in self.outputs:
            dtype, lanes = _dtypes.split(spelling)
            forms[name] = Form((*map(value_of, shape), *lanes), dtype)
        return forms
