"""An operator's call as a node of PyTorch's autograd."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch
from torch.autograd import forward_ad

from kerndock import _op
from kerndock._backward import Backward, why_no_gradient
from kerndock._errors import Code, Error

Run = Callable[[Sequence[Any]], tuple[Any, ...]]

NAMESPACE = "kerndock"
LIBRARY = torch.library.Library(NAMESPACE, "FRAGMENT")


def _fail(like: Any, shape: Sequence[int], dtype: Any, why: str) -> NoReturn:
    raise Error(Code.unsupported, why)


# torch.compile traces a backward that may never run, so the failure is itself an operator.
LIBRARY.define("no_gradient(Tensor like, SymInt[] shape, ScalarType dtype, str why) -> Tensor")
LIBRARY.impl("no_gradient", _fail, "CompositeExplicitAutograd")
torch.library.register_fake(
    f"{NAMESPACE}::no_gradient",
    lambda like, shape, dtype, why: like.new_empty(shape, dtype=dtype),
    lib=LIBRARY,
)
_no_gradient = torch.ops.kerndock.no_gradient.default


class Gradients:
    """One operator's. `run_backward` calls the operator of its `backward`."""

    def __init__(
        self, interface: _op.Interface, backward: Backward | None, run_backward: Run | None
    ) -> None:
        self.interface, self._backward, self._run_backward = interface, backward, run_backward
        self.changed = [name for name in interface.arguments if interface.role_of(name) == "inout"]
        self._outputs = [p.name for p in interface.outputs]

    def keep(self, node: Any, values: Sequence[Any], outputs: Sequence[Any]) -> None:
        """A saved output stays differentiable, so that a second derivative through it fails."""
        named = self.interface.given(values)
        node.given = [*named]
        named.update(zip(self._outputs, outputs, strict=True))
        buffers = self.interface.buffers
        node.forms = {name: (x.shape, x.dtype) for name, x in named.items() if name in buffers}
        kept = self._backward.kept_of(named) if self._backward else {}
        node.tensors = [name for name in kept if name in buffers]
        node.save_for_backward(*map(kept.pop, node.tensors))
        node.scalars = kept
        node.set_materialize_grads(False)

    def of_inputs(self, node: Any, needed: Sequence[bool], grads: Sequence[Any]) -> list[Any]:
        """One for each of the operator's arguments."""
        interface, arguments = self.interface, self.interface.arguments
        incoming = {
            name: grad.to_dense() if grad.is_sparse else grad
            for name, grad in zip(self._outputs, grads, strict=True)
            if grad is not None and name not in interface.saved
        }
        wanted = [name for name, is_needed in zip(arguments, needed, strict=False) if is_needed]
        gradients, through = {}, [*incoming]
        for name in wanted if incoming else ():
            if why := why_no_gradient(interface, self._backward, name, through, node.given):
                gradients[name] = _no_gradient(incoming[through[0]], *node.forms[name], why)
        wanted = [name for name in wanted if name not in gradients]
        if incoming and wanted:
            gradients |= self._call_backward(node, incoming, wanted)
        return [gradients.get(name) for name in arguments] + [None] * (len(needed) - len(arguments))

    def _call_backward(
        self, node: Any, incoming: dict[str, Any], wanted: list[str]
    ) -> dict[str, Any]:
        backward = self._backward
        assert backward is not None
        assert self._run_backward is not None
        given = node.scalars | dict(zip(node.tensors, node.saved_tensors, strict=True))
        for name, parameter in backward.takes.items():
            if name in incoming:
                given[parameter] = incoming[name]
            elif not backward.is_optional(parameter):
                shape, dtype = node.forms[name]
                given[parameter] = next(iter(incoming.values())).new_zeros(shape, dtype=dtype)
        values = [given.get(name) for name in backward.interface.arguments]
        to_write = backward.to_write(wanted)
        for name in backward.gives:
            values += node.forms[name] if name in to_write else (None, None)
        written = dict(zip(backward.gives, self._run_backward(values), strict=True))
        return {name: written[name] for name in wanted}


class KernelCall(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(node: Any, gradients: Gradients, run: Run, *values: Any) -> tuple[Any, ...]:
        node.gradients = gradients
        outputs = run(values)
        gradients.keep(node, values, outputs)
        return outputs

    @staticmethod
    def backward(node: Any, *grads: Any) -> tuple[Any, ...]:
        return None, None, *node.gradients.of_inputs(node, node.needs_input_grad[2:], grads)

    @staticmethod
    def jvp(node: Any, *tangents: Any) -> None:
        node.gradients.interface.refuse("it has no forward-mode derivative", Code.unsupported)


class KernelChange(torch.autograd.Function):  # type: ignore[misc]
    """Says that an `inout` now depends on a call's tensors. Autograd needs it first, and alone."""

    @staticmethod
    def forward(node: Any, changed: Any, why: str, *tensors: Any) -> Any:
        node.why, node.forms = why, [(x.shape, x.dtype) for x in (changed, changed, *tensors)]
        node.mark_dirty(changed)
        return changed

    @staticmethod
    def backward(node: Any, grad: Any) -> tuple[Any, ...]:
        pairs = zip(node.forms, node.needs_input_grad, strict=True)
        return tuple(
            _no_gradient(grad, *form, node.why) if is_needed else None for form, is_needed in pairs
        )


def _apply(function: Any, *arguments: Any) -> Any:
    if not torch._C._are_functorch_transforms_active():
        return function.apply(*arguments)
    with torch._functorch.utils.enable_single_level_autograd_function():
        return super(torch.autograd.Function, function).apply(*arguments)


def _with_autograd(run: Run, values: Sequence[Any]) -> tuple[Any, ...]:
    with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
        return run(values)


def _is_of_a_leaf(tensor: Any) -> bool:
    """Whether it, or what it is a view of, is a leaf that needs a gradient."""
    return any(x is not None and x.is_leaf and x.requires_grad for x in (tensor, tensor._base))


def record(gradients: Gradients, run: Run, values: Sequence[Any]) -> tuple[Any, ...]:
    """Runs the call, and returns its outputs."""
    # Each of torch.func's transforms comes here in turn, so this leaves autograd on for the next.
    if torch._C._are_functorch_transforms_active():
        run = functools.partial(_with_autograd, run)
    interface = gradients.interface
    inouts = {name: values[interface.arguments.index(name)] for name in gradients.changed}
    for name, changed in inouts.items():
        if changed is not None and torch.is_grad_enabled() and _is_of_a_leaf(changed):
            interface.refuse(f"{name} is a leaf that needs a gradient; change it under no_grad")
    outputs = tuple(_apply(KernelCall, gradients, run, *values))
    for name, changed in inouts.items():
        others = [x for x in values if isinstance(x, torch.Tensor) and x is not changed]
        why = f"{interface.name} has no gradient through {name}, which it changes in place"
        if changed is not None:
            _apply(KernelChange, changed, why, *others)
    return outputs
