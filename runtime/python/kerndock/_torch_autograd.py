"""An operator's call as a node of PyTorch's autograd."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch
from torch.autograd import forward_ad

from kerndock import _op
from kerndock._errors import Code, Error

Run = Callable[[Sequence[Any]], tuple[Any, ...]]

_LIBRARY = torch.library.Library("kerndock", "FRAGMENT")


def _fail(like: Any, shape: Sequence[int], dtype: Any, why: str) -> NoReturn:
    raise Error(Code.unsupported, why)


# torch.compile traces a backward that may never run, so the failure is itself an operator.
_LIBRARY.define("no_gradient(Tensor like, SymInt[] shape, ScalarType dtype, str why) -> Tensor")
_LIBRARY.impl("no_gradient", _fail, "CompositeExplicitAutograd")
torch.library.register_fake(
    "kerndock::no_gradient",
    lambda like, shape, dtype, why: like.new_empty(shape, dtype=dtype),
    lib=_LIBRARY,
)


class Gradients:
    """One operator's. `run_backward` calls the operator of its `backward`."""

    def __init__(
        self, interface: _op.Interface, backward: _op.Backward | None, run_backward: Run | None
    ) -> None:
        self.interface, self._backward, self._run_backward = interface, backward, run_backward
        self._changed = [name for name in interface.arguments if interface.role_of(name) == "inout"]
        self._outputs = [p.name for p in interface.outputs]

    def keep(self, node: Any, values: Sequence[Any], outputs: tuple[Any, ...]) -> tuple[Any, ...]:
        """Returns the outputs, and then what was changed in place."""
        pairs = zip([*self.interface.arguments], values, strict=False)
        named = {name: value for name, value in pairs if value is not None}
        named.update(zip(self._outputs, outputs, strict=True))
        buffers = self.interface.buffers
        node.forms = {name: (x.shape, x.dtype) for name, x in named.items() if name in buffers}
        kept = self._backward.kept_of(named) if self._backward else {}
        node.tensors = [name for name in kept if name in buffers]
        node.save_for_backward(*map(kept.pop, node.tensors))
        node.scalars = kept
        node.set_materialize_grads(False)
        node.mark_non_differentiable(*[named[name] for name in self.interface.saved])
        changed = [named[name] for name in self._changed if name in named]
        node.mark_dirty(*changed)
        return (*outputs, *changed)

    def of_inputs(self, node: Any, needed: Sequence[bool], grads: Sequence[Any]) -> list[Any]:
        """One for each of the operator's arguments."""
        arguments = self.interface.arguments
        pairs = zip(self._outputs + self._changed, grads, strict=False)
        incoming = {name: grad for name, grad in pairs if grad is not None}
        wanted = [name for name, is_needed in zip(arguments, needed, strict=False) if is_needed]
        gradients = {}
        for name in wanted if incoming else ():
            if why := _op.why_no_gradient(self.interface, self._backward, name, [*incoming]):
                like = next(iter(incoming.values()))
                gradients[name] = torch.ops.kerndock.no_gradient(like, *node.forms[name], why)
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
        return gradients.keep(node, values, run(values))

    @staticmethod
    def backward(node: Any, *grads: Any) -> tuple[Any, ...]:
        return None, None, *node.gradients.of_inputs(node, node.needs_input_grad[2:], grads)

    @staticmethod
    def jvp(node: Any, *tangents: Any) -> None:
        node.gradients.interface.refuse("it has no forward-mode derivative", Code.unsupported)


def record(gradients: Gradients, run: Run, values: Sequence[Any]) -> tuple[Any, ...]:
    """Runs the call, and returns what `Gradients.keep` does."""
    if not torch._C._are_functorch_transforms_active():
        return tuple(KernelCall.apply(gradients, run, *values))

    # Each of torch.func's transforms comes here in turn, so this records for one and leaves
    # autograd on for the next.
    def run_for_next(values: Sequence[Any]) -> tuple[Any, ...]:
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
            return run(values)

    with torch._functorch.utils.enable_single_level_autograd_function():
        apply = super(torch.autograd.Function, KernelCall).apply
        return tuple(apply(gradients, run_for_next, *values))
