"""Every bundled kernel as an operator, and the nn plugin's gradients beside float64 PyTorch's."""

import pytest

import kerndock

# What a call gives for each extent and scalar, unless its kernel is named with the name.
VALUES = {"a": 2, "low": -1, "high": 1, "rows": 8, "cols": 16, "dim": 8, "out_rows": 3}


def bundled_kernels():
    plugins = kerndock.Runtime.list_plugins(kerndock.Config(installed_plugins=False))
    return [kernel.name for plugin in plugins for kernel in plugin.kernels]


def inputs_for(torch, kernel, randn):
    """Keywords for a call of the first overload, which make every extent known."""
    sizes = {}

    def size_of(extent):
        name, _, divisor = extent.partition(" / ")
        return sizes.setdefault(name, VALUES.get(name, 2 + len(sizes))) // int(divisor or 1)

    given = {}
    for p in kernel.parameters:
        if p.role == "in":
            given[p.name] = randn([*map(size_of, p.extents)], requires_grad=bool(kernel.backward))
        elif p.role == "scalar" and not p.inferable and p.default is None:
            given[p.name] = VALUES[p.name]
    for p in kernel.parameters:
        if p.role == "out":
            given |= {n: size_of(n) for n in p.extents if n.isidentifier() and n not in sizes}
    for name in {"cos", "sin"} & {*given}:
        given[name].requires_grad_(False)
    return given


@pytest.mark.parametrize("name", bundled_kernels())
def test_opcheck_passes(torch, randn, runtime, name):
    op = kerndock.torch.op(name)
    given = inputs_for(torch, op.kernel, randn)
    if name.startswith("cublas.") and runtime.device == "cpu":
        pytest.skip("cuBLAS needs a GPU")
    assert {*torch.library.opcheck(op, (), given).values()} == {"SUCCESS"}


def references(torch):
    """Each layer in plain PyTorch, and the shapes of its inputs after the first."""
    functional = torch.nn.functional

    def rotary(x, cos, sin):
        turned = torch.complex(*x.chunk(2, -1)) * torch.complex(cos, sin)[:, None]
        return torch.cat([turned.real, turned.imag], -1)

    return {
        "rmsnorm": (lambda x, w: functional.rms_norm(x, w.shape, w, 1e-5), lambda s: [s[-1:]]),
        "layernorm": (
            lambda x, w, b: functional.layer_norm(x, w.shape, w, b),
            lambda s: [s[-1:]] * 2,
        ),
        "softmax": (lambda x: x.softmax(-1), lambda s: []),
        "silu_mul": (lambda gate, up: functional.silu(gate) * up, lambda s: [s]),
        "rotary": (rotary, lambda s: [(s[1], s[3] // 2)] * 2),
    }


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name", ["rmsnorm", "layernorm", "softmax", "silu_mul", "rotary"])
def test_a_layer_and_its_gradients_match_float64(torch, randn, runtime, name, dtype):
    reference, other_shapes = references(torch)[name]
    dtype = getattr(torch, dtype)
    shapes = [(2, 5, 3, 6), (1, 3, 2, 1030)]
    if runtime.device != "cpu":
        shapes += [(4, 64, 4, 4096), (2, 3, 1, 40000), (70000, 1, 1, 64)]
    for shape in shapes:
        inputs = [randn(some, dtype=dtype) for some in [shape, *other_shapes(shape)]]
        if name == "rotary":
            inputs[1:] = [table.float() for table in inputs[1:]]
        count, grad = 1 if name == "rotary" else len(inputs), randn(shape, dtype=dtype)

        def results(function, inputs, count=count, grad=grad):
            varied = [some.requires_grad_() for some in inputs[:count]]
            y = function(*inputs)
            return y.detach(), *torch.autograd.grad(y, varied, grad.to(y.dtype))

        exact = results(reference, [some.double() for some in inputs])
        for ours, theirs in zip(
            results(kerndock.torch.op(f"nn.{name}"), inputs), exact, strict=True
        ):
            bound = max(2 * torch.finfo(dtype).eps, 1e-5) * theirs.abs().max().item()
            assert ours.dtype == dtype
            torch.testing.assert_close(ours.double(), theirs, rtol=0, atol=bound)
