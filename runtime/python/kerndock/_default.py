"""The runtime that a bare name means."""

import functools

from kerndock._native import Runtime


@functools.cache
def default_runtime() -> Runtime:
    """The process's own runtime, which is made from the environment when it is first needed."""
    return Runtime()
