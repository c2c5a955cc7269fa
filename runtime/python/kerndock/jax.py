"""Kernels as JAX functions, which run on XLA's own stream under jit, grad, vmap and scan.

>>> rmsnorm = kerndock.jax.op("rmsnorm")
>>> y = jax.jit(rmsnorm)(x, weight)
"""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import jax
import numpy as np

from kerndock import _backward, _dtypes, _native, _op, _op_table, _schema
from kerndock._errors import Code, Error
from kerndock._native import Kernel
from kerndock._sizes import Form, Operation

__all__ = ["Op", "op"]

_TARGET = "kerndock"
_Values = dict[str, Any]


class _Tracer:
    extremes: ClassVar[Mapping[str, Operation]] = {"min": jax.core.min_dim, "max": jax.core.max_dim}

    def example_of(self, number: Any) -> Any:
        return number if isinstance(number, numbers.Number) else None

    def as_size(self, number: Any) -> Any:
        return int(number) if isinstance(number, int | float) else None


@dataclass(frozen=True)
class _Constants:
    """The scalars that are compiled in. They compare by spelling, since 0.0 == -0.0."""

    values: _Values = field(compare=False)
    spelling: str


def _attribute(interface: _op.Interface, name: str, value: Any) -> tuple[str, Any]:
    """A scalar's bytes, under its type and its name: `f64 eps`."""
    given = interface.for_kernel(name, value) if isinstance(value, list) else value
    array = np.frombuffer(given, np.uint8) if isinstance(given, bytes) else np.atleast_1d(given)
    if array.dtype == object:  # It fits no integer type, and has passed for a real.
        array = array.astype(float)
    return f"{_dtypes.spell(array.dtype)} {name}", array.view(np.uint8)


def _varying_alike(arrays: Any, like: Any) -> Any:
    """Inside shard_map, has each array vary over every axis that one of `like` does. JAX then sums
    the gradient of one that is shared."""

    def axes_of(array: Any) -> set[Any]:
        kind = jax.typeof(array)
        return {*(kind.manual_axis_type.varying if hasattr(kind, "manual_axis_type") else kind.vma)}

    def vary(array: Any) -> Any:
        more = tuple(sorted(axes - axes_of(array), key=str))
        if more and hasattr(jax.lax, "pcast"):
            return jax.lax.pcast(array, more, to="varying")
        return jax.lax.pvary(array, more) if more else array

    axes = {axis for array in jax.tree.leaves(like) for axis in axes_of(array)}
    return jax.tree.map(vary, arrays)


def _custom_call(
    interface: _op.Interface,
    given: _Values,
    forms: Mapping[str, Form],
    initial: _Values,
    verify: bool = False,
) -> _Values:
    """Returns the outputs of those forms. Any that are in `initial` start with that value."""
    inputs = [name for name in given if interface.role_of(name) == "in"]
    scalars = [name for name in given if interface.role_of(name) == "scalar"]
    traced = [name for name in scalars if isinstance(given[name], jax.Array)]
    # The handler takes the operands in this order. Those that it has no name for are results too.
    words = {
        "op": [interface.symbol],
        "inputs": inputs,
        "traced": traced,
        "outputs": [*forms],
        "nulls": [n for n in interface.optional if n not in given and n not in forms],
        "types": [f"{name} {given[name]}" for name in interface.types if name in given],
        "verify": ["sizes"] if verify else [],
    }
    attributes = {key: " ".join(some) for key, some in words.items() if some}
    attributes |= (_attribute(interface, n, given[n]) for n in scalars if n not in traced)
    operands = [given[name] for name in inputs + traced]
    aliases = {len(operands) + i: [*forms].index(name) for i, name in enumerate(initial)}
    call = jax.ffi.ffi_call(
        _TARGET,
        [jax.ShapeDtypeStruct(shape, jax.numpy.dtype(dtype)) for shape, dtype in forms.values()],
        vmap_method="sequential",
        input_output_aliases=aliases,
    )
    operands += initial.values()
    results = _varying_alike(call(*_varying_alike(operands, operands), **attributes), operands)
    return dict(zip(forms, results, strict=True))


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Forms:
    """Those of a forward call's inputs and outputs, for its backward."""

    by_name: tuple[tuple[str, Form], ...]
    shardings: tuple[tuple[str, Any], ...]  # Of the inputs that an explicit mesh splits.


