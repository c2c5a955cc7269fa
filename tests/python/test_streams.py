"""Buffers, streams and graphs."""

import gc
import weakref

import numpy as np
import pytest

import kerndock
from support import OnlyCudaInterface, floats, refused


def test_a_call_on_buffers_returns_a_buffer(runtime, stream):
    x = stream.upload(floats(1, 2, 3))
    for dispatch in stream.dispatch, runtime.dispatch:
        out = dispatch("saxpy", 2, x, floats(10, 20, 30))
        assert isinstance(out, kerndock.Buffer)
        assert (out.dtype, out.shape, out.device) == ("f32", (3,), runtime.device)
        assert stream.download(out).tolist() == [12, 24, 36]


@pytest.mark.parametrize("dtype", ["i16", "int16", np.int16, np.dtype("<i2")])
def test_a_dtype_may_be_spelled_in_any_way(stream, dtype):
    buffer = stream.allocate((2, 3), dtype)
    stream.fill(buffer, 7)
    expected = np.full((2, 3), 7, np.int16)
    np.testing.assert_array_equal(stream.download(buffer), expected, strict=True)


def test_views_copies_and_vectors(stream):
    whole = stream.upload(np.arange(6, dtype=np.float32).reshape(2, 3))
    assert stream.download(stream.copy(whole.slice(1, 2))).tolist() == [1, 2]
    assert stream.download(whole.reshape((3, 2))).tolist() == [[0, 1], [2, 3], [4, 5]]
    sums = stream.dispatch("row_sums", whole.strided((2, 2), (3, 1)), means=None)
    assert stream.download(sums).tolist() == [1, 7]
    points = whole.view("f32x3")
    stream.fill(points, (3, 0, 4))
    assert stream.download(points).tolist() == [[3, 0, 4]] * 2
    assert stream.download(stream.dispatch("lengths", points), floats(0, 0)).tolist() == [5, 5]


def test_wrong_transfers_are_refused(stream):
    buffer = stream.allocate(2, "u8")
    with refused("bad_argument", "unknown type 'float'; did you mean f32?"):
        stream.allocate(2, "float")
    with refused("bad_argument", "the host has 2 f32, but the device has 2 u8"):
        stream.upload(floats(1, 2), buffer)
    with refused("bad_argument", "contiguous"):
        stream.upload(floats(1, 2, 3, 4)[::2])
    with refused("bad_argument", "doesn't fit in u8"):
        stream.fill(buffer, 256)
    with refused("bad_argument", "read-only"):
        stream.fill(buffer.read_only(), 0)
    with refused("out_of_memory", "no room"):
        stream.allocate(2**50, "u8")


def test_globals_take_lists_and_numbers_that_fit(stream):
    stream.set_global("sdk.weights", [1, 2, 3])
    np.testing.assert_array_equal(stream.get_global("sdk.weights"), floats(1, 2, 3), strict=True)
    stream.set_global("sdk.calls", 5)
    assert stream.get_global("sdk.calls").tolist() == [5]
    for misfit in -1, 2.5:
        with refused("bad_argument", "sdk.calls", "doesn't fit in u32"):
            stream.set_global("sdk.calls", misfit)


def test_events_order_and_time_work(runtime, stream):
    start = stream.event()
    stream.dispatch("slow_fill", stream.allocate(256, "u32"), 1, 1000)
    done = stream.event()
    runtime.stream(priority=1).wait(done)
    assert done.since(start) > 0
    assert done.ready()


def test_a_graph_is_replayed_and_changed(runtime, stream):
    x, y, z = (stream.upload(floats(1, 2)) for _ in range(3))

    @stream.record
    def step():
        stream.dispatch("saxpy", 1, x, x, x)
        runtime.kernel("saxpy")(2, y, y, y)

    assert (len(step), step.dependencies(1), stream.download(y).tolist()) == (2, [], [1, 2])
    stream.replay(step)
    step.set(0, a=9)
    step.replace(y, z)
    stream.replay(step)
    assert [stream.download(b).tolist() for b in (x, y, z)] == [[20, 40], [3, 6], [3, 6]]
    assert "blas.saxpy" in step.to_graphviz()
    with refused("bad_argument", "a: it is a str"):
        step.set("saxpy", a="2")
    with refused("bad_argument", "call 9"):
        step.set(9, a=2)
    for wrong in (), (0, 2), (1.5,), (-1,):
        with pytest.raises(TypeError, match="set takes"):
            step.set(*wrong, a=2)


def test_a_recording_that_raises_leaves_the_stream_usable(stream):
    with pytest.raises(ZeroDivisionError):
        stream.record(lambda: 1 / 0)
    with refused("not_recordable", "host's memory"):
        stream.record(lambda: stream.dispatch("sum", floats(1, 2)))
    assert stream.dispatch("sum", floats(1, 2)).tolist() == [3]


