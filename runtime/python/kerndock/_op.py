"""A kernel as every framework's op sees it: its inputs, its outputs and its gradient."""

import functools
import hashlib
import itertools
import re
import threading
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, ClassVar, NoReturn, Protocol

from kerndock import _default, _dtypes, _native, _schema
from kerndock._errors import Code, Error, WrongType
from kerndock._native import Kernel
from kerndock._placeholder import Placeholder
from kerndock._schema import Parameter
from kerndock._sizes import Form, Formulas, Operation

# Takes the place of a size that a tracer doesn't know. Many numbers divide it.
_SOME_SIZE = 960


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
        # The inputs that can have no gaps.
        self.dense_inputs = {
            p.name
            for p in passed
            if p.role == "in" and not (p.strided or p.texture or p.tensor_map)
        }
        self.optional = [p.name for p in passed if p.optional]
        self.required = [p.name for p in inputs if not _may_be_left_out(p)]
        self.names_of = functools.lru_cache(64)(self._names_of)

    def refuse(self, message: str, code: Code = Code.bad_argument) -> NoReturn:
        raise Error(code, f"{self.name}: {message}")

    def role_of(self, argument: str) -> str:
        if argument in self.parameters:
            return self.parameters[argument].role
        return "type" if argument in self.types else "scalar"

    def _names_of(self, looks: tuple[object, ...], keywords: tuple[str, ...]) -> tuple[str, ...]:
        """What the schema calls a call's positional arguments, and then its keywords. A look
        is "array", None, 0 for a number, or a tuple of zeros for a list."""
        positional = [Placeholder(1, "u8") if look == "array" else look for look in looks]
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
        is_number = isinstance(value, int | float | complex)
        return value.tolist() if not is_number and hasattr(value, "tolist") else value

    def output_forms(
        self, given: Mapping[str, Any], tracer: Tracer, gpu: int = -1
    ) -> tuple[dict[str, Form], bool]:
        """Each `out`, and whether those are for one device alone. It checks the call, unless some
        value is unknown."""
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
        return formulas.evaluate(given, scalar, tracer.extremes), formulas.is_for_device

    def for_kernel(self, name: str, value: list[Any]) -> Any:
        """What `plain_scalar` made a list of."""
        return bytes(value) if self.parameters[name].types[0].startswith("bytes") else value


class Backward:
    """How a forward call's values, and its outputs' gradients, become its inputs' gradients."""

    def __init__(self, forward: Interface, kernel: Kernel) -> None:
        self.interface = Interface(kernel, f"{forward.symbol}_backward")
        # The parameter that holds each gradient, by the forward kernel's buffer.
        gradients = forward.kernel._gradients
        theirs = self.interface.parameters
        self.takes = {name: p for name, p in gradients.items() if theirs[p].role == "in"}
        self.gives = {name: p for name, p in gradients.items() if theirs[p].role == "out"}
        self._keeps = {*theirs, *kernel.extents} - {*gradients.values()}

    def kept_of(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a forward call's arguments and outputs that it takes."""
        return {name: value for name, value in values.items() if name in self._keeps}

    def is_optional(self, gradient: str) -> bool:
        return self.interface.parameters[gradient].optional

    def to_write(self, wanted: Container[str]) -> dict[str, str]:
        """Those of `gives` that are wanted, or that it writes in any case."""
        return {n: p for n, p in self.gives.items() if n in wanted or not self.is_optional(p)}

    def writes_all_of(self, gradient: str, given: Mapping[str, Any]) -> bool:
        """An input may be longer than its extents, and the rest of its gradient is then zero."""
        p, inferable = self.interface.parameters[gradient], self.interface.inferable
        is_inferred = bool(p.extents) and p.extents[0] in inferable and inferable.isdisjoint(given)
        return is_inferred and not p.strided


def why_no_gradient(
    forward: Interface, backward: Backward | None, name: str, through: Sequence[str]
) -> str | None:
    """Why an input has no gradient, if it hasn't, when gradients come for the outputs `through`."""
    subject = f"{forward.name} has no gradient for {name}"
    if backward is None:
        return f"{subject}: its manifest names no `backward`"
    if name not in backward.gives:
        return f"{subject}: {backward.interface.name} doesn't write one"
    lost = [output for output in through if output not in backward.takes]
    return f"{subject}: {backward.interface.name} takes none for {lost[0]}" if lost else None


def _may_be_left_out(parameter: Parameter) -> bool:
    return parameter.optional or parameter.inferable or parameter.default is not None


def _symbol_of(kernel: Kernel) -> str:
    """It changes with what a compiler's cache, or an exported program, relies on."""

    def contract(some: Kernel | None) -> list[str]:
        passed = _schema.passed(some) if some else []
        return ["".join(p.spelling.split()) for p in passed]

    source = kernel._source and (kernel._source.digest or kernel._source.arguments)
    facts = kernel.name, contract(kernel), kernel.saved, contract(kernel._backward), source
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:8]
    return re.sub(r"\W|^(?=\d)", "_", f"{kernel.name}_{digest}")


def _check_can_be_an_op(kernel: Kernel) -> None:
    backward = kernel._backward
    if kernel.has_state or (backward is not None and backward.has_state):
        raise Error(Code.unsupported, f"{kernel.name} has state, so it can't be an op")
    written = [p for p in kernel.parameters if p.role in ("out", "inout")]
    if not written:
        raise Error(Code.unsupported, f"{kernel.name} writes no buffer, so it can't be an op")
    for p in written:
        if p.role == "out" and not p.extents:
            message = (
                f"{kernel.name} can't be an op, since the size of {p.name} isn't in its schema"
            )
            raise Error(Code.unsupported, message)


class Ops:
    """One framework's ops. Its programs refer to them by symbol, so each lasts for good."""

    def __init__(self, make: Callable[[Interface, Backward | None], Any]) -> None:
        self._make = make
        self._lock = threading.RLock()
        self._by_kernel: dict[tuple[object, ...], Any] = {}
        self.interfaces: dict[str, Interface] = {}

    def find(self, kernel: str | Kernel) -> Any:
        if isinstance(kernel, str):
            kernel = _default.default_runtime().kernel(kernel)
        if not isinstance(kernel, Kernel):
            raise WrongType(Code.bad_argument, f"op takes a name or a Kernel, not {kernel!r:.80}")
        stem = _symbol_of(kernel)
        key = stem, kernel._origin, kernel._source, kernel if kernel._is_instance else None
        with self._lock:
            if key not in self._by_kernel:
                _check_can_be_an_op(kernel)
                symbols = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
                symbol = next(some for some in symbols if some not in self.interfaces)
                interface = self.interfaces[symbol] = Interface(kernel, symbol)
                backward = kernel._backward
                self._by_kernel[key] = self._make(
                    interface, Backward(interface, backward) if backward else None
                )
            return self._by_kernel[key]
