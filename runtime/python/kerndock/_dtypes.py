"""Between a manifest's types and the array libraries' dtypes."""

import contextlib
import importlib
import re
from typing import Any

from kerndock._errors import Code, Error, WrongType

_FP8 = {"f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}
_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
    "bf16": "bfloat16",
    **_FP8,
}
_SPELLINGS = {name: spelling for spelling, name in _NAMES.items()}


def spell(dtype: Any) -> str:
    """A dtype as a manifest spells it. A str that is no dtype's full name is taken to be that."""
    if dtype is None:  # NumPy would take it for float64.
        raise WrongType(Code.bad_argument, "wrong dtype: no kernel takes None")
    name = str(dtype).removeprefix("torch.")
    if isinstance(dtype, str) or name in _SPELLINGS:
        return _SPELLINGS.get(name, name)
    import numpy

    try:
        known = numpy.dtype(dtype)
    except (TypeError, ValueError):
        raise Error(Code.bad_argument, f"wrong dtype: no kernel takes {dtype!r}") from None
    if known.names is not None:
        return f"bytes<{known.itemsize}>"
    return _SPELLINGS.get(known.name, known.name) if known.isnative else known.str


def split(spelling: str) -> tuple[str, tuple[int, ...]]:
    """The dtype's name for a type, and the dimension that its lanes or bytes add to a shape."""
    if spelling in _NAMES:
        return _NAMES[spelling], ()
    lane, count = re.split("[x<]", spelling.rstrip(">"))
    return _NAMES.get(lane, "uint8"), (int(count),)


def is_known(spelling: str) -> bool:
    return spelling in _NAMES


def is_fp8(name: str) -> bool:
    return name in _FP8.values()


def _is_narrow(name: str) -> bool:
    return name == "bfloat16" or is_fp8(name)


def check_is_standard(name: str, library: str, remedy: str = "") -> None:
    """Refuses the narrow floats, which NumPy and its like lack."""
    if _is_narrow(name):
        raise Error(
            Code.bad_argument,
            f"wrong dtype: {library} has no {_SPELLINGS[name]}; {remedy}use PyTorch's or JAX's "
            f"arrays, or view it as {'u8' if is_fp8(name) else 'u16'}",
        )


def for_numpy(name: str) -> Any:
    if _is_narrow(name):
        with contextlib.suppress(ImportError):
            return getattr(importlib.import_module("ml_dtypes"), name)
    check_is_standard(name, "NumPy", "install ml_dtypes, ")
    return name
