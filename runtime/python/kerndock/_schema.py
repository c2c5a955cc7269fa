"""What manifests say of plugins and parameters, and a kernel's signature and help."""

import inspect
import keyword
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from kerndock._native import Kernel


@dataclass(frozen=True)
class Parameter:
    """One of a kernel's parameters. It has a type for each of the kernel's overloads."""

    name: str
    spelling: str
    role: Literal["scalar", "computed", "in", "out", "inout", "scratch", "state"]
    types: tuple[str, ...]
    extents: tuple[str, ...]
    optional: bool
    zeroed: bool
    inferable: bool
    # How the kernel is given it. A caller passes it as any other.
    texture: bool = False
    tensor_map: bool = False
    member: bool = False
    # What the kernel's `args` say of it.
    doc: str = ""
    default: float | tuple[float, ...] | None = None  # A number, even if it is one of `choices`.
    min: float | None = None
    max: float | None = None
    choices: dict[str, float] = field(default_factory=dict, hash=False)
    meta: dict[str, Any] = field(default_factory=dict, hash=False)
    by_name: bool = False  # A reload added it, so it is passed only by keyword.
    strided: bool = False  # The schema gives it a stride, so it may have gaps.


@dataclass(frozen=True, eq=False)
class KernelInfo:
    """What a `Kernel` tells of itself, with no runtime to call it on."""

    name: str
    doc: str
    implements: tuple[str, ...]
    meta: dict[str, Any]
    args: dict[str, dict[str, Any]]
    steps: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    extents: tuple[str, ...]
    overloads: tuple[dict[str, str], ...]
    backward: str | None = None
    saved: tuple[str, ...] = ()
    constants: dict[str, tuple[int, ...]] = field(default_factory=dict)


_Kernel = TypeVar("_Kernel", Kernel, KernelInfo)


@dataclass(frozen=True, eq=False)
class Plugin(Generic[_Kernel]):
    """A plugin that is on offer. `requires` has a range of versions for each plugin it needs."""

    name: str
    version: str
    path: str
    doc: str
    meta: dict[str, Any]
    requires: dict[str, str]
    kernels: tuple[_Kernel, ...]
    is_isolated: bool = False


def passed(kernel: Kernel) -> list[Parameter]:
    return [p for p in kernel.parameters if p.role not in ("computed", "scratch", "state")]


def _default(parameter: Parameter) -> object:
    if parameter.default is not None:
        return parameter.default
    if parameter.role == "out" and parameter.extents:
        return ... if parameter.optional else None
    return None if parameter.optional or parameter.inferable else inspect.Parameter.empty


def python_name(name: str, others: Container[str]) -> str:
    return f"{name}_" if keyword.iskeyword(name) and f"{name}_" not in others else name


def signature(kernel: Kernel) -> inspect.Signature:
    return _signature(kernel, passed(kernel))


def op_signature(kernel: Kernel) -> inspect.Signature:
    return _signature(kernel, [p for p in passed(kernel) if p.role != "out"])


def _signature(kernel: Kernel, taken: list[Parameter]) -> inspect.Signature:
    names = {p.name for p in passed(kernel)}

    def spell(name: str) -> str:
        return python_name(name, names)

    not_inferred = [p for p in taken if not p.inferable and not p.by_name]
    required = [p for p in not_inferred if _default(p) is inspect.Parameter.empty]
    # Python can't put a parameter with a default before one without.
    positional = not_inferred if not_inferred[: len(required)] == required else required
    kinds = inspect.Parameter
    return inspect.Signature(
        [kinds(spell(p.name), kinds.POSITIONAL_OR_KEYWORD, default=_default(p)) for p in positional]
        + [
            kinds(spell(p.name), kinds.KEYWORD_ONLY, default=_default(p))
            for p in taken
            if p not in positional
        ]
        + [kinds(spell(name), kinds.KEYWORD_ONLY, default=None) for name in kernel.extents]
    )


def _note(parameter: Parameter) -> str:
    notes = [" ".join(parameter.doc.split()).removesuffix(".")] if parameter.doc.strip() else []
    if len(set(parameter.types)) > 1:
        notes.append(" or ".join(dict.fromkeys(parameter.types)))
    if parameter.role == "out" and parameter.extents:
        notes.append("allocated and returned if left out")
    if parameter.texture:
        notes.append("may have gaps")
    if parameter.tensor_map:
        notes.append("rows must be a multiple of 16 bytes apart")
    if parameter.optional:
        notes.append("may be None")
    if parameter.inferable:
        notes.append("inferred if left out")
    if parameter.choices:
        notes.append(" or ".join(f"{name!r} ({n})" for name, n in parameter.choices.items()))
    for words, bound in ("at least", parameter.min), ("at most", parameter.max):
        if bound is not None:
            notes.append(f"{words} {bound}")
    return "; ".join(notes)


def describe(kernel: Kernel) -> str:
    shown = passed(kernel)
    width = max((len(p.spelling) for p in shown), default=0)
    rows = "\n".join(f"    {p.spelling:{width}}  {_note(p)}".rstrip() for p in shown)
    return "\n\n".join(filter(None, [f"{kernel.name}{signature(kernel)}", kernel.doc, rows]))
