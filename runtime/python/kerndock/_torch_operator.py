"""What PyTorch's dispatcher is given for a kernel, and for its backward."""

import functools
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch.autograd import forward_ad, profiler

from kerndock import _backward, _native, _op, _schema, _torch_autocast, _torch_autograd
from kerndock._errors import Code, Error
from kerndock._sizes import Operation
from kerndock._torch_autograd import LIBRARY, NAMESPACE

PLAIN_TENSORS = frozenset({torch.Tensor, torch.nn.Parameter})
PLAIN_SCALARS = frozenset({float, int, bool, str, type(None)})

_AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU).add(
    torch._C.DispatchKey.AutocastCUDA
)
_DEVICES = torch._C.DispatchKey.CUDA, torch._C.DispatchKey.CPU

is_compiling = torch.compiler.is_dynamo_compiling
_dispatch_modes = torch._C._len_torch_dispatch_stack
_has_function_mode = torch._C._is_torch_function_mode_enabled
_is_transformed = torch._C._are_functorch_transforms_active
_is_traced = torch._C._is_tracing

Values = Sequence[Any]
Outputs = tuple[Any, ...]


def is_watched() -> bool:
    """Whether something must see each operator that is called."""
    return bool(
        _dispatch_modes()
        or _has_function_mode()
        or _is_transformed()
        or _is_traced()
        or forward_ad._current_level >= 0
        or profiler._is_profiler_enabled
    )


def _as_tuple(outputs: Any) -> Outputs:
    if outputs is None:
        return ()
    return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)


def _as_result(outputs: Outputs) -> Any:
    return outputs[0] if len(outputs) == 1 else outputs or None


class _Tracer:
    extremes: ClassVar[Mapping[str, Operation]] = {"min": torch.sym_min, "max": torch.sym_max}

    def example_of(self, number: Any) -> Any:
        is_symbolic = isinstance(number, torch.SymInt | torch.SymFloat | torch.SymBool)
        return number.node.hint if is_symbolic else number

    def as_size(self, number: Any) -> Any:
        return torch.sym_int(number)


def _declare(interface: _op.Interface, name: str) -> str:
    """A number is a Scalar whatever its type, so that only the kernel's own rules convert it."""
    role = interface.role_of(name)
    kinds = {"in": "Tensor", "inout": f"Tensor(a{interface.arguments.index(name)}!)", "type": "str"}
    kind = kinds.get(role) or ("Scalar[]" if name in interface.lists else "Scalar")
    spelling = _schema.python_name(name, interface.arguments)
    if name in interface.required:
        return f"{kind} {spelling}"
    later = interface.arguments[interface.arguments.index(name) :]
    return f"{kind}? {spelling}" + ("" if {*later} & {*interface.required} else "=None")


class Operator:
    """It is called with one value for each of its arguments, and returns a tuple."""

    def __init__(
        self, gradients: _torch_autograd.Gradients, more: Sequence[str], outputs: int
    ) -> None:
        self._gradients = gradients
        self.interface = interface = gradients.interface
        arguments = [*(_declare(interface, name) for name in interface.arguments), *more]
        self._count = len(arguments)
        self._cast = _torch_autocast.Caster(interface).cast
        name, returns = interface.symbol, ", ".join(["Tensor"] * outputs)
        schema = f"{name}({', '.join(arguments)}) -> ({returns})"
        LIBRARY.define(schema, tags=[torch.Tag.pt2_compliant_tag])
        self.overload = getattr(getattr(torch.ops, NAMESPACE), name).default
        LIBRARY.impl(name, self._boxed(self._run), "CompositeExplicitAutograd")
        LIBRARY.impl(name, self._autograd, "Autograd", with_keyset=True)
        for key in "AutocastCPU", "AutocastCUDA":
            LIBRARY.impl(name, self._boxed(self._autocast), key)
        torch.library.register_fake(self.overload, self._boxed(self.fake), lib=LIBRARY)
        torch.library.register_vmap(self.overload, self._each, lib=LIBRARY)

    def apply(self, values: Values) -> Outputs:
        """Calls it, by way of the dispatcher only if something else has a say."""
        if is_compiling() or is_watched() or not all(map(_is_in_memory, values)):
            return _as_tuple(self.overload(*values))
        if torch._C._is_any_autocast_enabled():
            values = self._cast(values)
        return self._record(self._run, values)

    def call(self, given: dict[str, Any], values: Values) -> Outputs:
        """Runs the kernel."""
        raise NotImplementedError

    def fake(self, values: Values) -> Outputs:
        raise NotImplementedError

    def device_of(self, values: Values) -> Any:
        devices = [value.device for value in values if isinstance(value, torch.Tensor)]
        if len({*devices}) > 1:
            self.interface.refuse(
                f"wrong device: its tensors are on {sorted(map(str, {*devices}))}"
            )
        return devices[0] if devices else torch.device(self.interface.kernel._device)

    def _whole(self, values: Values) -> Values:
        """The dispatcher leaves out the last arguments that have their defaults."""
        return (*values, *[None] * (self._count - len(values)))

    def _boxed(self, function: Callable[[Values], Outputs]) -> Callable[..., Any]:
        return lambda *values: _as_result(function(self._whole(values)))

    def _run(self, values: Values) -> Outputs:
        interface, given = self.interface, self.interface.given(values)
        for name, value in given.items():
            if name in interface.buffers and value.layout is not torch.strided:
                interface.refuse(f"{name} is {value.layout}; call to_dense() on it first")
            if name in interface.dense_inputs:
                given[name] = value.contiguous()
            elif type(value) is list:
                given[name] = interface.for_kernel(name, value)
        try:
            return self.call(given, values)
        except Error as error:
            if error.code != Code.bad_argument:
                raise
        # A refused call has written nothing. Copies have the plainest strides and addresses.
        inouts = [x for name, x in given.items() if interface.role_of(name) == "inout"]
        # To copy those that share memory could hide an overlap.
        spans = sorted(
            (s.data_ptr(), s.nbytes()) for s in map(torch.Tensor.untyped_storage, inouts)
        )
        are_apart = all(start + size <= later for (start, size), (later, _) in pairwise(spans))
        roles = ("in", "inout") if are_apart else ("in",)
        copied = {name: x for name, x in given.items() if interface.role_of(name) in roles}
        given |= {n: x.clone(memory_format=torch.contiguous_format) for n, x in copied.items()}
        outputs = self.call(given, values)
        for name in copied:
            if interface.role_of(name) == "inout":
                copied[name].copy_(given[name])
        return outputs

    def _record(self, run: Callable[[Values], Outputs], values: Values) -> Outputs:
        needs_gradient = torch.is_grad_enabled() and torch._C._any_requires_grad(*values)
        if not needs_gradient and forward_ad._current_level < 0:
            return run(values)
        return _torch_autograd.record(self._gradients, run, values)

    def _autograd(self, keys: Any, *values: Any) -> Any:
        below = keys & torch._C._after_autograd_keyset
        is_last = below.highestPriorityTypeId() in _DEVICES
        run = self._run if is_last else functools.partial(self._below_autograd, below)
        return _as_result(self._record(run, self._whole(values)))

    def _below_autograd(self, keys: Any, values: Values) -> Outputs:
        with torch._C._AutoDispatchBelowAutograd():
            return _as_tuple(self.overload.redispatch(keys, *values))

    def _autocast(self, values: Values) -> Outputs:
        values = self._cast(values)
        with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST):
            return _as_tuple(self.overload(*values))

    def _each(self, batch: Any, axes: Sequence[Any], *values: Any) -> tuple[Any, Any]:
        """Under vmap, it runs once for each item."""
        for name, axis in zip(self.interface.arguments, axes, strict=False):
            if axis is None and self.interface.role_of(name) == "inout":
                self.interface.refuse(f"under vmap, {name} must be batched, since it is changed")

        def item(index: int) -> Outputs:
            """An empty batch has one item of zeros, to show the outputs' shapes."""
            chosen = list(values)
            for place, (x, axis) in enumerate(zip(values, axes, strict=True)):
                if isinstance(axis, int):
                    chosen[place] = x.select(axis, index) if size else x.sum(axis, dtype=x.dtype)
            return _as_tuple(self.overload(*chosen))

        size = batch.batch_size
        columns = zip(*map(item, range(size or 1)), strict=True)
        outputs = tuple(torch.stack(column)[:size] for column in columns)
        return _as_result(outputs), _as_result((0,) * len(outputs))


