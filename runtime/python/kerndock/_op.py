"""A kernel as every framework's op sees it: its inputs and its outputs."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NoReturn, Protocol

import numpy

from kerndock import _dtypes, _native, _schema
from kerndock._errors import Code, Error
from kerndock._native import Kernel
from kerndock._placeholder import Placeholder
from kerndock._schema import Parameter
from kerndock._sizes import Form, Formulas, Operation

# Takes the place of a size that a tracer doesn't know. Many numbers divide it.
_SOME_SIZE = 960
# One with no dimensions, on the host, may be a scalar or a buffer.
_ARRAY_LOOKS = {"array": Placeholder(1, "u8"), "single": numpy.zeros(())}


def names_in(*expressions: str) -> set[str]:
    return {*re.findall(r"\w+", " ".join(expressions))}


def fail(code: Code, message: str) -> NoReturn:
    raise Error(code, message)


class Tracer(Protocol):
    """What a framework knows of its symbolic values."""

    extremes: ClassVar[Mapping[str, Operation]]

    def example_of(self, number: Any) -> Any:
        """A plain value that a size or a scalar may have, or None if none is known."""

    def as_size(self, number: Any) -> Any:
        """A scalar as a size, or None if it can't be one."""


class Interface:
    """One kernel's. `symbol` names it in a framework's programs, in any process."""

    def __init__(self, kernel: Kernel, symbol: str) -> None:
        self.kernel, self.symbol, self.name = kernel, symbol, kernel.name
        passed = _schema.passed(kernel)
        self.parameters = {p.name: p for p in passed}
        self.outputs = [p for p in passed if p.role == "out"]
        self.saved = kernel.saved
        self.types = tuple(kernel.overloads[0])
        # What an op takes, in order: first what a call gives by position, then what it may name.
        inputs = [p for p in passed if p.role != "out"]
        inputs.sort(key=lambda p: p.inferable or p.by_name)
        self.arguments = (*(p.name for p in inputs), *kernel.extents, *self.types)
        self.inferable = {*kernel.extents, *(p.name for p in passed if p.inferable)}
        self.buffers = {p.name for p in passed if p.role != "scalar"}
        # A tracer doesn't know what strides an input will have, so no shape may follow from one.
        strides = self.inferable - {extent for p in inputs for extent in p.extents}
        sizes = names_in(kernel._size_rules, *(e for p in self.outputs for e in p.extents))
        self.dense_inputs = {
            p.name
            for p in passed
            if p.role == "in"
            and not (p.texture or p.tensor_map)
            and (not p.strided or strides & sizes & names_in(p.spelling))
        }
        scalars = [p for p in passed if p.role == "scalar"]
        self.lists = {p.name for p in scalars if any(_dtypes.split(t)[1] for t in p.types)}
        self.optional = [p.name for p in passed if p.optional]
        self.required = [p.name for p in inputs if not _may_be_left_out(p)]
        self._matrices = {p.name for p in inputs if len(p.extents) == 2}
        self.names_of = functools.lru_cache(64)(self._names_of)

    def refuse(self, message: str, code: Code = Code.bad_argument) -> NoReturn:
        fail(code, f"{self.name}: {message}")

    def role_of(self, argument: str) -> str:
        if argument in self.parameters:
            return self.parameters[argument].role
        return "type" if argument in self.types else "scalar"

    def _names_of(self, looks: tuple[object, ...], keywords: tuple[str, ...]) -> tuple[str, ...]:
        """What the schema calls a call's positional arguments, and then its keywords. A look
        is one of `_ARRAY_LOOKS`, None, 0 for a number, or a tuple of zeros for a list."""
        positional = [_ARRAY_LOOKS[x] if isinstance(x, str) else x for x in looks]
        named = {keyword: "u8" if keyword in self.types else 0 for keyword in keywords}
        return tuple(_native.names_in_op(self.kernel, *positional, **named))

    def by_name(self, names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
        given = {
            name: value for name, value in zip(names, values, strict=True) if value is not None
        }
        for name in self.required:
            if name not in given:
                self.refuse(f"{name} is missing ({self.parameters[name].spelling})")
        for name in given:
            if name not in self.arguments:
                self.refuse(f"a reload added {name} after this op was made; make it again")
        return given

    def given(self, values: Sequence[Any]) -> dict[str, Any]:
        """By name, from one value for each of `arguments`, which is None if it was left out."""
        pairs = zip(self.arguments, values, strict=False)
        return {name: value for name, value in pairs if value is not None}

    def as_one_row(self, given: dict[str, Any]) -> list[str]:
        """Nothing can tell how to divide up vectors for a kernel of matrices, so this gives them an
        outer dimension of 1. It returns the outputs that then have one too."""
        names = [name for name in given if name in self._matrices]
        if not names or any([getattr(given[name], "ndim", 0) != 1 for name in names]):
            return []
        extents = self.parameters[names[0]].extents
        if not all([self._is_left_to(names, extent, given) for extent in extents]):
            return []
        given.update({name: given[name][None] for name in names})
        return [p.name for p in self.parameters.values() if p.extents[:1] == extents[:1]]

    def _is_left_to(self, matrices: list[str], extent: str, given: dict[str, Any]) -> bool:
        """Whether each of those has the extent, and no other argument settles it."""
        having = [n for n in given if n in self.buffers and extent in self.parameters[n].extents]
        return extent in self.inferable and extent not in given and having == matrices

    def check_is_not_an_array(self, name: str, value: Any) -> None:
        if name not in self.lists and getattr(value, "ndim", 0) != 0:
            self.refuse(f"{name} is a scalar, but was given an array that has dimensions")

    def plain_scalar(self, name: str, value: Any) -> Any:
        """As a number, a list of them or a type's spelling, which any framework can hold."""
        if name in self.types:
            return _dtypes.spell(value)
        parameter = self.parameters.get(name)
        if parameter is not None and parameter.types[0].startswith("bytes"):
            return list(value if isinstance(value, list) else bytes(memoryview(value)))
        if isinstance(value, str):
            choices = parameter.choices if parameter is not None else {}
            if value not in choices:
                self.refuse(f"{name}: {value!r} is not a number, or among {[*choices]}")
            return choices[value]
        if isinstance(value, list | tuple):
            return [self.plain_scalar(name, lane) for lane in value]
        if isinstance(value, int | float | complex) or not hasattr(value, "ndim"):
            return value
        self.check_is_not_an_array(name, value)
        return [self.plain_scalar(name, lane) for lane in value] if value.ndim else value.item()

    def output_forms(
        self, given: Mapping[str, Any], tracer: Tracer, gpu: int = -1
    ) -> tuple[dict[str, Form], bool]:
        """Each `out`, and whether another device or a reload could change those. It checks the
        call, unless some value is unknown."""
        is_exact = True

        def example(value: Any, otherwise: Any) -> Any:
            nonlocal is_exact
            known = tracer.example_of(value)
            is_exact = is_exact and known is not None
            return otherwise if known is None else known

        def stand_in(name: str, value: Any) -> object:
            if name in self.buffers:
                shape = [example(size, _SOME_SIZE) for size in value.shape]
                return Placeholder(shape, value.dtype)
            if isinstance(value, list):
                return self.for_kernel(name, [example(lane, 1) for lane in value])
            if isinstance(value, str):
                return value
            return example(value, [1] * len(value) if getattr(value, "ndim", 0) else 1)

        def scalar(name: str) -> Any:
            size = tracer.as_size(given[name])
            if size is None:
                self.refuse(f"an output's shape depends on {name}, so that can't be traced")
            return size

        stand_ins = {name: stand_in(name, value) for name, value in given.items()}
        formulas = Formulas(*_native.op_shapes(self.kernel, stand_ins, gpu, is_exact))
        return formulas.evaluate(given, scalar, tracer.extremes), formulas.may_change

    def for_kernel(self, name: str, value: list[Any]) -> Any:
        """What `plain_scalar` made a list of."""
        return bytes(value) if self.parameters[name].types[0].startswith("bytes") else value


def _may_be_left_out(parameter: Parameter) -> bool:
    return parameter.optional or parameter.inferable or parameter.default is not None
