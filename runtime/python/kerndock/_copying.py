"""Copying and pickling the package's objects, and a Buffer's elements for NumPy."""

import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from kerndock._errors import Code, WrongType
from kerndock._native import Buffer, Event, Graph, Kernel, Launch, Runtime, Stream
from kerndock._origin import Remade, Source

_Reduced = tuple[Any, ...]

_STARTS_AFRESH = "the copy starts afresh, without any state that calls have built up"


def _itself(handle: object, memo: object = None) -> object:
    return handle


def _refuse(why: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise WrongType(Code.bad_argument, why)

    return refuse


def _remake_runtime(remade: Remade, kind: type[Runtime]) -> Runtime:
    return remade.runtime if kind is Runtime else remade.runtime._as(kind)


def _reduce_runtime(runtime: Runtime) -> _Reduced:
    return _remake_runtime, (runtime._origin, type(runtime)), getattr(runtime, "__dict__", None)


def _warn_of_state(kernel: Kernel, what: str) -> None:
    warnings.warn(f"{kernel.name}: {what}", RuntimeWarning, stacklevel=4)


def _copy_kernel(kernel: Kernel, memo: object) -> Kernel:
    """State can't be read, so only an instance that has never been called is copied exactly."""
    if not kernel._is_instance:
        if kernel.has_state:
            _warn_of_state(kernel, "the copies share its state; use kernel.instance()")
        return kernel
    if kernel._was_called:
        _warn_of_state(kernel, _STARTS_AFRESH)
    return kernel.instance()


def _remake_kernel(remade: Remade, source: Source | None, name: str) -> Kernel:
    return remade.kernel(source, name)


def _remake_instance(remade: Remade, source: Source | None, name: str) -> Kernel:
    return remade.kernel(source, name).instance()


def _reduce_kernel(kernel: Kernel) -> _Reduced:
    if kernel._is_displaced and not kernel._source:
        raise WrongType(
            Code.bad_argument,
            f"this {kernel.name} can't be pickled, since another plugin has displaced its own and "
            "the name no longer leads to it; look it up again",
        )
    if kernel._was_called if kernel._is_instance else kernel.has_state:
        _warn_of_state(kernel, _STARTS_AFRESH)
    remake = _remake_instance if kernel._is_instance else _remake_kernel
    return remake, (kernel._origin, kernel._source, kernel.name)


def _remake_stream(runtime: Runtime, device: str, priority: int) -> Stream:
    return runtime.stream(device, priority)


def _reduce_stream(stream: Stream) -> _Reduced:
    if stream._priority is None:
        raise WrongType(Code.bad_argument, "an adopted Stream can't be pickled; adopt it again")
    return _remake_stream, (stream._runtime, stream.device, stream._priority)


def _reduce_launch(launch: Launch) -> _Reduced:
    return Launch, (launch.grid, launch.block, launch.shared)


def _form(buffer: Buffer) -> tuple[Any, ...]:
    return buffer.dtype, buffer.shape, buffer.strides, buffer.writable


def _in_form(flat: Buffer, form: tuple[Any, ...]) -> Buffer:
    dtype, shape, strides, writable = form
    view = flat.view(dtype).strided(shape, strides)
    return view if writable else view.read_only()


def _copy_buffer(buffer: Buffer, memo: object) -> Buffer:
    return _in_form(buffer._runtime.stream(buffer.device).copy(buffer._flat), _form(buffer))


def _remake_buffer(runtime: Runtime, device: str, data: object, form: tuple[Any, ...]) -> Buffer:
    return _in_form(runtime.stream(device).upload(data), form)


def _reduce_buffer(buffer: Buffer) -> _Reduced:
    data = buffer._runtime.stream(buffer.device).download(buffer._flat.view("u8"))
    return _remake_buffer, (buffer._runtime, buffer.device, data, _form(buffer))


def to_numpy(buffer: Buffer, dtype: Any, copy: bool | None) -> object:
    if copy is not None and not copy:
        raise ValueError("a Buffer is copied to become an array; from_dlpack shares its memory")
    import numpy

    flat = buffer._runtime.stream(buffer.device).download(buffer._flat)
    strides = tuple(stride * flat.strides[0] for stride in buffer.strides) + flat.strides[1:]
    view = numpy.ndarray(buffer.shape + flat.shape[1:], flat.dtype, flat.view("u1"), 0, strides)
    return numpy.asarray(view, dtype, order="C")


def install() -> None:
    """Copies share a handle, but a deep copy of a Buffer or an instance has memory of its own."""
    graph = _refuse("a copy of a Graph would use the same memory; record another one")
    methods: list[tuple[type, Callable[..., object], Callable[..., object]]] = [
        (Runtime, _itself, _reduce_runtime),
        (Kernel, _copy_kernel, _reduce_kernel),
        (Stream, _itself, _reduce_stream),
        (Launch, _itself, _reduce_launch),
        (Buffer, _copy_buffer, _reduce_buffer),
        (Event, _itself, _refuse("an Event can't be pickled")),
        (Graph, graph, graph),
    ]
    for kind, deep_copy, reduce in methods:
        for name, method in ("copy", _itself), ("deepcopy", deep_copy), ("reduce", reduce):
            setattr(kind, f"__{name}__", method)
