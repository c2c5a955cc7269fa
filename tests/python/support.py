import contextlib

import numpy as np
import pytest

import kerndock


def floats(*values):
    return np.array(values, np.float32)


@contextlib.contextmanager
def refused(code, *parts):
    """The block raises a kerndock.Error with that code, whose message holds each part."""
    with pytest.raises(kerndock.Error) as caught:
        yield
    assert caught.value.code.name == code, caught.value
    for part in parts:
        assert part in str(caught.value)


class OnlyDlpack:
    """An array of a library that Kerndock has never heard of."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()
