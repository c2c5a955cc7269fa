"""What ops cost in PyTorch and JAX, and how fast the nn plugin's kernels are."""

import os
import time

import jax
import torch
from measure import CALLS, compare, from_python
from torch import Tensor
from torch.nn import functional

import kerndock

ROUNDS = 21
SAXPY, SOFTMAX, SOFTMAX_BACKWARD = map(
    kerndock.default_runtime().kernel, ["saxpy", "nn.softmax", "nn.softmax_backward"]
)


@torch.library.custom_op("bench::saxpy", mutates_args=())
def custom_saxpy(a: float, x: Tensor, y: Tensor) -> Tensor:
    return SAXPY(a, x, y)


@torch.library.custom_op("bench::softmax", mutates_args=())
def custom_softmax(x: Tensor) -> Tensor:
    return SOFTMAX(x)


@torch.library.custom_op("bench::softmax_backward", mutates_args=())
def custom_softmax_backward(grad: Tensor, y: Tensor) -> Tensor:
    return SOFTMAX_BACKWARD(grad, y)


custom_softmax.register_autograd(
    lambda node, grad: custom_softmax_backward(grad, *node.saved_tensors),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(output),
)


def eager_calls():
    def contest(title, statement, contenders, **names):
        timers = {name: from_python(statement, f=f, **names) for name, f in contenders.items()}
        compare(f"Host cost of {title}", timers, ROUNDS)

    x, y = torch.ones(2, 1024, device="cuda")
    saxpy = kerndock.torch.op("saxpy")
    saxpys = {
        "the kernel behind custom_op": custom_saxpy,
        "the op": saxpy,
        "the op, through the dispatcher": saxpy.operator,
        "the plain kernel": SAXPY,
    }
    contest("saxpy, allocating its output", "f(2.0, x, y)", saxpys, x=x, y=y)

    softmaxes = {
        "the kernels behind custom_op": custom_softmax,
        "the op": kerndock.torch.op("nn.softmax"),
        "PyTorch's own": lambda x: x.softmax(-1),
    }
    x, ones = torch.ones(8, 128, device="cuda", requires_grad=True), torch.ones(8, 128).cuda()
    contest("softmax, on a tensor that needs a gradient", "f(x)", softmaxes, x=x)
    with torch.autocast("cuda"):
        contest("the same, under autocast", "f(x)", softmaxes, x=x)
    grad = torch.autograd.grad
    contest("softmax and its backward", "grad(f(x), x, ones)", softmaxes, x=x, grad=grad, ones=ones)


def under_jit():
    def timed(function, *inputs, waits_for_each):
        def sample():
            start = time.perf_counter()
            for _ in range(CALLS):
                out = function(*inputs)
                if waits_for_each:
                    out.block_until_ready()
            out.block_until_ready()
            return (time.perf_counter() - start) / CALLS * 1e6

        return sample

    saxpy = kerndock.jax.op("saxpy")
    x, y, a = jax.numpy.ones(2**20), jax.numpy.ones(2**20), jax.numpy.float32(2)
    contenders = {
        "JAX's own": (jax.jit(lambda x, y: 2 * x + y), x, y),
        "the op": (jax.jit(lambda x, y: saxpy(2.0, x, y)), x, y),
        "the op, with a traced scalar": (jax.jit(saxpy), a, x, y),
    }
    for waits in False, True:
        compare(
            f"saxpy on arrays of 4 MB under jax.jit, waiting for {'each' if waits else 'the last'}",
            {name: timed(*call, waits_for_each=waits) for name, call in contenders.items()},
            ROUNDS,
        )


def on_device(function, calls=10):
    def sample():
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(20_000_000)  # Cycles, during which the host queues all the calls.
        start.record()
        for _ in range(calls):
            function()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) * 1e3 / calls

    return sample


def layers(rows, cols):
    x, grad = torch.randn(2, rows, cols, device="cuda", dtype=torch.bfloat16)
    weight, bias = torch.randn(2, cols, device="cuda", dtype=torch.bfloat16)
    pairs = {
        "rmsnorm": (lambda x, w: functional.rms_norm(x, [cols], w, 1e-5), x, weight),
        "layernorm": (lambda x, w, b: functional.layer_norm(x, [cols], w, b), x, weight, bias),
        "softmax": (lambda x: x.softmax(-1), x),
    }
    out = torch.empty_like(x)
    timers = {"a device copy": on_device(lambda: out.copy_(x))}
    for name, (theirs, *inputs) in pairs.items():
        for whose, f in ("", kerndock.torch.op(f"nn.{name}")), ("PyTorch's ", theirs):
            timers[whose + name] = on_device(lambda f=f, inputs=inputs: f(*inputs))
            varied = [some.detach().requires_grad_() for some in inputs]
            y = f(*varied)
            timers[f"{whose}{name}'s backward"] = on_device(
                lambda y=y, varied=varied: torch.autograd.grad(y, varied, grad, retain_graph=True)
            )
    compare(f"Device time at {rows:,} by {cols:,} in bf16", timers, ROUNDS)


if __name__ == "__main__":
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    eager_calls()
    under_jit()
    layers(16_384, 4_096)
    layers(131_072, 512)
