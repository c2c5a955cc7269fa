"""What a call from Python costs, beside a launch from C and beside other libraries' calls.

Its argument is the library made from raw_launches.cpp.
"""

import ctypes
import statistics
import sys
import timeit

import cupy
import numpy as np
import torch
from cuda import core

import kerndock

SIZE, CALLS, ROUNDS = 1024, 200, 501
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


def from_python(statement, **names):
    """The time includes that of the loop around the statement."""
    setup = "; ".join(f"{name} = names['{name}']" for name in names)
    timer = timeit.Timer(statement, setup, globals={"names": names})
    return lambda: timer.timeit(CALLS) / CALLS * 1e6


def compare(title, contenders):
    names = list(contenders)
    samples = {name: [] for name in names}
    for turn in range(ROUNDS + 1):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            torch.cuda.synchronize()
            samples[name].append(contenders[name]())
    print(f"\n{title} (medians of {ROUNDS} rounds)")
    for name, times in samples.items():
        ratios = np.divide(times[1:], samples[names[0]][1:])
        print(f"  {name:52} {statistics.median(times[1:]):10.3f} us {np.median(ratios):10.3f}x")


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
            "torch.add, allocating": from_python("add(y, x, alpha=2)", **tensors),
            "saxpy(...), allocating": from_python("saxpy(2.0, x, y)", **tensors),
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


if __name__ == "__main__":
    runtime = kerndock.Runtime(device="cuda")
    on_our_buffers(runtime)
    on_their_arrays(runtime)
