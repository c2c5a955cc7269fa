"""What a runtime is made from."""

import dataclasses
import difflib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kerndock import _native
from kerndock._errors import Code, Error

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class KernelOverride:
    """A block for calls that give none. `arch` is "sm_90" or "cpu", or empty for every device."""

    kernel: str
    block: int | Sequence[int]
    arch: str = ""


@dataclass(kw_only=True, slots=True)
class Config:
    """The settings of a deployment file, under the names that the C++ API gives them."""

    device: str = "auto"
    plugin_paths: list[StrPath] = field(default_factory=list)
    bundled_plugins: bool = True
    installed_plugins: bool = True
    installed_paths: list[StrPath] = field(default_factory=list)  # Beside those that are found.
    preload: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    lock_file: StrPath | None = None
    trust: list[StrPath] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    allow_world_writable: bool = False
    isolate: list[str] = field(default_factory=list)
    timeout: float | None = None  # In seconds.
    spare_workers: int = 0
    exact_blame: bool = True
    tuning_file: StrPath | None = None
    aliases: dict[str, str] = field(default_factory=dict)
    pipelines: str = ""  # TOML text, with [pipelines.NAME] tables.
    overrides: list[KernelOverride] = field(default_factory=list)
    memory_limit: int = 0
    jit: bool = True
    optimize_graphs: bool = True
    cache_folder: StrPath | None = None
    cache_limit: int = 1 << 30
    log_level: str = "warn"
    log_file: StrPath | None = None
    log_sink: Callable[[str, str], object] | None = None
    trace_file: StrPath | None = None
    shapes_file: StrPath | None = None
    stats: bool = False
    synchronous: bool = False
    origins: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def __setstate__(self, state: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
        """A pickle from an earlier release lacks the later fields."""
        Config.__init__(self)
        for name, value in ((state[0] or {}) | state[1]).items():
            setattr(self, name, value)

    @staticmethod
    def from_environment() -> "Config":
        """The defaults, then the file that KERNDOCK_CONFIG names, then the other variables."""
        return Config(**_native.load_config(None))

    @staticmethod
    def from_file(path: StrPath) -> "Config":
        """The same, with this deployment file."""
        return Config(**_native.load_config(path))


def combine(config: object, settings: dict[str, Any]) -> Config:
    """What `Runtime(config, **settings)` is made from."""
    if config is None:
        config = Config.from_environment()
    if not isinstance(config, Config):
        raise Error(
            Code.bad_config,
            f"{config!r} is not a Config; pass device=..., or Config.from_file(path)",
        )
    names = [known.name for known in dataclasses.fields(Config)]
    for name in settings:
        if name not in names:
            near = difflib.get_close_matches(name, names, n=1, cutoff=0.7)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise Error(Code.bad_config, f"there is no setting '{name}'{hint}")
    combined = dataclasses.replace(config, **settings)
    for name in names:  # The runtime keeps it, and the caller may change the lists later.
        if isinstance(value := getattr(combined, name), list | dict):
            setattr(combined, name, value.copy())
    return combined


def anchored(config: Config, folder: str) -> Config:
    """The same, with its relative paths starting at `folder`."""

    def anchor(path: StrPath) -> StrPath:
        return path if not path or os.path.isabs(path) else os.path.join(folder, os.fsdecode(path))

    moved = dataclasses.replace(config, plugin_paths=[*map(anchor, config.plugin_paths)])
    moved.installed_paths = [*map(anchor, config.installed_paths)]
    moved.trust = [*map(anchor, config.trust)]
    for name in "lock_file", "cache_folder", "log_file", "trace_file", "tuning_file", "shapes_file":
        setattr(moved, name, anchor(getattr(config, name)))
    return moved
