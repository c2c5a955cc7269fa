"""Kernels as PyTorch's operators, called eagerly."""

import copy
import inspect
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kerndock
from support import add_answer, capturing, refused


def test_importing_kerndock_imports_no_framework():
    check = "import kerndock, sys; assert not {'torch', 'jax', 'triton'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_an_op_returns_outputs_shaped_as_its_inputs_were(torch, randn):
    x, y = randn(2, 3, 4), randn(2, 3, 4)
    saxpy = kerndock.torch.op("saxpy")
    assert saxpy is kerndock.torch.op(kerndock.default_runtime().kernel("blas.saxpy"))
    for out in saxpy(2.0, x, y), saxpy(x, y, a=2), saxpy.operator(2.0, x, y):
        torch.testing.assert_close(out, 2 * x + y)
    assert saxpy.kernel(2.0, x, y).shape == (24,)
    assert str(inspect.signature(saxpy)) == "(a, x, y, *, n=None)"


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_positions_mean_inputs_alone_and_defaults_and_choices_hold(
    torch, op, randn, needs_gradient
):
    x, bias = randn(2, 3, dtype=torch.float64, requires_grad=needs_gradient), randn(3).double()
    affine = op("affine")
    torch.testing.assert_close(affine(x), 2 * x)
    torch.testing.assert_close(affine(x, bias), 2 * x + bias)
    torch.testing.assert_close(affine(x, None, 3), 3 * x)
    torch.testing.assert_close(affine(x, bias, "triple"), 3 * x + bias)
    torch.testing.assert_close(affine(x, gain=np.float32(3)), 3 * x)
    torch.testing.assert_close(affine(x, gain=torch.tensor(3)), 3 * x)
    torch.testing.assert_close(affine(x[:, :1].clone(), torch.tensor(3.0).double()), 3 * x[:, :1])
    product, total, rest = op("mix")(x, x + 1)
    torch.testing.assert_close((product, total, rest), (x * (x + 1), 2 * x + 1, 0 * x - 1))


def test_vectors_structs_and_huge_integers_pass(torch, op, randn):
    points, shift = randn(2, 5, 3), op("shift")
    expected = points + points.new_tensor([9, 18, 12])
    more = struct.pack("ff", 10, 20)
    for call in shift, torch.compile(shift, backend="aot_eager"):
        torch.testing.assert_close(call(points, more, 2**64 - 1, from_=(1, 2, 3)), expected)


def test_an_input_that_the_schema_cannot_take_where_it_lies_is_copied(torch, op, randn):
    x = randn(6, 8).double()
    for view in x.T, x[:, ::2], x[:, :4], x[:1].expand(6, 8), x.view(2, 3, 8)[:, :2], x._neg_view():
        torch.testing.assert_close(op("row_sum")(view), view.sum(-1))
        torch.testing.assert_close(op("affine")(view), 2 * view)
    assert op("padded")(randn(4, 8)[:, :3]).shape == (4, 3)
    misaligned = randn(9)[1:]
    torch.testing.assert_close(op("block_sums")(misaligned), misaligned.view(2, 4).sum(1))


def test_an_inout_is_changed_in_place(torch, op, randn):
    x, total = randn(2, 3), randn(2, 3)
    old, version = total.clone(), total._version
    torch.testing.assert_close(op("accumulate")(x.T.contiguous().T, total), old)
    torch.testing.assert_close(total, old + x)
    assert total._version > version
    op("accumulate")(x.T, total.T)
    torch.testing.assert_close(total, old + 2 * x)
    a, b = x.clone().T, old.clone().T
    assert op("exchange")(a, b) is None
    torch.testing.assert_close((a, b), (old.T, x.T))
    with refused("bad_argument", "a is not contiguous"):  # Copies would hide their overlap.
        op("exchange")(total.T, total.T)
    flat, leaf = randn(6), torch.zeros_like(x, requires_grad=True)
    with refused("bad_argument", "overlap"):
        op("exchange")(flat[:4], torch.from_dlpack(flat[2:]))
    for view in leaf[0], torch.zeros_like(x)[0].requires_grad_():
        with refused("bad_argument", "total is a leaf"):
            op("accumulate")(x[0], view)
        assert not view.any()


def test_a_vector_is_one_row_of_a_matrix(torch, op, randn):
    softmax, x = kerndock.torch.op("nn.softmax"), randn(2, 5, requires_grad=True)
    torch.testing.assert_close(softmax(x[0].detach()), x[0].softmax(0))
    assert softmax(randn(0)).shape == softmax(randn(0, requires_grad=True)).shape == (0,)
    torch.testing.assert_close(op("affine")(x[0].double()), 2 * x[0].double())
    results = [
        (y, torch.autograd.grad(y[:, 0].sum(), x)) for y in (torch.vmap(softmax)(x), x.softmax(1))
    ]
    torch.testing.assert_close(*results)


