"""Export a compiled Triton kernel as a plugin, which then runs with no Python and no Triton."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from kerndock import _plugin_folder
from kerndock._errors import Code, Error, WrongType
from kerndock._schema import KernelInfo, Parameter
from kerndock._triton_kernel import Argument, TritonKernel

__all__ = ["export"]

_KEYS = ("doc", "require", "args", "backward", "saved", "implements", "meta", "check", "private")
# A launch is held to these, and so are the steps around one.
_MEMORY_KEYS = ("in_place", "may_overlap", "barrier")
_NAME = re.compile(r"\b[A-Za-z_][\w.]*\b(?![.(])")  # Not a function's.
_PASSED = ("scalar", "in", "out", "inout")


def export(
    compiled: object,
    folder: str | os.PathLike[str],
    params: Sequence[str],
    grid: str | int | Sequence[str | int],
    *,
    name: str | None = None,
    plugin: str | None = None,
    replace: bool = False,
    **keys: object,
) -> KernelInfo:
    """Adds a kernel to the plugin in `folder`, which is made if need be, and describes it.

    `compiled` is what `kernel[grid](...)`, `kernel.warmup(...)` or `triton.compile(...)` returns.
    `params` spell its arguments as a manifest does, by Triton's names and in any order, and `grid`
    has an expression for each of Triton's axes. Both may use its integer constexprs.

    The kernel is called `name`, by default as in Triton; and the plugin `plugin`, by default as
    the folder is. An earlier export with that name is an error, unless it is the same or `replace`
    is set. `keys` are more of the kernel's table, such as `doc`, `require` and `backward`.
    """
    kernel = TritonKernel(compiled)
    name = kernel.entry if name is None else name
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        _refuse(f"{name!r:.128} can't name a kernel: use letters, digits and underscores")
    if not isinstance(folder, str | os.PathLike):
        raise WrongType(Code.bad_argument, f"folder must be a path, but is {folder!r:.80}")
    for key in keys.keys() - {*_KEYS, *_MEMORY_KEYS}:
        _refuse(f"export takes no key {key}; it takes {', '.join(_KEYS + _MEMORY_KEYS)}")
    axes = [str(axis) for axis in _listed(grid, "grid", (str, int))]
    if not 1 <= len(axes) <= 3:
        _refuse(f"grid has from 1 to 3 axes, not {len(axes)}")

    files = _plugin_folder.name_images(name, kernel.images)
    schema = _Schema(kernel, name, _listed(params, "params", (str,)), axes)
    tables = schema.tables([*files], keys)
    try:
        return _plugin_folder.add_kernel(Path(folder), plugin, name, tables, files, replace)
    except OSError as error:
        raise Error(Code.io, f"can't export to {os.fspath(folder)}: {error}") from None


def _refuse(why: str) -> NoReturn:
    raise Error(Code.bad_argument, why)


def _listed(given: object, what: str, kinds: tuple[type, ...]) -> list[Any]:
    items = list(given) if isinstance(given, list | tuple) else [given]
    for item in items:
        if not isinstance(item, kinds):
            message = f"{what} is spelled as in a manifest, with strings, but has {item!r:.80}"
            raise WrongType(Code.bad_argument, message)
    return items


def _names_in(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in _NAME.findall(text)}


def _with_values(expression: str, values: Mapping[str, object]) -> str:
    def spell(found: re.Match[str]) -> str:
        value = str(values.get(found[0], found[0]))
        return value if value.isdigit() or value == found[0] else f"({value})"

    return _NAME.sub(spell, expression)


def _split(spelling: str) -> tuple[str, str]:
    """A parameter up to its name, and then its extents or its formula."""
    head = re.split(r"[\[=]", spelling)[0]
    return head, spelling[len(head) :]


class _Schema:
    """The user's `params`, matched with what Triton compiled."""

    def __init__(self, kernel: TritonKernel, name: str, params: list[str], grid: list[str]) -> None:
        self.kernel, self.name, self.grid = kernel, name, grid
        self.integers = {
            name: constant.integer
            for name, constant in kernel.constants.items()
            if constant.integer is not None
        }
        heads, tails = ([_split(param)[part] for param in params] for part in (0, 1))
        # The runtime reads them, with a stand-in for each constant that they use and don't list.
        stand_ins = sorted(self.integers.keys() & _names_in(tails) - _names_in(heads))
        spellings = params + [f"i64 {name}" for name in stand_ins]
        read = _plugin_folder.describe(name, {"source": "code.ptx", "params": spellings})
        self.params = read.parameters[: len(params)]
        self.extents = read.extents
        self.matches = self._match()
        self.listed = [p.name for p in self.params if p.name in kernel.constants]
        self._check_nothing_is_ignored(_names_in(params))

    def _refuse(self, why: str) -> NoReturn:
        _refuse(f"{self.kernel.entry}: {why}")

    def _match(self) -> dict[str, Argument]:
        """Each of the function's arguments, in its order, by the name that `params` has for it."""
        kernel = self.kernel
        given = {p.name for p in self.params}
        taken = {argument.name for argument in kernel.arguments} | kernel.constants.keys()
        matches = {}
        for argument in kernel.arguments:
            short = argument.name.removesuffix("_ptr")
            is_short = argument.name not in given and short in given - taken
            matches[short if is_short else argument.name] = argument
        for p in self.params:
            if p.name in matches:
                self._check_argument(p, matches[p.name])
            elif p.name in kernel.constants:
                self._check_constant(p, p.name)
            elif f"{p.name}_ptr" in kernel.constants:
                self._check_constant(p, f"{p.name}_ptr")
            else:
                self._refuse(f"it has no argument called {p.name}; it takes {', '.join(matches)}")
        if missing := [name for name in matches if name not in given]:
            self._refuse(f"params lacks {', '.join(missing)}")
        return matches

    def _check_argument(self, p: Parameter, argument: Argument) -> None:
        if p.texture or p.tensor_map:
            self._refuse(f"{p.name} is '{p.spelling}', but Triton takes a plain pointer")
        is_null = p.spelling.split()[0] == "null"
        is_pointer = is_null or p.role not in ("scalar", "computed")
        if is_pointer != argument.is_pointer or not (is_null or p.types[0] == argument.type):
            compiled = ("a buffer of " if argument.is_pointer else "a scalar ") + argument.type
            hint = ""
            if not is_pointer and (argument.type, p.types[0]) == ("i32", "i64"):
                hint = ", as its value fitted that; annotate it as tl.int64 for more"
            self._refuse(f"{p.name} is '{p.spelling}', but was compiled as {compiled}{hint}")

    def _check_constant(self, p: Parameter, name: str) -> None:
        is_integer = re.fullmatch(r"[iu]\d+|bool", p.types[0]) and p.role in ("scalar", "computed")
        if p.name not in self.integers or not is_integer:
            value = self.kernel.constants[name].value
            self._refuse(
                f"{name} was compiled in as {value!r:.80}, so it can't be '{p.spelling}'; "
                "leave it out of params"
            )

    def _check_nothing_is_ignored(self, named: set[str]) -> None:
        """A stride or a size that reaches nothing may be another name for a folded one."""
        constants = self.kernel.constants
        folded = [name for name in self.integers if constants[name].is_folded and name not in named]
        formulas = [_split(p.spelling)[1] for p in self.params if p.role == "computed"]
        unused = [extent for extent in self.extents if extent not in _names_in(formulas)]
        if folded and unused:
            self._refuse(
                f"{folded[0]} was compiled in as {self.integers[folded[0]]}, and the code is never "
                f"given {unused[0]}; if they are one, use Triton's name, and otherwise list "
                f"'i32 {folded[0]} = {self.integers[folded[0]]}'"
            )

    def _is_callers(self, constant: str) -> bool:
        """Whether a call gives a value for a constant, or a buffer's shape does."""
        # An output's constexpr extent must be a number, for the output to be left out.
        is_folded = self.kernel.constants[constant].is_folded
        return constant in self.listed or any(
            constant in p.extents and (is_folded or (p.role != "out" and not p.optional))
            for p in self.params
            if p.role in _PASSED
        )

    def _spell(self, p: Parameter, values: Mapping[str, object]) -> str:
        head, tail = _split(p.spelling)
        argument = self.matches.get(p.name)
        if argument and argument.divisor > 1 and p.role not in ("scalar", "computed"):
            asked = map(int, re.findall(r"align\s*\(\s*(\d+)\s*\)", head))
            direction, rest = re.sub(r"align\s*\(\s*\d+\s*\)\s*", "", head).split(maxsplit=1)
            head = f"{direction} align({max([argument.divisor, *asked])}) {rest}"
        return head + _with_values(tail, values)

    def _geometry(self) -> dict[str, object]:
        """As Triton's programs see it."""
        grid = [_with_values(axis, self.integers) for axis in self.grid] + ["1", "1"]
        return {
            **{f"grid.{axis}": size for axis, size in zip("xyz", grid, strict=False)},
            **{"block.x": self.kernel.block, "block.y": 1, "block.z": 1},
        }

    def _launch(self, source: list[str], values: Mapping[str, object]) -> dict[str, Any]:
        kernel = self.kernel
        by_name = {p.name: p for p in self.params}
        grid = [_with_values(axis, self.integers) for axis in self.grid]
        table = {
            "source": source,
            "entry": kernel.entry,
            "params": [self._spell(by_name[name], values) for name in self.matches] + kernel.hidden,
            "grid": grid,
            "block": kernel.block,
            "shared": kernel.shared,
        }
        if kernel.cluster != [1, 1, 1]:
            axes = zip([*grid, "1", "1"], kernel.cluster, strict=False)
            table["grid"] = [axis if n == 1 else f"({axis}) * {n}" for axis, n in axes]
            table["cluster"] = kernel.cluster
        if kernel.cooperative:
            table["cooperative"] = True
        return table

    def tables(self, source: list[str], keys: dict[str, Any]) -> _plugin_folder.Tables:
        """One table if a call's arguments are the function's own; or else a step to that."""
        everything = {**self.integers, **self._geometry()}
        checked = {name: value for name, value in self.integers.items() if self._is_callers(name)}
        values = {name: value for name, value in everything.items() if name not in checked}
        require = [f"{name} == {value}" for name, value in checked.items()]
        for name, argument in self.matches.items():
            if argument.divisor > 1 and not argument.is_pointer and argument.type[0] in "iu":
                require.append(f"{name} % {argument.divisor} == 0")
        for condition in _listed(keys.get("require", []), "require", (str,)):
            require.append(_with_values(condition, values))
        keys = {**keys, "require": require}

        if [p.name for p in self.params] == [*self.matches]:
            return {self.name: self._launch(source, values) | keys}
        inner = f"{self.name}_launch"
        # The launch alone allocates and clears memory.
        outer = [p for p in self.params if p.role not in ("scratch", "state")]
        passed = [p.name for p in outer if p.role in _PASSED and p.name in self.matches]
        # One that only an optional buffer has may stay unknown.
        known = _names_in(_split(p.spelling)[1] for p in outer if not p.optional)
        passed += [extent for extent in self.extents if extent in known]
        arguments = ", ".join(f"{name}={name}" for name in passed)
        return {
            self.name: {
                "params": [re.sub(r"\bzeroed\s+(?=\w)", "", self._spell(p, values)) for p in outer],
                "steps": [f"{inner}({arguments})"],
                **keys,
            },
            inner: {
                "private": True,
                **self._launch(source, everything),
                **{key: keys[key] for key in _MEMORY_KEYS if key in keys},
            },
        }
