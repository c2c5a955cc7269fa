"""Ops, and plain kernels, under PyTorch's compiler and tracers."""

import io
import runpy
from pathlib import Path

import numpy as np
import pytest

import kerndock
from support import refused

EXAMPLE = Path(__file__).parents[2] / "examples/transformer/train.py"


@pytest.fixture(autouse=True)
def fresh_compiler(torch):
    torch.compiler.reset()


@pytest.fixture
def counter(torch):
    from torch._dynamo.testing import CompileCounterWithBackend

    return CompileCounterWithBackend("aot_eager")


def module_of(torch, function):
    return type("Model", (torch.nn.Module,), {"forward": lambda self, x: function(x)})()


def test_dynamic_sizes_are_compiled_once(torch, op, randn, counter):
    rmsnorm, window, block_sums = kerndock.torch.op("nn.rmsnorm"), op("window"), op("block_sums")

    def model(x, weight):
        y = rmsnorm(x, weight, eps=1e-3)
        flat = y.detach().flatten()
        return y, window(flat, x.shape[0]), block_sums(flat)

    compiled = torch.compile(model, backend=counter, fullgraph=True, dynamic=True)
    for shape in (3, 5, 8), (2, 7, 12), (9, 4, 33):
        inputs = randn(shape, requires_grad=True), randn(shape[-1], requires_grad=True)
        ours, eager = compiled(*inputs), model(*inputs)
        torch.testing.assert_close(ours, eager)
        gradients = (torch.autograd.grad(some[0].sin().sum(), inputs) for some in (ours, eager))
        torch.testing.assert_close(*gradients)
    assert counter.frame_count == 1
    # Another variant gives block_sums another size.
    assert compiled(randn(2, 3, 2), randn(2))[2].shape == (3,)


def test_a_size_may_depend_on_the_data(torch, randn):
    softmax, x = kerndock.torch.op("nn.softmax"), randn(7, 5)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        compiled = torch.compile(
            lambda x: softmax(x[x[:, 0] > 0]), backend="aot_eager", fullgraph=True
        )
        torch.testing.assert_close(compiled(x), x[x[:, 0] > 0].softmax(-1))


def test_a_tensor_for_a_scalar_is_not_taken_for_a_constant(torch, randn):
    from torch.fx.experimental.proxy_tensor import make_fx

    saxpy, x = kerndock.torch.op("saxpy"), randn(3)
    with pytest.raises(RuntimeError, match="_local_scalar_dense"):
        make_fx(lambda a, x: saxpy(a, x, x))(torch.tensor(2.0), x)


def test_scalars_of_every_kind_are_compiled(torch, op, randn):
    affine, x = op("affine"), randn(2, 3, dtype=torch.float64, requires_grad=True)
    compiled = torch.compile(lambda *inputs: affine(*inputs), backend="aot_eager", fullgraph=True)
    for gain, value in (
        (None, 2),
        (np.sqrt(9.0), 3),
        (torch.tensor(2.0), 2),
        (torch.tensor(3.0), 3),
    ):
        y = compiled(x, None, gain)
        torch.testing.assert_close(
            (y, *torch.autograd.grad(y.sum(), x)), (value * x, 0 * x + value)
        )
    with pytest.raises(Exception, match="gain needs a gradient"):
        compiled(x, None, x.sum())


def test_an_op_may_be_made_while_compiling(torch, randn):
    def model(x):
        return kerndock.torch.op("transpose")(kerndock.torch.op("nn.softmax")(x))

    x = randn(2, 5)
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(x), x.softmax(-1).T)


def test_the_compiler_keeps_a_change_in_place_in_order(torch, op, randn):
    accumulate = op("accumulate")

    def model(x, total):
        doubled = total * 2
        first = accumulate(x, total)
        return doubled, first, accumulate(x, total), total + 0

    x, total = randn(2, 3), randn(2, 3)
    old = total.clone()
    outputs = torch.compile(model, fullgraph=True)(x, total)
    torch.testing.assert_close(outputs, (2 * old, old, old + x, old + 2 * x))
    torch.testing.assert_close(total, old + 2 * x)


def test_a_compiled_call_with_no_backward_fails_only_in_backward(torch, op, randn):
    saxpy, accumulate = kerndock.torch.op("saxpy"), op("accumulate")

    def changed(x):
        total = torch.zeros_like(x)
        accumulate(x, total)
        return total

    x = randn(3, requires_grad=True)
    for model in lambda x: saxpy(0, x, x), changed:
        y = torch.compile(model, backend="aot_eager", fullgraph=True)(x)
        torch.testing.assert_close(y, x)
        with refused("unsupported", "has no gradient"):
            y.sum().backward()


