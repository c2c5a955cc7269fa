"""Arguments by position and by keyword, and outputs that are left out."""

import array
import ctypes
import fractions
import inspect
import pickle
import pydoc

import numpy as np
import pytest

import kerndock
from support import OnlyDlpack, floats, refused

X, Y = floats(1, 2, 3), floats(10, 20, 30)


def test_a_given_output_is_filled_and_nothing_is_returned(runtime):
    out = np.zeros(3, np.float32)
    assert runtime.dispatch("saxpy", 2.0, X, Y, out) is None
    assert out.tolist() == [12, 24, 36]
    runtime.dispatch("saxpy", 3, X, Y, out, 2)
    assert out.tolist() == [13, 26, 36]
    runtime.dispatch("saxpy", out=out, y=Y, x=X, a=4)
    assert out.tolist() == [14, 28, 42]


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ((2.0, X, Y), {}),
        ((2.0, X, Y, None), {}),
        ((2.0, X), {"y": Y}),
        ((), {"a": 2, "x": X, "y": Y}),
        ((2.0, X, Y), {"out": None, "n": None}),
        ((2.0, X, Y), {"n": 3}),
    ],
)
def test_an_output_that_is_left_out_is_returned(runtime, args, kwargs):
    for out in runtime.dispatch("saxpy", *args, **kwargs), runtime.kernel("saxpy")(*args, **kwargs):
        assert (type(out), out.dtype, out.tolist()) == (np.ndarray, np.float32, [12, 24, 36])


def test_outputs_have_the_shapes_and_types_of_the_schema(runtime):
    matrix = np.arange(6, dtype=np.int16).reshape(2, 3)
    np.testing.assert_array_equal(runtime.dispatch("blas.transpose", matrix), matrix.T, strict=True)
    np.testing.assert_array_equal(
        runtime.dispatch("blas.transpose", matrix.ravel(), rows=2), matrix.T
    )
    counts = runtime.dispatch("histogram", floats(0, 1, 1, 3), 0, 4, bins=2)
    np.testing.assert_array_equal(counts, np.uint64([3, 1]), strict=True)
    assert runtime.dispatch("hello").dtype == np.uint8
    assert runtime.dispatch("saxpy", 2, floats(), floats()).shape == (0,)


def test_an_extent_goes_by_keyword_when_an_output_is_left_out(runtime):
    with refused("bad_argument", "blas.saxpy: out is the i64 3, but must be a buffer"):
        runtime.dispatch("saxpy", 2, X, Y, 3)
    with refused("bad_argument", "bins can't be inferred"):
        runtime.dispatch("histogram", X, 0, 4)
    with refused("bad_argument", "out must be given, since its size is not in the schema"):
        runtime.dispatch("first_four", floats(1, 2, 3, 4))


def test_several_outputs_come_as_a_tuple_and_none_drops_an_optional_one(runtime):
    matrix = floats(1, 2, 3, 4, 5, 9).reshape(2, 3)
    sums, means = runtime.dispatch("row_sums", matrix)
    assert (sums.tolist(), means.tolist()) == ([6, 18], [2, 6])
    assert runtime.dispatch("row_sums", matrix, means=None).tolist() == [6, 18]
    assert runtime.dispatch("row_sums", matrix, sums).tolist() == [2, 6]
    assert runtime.dispatch("row_sums", matrix[:, :2], None, None).tolist() == [3, 9]


@pytest.mark.parametrize("vector", [(1, 2, 3, 4), [1.0, 2, 3, 4], np.int32([1, 2, 3, 4])])
def test_an_output_before_a_vector_may_be_left_out(runtime, vector):
    assert runtime.dispatch("pointer_then_int4", vector).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "two",
    [2, 2.0, np.float32(2), np.float64(2), np.int8(2), fractions.Fraction(2), ctypes.c_int(2)],
)
def test_any_kind_of_number_is_converted(runtime, two):
    assert runtime.dispatch("saxpy", two, X, Y).tolist() == [12, 24, 36]


@pytest.mark.parametrize("value", [True, -3, 2**64 - 1, 0.1, 1 + 2j, np.float16(1.5), np.uint8(7)])
def test_a_scalar_alone_chooses_its_own_type(runtime, value):
    np.testing.assert_array_equal(runtime.dispatch("echo", value), np.array([value]), strict=True)


def test_structs_come_from_numpy_or_bytes(runtime):
    items = np.arange(64, dtype=np.uint8)
    as_structs = items.view([("head", "u8"), ("rest", "u1", 24)])
    by_bytes = runtime.dispatch("struct_buffer", items.tobytes())
    assert by_bytes.shape == (2,)
    assert runtime.dispatch("struct_buffer", as_structs).tobytes() == by_bytes.tobytes()
    assert runtime.dispatch("by_struct", 7, as_structs[0])[0] == 7


@pytest.mark.parametrize("wrap", [OnlyDlpack, memoryview, lambda x: array.array("f", x)])
def test_any_array_with_dlpack_or_the_buffer_protocol_is_taken(runtime, wrap):
    out = wrap(np.zeros(3, np.float32))
    runtime.dispatch("saxpy", 2, wrap(X), wrap(Y), out)
    assert runtime.dispatch("sum", out).tolist() == [72]


