"""What a runtime was made from and has been given since: enough to make it again."""

import contextlib
import functools
import hashlib
import os
import warnings
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kerndock import _config
from kerndock._default import default_runtime, is_default
from kerndock._errors import Code, Error
from kerndock._native import Kernel, Runtime

# The last value of each global that the host has set, by its device and its full name.
Globals = dict[tuple[str, str], bytes]


def _plugin_of(full_name: str) -> str:
    return full_name.partition(".")[0]


@dataclass(eq=False)
class Source:
    """One call of `add_source` or `add_file`. Its kernels keep it alive."""

    method: str
    arguments: tuple[object, ...]
    digest: bytes | None = None
    globals: Globals = field(default_factory=dict)
    plugin: str = ""

    def is_like(self, other: "Source") -> bool:
        return (self.arguments, self.digest) == (other.arguments, other.digest)

    def digest_now(self) -> bytes | None:
        """That of the file, if there is one."""
        if isinstance(file := self.arguments[0], Path):
            with contextlib.suppress(OSError):
                return hashlib.sha256(file.read_bytes()).digest()
        return None

    def has_changed(self) -> bool:
        return self.digest != self.digest_now()

    def describe_change(self) -> str:
        return f"{self.arguments[0]} has changed or gone since add_file"


class Origin:
    """It is pickled for all of the runtime's objects, and comes back as a `Remade`."""

    def __init__(self, config: object, settings: dict[str, Any]) -> None:
        self.config = _config.combine(config, settings)
        self._folder = ""
        with contextlib.suppress(FileNotFoundError):
            self._folder = os.getcwd()
        self._paths: dict[Path, None] = {}  # In the order that they were added.
        self._globals: Globals = {}
        self._latest: dict[str, Source] = {}
        self._replaced: weakref.WeakSet[Source] = weakref.WeakSet()

    def installed_folders(self, afresh: bool) -> Sequence[str]:
        """They are no part of the config, so that a pickle's are those of whoever loads it."""
        if not self.config.installed_plugins:
            return ()
        from kerndock import _installed  # What that imports is slow to load.

        return _installed.folders(afresh)

    def note_path(self, path: Path) -> None:
        self._paths[path] = None

    def source_of(self, full_name: str) -> Source | None:
        return self._latest.get(_plugin_of(full_name))

    def note_source(self, full_name: str, method: str, *arguments: object) -> None:
        """`full_name` is that of any of its kernels."""
        if replaced := self.source_of(full_name):
            self._replaced.add(replaced)
        plugin = _plugin_of(full_name)
        source = self._latest[plugin] = Source(method, arguments, plugin=plugin)
        source.digest = source.digest_now()

    def globals_of(self, full_name: str) -> Globals:
        source = self.source_of(full_name)
        return source.globals if source else self._globals

    def note_global(self, device: str, full_name: str, value: bytes) -> None:
        self.globals_of(full_name)[device, full_name] = value

    def anchored_config(self) -> _config.Config:
        return _config.anchored(self.config, self._folder)

    def __reduce__(self) -> tuple[type["Remade"], tuple[object, ...]]:
        given = self._globals, [*self._replaced], [*self._latest.values()], [*self._paths]
        if is_default(self):
            return Rejoined, (default_runtime().device, *given)
        return Remade, (self.anchored_config(), *given)


@contextlib.contextmanager
def _left_out_if_refused(what: object) -> Iterator[None]:
    try:
        yield
    except Error as error:
        warnings.warn(f"{what} is left out: {error}", stacklevel=2)


class Remade:
    """A new runtime, and every version of its kernels. It lasts only as long as the unpickling."""

    def __init__(
        self,
        config: _config.Config,
        values: Globals,
        replaced: list[Source],
        latest: list[Source],
        paths: Sequence[Path] = (),
    ) -> None:
        self._start(Runtime(config), paths)
        # A kernel with no source never means one that a source brings.
        self._note(None, self.runtime.kernels() if latest else [], values)
        for source in replaced + latest:
            self._add(source, source in latest)

    def kernel(self, source: Source | None, name: str) -> Kernel:
        if source and source.has_changed():
            raise Error(Code.not_found, f"can't unpickle {name}: {source.describe_change()}")
        return self._kernels.get((source, name)) or self.runtime.kernel(name)

    def _start(self, runtime: Runtime, paths: Sequence[Path]) -> None:
        self.runtime = runtime
        self._kernels: dict[tuple[Source | None, str], Kernel] = {}
        for path in paths:
            with _left_out_if_refused("an added path"):
                runtime.add_path(path)

    def _add(self, source: Source, is_latest: bool) -> None:
        if not source.has_changed():
            added = getattr(self.runtime, source.method)(*source.arguments)
            self._note(source, added if isinstance(added, list) else [added], source.globals)
        elif is_latest:
            warnings.warn(f"{source.describe_change()}, and is left out", stacklevel=2)

    def _note(self, source: Source | None, kernels: list[Kernel], values: Globals) -> None:
        self._kernels |= {(source, kernel.name): kernel for kernel in kernels}
        for (device, name), value in values.items():
            stream = self.runtime.stream(device)
            stream._set_global_bytes(name, value)
            stream.synchronize()


class Rejoined(Remade):
    """This process's default runtime, given what the pickled one had been.

    No source or global that it has already is changed. A kernel that needs another source or
    another value comes from a new runtime.
    """

    def __init__(
        self,
        device: str,
        values: Globals,
        replaced: list[Source],
        latest: list[Source],
        paths: Sequence[Path],
    ) -> None:
        self._start(default_runtime(), paths)
        self._here = self.runtime._origin
        self._differing: set[str] = set()
        for each in values, *(source.globals for source in replaced + latest):
            for key in [key for key in each if key[0] == device]:
                each[self.runtime.device, key[1]] = each.pop(key)
        self._apart = functools.cache(
            functools.partial(Remade, self._here.anchored_config(), values, replaced, latest, paths)
        )
        for plugin in sorted({_plugin_of(name) for _, name in values}):
            own = {key: value for key, value in values.items() if _plugin_of(key[1]) == plugin}
            self._share(plugin, None, own)
        known = {source.plugin for source in latest if self._here.source_of(source.plugin)}
        for source in replaced + latest:
            if source.plugin not in known:
                with _left_out_if_refused(source.plugin):
                    self._add(source, source in latest)
            elif source in latest:
                self._share(source.plugin, source, source.globals)

    def kernel(self, source: Source | None, name: str) -> Kernel:
        if (
            not source
            and not self._here.source_of(name)
            and _plugin_of(name) not in self._differing
        ):
            return self.runtime.kernel(name)
        return self._kernels.get((source, name)) or self._apart().kernel(source, name)

    def _share(self, plugin: str, source: Source | None, values: Globals) -> None:
        """Takes the plugin that has that name here, if it is the same."""
        ours, set_here = self._here.source_of(plugin), self._here.globals_of(plugin)
        is_same = ours.is_like(source) if ours and source else ours is source
        if not is_same or any(set_here.get(key, value) != value for key, value in values.items()):
            self._differing.add(plugin)
            warnings.warn(
                f"the default runtime keeps its own {plugin}, whose source or globals are not the "
                "pickle's; the pickle's kernels of it get a new runtime",
                stacklevel=2,
            )
            return
        kernels = [each for each in self.runtime.kernels() if each._source is ours] if ours else []
        with _left_out_if_refused(f"a global of {plugin}"):
            self._note(source, kernels, {k: v for k, v in values.items() if k not in set_here})
