"""Call GPU kernels by name, with every call checked.

>>> import kerndock, numpy as np
>>> x, y = np.float32([1, 2, 3]), np.float32([10, 20, 30])
>>> kerndock.Runtime().dispatch("saxpy", 2.0, x, y)
array([12., 24., 36.], dtype=float32)
"""

import importlib
from pathlib import Path
from typing import Any

from kerndock import _copying, _native
from kerndock._config import Config, KernelOverride
from kerndock._default import default_runtime
from kerndock._errors import Code, Error
from kerndock._native import Buffer, Event, Graph, Kernel, Launch, Runtime, Stream
from kerndock._placeholder import Placeholder
from kerndock._reports import Health, KernelStats, MemoryStats, ReloadReport, WorkerReport
from kerndock._schema import KernelInfo, Parameter, Plugin
from kerndock._tuning import Trial, TuneOptions, TuneReport

__all__ = [
    "Buffer",
    "Code",
    "Config",
    "Error",
    "Event",
    "Graph",
    "Health",
    "Kernel",
    "KernelInfo",
    "KernelOverride",
    "KernelStats",
    "Launch",
    "MemoryStats",
    "Parameter",
    "Placeholder",
    "Plugin",
    "ReloadReport",
    "Runtime",
    "Stream",
    "Trial",
    "TuneOptions",
    "TuneReport",
    "WorkerReport",
    "default_runtime",
    "prefix",
]

__version__ = _native.version

_copying.install()


def prefix() -> Path:
    """The install inside this package, with the SDK, for CMAKE_PREFIX_PATH."""
    return Path(_native.__file__).parent


def __getattr__(name: str) -> Any:
    """Each of these imports a library, so it is imported only when it is used."""
    if name in ("torch", "jax", "triton"):
        return importlib.import_module(f"kerndock.{name}")
    if name == "PinnedArray":
        return importlib.import_module("kerndock._pinned").PinnedArray
    raise AttributeError(f"module 'kerndock' has no attribute {name!r}")