def frozen():
    return np.frombuffer(bytes(12), np.float32)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"x": np.float64([1, 2, 3])}, "x holds f64, but must hold f32 (wrong dtype)"),
        ({"x": X.astype(">f4")}, "x: wrong dtype: no kernel takes '>f', which is big-endian"),
        ({"x": X.astype(object)}, "x: wrong dtype"),
        ({"x": np.zeros(3, "datetime64[s]")}, "x: wrong dtype"),
        ({"y": np.zeros(6, np.float32)[::2]}, "y is not contiguous"),
        ({"y": Y[::-1]}, "y: the array is not contiguous"),
        ({"y": np.zeros(3, "f4,u1")["f0"]}, "y: it is not contiguous"),
        ({"y": np.zeros((1,) * 9, np.float32)}, "y: an array has 9 dimensions"),
        ({"y": floats(1, 2)}, "y has 2 elements, but n = 3 (from x)"),
        ({"y": None}, "y is null, but must be a buffer"),
        ({"out": frozen()}, "out is read-only"),
        ({"out": OnlyDlpack(frozen())}, "out is read-only"),
        ({"a": "2"}, "a: it is a str, which is not a number"),
        ({"a": 1e300}, "doesn't fit in f32"),
        ({"a": 10**400}, "a: int too large"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(runtime, changes, words):
    values = {"a": 2, "x": X, "y": Y, "out": np.zeros(3, np.float32)} | changes
    with refused("bad_argument", "blas.saxpy: ", words):
        runtime.dispatch("saxpy", *values.values())
    with refused("bad_argument", "blas.saxpy: ", words):
        runtime.dispatch("saxpy", **values)


def test_a_wrong_list_of_arguments_is_refused(runtime):
    with refused("bad_argument", "y is missing"):
        runtime.dispatch("saxpy", 2, X)
    with refused("bad_argument", "no parameter or extent called 'outt'; did you mean out?"):
        runtime.dispatch("saxpy", 2, X, Y, outt=X)
    with refused("not_found", "saxpy"):
        runtime.dispatch("saxpi")
    with refused("bad_argument", "a name or a Kernel first, but got an int"):
        runtime.dispatch(2, X, Y)
    with refused("bad_argument", "different runtimes"):
        runtime.dispatch(kerndock.Runtime().kernel("saxpy"), 2, X, Y)


def test_a_launch_comes_first(runtime):
    assert runtime.dispatch("places", kerndock.Launch(grid=(2, 3), block=4)).shape == (24,)
    with refused("bad_launch", "must give a grid"):
        runtime.dispatch("places")
    with refused("bad_launch", "up to 3 axes"):
        kerndock.Launch(grid=(1, 1, 1, 1))
    with refused("bad_argument", "2.5 is not an integer"):
        kerndock.Launch(block=2.5)


def test_a_name_that_python_reserves_takes_an_underscore(runtime):
    expected, into = np.uint32([5]), np.uint32([5])
    runtime.dispatch("mix", np.uint32([1]), expected, 3, 1)
    runtime.dispatch("mix", from_=np.uint32([1]), into=into, salt=3, rounds=1)
    assert into == expected != 5


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("saxpy", "(a, x, y, out=None, *, n=None)"),
        ("pointer_then_int4", "(v, *, out=None)"),
        ("row_sums", "(x, sums=None, means=Ellipsis, *, rows=None, cols=None, pitch=None)"),
        ("mix", "(from_, into, salt, rounds, *, n=None)"),
        ("add_twice", "(x, amount, out=None, *, n=None)"),
    ],
)
def test_a_signature_comes_from_the_schema(runtime, name, signature):
    assert str(inspect.signature(runtime.kernel(name))) == signature


def test_help_and_parameters_come_from_the_schema(runtime):
    dot = runtime.kernel("dot")
    text = pydoc.render_doc(dot)
    assert "blas.dot(x, y, result=None, *, n=None)" in text
    assert "result = the sum of x * y" in text
    assert "in T x[n]" in text
    assert dot.parameters[0] == kerndock.Parameter(
        "x", "in T x[n]", "in", ("f32", "f64"), ("n",), False, False, False
    )
    assert all(kernel.name in kernel.__doc__ for kernel in runtime.kernels())


def test_an_error_survives_the_trip_between_processes():
    error = pickle.loads(pickle.dumps(kerndock.Error(kerndock.Code.io, "no")))
    assert (type(error), error.code, str(error)) == (kerndock.Error, kerndock.Code.io, "no")


def test_a_type_is_named_by_keyword(runtime):
    x = floats(1, 2)
    for dtype in "f32", np.float32:
        assert runtime.dispatch("axpy", 2, x, x, T=dtype).tolist() == [3, 6]
    with refused("bad_argument", "x holds f32", "must hold f64"):
        runtime.dispatch("axpy", 2, x, x, T="f64")