def test_an_op_with_no_tensors_makes_them_on_the_runtimes_device(torch, runtime):
    first, second = (kerndock.torch.op(add_answer(runtime, value)) for value in (41, 42))
    assert (first().tolist(), second().tolist()) == ([41], [42])
    assert first().device == torch.device(runtime.device)


def test_a_plugin_that_takes_over_a_name_gets_an_op_of_its_own(torch, tmp_path):
    manifest = """plugin.name = "mine"
    kernels.answer = { source = "a.cu", params = ["out i32 out[1]"], grid = 1, block = 1 }"""
    for value in 1, 2:
        (folder := tmp_path / str(value)).mkdir()
        (folder / "plugin.toml").write_text(manifest)
        (folder / "a.cu").write_text(f"__global__ void answer(int* out) {{ *out = {value}; }}")
    runtime = kerndock.Runtime(installed_paths=[tmp_path / "1"])
    installed = kerndock.torch.op(runtime.kernel("answer"))
    runtime.add_path(tmp_path / "2")
    assert (installed().item(), kerndock.torch.op(runtime.kernel("answer"))().item()) == (1, 2)


def test_the_names_that_exported_programs_hold_stay(torch):
    stored = Path(__file__).parents[1] / "stored/0.7"
    runtime = kerndock.Runtime(plugin_paths=[stored / "source"])
    for line in (stored / "ops.txt").read_text().splitlines():
        name, operator = line.split()
        kerndock.torch.op(runtime.kernel(name))
        assert hasattr(torch.ops.kerndock, operator)


def test_wrong_calls_are_refused(torch, op, randn):
    saxpy, matmul, x = kerndock.torch.op("saxpy"), kerndock.torch.op("matmul"), randn(3)
    for parts, call in [
        (["y has 2 elements", "n = 3"], lambda: saxpy(1.0, x, x[:2])),
        (["b has shape [2, 4, 5]"], lambda: matmul(randn(2, 3, 8), randn(2, 4, 5))),
        (["a is a scalar, but"], lambda: saxpy(x[:1], x, x)),
        (["x is torch.sparse_coo"], lambda: saxpy(1.0, x.to_sparse(), x)),
        (["wrong device", "meta"], lambda: op("accumulate")(x.to("meta"), x)),
        (["leading dimensions don't match"], lambda: saxpy(1.0, x[None], x[:, None])),
        (["y holds f64"], lambda: saxpy(1.0, x, x.double())),
        (["an op returns out"], lambda: saxpy(1.0, x, x, out=x)),
        (["y is missing"], lambda: saxpy(a=1.0, x=x)),
        (["takes 3 positional"], lambda: saxpy(1.0, x)),
        (["y is ndarray"], lambda: saxpy(1.0, x, np.ones(3, np.float32))),
        (["no parameter or extent called 'stream'"], lambda: saxpy(1.0, x, x, stream=None)),
        (["a needs a gradient"], lambda: saxpy(torch.ones((), requires_grad=True), x, x)),
        (["width", "2.5"], lambda: op("window")(x, 2.5)),
        (["'half'", "triple"], lambda: op("affine")(x.double()[None], gain="half")),
        (["outputs are contiguous"], lambda: op("columns_first")(rows=2, cols=3)),
    ]:
        with refused("bad_argument", *parts):
            call()
    with refused("bad_launch", "an op is given no grid"):
        op("no_grid")(x)
    with refused("unsupported", "has state"):
        op("remembers")
    with refused("unsupported", "the size of y"):
        op("loose")
    with refused("unsupported", "follows its manifest"):
        saxpy.register_autograd(print)
    with refused("bad_argument", "a name or a Kernel"):
        kerndock.torch.op(saxpy.operator)


def test_gradients_match_finite_differences(torch, op, randn):
    x, bias = (randn(*s, dtype=torch.float64, requires_grad=True) for s in [(2, 3, 4), (4,)])
    for function, inputs in [
        (op("affine"), (x,)),
        (op("affine"), (x, bias, 3)),
        (op("affine"), (x.detach(), bias)),
        (op("square"), (randn(3, dtype=torch.complex128, requires_grad=True),)),
        (lambda x: op("row_sum")(x[..., :3]), (x,)),
        (lambda x: op("mix")(x, x.detach().round())[:2], (x,)),
        (lambda x: op("affine")(x.flatten(), rows=2, cols=4), (x,)),  # Most of x is not read.
    ]:
        assert torch.autograd.gradcheck(function, inputs, fast_mode=True, check_batched_grad=True)


