"""The kernels that test_triton.py exports."""

import triton
import triton.language as tl


@triton.jit
def scale(x_ptr, bias_ptr, out_ptr, n, stride, gain, BLOCK: tl.constexpr, HOW: tl.constexpr = "D"):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    y = tl.load(x_ptr + i * stride, i < n) * gain
    if bias_ptr is not None:
        y += tl.load(bias_ptr + i, i < n)
    tl.store(out_ptr + i, y, i < n)


@triton.jit
def scale_backward(grad_out, grad_x, n, gain, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(grad_x + i, tl.load(grad_out + i, i < n) * gain, i < n)


@triton.jit
def row_sums(x, sums, total, pitch, negate, start, COLS: tl.constexpr, TWICE: tl.constexpr):
    row = tl.program_id(0)
    value = tl.sum(tl.load(x + row * pitch + tl.arange(0, COLS))) + start
    value = tl.where(negate, -value, value) * (2 if TWICE else 1)
    tl.store(sums + row, value)
    tl.atomic_add(total, value)


# fmt: off
@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, M, N, K,
           stride_am, stride_ak, stride_bk, stride_bn, stride_cm, stride_cn,
           BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr):
    # fmt: on
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    cols = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for first in range(0, K, BLOCK_K):
        k = first + tl.arange(0, BLOCK_K)
        across, down = k[None, :], k[:, None]
        a = tl.load(a_ptr + rows * stride_am + across * stride_ak, (rows < M) & (across < K), 0.0)
        b = tl.load(b_ptr + down * stride_bk + cols * stride_bn, (down < K) & (cols < N), 0.0)
        total = tl.dot(a, b, total)
    c = c_ptr + rows * stride_cm + cols * stride_cn
    tl.store(c, total.to(tl.float16), (rows < M) & (cols < N))


@triton.jit
def doubled(x, out, rows, cols, TILE: tl.constexpr):
    """Its descriptors take Triton's global scratch."""
    source = tl.make_tensor_descriptor(x, [rows, cols], [cols, 1], [TILE, TILE])
    target = tl.make_tensor_descriptor(out, [rows, cols], [cols, 1], [TILE, TILE])
    corner = [tl.program_id(0) * TILE, tl.program_id(1) * TILE]
    target.store(corner, source.load(corner) * 2)


@triton.jit
def idle(x):
    pass
