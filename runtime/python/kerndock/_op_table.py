"""Making each kernel's op once, under a name that means the same in every process."""

import hashlib
import re
import threading
from collections.abc import Callable
from typing import Any

from kerndock import _default, _schema
from kerndock._backward import Backward
from kerndock._errors import Code, Error, WrongType
from kerndock._native import Kernel
from kerndock._op import Interface


def _backward_of(kernel: Kernel) -> Kernel | None:
    try:
        return kernel._backward
    except Error:  # It is denied, which matters only to a backward pass.
        return None


def _symbol_of(kernel: Kernel, backward: Kernel | None) -> str:
    """It changes with what a compiler's cache, or an exported program, relies on."""

    def contract(some: Kernel | None) -> list[str]:
        passed = _schema.passed(some) if some else []
        return ["".join(p.spelling.split()) + p.types[0] for p in passed]

    source = kernel._source and (kernel._source.digest or kernel._source.arguments)
    facts = kernel.name, contract(kernel), kernel._size_rules, kernel.saved, contract(backward)
    digest = hashlib.sha256(repr((facts, source)).encode()).hexdigest()[:8]
    return re.sub(r"\W|^(?=\d)", "_", f"{kernel.name}_{digest}")


def _check_can_be_an_op(kernel: Kernel, backward: Kernel | None) -> None:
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


class OpTable:
    """One framework's ops. Its programs refer to them by symbol, so each lasts for good."""

    def __init__(self, make: Callable[[Interface, Backward | None], Any]) -> None:
        self._make = make
        self._lock = threading.RLock()
        self._by_stem: dict[str, list[Any]] = {}
        self.interfaces: dict[str, Interface] = {}

    def find(self, kernel: str | Kernel) -> Any:
        if isinstance(kernel, str):
            kernel = _default.default_runtime().kernel(kernel)
        if not isinstance(kernel, Kernel):
            raise WrongType(Code.bad_argument, f"op takes a name or a Kernel, not {kernel!r:.80}")
        backward = _backward_of(kernel)
        stem = _symbol_of(kernel, backward)
        with self._lock:
            namesakes = self._by_stem.setdefault(stem, [])
            for known in namesakes:
                if known.kernel._is_same(kernel):
                    return known
            _check_can_be_an_op(kernel, backward)
            symbol = f"{stem}_{len(namesakes) + 1}" if namesakes else stem
            interface = self.interfaces[symbol] = Interface(kernel, symbol)
            namesakes.append(
                self._make(interface, Backward(interface, backward) if backward else None)
            )
            return namesakes[-1]