def test_autocast_and_choices_are_compiled(torch, op, randn):
    rmsnorm, affine, axpy = kerndock.torch.op("nn.rmsnorm"), op("affine"), kerndock.torch.op("axpy")

    def model(x, weight):
        with torch.autocast(x.device.type, torch.bfloat16):
            y = rmsnorm(x @ x, weight)
            return affine(y.double(), gain="triple"), axpy(2, y, y, T=torch.float16)

    inputs = randn(8, 8), randn(8)
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(*inputs), model(*inputs))
    assert model(*inputs)[1].dtype == torch.float16


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_takes_other_sizes(torch, randn, strict):
    softmax, transpose = kerndock.torch.op("nn.softmax"), kerndock.torch.op("transpose")
    model = module_of(torch, lambda x: transpose(softmax(x)))
    sizes = {"x": {0: torch.export.Dim("batch"), 2: torch.export.Dim("width")}}
    program = torch.export.export(model, (randn(2, 3, 4),), dynamic_shapes=sizes, strict=strict)
    file = io.BytesIO()
    torch.export.save(program.run_decompositions(), file)
    x = randn(5, 3, 7)
    torch.testing.assert_close(torch.export.load(file).module()(x), x.softmax(-1).view(15, 7).T)


def tracers(torch):
    from torch.fx.experimental.proxy_tensor import make_fx

    return {
        "jit.trace": lambda f, x: torch.jit.trace(f, x),
        "make_fx": lambda f, x: make_fx(f)(x),
        "pre_dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
        "symbolic make_fx": lambda f, x: make_fx(f, tracing_mode="symbolic")(x),
        "symbolic_trace": lambda f, x: torch.fx.symbolic_trace(f),
        "export": lambda f, x: torch.export.export(module_of(torch, f), (x,)).module(),
        "fullgraph": lambda f, x: torch.compile(f, backend="eager", fullgraph=True),
        "vmap": lambda f, x: torch.vmap(f),
    }


def test_every_tracer_records_an_op_and_refuses_a_plain_kernel(torch, randn):
    saxpy, example, x = kerndock.torch.op("saxpy"), randn(2, 3), randn(2, 3)
    kernel = saxpy.kernel
    for name, trace in tracers(torch).items():
        torch.testing.assert_close(trace(lambda x: saxpy(2.0, x, x), example)(x), 3 * x, msg=name)
        with pytest.raises(Exception, match=r"use kerndock\.torch\.op"):
            trace(lambda x: kernel(2.0, x, x), example)(x)


def test_a_plain_kernel_still_runs_where_it_is_not_left_out(torch, randn):
    kernel, example, x = kerndock.default_runtime().kernel("saxpy"), randn(3), randn(3)

    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return kernel(2.0, x, x)

    @torch.library.custom_op("kerndock_tests::triple", mutates_args=())
    def triple(x: torch.Tensor) -> torch.Tensor:
        return kernel(2.0, x, x)

    all_tracers = tracers(torch)
    for function in [
        torch.compile(lambda x: kernel(1.0, x * 2, x) + 0, backend="eager"),
        all_tracers["jit.trace"](lambda x: Function.apply(x), example),
        *(all_tracers[name](lambda x: triple(x), example) for name in [*all_tracers][:3]),
    ]:
        torch.testing.assert_close(function(x), 3 * x)
    with torch.device(x.device):
        torch.testing.assert_close(kernel.__call__(2.0, x, x), 3 * x)


def test_reduce_overhead_replays_ops_and_their_gradients(torch, on_gpu, randn):
    rmsnorm, total = kerndock.torch.op("nn.rmsnorm"), kerndock.torch.op("reduce.sum")

    def model(x, weight):
        y = rmsnorm(x, weight)
        return y.sin(), total(y.detach())

    skips = torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]
    compiled = torch.compile(model, mode="reduce-overhead", fullgraph=True)
    for _ in range(4):
        inputs = randn(300, 256, requires_grad=True), randn(256, requires_grad=True)
        results = []
        for outputs in compiled(*inputs), model(*inputs):
            gradients = torch.autograd.grad(outputs[0].sum(), inputs)
            results.append([some.clone() for some in (*outputs, *gradients)])
        torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)
    assert torch._dynamo.utils.counters["inductor"]["cudagraph_skips"] == skips


def test_the_examples_losses_follow_plain_pytorchs(torch, runtime):
    example = runpy.run_path(str(EXAMPLE))
    ours, plain = (
        [*example["losses"](example[layers](), runtime.device, 30, 1, compiled)]
        for layers, compiled in [("kerndock_layers", True), ("plain_layers", False)]
    )
    assert ours == pytest.approx(plain, rel=2e-3)
    assert ours[-1] < 0.6 * ours[0]
