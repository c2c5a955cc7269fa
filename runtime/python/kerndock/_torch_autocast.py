"""Under autocast, casting an op's inputs to the types of one of the kernel's overloads."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from kerndock import _dtypes, _op

_CASTABLE = frozenset({torch.float16, torch.bfloat16, torch.float32})
_WIDE = frozenset({torch.float32, torch.float64})


class Caster:
    def __init__(self, interface: _op.Interface) -> None:
        self._interface = interface
        self._overloads = interface.kernel.overloads
        # The places of the arguments that decide the overload.
        self._tensors = [
            i for i, name in enumerate(interface.arguments) if name in interface.buffers
        ]
        self._types = [i for i, name in enumerate(interface.arguments) if name in interface.types]
        self._choose = functools.cache(self._choose_anew)

    def cast(self, values: Sequence[Any]) -> Sequence[Any]:
        first = next((values[i] for i in self._tensors if values[i] is not None), None)
        device = "cuda" if first is not None and first.is_cuda else "cpu"
        if first is None or not torch.is_autocast_enabled(device):
            return values
        types = [None if values[i] is None else values[i].dtype for i in self._tensors]
        types += [values[i] for i in self._types]
        casts = self._choose(tuple(types), torch.get_autocast_dtype(device))
        return (
            [x.to(casts[i]) if i in casts else x for i, x in enumerate(values)] if casts else values
        )

    def _choose_anew(self, types: tuple[Any, ...], preferred: Any) -> dict[int, Any]:
        """Rounds as few inputs as it can, and then widens as little as it can."""

        def cost(casts: dict[int, Any]) -> tuple[int, ...]:
            rounded = sum(dtype not in _WIDE for dtype in casts.values())
            size = sum(dtype.itemsize for dtype in casts.values())
            return rounded, size, sum(dtype != preferred for dtype in casts.values())

        choices = (self._casts_for(index, types) for index in range(len(self._overloads)))
        return min((casts for casts in choices if casts is not None), key=cost, default={})

    def _casts_for(self, overload: int, types: tuple[Any, ...]) -> dict[int, Any] | None:
        """The new dtype of each argument that needs one, or None if that can't make it fit."""
        interface, casts = self._interface, {}
        for index, given in zip(self._tensors + self._types, types, strict=True):
            name = interface.arguments[index]
            if name in interface.types and given not in (None, self._overloads[overload][name]):
                return None
            if name not in interface.buffers or given is None:
                continue
            parameter = interface.parameters[name]
            wanted = getattr(torch, _dtypes.split(parameter.types[overload])[0], None)
            if wanted == given:
                continue
            if parameter.role != "in" or given not in _CASTABLE or wanted not in _CASTABLE | _WIDE:
                return None
            casts[index] = wanted
        return casts
