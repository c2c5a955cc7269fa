"""An array that doesn't exist yet."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import SupportsIndex

from kerndock import _dtypes
from kerndock._errors import Code, WrongType

_Shape = SupportsIndex | Iterable[SupportsIndex]


def _integers(given: _Shape) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, given if isinstance(given, Iterable) else [given]))
    except TypeError:
        message = f"{given!r} is not an integer, or a sequence of them"
        raise WrongType(Code.bad_argument, message) from None


@dataclass(frozen=True, init=False)
class Placeholder:
    """What `outputs` gives, and takes for any array. Its fields mean what a Buffer's do."""

    shape: tuple[int, ...]
    dtype: str
    strides: tuple[int, ...] | None  # None if there are no gaps.

    def __init__(self, shape: _Shape, dtype: object, strides: _Shape | None = None) -> None:
        object.__setattr__(self, "shape", _integers(shape))
        object.__setattr__(self, "dtype", _dtypes.spell(dtype))
        object.__setattr__(self, "strides", None if strides is None else _integers(strides))
