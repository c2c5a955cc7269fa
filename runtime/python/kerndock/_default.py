"""The runtime that a bare name means."""

import os
import threading

from kerndock._native import Runtime

_runtime: Runtime | None = None
_making = threading.RLock()


def default_runtime() -> Runtime:
    """The process's own runtime, which is made from the environment when it is first needed.

    A forked child keeps its parent's.
    """
    global _runtime
    if _runtime is None:
        with _making:
            made = _runtime or Runtime()
            _runtime = _runtime or made  # A signal's handler may have asked meanwhile.
    return _runtime


def is_default(origin: object) -> bool:
    """Whether that is the default runtime's `_origin`. It makes no runtime."""
    return _runtime is not None and _runtime._origin is origin


def _forget_other_threads() -> None:
    global _making
    _making = threading.RLock()


os.register_at_fork(after_in_child=_forget_other_threads)
