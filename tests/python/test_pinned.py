"""Pinned host memory, as an array and as a Buffer."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

from support import capturing, floats, refused


@pytest.fixture
def pinned(stream):
    array = stream.allocate_pinned((2, 3), np.float32)
    array[:] = [[1, 2, 3], [4, 5, 6]]
    return array


def test_it_goes_wherever_an_array_does(stream, pinned):
    assert isinstance(pinned, np.ndarray)
    assert (pinned.shape, pinned.dtype) == ((2, 3), np.float32)
    buffer = stream.upload(pinned)
    pinned[:] = 0  # The upload has finished with it.
    assert stream.download(buffer, pinned) is pinned
    assert stream.dispatch("saxpy", 2, pinned[0], pinned[1]).tolist() == [6, 9, 12]


def test_copies_and_calls_on_it_are_queued_and_recorded(stream, pinned):
    x, result = stream.allocate(3, "f32"), stream.allocate_pinned(3, "f32")

    def step():
        stream.copy(pinned[0], x)
        stream.dispatch("saxpy", 2, x, pinned[1].buffer, x)
        stream.copy(x, result)

    step()
    stream.synchronize()
    assert result.tolist() == [6, 9, 12]
    graph = stream.record(step)
    pinned[0] = 10
    stream.replay(graph)
    stream.synchronize()
    assert result.tolist() == [24, 25, 26]


def test_each_view_has_a_buffer_of_its_own_elements(stream, pinned):
    assert (pinned.buffer.data, pinned.buffer.device) == (pinned.ctypes.data, stream.device)
    for view in pinned, pinned[1, 1:], pinned.T, pinned[:, 2], pinned[:0], pinned.view("u2")[1, 3:]:
        np.testing.assert_array_equal(np.asarray(view.buffer), view, strict=True)
    stream.dispatch("saxpy", 1, pinned[0].buffer, pinned[0].buffer, pinned[1].buffer)
    stream.synchronize()
    assert pinned[1].tolist() == [2, 4, 6]
    pinned.flags.writeable = False
    assert not pinned.buffer.writable
    with refused("bad_argument", "strides of (-12, 4) bytes"):
        _ = pinned[::-1].buffer


def test_what_is_made_from_it_is_not_pinned(stream, pinned):
    assert (type(pinned + 1), type(pinned.sum())) == (np.ndarray, np.float32)
    unpickled = pickle.loads(pickle.dumps(pinned))
    assert (type(unpickled), unpickled.tolist()) == (np.ndarray, pinned.tolist())
    for twin in pinned.copy(), copy.deepcopy(pinned), pinned[[1, 0]]:
        with refused("bad_argument", "a copy of a pinned array is not pinned"):
            stream.copy(twin)
    address = pinned.ctypes.data
    pinned += 1
    assert pinned.buffer.data == address
    with refused("bad_argument", "copy: source", "a Buffer or a PinnedArray"):
        stream.copy(floats(1))


def test_it_lasts_as_long_as_any_view(stream):
    array = base = stream.allocate_pinned(1 << 20, "i32")
    while isinstance(base, np.ndarray):
        base = base.base
    array[-1] = 7
    view, buffer, memory = np.asarray(array)[-1:], array[-1:].buffer, weakref.ref(base)
    del array, base
    assert (view.tolist(), memory() is None) == ([7], False)
    del view
    assert (stream.download(buffer).tolist(), memory()) == ([7], None)


def test_it_takes_any_shape_and_type(stream):
    for shape, spelling, expected in [
        (0, "f64", ((0,), np.float64)),
        ((2, 0), "i8", ((2, 0), np.int8)),
        ((), "c64", ((), np.complex64)),
        (5, "f32x3", ((5, 3), np.float32)),
        (5, "bytes<7>", ((5, 7), np.uint8)),
    ]:
        array = stream.allocate_pinned(shape, spelling)
        assert (array.shape, array.dtype) == expected
        assert array.buffer.shape == array.shape
    with refused("bad_argument", "-1"):
        stream.allocate_pinned(-1, "f32")
    with refused("bad_argument", "unknown type"):
        stream.allocate_pinned(1, "float")
    if stream.device == "cpu":
        with refused("out_of_memory"):
            stream.allocate_pinned(2**50, "u8")


def test_dropping_it_spoils_no_capture(on_gpu, stream, torch):
    array, x = stream.allocate_pinned(4, "f32"), torch.zeros(1, device=stream.device)
    graph = torch.cuda.CUDAGraph()
    with capturing(torch, graph):
        del array
        x += 1
    gc.collect()
    graph.replay()
    assert x.item() == 1
