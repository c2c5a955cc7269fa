"""What every framework needs to know of an op's gradient."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from kerndock._native import Kernel
from kerndock._op import Interface, names_in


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
    forward: Interface, backward: Backward | None, name: str, through: Sequence[str], given: Any
) -> str | None:
    """Why an input has no gradient, if it hasn't, when gradients come for the outputs `through`.
    `given` has the names of the forward call's arguments."""
    subject = f"{forward.name} has no gradient for {name}"
    if backward is None and forward.kernel.backward:
        return f"{subject}: the deployment denies {forward.kernel.backward}"
    if backward is None:
        return f"{subject}: its manifest names no `backward`"
    if name not in backward.gives:
        return f"{subject}: {backward.interface.name} doesn't write one"
    lost = [output for output in through if output not in backward.takes]
    if lost:
        return f"{subject}: {backward.interface.name} takes none for {lost[0]}"
    for size in forward.inferable.intersection(given) - {*backward.interface.arguments}:
        if size in names_in(forward.parameters[name].spelling):
            return f"{subject}: the call gave {size}, which {backward.interface.name} doesn't take"
    return None
