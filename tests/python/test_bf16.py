"""bf16 in NumPy, through ml_dtypes."""

import pickle
import sys

import numpy as np
import pytest

from support import refused

CODES = np.arange(1 << 16, dtype=np.uint16)
LARGEST = (2 - 2**-7) * 2.0**127


@pytest.fixture
def bf16(ml_dtypes):
    return ml_dtypes.bfloat16


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def test_arrays_and_scalars_go_in_and_come_out(runtime, bf16):
    x = CODES[:60].view(bf16).reshape(6, 10)
    assert_same(runtime.dispatch("blas.transpose", x), x.T)
    for value, options in (bf16(1.5), {}), (np.array(1.5, bf16), {}), (1.5, {"T": bf16}):
        assert_same(runtime.dispatch("sdk.echo", value, **options), np.array([1.5], bf16))
    assert runtime.dispatch("sdk.echo", bf16(3), T="f64").tolist() == [3]


def test_buffers_keep_every_code(stream, bf16):
    x = CODES.view(bf16)
    buffer = stream.upload(x)
    assert buffer.dtype == stream.allocate(1, bf16).dtype == "bf16"
    assert_same(stream.download(buffer), x)
    assert_same(np.asarray(buffer.strided(80, 3)), x[:240:3])
    assert_same(np.asarray(pickle.loads(pickle.dumps(buffer))), x)
    assert_same(stream.download(buffer.view("bf16x2")), x.reshape(-1, 2))
    pinned = stream.allocate_pinned(len(x), bf16)
    stream.copy(buffer, pinned)
    stream.synchronize()
    assert_same(pinned, x)


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (1, 0x3F80),
        (-0.0, 0x8000),
        (1 + 2**-8, 0x3F80),  # Ties go to the even.
        (1 + 3 * 2**-8, 0x3F82),
        (1 + 2**-8 + 2**-40, 0x3F81),  # By way of float32, it would be a tie.
        (2**-134, 0),
        (2**-134 + 2**-180, 1),
        (LARGEST * (1 + 2**-10), 0x7F7F),
        (float("-inf"), 0xFF80),
        (float("nan"), 0x7FC0),
    ],
)
def test_a_list_is_rounded_once_as_a_number_is(stream, bf16, value, code):
    pair, single = stream.allocate(1, "bf16x2"), stream.allocate(1, bf16)
    stream.fill(pair, [value, bf16(2)])
    stream.fill(single, value)
    assert stream.download(pair.view("u16")).tolist() == [code, 0x4000]
    assert stream.download(single.view("u16")).tolist() == [code]


@pytest.mark.parametrize("value", [2.0**128, LARGEST * (1 + 2**-8), 10**400, "1", None, 1j])
def test_what_does_not_fit_is_refused(stream, bf16, value):
    with refused("bad_argument", "doesn't fit in bf16x2"):
        stream.fill(stream.allocate(1, "bf16x2"), [1, value])


def test_globals_take_lists(runtime, stream, bf16):
    manifest = """
    plugin.name = "mine"
    globals.taps = { source = "a.cu", type = "bf16[2]" }
    kernels.idle = { source = "a.cu", params = [] }
    """
    source = "#include <cuda_bf16.h>\n__device__ __nv_bfloat16 taps[2]; __global__ void idle() {}"
    runtime.add_source(manifest, {"a.cu": source})
    for values in [1, 0.1], [bf16(3), bf16(4)], np.array([5, 6], bf16):
        stream.set_global("mine.taps", values)
        assert_same(stream.get_global("mine.taps"), np.array(values, bf16))


def test_numpy_alone_has_no_bf16(runtime, stream, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    buffer = stream.allocate(2, "bf16")
    stream.fill(buffer, 1)
    assert stream.download(pickle.loads(pickle.dumps(buffer)).view("u16")).tolist() == [0x3F80] * 2
    for attempt in (
        lambda: stream.download(buffer),
        lambda: np.asarray(buffer),
        lambda: stream.allocate_pinned(1, "bf16"),
        lambda: runtime.dispatch("sdk.echo", 1, T="bf16"),
        lambda: stream.fill(buffer.view("bf16x2"), [1, 2]),
    ):
        with refused("bad_argument", "NumPy has no bf16; install ml_dtypes"):
            attempt()