def _is_in_memory(value: Any) -> bool:
    kind = type(value)
    if kind in PLAIN_TENSORS:
        return bool(torch._C._has_storage(value)) and not value.is_meta
    return kind in PLAIN_SCALARS or not hasattr(kind, "__torch_function__")


class Forward(Operator):
    """It returns every `out`, the saved ones too."""

    def __init__(self, interface: _op.Interface, backward: _backward.Backward | None) -> None:
        run_backward = Backward(backward).apply if backward else None
        gradients = _torch_autograd.Gradients(interface, backward, run_backward)
        super().__init__(gradients, [], len(interface.outputs))

    def call(self, given: dict[str, Any], values: Values) -> Outputs:
        interface = self.interface
        if not interface.buffers.isdisjoint(given):
            return _as_tuple(_native.call_op(interface.kernel, **given))
        outputs = self.fake(values)  # No argument shows what kind of array to make.
        named = {p.name: output for p, output in zip(interface.outputs, outputs, strict=True)}
        interface.kernel(**dict.fromkeys(interface.optional) | given | named)
        return outputs

    def fake(self, values: Values) -> Outputs:
        device = self.device_of(values)
        gpu = device.index or 0 if device.type == "cuda" else -1
        given = self.interface.given(values)
        forms = self.interface.output_forms(given, _Tracer(), gpu)[0].values()
        return tuple(torch.empty(s, dtype=getattr(torch, t), device=device) for s, t in forms)


class Backward(Operator):
    """After the kernel's inputs, it takes a shape and a dtype for each gradient that it can write.
    Where those are None, it returns an empty tensor."""

    def __init__(self, backward: _backward.Backward) -> None:
        self._backward = backward
        forms: list[str] = []
        for name in backward.gives.values():
            forms += f"SymInt[]? {name}=None", f"ScalarType? {name}__dtype=None"
        no_gradients = _torch_autograd.Gradients(backward.interface, None, None)
        super().__init__(no_gradients, forms, len(backward.gives))

    def call(self, given: dict[str, Any], values: Values) -> Outputs:
        backward, outputs = self._backward, self.fake(values)
        named: dict[str, Any] = dict.fromkeys(self.interface.optional)
        shapes = values[len(self.interface.arguments) :: 2]
        for name, shape, output in zip(backward.gives.values(), shapes, outputs, strict=True):
            if shape is not None:
                named[name] = output if backward.writes_all_of(name, given) else output.zero_()
        self.interface.kernel(**named | given)
        return outputs

    def fake(self, values: Values) -> Outputs:
        like = next(value for value in values if isinstance(value, torch.Tensor))
        forms = values[len(self.interface.arguments) :]
        pairs = zip(forms[::2], forms[1::2], strict=True)
        return tuple(like.new_empty(0 if s is None else s, dtype=dtype) for s, dtype in pairs)