def test_objects_outlive_their_runtime():
    runtime = kerndock.Runtime()
    stream, saxpy = runtime.stream(), runtime.kernel("saxpy")
    x = stream.upload(floats(1))
    gone = weakref.ref(runtime)
    del runtime
    gc.collect()
    assert gone() is None
    assert stream.download(saxpy(2, x, x)).tolist() == [3]


def test_numpy_shares_a_buffer_on_the_cpu_and_keeps_it_alive(runtime):
    stream = runtime.stream("cpu")
    buffer = stream.upload(floats(1, 2, 3, 4))
    assert not np.from_dlpack(buffer.read_only()).flags.writeable
    buffer.__dlpack__()
    pairs = np.from_dlpack(buffer.view("f32x2"))
    stream.fill(buffer.slice(0, 1), 9)
    del buffer
    assert (pairs.tolist(), runtime.memory("cpu").used) == ([[9, 2], [3, 4]], 16)
    del pairs
    assert runtime.memory("cpu").used == 0


def test_set_takes_the_names_that_a_call_does():
    runtime = kerndock.Runtime(aliases={"mine": "blas.axpy"})
    stream = runtime.stream()
    x = stream.upload(floats(1))
    one, two, into, expected = (stream.upload(np.uint32([value])) for value in (1, 2, 5, 5))
    stream.dispatch("mix", two, expected, 3, 1)

    @stream.record
    def graph():
        stream.fill(x.slice(0, 0), 0)
        stream.set_global("sdk.calls", 1)
        stream.copy(one)
        stream.replay(runtime.stream().record(lambda: runtime.dispatch("mine", 1, x, x, x)))
        runtime.dispatch("mix", from_=one, into=into, salt=3, rounds=1)

    graph.set(4, from_=two)
    graph.set("mix", from_=two)
    graph.set("mine", a=2, T=np.float32)
    with refused("bad_argument", "must hold f64"):
        graph.set(3, T="f64")
    stream.replay(graph)
    assert (stream.download(x), stream.download(into)) == (3, stream.download(expected))


def test_a_call_may_name_its_stream(runtime, stream):
    x, other = stream.upload(floats(1)), runtime.stream()
    saxpy = runtime.kernel("saxpy")

    @stream.record
    def graph():
        saxpy(1, x, x, x, stream=other)
        saxpy(9, x, x, x, stream=stream)

    saxpy(2, x, x, x, stream=None)
    saxpy(1, x, x, x, stream=other.native)
    assert (len(graph), stream.download(x).tolist()) == (1, [12])
    with refused("bad_argument", "takes no other stream"):
        stream.dispatch(saxpy, 1, x, x, x, stream=other)
    with refused("bad_argument", "of another runtime"):
        saxpy(1, x, x, x, stream=kerndock.Runtime().stream())
    with refused("bad_argument", "the stream is not on cpu"):
        kerndock.Runtime(device="cpu").dispatch("nothing", stream=1)


def test_a_call_through_another_runtime_is_not_left_out_of_a_graph_in_silence(stream):
    other = kerndock.Runtime()
    theirs = other.stream()
    x = theirs.upload(floats(1))
    for call in other.kernel("saxpy"), lambda *args: other.dispatch("saxpy", *args):
        with refused("not_recordable", "another Runtime"):
            stream.record(lambda call=call: call(1, x, x, x))
    assert len(stream.record(lambda: theirs.dispatch("saxpy", 1, x, x, x))) == 0
    assert theirs.download(x).tolist() == [2]


@pytest.mark.usefixtures("on_gpu")
def test_a_graph_keeps_an_array_only_while_a_call_uses_it(stream):
    ours, out = stream.upload(floats(1, 2)), stream.upload(floats(0, 0))
    arrays = [OnlyCudaInterface(stream.upload(floats(value, value))) for value in (3, 4, 5)]
    alive = [weakref.ref(array) for array in arrays]

    @stream.record
    def graph():
        stream.fill(out, 0)
        stream.dispatch("saxpy", 10, arrays[0], ours, out)

    graph.replace(arrays[0], arrays[1])
    graph.replace(ours, arrays[2])
    arrays.clear()
    assert [array() is not None for array in alive] == [False, True, True]
    stream.replay(graph)
    first = stream.download(out).tolist()
    graph.set("saxpy", y=ours)
    assert [array() is not None for array in alive] == [False, True, False]
    stream.replay(graph)
    assert (first, stream.download(out).tolist()) == ([45, 45], [41, 42])
