"""Pinned host memory, as a NumPy array that can also be had as a Buffer."""

from typing import Any, SupportsIndex

import numpy

from kerndock import _dtypes
from kerndock._errors import Code, Error
from kerndock._native import Buffer


class _Memory:
    """The base of every array on one allocation, which it keeps alive."""

    def __init__(self, buffer: Buffer) -> None:
        self.bytes = buffer.reshape(buffer.size).view("u8")
        self.__array_interface__ = {
            "version": 3,
            "shape": self.bytes.shape,
            "typestr": "|u1",
            "data": (self.bytes.data, False),
        }


class PinnedArray(numpy.ndarray[Any, numpy.dtype[Any]]):
    """From `Stream.allocate_pinned`. Its views are pinned too, and its copies are not."""

    __module__ = "kerndock"

    @property
    def buffer(self) -> Buffer:
        """The same elements as the device sees them, for a call that is queued or recorded.

        The host must then leave them alone until that work is done.
        """
        memory: Any = self
        while isinstance(memory, numpy.ndarray):
            memory = memory.base
        if not isinstance(memory, _Memory):
            raise Error(Code.bad_argument, "a copy of a pinned array is not pinned")
        start = self.ctypes.data - memory.bytes.data if self.size else 0
        strides = [step if n > 1 else 0 for n, step in zip(self.shape, self.strides, strict=True)]
        if any(step < 0 or step % self.itemsize for step in (start, *strides)):
            message = f"no Buffer has strides of {self.strides} bytes, from byte {start} on"
            raise Error(Code.bad_argument, message)
        count = (memory.bytes.size - start) // self.itemsize
        rest = memory.bytes.slice(start, count * self.itemsize).view(self.dtype)
        if self.flags.c_contiguous:
            view = rest.slice(0, self.size).reshape(self.shape)
        else:
            view = rest.strided(self.shape, [step // self.itemsize for step in strides])
        return view if self.flags.writeable else view.read_only()

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from one is an ordinary array or number."""
        if isinstance(array, PinnedArray):  # It was given as the output, as by +=.
            return array
        return array[()] if array.ndim == 0 else array

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return numpy.asarray(self).__reduce_ex__(protocol)


def array_on(buffer: Buffer) -> PinnedArray:
    """A vector's lanes, and a struct's bytes, are one more dimension."""
    name, lanes = _dtypes.split(buffer.dtype)
    flat = numpy.asarray(_Memory(buffer)).view(_dtypes.for_numpy(name))
    array: PinnedArray = flat.reshape(buffer.shape + lanes).view(PinnedArray)
    return array
