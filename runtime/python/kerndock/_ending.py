"""Puts off the end of a runtime while a library captures a stream.

It unloads the plugins, whose destructors may wait for the whole device, as cuBLAS's does. That
would spoil the capture.
"""

import gc

from kerndock import _arrays

_waiting: list[object] = []


def _retry(phase: str, _: dict[str, int]) -> None:
    if phase == "stop" and not _arrays.any_is_capturing():
        gc.callbacks.remove(_retry)
        _waiting.clear()


def keep_if_capturing(runtime: object) -> None:
    """It is then dropped by the first collection after the capture."""
    if not _arrays.any_is_capturing():
        return
    if not _waiting:
        gc.callbacks.append(_retry)
    _waiting.append(runtime)