def _backward_call(
    backward: _backward.Backward,
    kept: _Values,
    incoming: _Values,
    forms: _Values,
    wanted: list[str],
) -> _Values:
    """The gradient of each input that needs one, from those of some outputs. A backward kernel has
    PyTorch's convention for complex numbers, which is the conjugate of JAX's."""
    given = dict(kept)
    for name, parameter in backward.takes.items():
        if name in incoming:
            given[parameter] = incoming[name].conj()
        elif not backward.is_optional(parameter):
            given[parameter] = jax.numpy.zeros(*forms[name])
    outputs = {p: forms[name] for name, p in backward.to_write(wanted).items()}
    partial = [p for p in outputs if not backward.writes_all_of(p, given)]
    zeros = {p: jax.numpy.zeros(*outputs[p]) for p in partial}
    written = _custom_call(backward.interface, given, outputs, zeros)
    return {name: written[backward.gives[name]].conj() for name in wanted}


class Op:
    """A kernel as a function of JAX's arrays. Get one from `op`."""

    def __init__(self, interface: _op.Interface, backward: _backward.Backward | None) -> None:
        self._interface, self._backward = interface, backward
        self.kernel = interface.kernel
        self.__name__ = self.__qualname__ = interface.name
        self.__doc__ = self.kernel.doc
        self.__signature__ = _schema.op_signature(self.kernel)
        self._returns = [
            p.name
            for p in interface.parameters.values()
            if p.role in ("out", "inout") and p.name not in interface.saved
        ]
        for some in [interface, backward.interface] if backward else [interface]:
            _native.offer_to_xla(some.symbol, some.kernel)
        self._outputs = jax.jit(self._trace_outputs, static_argnums=0, inline=True)
        self._differentiable = jax.custom_vjp(self._results, nondiff_argnums=(0,))
        self._differentiable.defvjp(self._results_and_kept, self._gradients, symbolic_zeros=True)
        self._compiled = jax.jit(self._differentiable, static_argnums=0)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        interface = self._interface
        names = interface.names_of(tuple(map(_look_of, args)), tuple(kwargs))
        arrays, constants = {}, {}
        for name, value in interface.by_name(names, [*args, *kwargs.values()]).items():
            if name in interface.buffers:
                arrays[name] = self._checked_array(name, value)
            elif any(isinstance(some, jax.core.Tracer) for some in jax.tree.leaves(value)):
                arrays[name] = jax.numpy.asarray(value)
                interface.check_is_not_an_array(name, arrays[name])
            else:
                constants[name] = interface.plain_scalar(name, value)
        given = constants | arrays
        rows = interface.as_one_row(given)
        results = self._apply(_Constants(constants, repr(constants)), {n: given[n] for n in arrays})
        pairs = zip(self._returns, results, strict=True)
        results = tuple(x[0] if name in rows and x is not None else x for name, x in pairs)
        return results[0] if len(results) == 1 else results

    def __repr__(self) -> str:
        return f"<kerndock.jax.Op {self._interface.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return op, (self.kernel,)

    def _checked_array(self, name: str, value: Any) -> Any:
        if not isinstance(value, jax.Array | np.ndarray) or np.ma.isMaskedArray(value):
            self._interface.refuse(f"{name} is {type(value).__name__}, but must be an array")
        return value if isinstance(value, jax.Array) else jax.numpy.asarray(value)

    def _apply(self, constants: _Constants, arrays: _Values) -> Any:
        if not any(isinstance(array, jax.core.Tracer) for array in arrays.values()):
            return self._results(constants, arrays)
        # shard_map takes this kind of custom_vjp only inside a jit.
        is_on_shard = jax.sharding.get_abstract_mesh().manual_axes
        call = self._compiled if is_on_shard else self._differentiable
        return call(constants, _varying_alike(arrays, arrays))

    def _trace_outputs(self, constants: _Constants, arrays: _Values) -> _Values:
        interface, given = self._interface, constants.values | arrays
        forms, may_change = interface.output_forms(given, _Tracer())
        for name, (_, dtype) in forms.items():
            if jax.dtypes.canonicalize_dtype(jax.numpy.dtype(dtype)) != jax.numpy.dtype(dtype):
                interface.refuse(f"{name} is {dtype}, which needs jax_enable_x64", Code.unsupported)
        changed = {name: given[name] for name in given if interface.role_of(name) == "inout"}
        forms |= {name: Form(old.shape, old.dtype.name) for name, old in changed.items()}
        return _custom_call(interface, given, forms, changed, may_change)

    def _results(self, constants: _Constants, arrays: _Values) -> tuple[Any, ...]:
        outputs = self._outputs(constants, arrays)
        return tuple(outputs.get(name) for name in self._returns)

    def _results_and_kept(self, constants: _Constants, primals: _Values) -> tuple[Any, Any]:
        arrays = {name: primal.value for name, primal in primals.items()}
        outputs = self._outputs(constants, arrays)
        values, backward = arrays | outputs, self._backward
        shardings = ((name, jax.typeof(x).sharding) for name, x in arrays.items())
        forms = _Forms(
            tuple((name, Form(x.shape, x.dtype.name)) for name, x in values.items()),
            tuple((name, sharding) for name, sharding in shardings if any(sharding.spec)),
        )
        # JAX keeps one tree of residuals however many ways it differentiates a traced call, so only
        # their shapes can tell which inputs need gradients.
        needs = {name: jax.numpy.zeros((0, int(x.perturbed))) for name, x in primals.items()}
        kept = backward.kept_of(values) if backward else {}
        return tuple(outputs.get(name) for name in self._returns), (kept, forms, needs)

    def _gradients(self, constants: _Constants, saved: Any, cotangents: Any) -> tuple[_Values]:
        (kept, forms, needs), backward = saved, self._backward
        pairs = zip(self._returns, cotangents, strict=True)
        incoming = {name: cotangent for name, cotangent in pairs if _is_live(cotangent)}
        wanted = [name for name, need in needs.items() if need.shape[-1] and incoming]
        through, given = [*incoming], [*constants.values, *needs]
        for name in wanted:
            if why := _backward.why_no_gradient(self._interface, backward, name, through, given):
                raise Error(Code.unsupported, why)
        gradients: _Values = dict.fromkeys(needs)
        if backward and wanted:
            kept = backward.kept_of(constants.values) | kept
            gradients |= _backward_call(backward, kept, incoming, dict(forms.by_name), wanted)
        for name, sharding in forms.shardings:
            if name in wanted:
                gradients[name] = jax.sharding.reshard(gradients[name], sharding)
        return (gradients,)


def _is_live(cotangent: Any) -> bool:
    is_zero = isinstance(cotangent, jax.custom_derivatives.SymbolicZero)
    return cotangent is not None and not is_zero and cotangent.dtype != jax.dtypes.float0


def _look_of(value: Any) -> object:
    """Stands for a positional argument, where their count leaves open what they are for."""
    if isinstance(value, list | tuple):
        return (0,) * len(value)
    if isinstance(value, jax.Array | np.ndarray):
        return "array" if value.ndim else "single"
    return None if value is None else 0


def op(kernel: str | Kernel) -> Op:
    """The JAX function for a Kernel, or for the default runtime's kernel of that name.

    It takes the kernel's inputs, and returns its `out` and `inout` buffers in the schema's order.
    """
    found: Op = _OPS.find(kernel)
    return found


_OPS = _op_table.OpTable(Op)
for _platform, _handler in _native.xla_handlers().items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)
