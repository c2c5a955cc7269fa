"""Exports a Triton kernel to the folder `exported`, and calls it. It needs no GPU."""
# ruff: noqa: ANN001, ANN201

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import kerndock


@triton.jit
def scale(x_ptr, out_ptr, n, gain, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + i, tl.load(x_ptr + i, i < n) * gain, i < n)


# With a GPU: compiled = scale[grid](x, out, n, 2.0, BLOCK=256)
types = {"x_ptr": "*fp32", "out_ptr": "*fp32", "n": "i32", "gain": "fp32", "BLOCK": "constexpr"}
source = triton.compiler.ASTSource(scale, types, {"BLOCK": 256})
compiled = triton.compile(source, GPUTarget("cuda", 80, 32))

kerndock.triton.export(
    compiled,
    "exported",
    params=["in f32 x[n]", "out f32 out[n]", "i32 n", "f32 gain"],
    grid="ceil_div(n, BLOCK)",
)
runtime = kerndock.Runtime(plugin_paths=["exported"])
print(runtime.dispatch("exported.scale", np.float32([1, 2, 3]), gain=2))  # [2. 4. 6.]
