"""What differs between array libraries. None is imported until one of its arrays is passed."""

import operator
import sys
from typing import Any

from kerndock import _dtypes, _tracing, _values
from kerndock._errors import Code, Error, WrongType


class Library:
    """Any library that speaks DLPack."""

    by_dlpack = True
    is_immutable = False
    has_streams = False
    makes_arrays = False
    always_checks = False

    def current_stream(self, gpu: int) -> int:
        """DLPack has an array be ready on the default stream, where no other is named."""
        return 0

    def check(self, array: Any) -> None:
        """Raises if the array's memory doesn't hold its values."""

    def quick_check(self) -> object:
        """A function that says whether a real array is negated as it is read, or None."""
        return None

    def write_noter(self, is_recent: bool) -> object:
        """A function to call with a tuple of arrays that have been written, or None.

        The library `is_recent` if it has DLPack's exchange API.
        """
        return None

    def watchers(self) -> list[object]:
        """Quick functions, of which one returns True if `check_is_not_traced` may raise."""
        return []

    def check_is_not_traced(self, kernel: str) -> None:
        """Raises if the library is recording what is done to real arrays."""

    def export(self, array: Any) -> object:
        """A DLPack capsule. A library with streams must order nothing for it."""
        try:
            return array.__dlpack__(max_version=(1, 0))
        except TypeError:
            return array.__dlpack__()

    def quick_maker(self, spelling: str) -> tuple[object, object] | None:
        """A function of `(shape, strides, dtype)` for the current GPU, and the dtype to give it."""
        return None

    def is_capturing(self) -> bool:
        """Whether the library, if it is loaded, is capturing this thread's current stream."""
        return False

    def make(self, like: Any, spelling: str, shape: tuple[int, ...]) -> object:
        """A new array on the device of `like`."""
        dtype, lanes = _dtypes.split(spelling)
        return self._empty(like, dtype, shape + lanes)

    def _empty(self, like: Any, dtype: str, shape: tuple[int, ...]) -> object:
        import numpy

        return numpy.empty(shape, _dtypes.for_numpy(dtype))


class NumPy(Library):
    # The buffer protocol says all that DLPack does, and also covers structs, and read-only arrays
    # before NumPy 2.1.
    by_dlpack = False


class Masked(NumPy):
    always_checks = True

    def check(self, array: Any) -> None:
        _values.check_has_no_gaps(array)


class PyTorch(Library):
    has_streams = True
    makes_arrays = True

    def current_stream(self, gpu: int) -> int:
        import torch

        return int(torch.cuda.current_stream(gpu).cuda_stream)

    def check(self, array: Any) -> None:
        if array.is_conj() or array.is_neg():
            raise ValueError("it is a lazy view; call resolve_conj() and resolve_neg() on it first")
        if array.numel() and array.data_ptr() == array.storage_offset() * array.element_size():
            raise ValueError("it has a shape but no memory: it is fake, traced, wrapped or freed")

    def quick_check(self) -> object:
        return sys.modules["torch"].Tensor.is_neg

    def write_noter(self, is_recent: bool) -> object:
        return sys.modules["torch"]._C._increment_version if is_recent else self._note_writes

    def _note_writes(self, tensors: tuple[Any, ...]) -> None:
        increment = getattr(sys.modules["torch"].autograd.graph, "increment_version", None)
        for tensor in tensors:
            if increment and not tensor.is_inference():
                increment(tensor)

    def watchers(self) -> list[object]:
        return _tracing.torch_watchers()

    def check_is_not_traced(self, kernel: str) -> None:
        _tracing.check_torch_is_not_tracing(kernel)

    def export(self, array: Any) -> object:
        """`__dlpack__` would refuse a tensor on a GPU that isn't the current one."""
        import torch.utils.dlpack

        self.check(array)
        return torch.utils.dlpack.to_dlpack(array.detach())

    def quick_maker(self, spelling: str) -> tuple[object, object] | None:
        import torch

        # It is what torch.compile's own code allocates with, for half the cost of torch.empty.
        guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
        maker = getattr(guards, "_empty_strided_cuda", None)
        dtype, lanes = _dtypes.split(spelling)
        return (maker, getattr(torch, dtype)) if maker and not lanes else None

    def is_capturing(self) -> bool:
        cuda = sys.modules.get("torch.cuda")
        return cuda is not None and cuda.is_initialized() and cuda.is_current_stream_capturing()

    def _empty(self, like: Any, dtype: str, shape: tuple[int, ...]) -> object:
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))


