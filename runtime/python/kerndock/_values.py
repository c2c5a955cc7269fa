"""Numbers and lists as a kernel takes them, with no value changed on the way."""

import math
import numbers
import sys
from typing import Any

from kerndock import _dtypes, _native
from kerndock._errors import Code, Error

_INTEGERS = range(-(2**63), 2**64)
_EXACT_IN_A_FLOAT = 2**53
_BF16_DIGITS, _BF16_MIN_EXPONENT = 8, -125  # As C's MANT_DIG and MIN_EXP.


def from_number(value: Any) -> tuple[int | float, bool]:
    """It as a float or a 64-bit integer, and whether only rounding makes the float one."""
    nearest = float(value)
    is_comparable = issubclass(type(value), numbers.Number)
    if not is_comparable or math.isnan(nearest) or nearest == value:
        return nearest, False
    if math.isinf(nearest):
        raise ValueError(f"{value} doesn't fit in f64")
    whole = int(value)
    if whole == value and whole in _INTEGERS:
        return whole, False
    return nearest, nearest.is_integer() and int(nearest) in _INTEGERS


def has_gaps(values: Any) -> bool:
    """Whether it has masked elements, however deep in lists. NumPy would drop the mask."""
    masked = sys.modules.get("numpy.ma")
    if masked is None:
        return False
    if not isinstance(values, list | tuple):
        return isinstance(values, masked.MaskedArray) and masked.flatten_mask(values.mask).any()
    containers = (list, tuple, masked.MaskedArray)
    is_nested = any(issubclass(kind, containers) for kind in set(map(type, values)))
    return is_nested and any(map(has_gaps, values))


def check_has_no_gaps(values: Any) -> None:
    if has_gaps(values):
        raise ValueError("it has masked elements; call filled() or compressed() on it first")


def _differs(array: Any, values: Any) -> bool:
    """They are compared as Python's numbers. NumPy's own would be rounded for it."""
    import numpy

    given = (
        value.item() if isinstance(value, numpy.generic | numpy.ndarray) else value
        for value in numpy.array(values, object).flat
    )
    return bool(array.ravel().tolist() != list(given))


def _exactly(values: Any, dtype: Any) -> Any:
    """An array of that dtype, or None if a value doesn't fit. Floats may be rounded."""
    import numpy

    try:
        with numpy.errstate(over="raise", invalid="raise"):
            if dtype.kind in "fc" and not _are_numbers(numpy.array(values), dtype):
                return None
            array = numpy.array(values, dtype)
        if dtype.kind in "fc" or not _differs(array, values):
            return array
    except (ArithmeticError, TypeError, ValueError):
        pass
    return None


def _are_numbers(array: Any, dtype: Any) -> bool:
    """NumPy would also read text, take None for NaN, and drop an imaginary part."""
    import numpy

    if array.dtype.kind == "O":
        return all(
            isinstance(value, numbers.Number)
            or (isinstance(value, numpy.generic) and _are_numbers(numpy.array(value), dtype))
            for value in array.flat
        )
    # The types of ml_dtypes are of no kind that NumPy knows.
    return array.dtype.kind in ("f", dtype.kind) or numpy.can_cast(array.dtype, float)


def _fp8_codes(values: Any, is_e4m3: bool) -> Any:
    """The nearest 8-bit floats as an array of uint8, or None if a value doesn't fit."""
    import numpy

    wide = _exactly(values, numpy.dtype(float))
    if wide is None:
        return None
    codes = [_native._fp8_code(value, is_e4m3) for value in wide.ravel().tolist()]
    return None if None in codes else numpy.array(codes, numpy.uint8)


def _nearest_bf16(values: Any, dtype: Any) -> Any:
    """The same for bf16. ml_dtypes itself would round twice, by way of float32, and overflow."""
    import numpy

    wide = _exactly(values, numpy.dtype(float))
    if wide is None:
        return None
    last_bit = numpy.maximum(numpy.frexp(wide)[1], _BF16_MIN_EXPONENT) - _BF16_DIGITS
    with numpy.errstate(all="ignore"):
        rounded = numpy.ldexp(numpy.rint(numpy.ldexp(wide, -last_bit)), last_bit).astype("f4")
    return None if (numpy.isinf(rounded) != numpy.isinf(wide)).any() else rounded.astype(dtype)


def from_list(values: list[Any] | tuple[Any, ...]) -> object:
    """It is read-only, since nobody would see what was written to it."""
    import numpy

    check_has_no_gaps(values)
    array = numpy.array(values)
    # NumPy rounds a large integer to a float, if there is a float or a smaller integer beside it.
    may_be_rounded = array.dtype == float and (abs(array) >= _EXACT_IN_A_FLOAT).any()
    if may_be_rounded and _differs(array, values):
        exact = (_exactly(values, numpy.dtype(name)) for name in ("int64", "uint64"))
        array = next((some for some in exact if some is not None), array)
    array.flags.writeable = False
    return array


def with_type(values: object, spelling: str, subject: str) -> object:
    """A list as an array of that type, if its values fit. Anything else stays as it is."""
    if not isinstance(values, list | tuple):
        return values
    import numpy

    name = _dtypes.split(spelling)[0]
    if has_gaps(values):
        array = None
    elif _dtypes.is_fp8(name):
        array = _fp8_codes(values, spelling.startswith("f8e4m3"))
    elif name == "bfloat16":
        array = _nearest_bf16(values, _dtypes.for_numpy(name))
    else:
        array = _exactly(values, numpy.dtype(_dtypes.for_numpy(name)))
    if array is None:
        raise Error(Code.bad_argument, f"{subject}: {values!r:.80} doesn't fit in {spelling}")
    return array
