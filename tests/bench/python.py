"""What a call from Python costs, beside a launch from C and beside other libraries' calls.

Its arguments are the library made from raw_launches.cpp, and the plugin made from calls/.
"""

import ctypes
import itertools
import sys
import time

import cupy
import numpy as np
import torch
from cuda import core
from measure import CALLS, compare, from_python

import kerndock

SIZE = 1024
# As in raw_calls.hpp: the calls of a chain, and those that are `advance`.
CHAIN, ADVANCES = range(148), range(0, 144, 4)
STEPS = 10
SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, const float* y, float* out, size_t n) {
  for (size_t i = threadIdx.x; i < n; i += blockDim.x) out[i] = a * x[i] + y[i];
}
"""


def from_c(stream, buffers):
    launches = ctypes.CDLL(sys.argv[1]).time_raw_launches
    launches.restype = ctypes.c_double
    launches.argtypes = [ctypes.c_void_p] * 4 + [ctypes.c_size_t, ctypes.c_int]
    return lambda: launches(stream.native, *(buffer.data for buffer in buffers), SIZE, CALLS)


def named(arrays):
    return dict(zip(("x", "y", "out"), arrays, strict=True))


def on_our_buffers(runtime):
    stream = runtime.stream()
    buffers = [stream.upload(np.ones(SIZE, np.float32)) for _ in range(3)]
    ours = named(buffers) | {"saxpy": runtime.kernel("saxpy"), "stream": stream}

    device = core.Device()
    device.set_current()
    program = core.Program(SOURCE, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    theirs = named(buffer.data for buffer in buffers) | {
        "launch": core.launch,
        "stream": device.create_stream(),
        "config": core.LaunchConfig(grid=1, block=256),
        "kernel": program.compile("cubin").get_kernel("saxpy"),
        "a": np.float32(2),
        "n": np.uint64(SIZE),
    }
    compare(
        "Host cost of saxpy from Python, on Kerndock's buffers",
        {
            "cuLaunchKernel, from C": from_c(stream, buffers),
            "saxpy(...)": from_python("saxpy(2.0, x, y, out)", **ours),
            "stream.dispatch, by handle": from_python(
                "stream.dispatch(saxpy, 2.0, x, y, out)", **ours
            ),
            "stream.dispatch, by name": from_python(
                "stream.dispatch('saxpy', 2.0, x, y, out)", **ours
            ),
            "saxpy(...), by keyword": from_python("saxpy(a=2.0, x=x, y=y, out=out)", **ours),
            "cuda.core's launch, unchecked": from_python(
                "launch(stream, config, kernel, a, x, y, out, n)", **theirs
            ),
        },
    )


def on_their_arrays(runtime):
    saxpy = runtime.kernel("saxpy")
    tensors = named(torch.ones(SIZE, device="cuda") for _ in range(3))
    tensors |= {"saxpy": saxpy, "add": torch.add}
    compare(
        "On PyTorch's tensors",
        {
            "torch.add, with out": from_python("add(y, x, alpha=2, out=out)", **tensors),
            "saxpy(...)": from_python("saxpy(2.0, x, y, out)", **tensors),
        },
    )
    for statement in ("add(x, y)", "add(y, x, alpha=2)"):
        compare(
            "On PyTorch's tensors, allocating the output",
            {
                f"torch.{statement}": from_python(statement, **tensors),
                "saxpy(2.0, x, y)": from_python("saxpy(2.0, x, y)", **tensors),
            },
        )
    arrays = named(cupy.ones(SIZE, cupy.float32) for _ in range(3))
    arrays |= {
        "saxpy": saxpy,
        "raw": cupy.RawKernel(SOURCE, "saxpy"),
        "a": np.float32(2),
        "n": np.uint64(SIZE),
    }
    compare(
        "On CuPy's arrays",
        {
            "RawKernel, unchecked": from_python("raw((1,), (256,), (a, x, y, out, n))", **arrays),
            "saxpy(...)": from_python("saxpy(2.0, x, y, out)", **arrays),
        },
    )


def graph_changes(runtime):
    stream = runtime.stream()
    state = stream.upload(np.zeros(32, np.float32))
    raw = ctypes.CDLL(sys.argv[1]).time_raw_changes
    raw.restype = ctypes.c_double
    raw.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_bool, ctypes.c_int]

    def calls():
        for call in CHAIN:
            if call in ADVANCES:
                stream.dispatch("advance", state, 0.0, 0)
            else:
                stream.dispatch("decay", state)

    graph = stream.record(calls)
    counter = itertools.count(1)

    # The keywords are spelled out, as a program's would be: `**` would build a dict for each call.
    def rate_by_index(value):
        for call in ADVANCES:
            graph.set(call, rate=value)

    def position_by_index(value):
        for call in ADVANCES:
            graph.set(call, position=value)

    def timed(change, kind):
        """Each step has a new value, so that no change can be skipped, and finds the GPU idle."""

        def sample():
            total = 0.0
            for _ in range(STEPS):
                value = kind(next(counter))
                start = time.perf_counter()
                change(value)
                stream.replay(graph)
                total += time.perf_counter() - start
                stream.synchronize()
            return total / STEPS * 1e6

        return sample

    def changing(title, kind, by_index, by_kernel):
        compare(
            f"Changing {title} in 36 of a chain of 148 calls, and replaying",
            {
                "the driver's calls, from C": lambda: raw(
                    stream.native, state.data, kind is float, STEPS
                ),
                "set, for each call": timed(by_index, kind),
                "one set, for the kernel": timed(by_kernel, kind),
            },
            rounds=101,
        )

    changing("a float", float, rate_by_index, lambda value: graph.set("advance", rate=value))
    changing(
        "an integer", int, position_by_index, lambda value: graph.set("advance", position=value)
    )


if __name__ == "__main__":
    runtime = kerndock.Runtime(device="cuda", plugin_paths=[sys.argv[2]], optimize_graphs=False)
    on_our_buffers(runtime)
    on_their_arrays(runtime)
    graph_changes(runtime)