def test_a_gradient_that_no_kernel_gives_fails_in_backward(torch, op, randn):
    x, constant = randn(3, requires_grad=True), randn(3)
    wide, total = x.double(), randn(2, 3)
    op("accumulate")(x, total[0])
    (slope,) = torch.autograd.grad(op("square")(x.cdouble()).real.sum(), x, create_graph=True)
    (first,) = torch.autograd.grad(op("affine")(wide[None]).square().sum(), x, create_graph=True)
    for output, why in [
        (kerndock.torch.op("saxpy")(2.0, x, constant), "x: its manifest names no `backward`"),
        (total, "accumulate has no gradient through total"),
        (slope, "square_backward has no gradient for slope"),
        (op("row_sum")(wide, rows=2, cols=1, pitch=2), "the call gave pitch"),
        (op("mix")(wide.detach(), wide)[0], "b: layers.mix_backward doesn't write one"),
        (op("mix")(wide, wide.detach())[2], "a: layers.mix_backward takes none for rest"),
        (first, "affine_backward has no gradient for grad_y"),
    ]:
        with refused("unsupported", why):
            torch.autograd.grad(output.sum() + x.sum(), x, retain_graph=True)
    with refused("unsupported", "forward-mode"), torch.autograd.forward_ad.dual_level():
        op("affine")(torch.autograd.forward_ad.make_dual(wide[None].detach(), wide[None].detach()))


def test_a_second_derivative_through_a_saved_output_fails_under_torch_func(torch, op, randn):
    slope = torch.func.grad(lambda x: op("square")(x.cdouble()).real)
    with refused("unsupported", "square_backward has no gradient"):
        torch.func.grad(slope)(randn(()))


def test_an_op_whose_backward_is_denied_still_runs(torch, randn):
    softmax = kerndock.torch.op(kerndock.Runtime(deny=["*_backward"]).kernel("nn.softmax"))
    y = softmax(randn(1, 1, requires_grad=True))
    assert y.tolist() == [[1]]
    with refused("unsupported", "the deployment denies softmax_backward"):
        y.sum().backward()


def test_backward_refuses_an_input_that_has_since_changed(torch, randn):
    x, weight = randn(2, 8, requires_grad=True) * 1, randn(8)
    y = kerndock.torch.op("nn.rmsnorm")(x, weight)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_torch_func_transforms_an_op(torch, randn):
    x, weight = randn(3, 2, 8), randn(8)
    rmsnorm = kerndock.torch.op("nn.rmsnorm")

    def theirs(x, weight):
        return torch.nn.functional.rms_norm(x, (8,), weight, 1e-5)

    def per_sample(norm):
        gradient = torch.func.grad(lambda weight, x: norm(x, weight).sin().sum())
        return torch.vmap(gradient, (None, 1))(weight, x), torch.func.jacrev(norm)(x[0], weight)

    torch.testing.assert_close(per_sample(rmsnorm), per_sample(theirs))
    assert torch.vmap(rmsnorm, (0, None))(x[:0], weight).shape == (0, 2, 8)
    with refused("unsupported", "rmsnorm_backward has no gradient"):
        torch.func.grad(lambda w: per_sample(lambda x, v: rmsnorm(x * w, v))[0].sum())(weight)


def test_autocast_casts_inputs_to_an_overload(torch, randn):
    x, weight = randn(2, 8).bfloat16(), randn(8, requires_grad=True)
    rmsnorm, saxpy = kerndock.torch.op("nn.rmsnorm"), kerndock.torch.op("saxpy")
    with refused("bad_argument", "wrong dtype"):
        rmsnorm(x, weight)
    for call in rmsnorm, lambda *values: rmsnorm.operator(*values)[0]:
        with torch.autocast(x.device.type, torch.bfloat16):
            mixed, narrow = call(x, weight), call(x, weight.bfloat16())
            assert saxpy(1.0, x, x).dtype == torch.float32
        assert narrow.dtype == torch.bfloat16
        expected = torch.nn.functional.rms_norm(x.float(), (8,), weight, 1e-5)
        torch.testing.assert_close(mixed, expected)
        ours, theirs = (torch.autograd.grad(y.sum(), weight) for y in (mixed, expected))
        torch.testing.assert_close(ours, theirs)


def test_a_module_with_ops_is_copied_and_pickled(torch, op, randn):
    module, x = torch.nn.Module(), randn(2, 3)
    module.bundled, module.own = kerndock.torch.op("nn.softmax"), op("affine")
    for twin in copy.deepcopy(module), pickle.loads(pickle.dumps(module)):
        assert twin.bundled is module.bundled
        torch.testing.assert_close(twin.own(x.double()), 2 * x.double())


def test_an_op_is_captured_with_its_backward(torch, on_gpu, randn):
    rmsnorm = kerndock.torch.op("nn.rmsnorm")
    x, weight = randn(300, 64), randn(64)

    def step():
        own = weight.detach().requires_grad_()
        y = rmsnorm(x, own)
        return y.detach(), *torch.autograd.grad(y.square().sum(), own)

    step()
    graph = torch.cuda.CUDAGraph()
    with capturing(torch, graph):
        captured = step()
    x.normal_()
    graph.replay()
    torch.testing.assert_close(captured, step())