class CuPy(Library):
    has_streams = True
    makes_arrays = True

    def current_stream(self, gpu: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def is_capturing(self) -> bool:
        cuda = sys.modules.get("cupy.cuda")
        stream = cuda.get_current_stream() if cuda else None
        return stream is not None and stream.ptr != 0 and stream.is_capturing()

    def _empty(self, like: Any, dtype: str, shape: tuple[int, ...]) -> object:
        import cupy

        if like.dtype.name != dtype:
            _dtypes.check_is_standard(dtype, "CuPy")
        with like.device:
            return cupy.empty(shape, like.dtype if like.dtype.name == dtype else dtype)


class Jax(Library):
    is_immutable = True
    makes_arrays = True

    def _empty(self, like: Any, dtype: str, shape: tuple[int, ...]) -> object:
        """The kernel fills it before anything else can have seen it."""
        import jax
        import jax.experimental

        # Otherwise JAX would quietly narrow a 64-bit type.
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            made = jax.numpy.zeros(shape, dtype, device=next(iter(like.devices())))
        if advice := _tracing.advice_for(made):
            raise Error(Code.unsupported, f"a call can't make its outputs here{advice}")
        return made


NUMPY = NumPy()
_MASKED = Masked()
_OTHER = Library()
_BY_PACKAGE = {"numpy": NUMPY, "torch": PyTorch(), "cupy": CuPy(), "jax": Jax()}


def library_of(array_type: type) -> Library:
    masked = sys.modules.get("numpy.ma")
    if masked and issubclass(array_type, masked.MaskedArray):
        return _MASKED
    packages = (base.__module__.partition(".")[0] for base in array_type.__mro__)
    return next((_BY_PACKAGE[name] for name in packages if name in _BY_PACKAGE), _OTHER)


def any_is_capturing() -> bool:
    return any(library.is_capturing() for library in _BY_PACKAGE.values())


def as_integers(array: Any) -> tuple[memoryview, str] | None:
    """The memory of an array or a scalar of one of the types of ml_dtypes, and that type."""
    dtype: Any = getattr(array, "dtype", None)
    if getattr(dtype, "type", type(None)).__module__.partition(".")[0] != "ml_dtypes":
        return None
    import numpy

    spelling = _dtypes.spell(dtype)
    if not _dtypes.is_known(spelling):
        raise ValueError(f"wrong dtype: no kernel takes {dtype}")
    return numpy.asarray(array).view(f"u{dtype.itemsize}").data, spelling


def read_cuda_interface(value: Any) -> tuple[object, ...] | None:
    """From `__cuda_array_interface__`: the address, whether it is read-only, the type, the shape,
    the strides in bytes or None, and the stream."""
    interface = getattr(value, "__cuda_array_interface__", None)
    if interface is None:
        return None
    import numpy

    if interface.get("mask") is not None:
        raise ValueError("it has a mask, which no kernel would see")
    dtype = numpy.dtype(interface["typestr"])
    if dtype.kind == "V":
        fields = numpy.dtype(interface.get("descr") or dtype)
        if fields.hasobject or not fields.isnative:
            raise ValueError(f"wrong dtype: no kernel takes {fields}")
    spelling = f"bytes<{dtype.itemsize}>" if dtype.kind == "V" else _dtypes.spell(dtype)
    address, is_read_only = interface["data"]
    shape, strides, stream = interface["shape"], interface.get("strides"), interface.get("stream")
    return address or 0, bool(is_read_only), spelling, shape, strides, stream or 0


def handle_of(stream: Any) -> int:
    """The cudaStream_t of another library's stream."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    try:
        return operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))
    except TypeError:
        raise WrongType(Code.bad_argument, f"{stream!r} is not a CUDA stream") from None


def gpu_of(stream: Any) -> int:
    """The GPU of PyTorch's or CuPy's stream. It is -1 where that isn't known."""
    return int(getattr(stream, "device_index", getattr(stream, "device_id", -1)))


def owner_of(handle: int) -> object:
    """What keeps a stream alive, where that is known. PyTorch's and JAX's own never end."""
    cupy = sys.modules.get("cupy")
    stream = cupy.cuda.get_current_stream() if cupy else None
    return stream if stream is not None and stream.ptr == handle else None
