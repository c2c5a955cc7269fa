"""Kernels as PyTorch operators, for autograd, torch.compile, torch.export and autocast.

>>> rmsnorm = kerndock.torch.op("rmsnorm")
>>> y = rmsnorm(x, weight, eps=1e-5)
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

import torch
from torch.library import CustomOpDef

from kerndock import _backward, _native, _op, _op_table, _schema, _torch_operator
from kerndock._errors import Code, Error
from kerndock._native import Kernel
from kerndock._torch_autograd import NAMESPACE
from kerndock._torch_operator import PLAIN_SCALARS, PLAIN_TENSORS, is_compiling, is_watched

__all__ = ["Op", "op"]

_is_autocasting = torch._C._is_any_autocast_enabled
_is_grad_enabled = torch.is_grad_enabled
_call_op = _native.call_op


class Op(CustomOpDef):  # type: ignore[misc]
    """A kernel as a registered operator. Get one from `op`.

    It has that base so that `torch.library.opcheck` takes it, and registers itself.
    """

    def __init__(self, interface: _op.Interface, backward: _backward.Backward | None) -> None:
        self._interface = interface
        self._operator = _torch_operator.Forward(interface, backward)
        self._namespace, self._name = NAMESPACE, interface.symbol
        self.operator = self._opoverload = self._operator.overload
        self.kernel = interface.kernel
        self.__name__ = interface.symbol
        self.__doc__ = self.kernel.doc
        self.__signature__ = _schema.op_signature(self.kernel)
        outputs = [p.name for p in interface.outputs]
        self._returns = [i for i, name in enumerate(outputs) if name not in interface.saved]
        self._saves = bool(interface.saved)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not is_compiling() and _is_plain((*args, *kwargs.values()) if kwargs else args):
            try:
                outputs = _call_op(self.kernel, *args, **kwargs)
                return self._returned(outputs) if self._saves else outputs
            except Error as error:  # It may take copies of the inputs.
                if error.code != Code.bad_argument:
                    raise
        interface, given = self._interface, self._by_name(args, kwargs)
        rows = interface.as_one_row(given)
        outputs = self._operator.apply([given.get(name) for name in interface.arguments])
        if rows:
            pairs = zip(interface.outputs, outputs, strict=True)
            outputs = [output.squeeze(0) if p.name in rows else output for p, output in pairs]
        return self._returned(outputs)

    def __repr__(self) -> str:
        return f"<kerndock.torch.Op {self._interface.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return op, (self.kernel,)

    def _refuse_change(self, *args: object, **kwargs: object) -> NoReturn:
        self._interface.refuse("an op follows its manifest, and can't be changed", Code.unsupported)

    register_autocast = register_autograd = register_fake = register_kernel = _refuse_change
    register_torch_dispatch = register_vmap = set_kernel_enabled = _refuse_change

    def _returned(self, outputs: Sequence[Any]) -> Any:
        if len(self._returns) == 1:
            return outputs[self._returns[0]]
        return tuple([outputs[index] for index in self._returns]) or None

    def _by_name(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        interface = self._interface
        names = _names_of(interface.symbol, tuple([_look_of(x) for x in args]), tuple(kwargs))
        given = interface.by_name(names, [*args, *kwargs.values()])
        for name, value in given.items():
            is_tensor = isinstance(value, (torch.Tensor, torch.fx.Proxy))
            if name in interface.buffers:
                if not is_tensor:
                    interface.refuse(f"{name} is {type(value).__name__}, but must be a tensor")
            elif isinstance(value, torch.Tensor) and value.requires_grad:
                interface.refuse(f"{name} needs a gradient, but it is a scalar, which has none")
            elif not isinstance(value, torch.fx.Proxy):
                given[name] = interface.plain_scalar(name, value)
        return given


def _is_plain(values: Sequence[Any]) -> bool:
    """Whether PyTorch's dispatcher would have nothing to do but call the kernel."""
    has_tensor = False
    for value in values:
        kind = type(value)
        if kind in PLAIN_TENSORS:
            if (value.requires_grad and _is_grad_enabled()) or not value.is_contiguous():
                return False
            has_tensor = True
        elif kind not in PLAIN_SCALARS:
            return False
    return has_tensor and not _is_autocasting() and not is_watched()


def _look_of(value: Any) -> object:
    if isinstance(value, torch.Tensor):
        return "single" if value.ndim == 0 and value.device.type == "cpu" else "array"
    if isinstance(value, torch.fx.Proxy):
        return "array"
    if isinstance(value, (list, tuple)):
        return (0,) * len(value)
    return None if value is None else 0


def _names_of(symbol: str, looks: tuple[object, ...], keywords: tuple[str, ...]) -> tuple[str, ...]:
    return _OPS.interfaces[symbol].names_of(looks, keywords)


def _find_for_dynamo(kernel: str | Kernel) -> str:
    """torch.compile can take a str for a constant, but finds an object only as an attribute."""
    found: Op = _OPS.find(kernel)
    setattr(_FOR_DYNAMO, found.__name__, found)
    return found.__name__


def op(kernel: str | Kernel) -> Op:
    """The operator for a Kernel, or for the default runtime's kernel of that name.

    It takes the kernel's inputs, changes each `inout` in place, and returns its `out` buffers: one,
    a tuple in the schema's order, or None.
    """
    found: Op = (
        getattr(_FOR_DYNAMO, _find_for_dynamo(kernel)) if is_compiling() else _OPS.find(kernel)
    )
    return found


_OPS = _op_table.OpTable(Op)
_FOR_DYNAMO = ModuleType("ops")
# As `torch.compiler.assume_constant_result` marks them, which would take seconds to import.
for _function in _names_of, _find_for_dynamo, _op.fail:
    _function.__dict__["_dynamo_marked_constant"] = True
