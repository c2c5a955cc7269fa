"""Kernels as JAX's functions."""

import copy
import os
import pickle
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kerndock
from support import add_answer, refused


@pytest.fixture
def op(jax, layers):
    return lambda name: kerndock.jax.op(layers(name))


@pytest.fixture
def x64(jax):
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", False)


@pytest.fixture(autouse=True)
def on_the_runtimes_device(jax, runtime):
    with jax.default_device(jax.devices("cpu" if runtime.device == "cpu" else "gpu")[0]):
        yield


@pytest.fixture
def randn(jax):
    rng = np.random.default_rng(0)
    return lambda *shape: jax.numpy.asarray(rng.standard_normal(shape))


def close(ours, theirs):
    assert ours.shape == theirs.shape
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def plain_rmsnorm(x, weight):
    return x * ((x * x).mean(-1, keepdims=True) + 1e-5) ** -0.5 * weight


def test_an_op_runs_eagerly_and_under_jit(jax, randn):
    saxpy, x, y = kerndock.jax.op("saxpy"), randn(2, 3, 4), randn(2, 3, 4)
    close(saxpy(2.0, x, y), 2 * x + y)
    close(saxpy(np.asarray(x), y, a=3), 3 * x + y)
    close(
        jax.jit(lambda x, y: saxpy(2, x.swapaxes(0, 1), y.swapaxes(0, 1)))(x, y)[1],
        (2 * x + y)[:, 1],
    )
    close(jax.vmap(kerndock.jax.op("nn.softmax"))(x[0]), jax.nn.softmax(x[0]))
    assert saxpy(1.0, x[:0], y[:0]).shape == (0, 3, 4)
    assert "callback" not in jax.jit(saxpy, static_argnums=0).lower(2.0, x, y).as_text()


def test_constants_that_are_equal_but_not_the_same_are_told_apart(jax):
    saxpy, one = kerndock.jax.op("saxpy"), jax.numpy.ones(1)
    assert [np.signbit(saxpy(a, one, -0.0 * one)[0]) for a in (0.0, -0.0)] == [False, True]


def test_a_scalar_may_be_traced(jax, op, randn):
    saxpy, x = kerndock.jax.op("saxpy"), randn(3)
    close(jax.jit(saxpy)(2.0, x, x), 3 * x)
    close(jax.vmap(saxpy, (0, None, None))(x, x, x), x[:, None] * x + x)
    close(jax.lax.scan(lambda y, a: (saxpy(a, x, y), None), 0 * x, x)[0], x.sum() * x)
    with refused("bad_argument", "shape depends on width"):
        jax.jit(op("window"))(x, 2)
    with refused("unsupported", "no gradient for a"):
        jax.grad(lambda a: saxpy(a, x, x).sum())(2.0)


def test_vectors_structs_choices_and_types_pass(jax, op, randn, runtime):
    points, more = randn(2, 5, 3), struct.pack("ff", 10, 20)

    def shifted(origin):
        return op("shift")(points, more, 2**64 - 1, from_=origin)

    for function in shifted, jax.jit(shifted):
        close(function((1.0, 2.0, 3.0)), points + np.float32([9, 18, 12]))
    half = points.astype("float16")
    assert_array_equal(kerndock.jax.op("axpy")(1, half, half, T=np.float16), 2 * half)
    assert jax.jit(kerndock.jax.op(add_answer(runtime, 42)))().tolist() == [42]


def test_an_inout_is_returned_and_the_original_kept(jax, op, randn):
    x, total = randn(2, 3), randn(2, 3)
    old = np.array(total)
    for function in op("accumulate"), jax.jit(op("accumulate")):
        after, before = function(x, total)
        close(after, old + x)
        close(before, old)
        close(total, old)
    close(jax.jit(lambda x: op("accumulate")(x, x)[0])(x), 2 * x)
    assert op("padded")(x)[1] is None


def test_scratch_and_zeroed_outputs_work_on_xlas_stream(jax, op):
    ones = jax.numpy.ones(100_000)
    total = kerndock.jax.op("reduce.sum")
    assert jax.jit(lambda x: total(x + 1) + total(x))(ones).tolist() == [300_000]
    assert op("block_sums")(ones[:20]).tolist() == [8, 8, 4]


def test_grad_vmap_scan_and_checkpoint_compose(jax, randn):
    x, weights = randn(3, 2, 8), randn(4, 8)

    def loss(norm):
        def layers(weights, x):
            layer = jax.checkpoint(lambda x, weight: (jax.numpy.sin(norm(x, weight)), None))
            return jax.lax.scan(layer, x, weights)[0].sum()

        return jax.jit(jax.vmap(jax.value_and_grad(layers, (0, 1)), (None, 0)))(weights, x)

    jax.tree.map(close, loss(kerndock.jax.op("nn.rmsnorm")), loss(plain_rmsnorm))


@pytest.mark.parametrize("is_compiled", [False, True])
def test_one_call_is_differentiated_in_several_ways(jax, randn, is_compiled):
    if is_compiled and jax.__version_info__ < (0, 7):
        pytest.skip("this JAX fails an assertion of its own")
    compile = jax.jit if is_compiled else lambda function: function
    inputs, rmsnorm = (randn(2, 8), randn(8)), kerndock.jax.op("nn.rmsnorm")
    ours, theirs = (compile(lambda *x, f=f: f(*x).sum()) for f in (rmsnorm, plain_rmsnorm))
    for varied in 0, 1, 0, (0, 1), 1:
        jax.tree.map(close, *(jax.grad(f, varied)(*inputs) for f in (ours, theirs)))


def test_shard_map_sums_the_gradient_of_what_shards_share(jax):
    program = """if True:
        import jax, kerndock, numpy as np
        from jax.sharding import Mesh, PartitionSpec as P
        rmsnorm, x = kerndock.jax.op("nn.rmsnorm"), np.float32(np.arange(32).reshape(4, 8))
        sharded = jax.shard_map(
            rmsnorm, mesh=Mesh(jax.devices(), "i"), in_specs=(P("i"), P()), out_specs=P("i"))
        def gradients(f, x):
            return jax.grad(lambda x, w: (f(x, w) ** 3).sum(), (0, 1))(x, np.float32(range(8)))
        results = [gradients(sharded, x), gradients(jax.jit(sharded), x)]
        if hasattr(jax.sharding, "reshard"):
            with jax.set_mesh(jax.make_mesh((2,), "i", (jax.sharding.AxisType.Explicit,))):
                split = jax.device_put(x, P("i"))
                results.append(jax.jit(gradients, static_argnums=0)(rmsnorm, split))
        for result in results:
            for ours, whole in zip(result, gradients(rmsnorm, x)):
                np.testing.assert_allclose(ours, whole, rtol=1e-4, atol=1e-3)
    """
    two_cpus = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    subprocess.run([sys.executable, "-c", program], env=os.environ | two_cpus, check=True)


def test_a_reload_that_changes_a_size_is_not_missed(jax, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "layers", tmp_path / "layers")
    runtime, x = kerndock.Runtime(plugin_paths=[folder]), jax.numpy.ones(4)
    window = kerndock.jax.op(runtime.kernel("window"))
    assert window(x, 1).tolist() == [2] * 4
    manifest = folder / "plugin.toml"
    manifest.write_text(manifest.read_text().replace("n - width + 1", "n / 2"))
    assert runtime.reload().replaced == ("layers",)
    with pytest.raises(Exception, match="make the op again"):
        window(x, 1).block_until_ready()
    assert kerndock.jax.op(window.kernel)(x, 1).tolist() == [2] * 2


def test_bf16_has_gradients(jax, randn):
    x, softmax = randn(4, 8).astype("bfloat16"), kerndock.jax.op("nn.softmax")
    ours, theirs = (
        jax.grad(lambda x, f=f: (f(x)[:, 0]).sum())(x) for f in (softmax, jax.nn.softmax)
    )
    assert ours.dtype == x.dtype
    assert_allclose(ours.astype("float32"), theirs.astype("float32"), atol=0.01)


def test_gradients_match_finite_differences(jax, x64, op, randn):
    from jax.test_util import check_grads

    x, bias, constant = randn(2, 3, 4), randn(4), randn(2, 3, 4)
    for function, inputs in [
        (op("affine"), (x,)),
        (lambda x, bias: op("affine")(x, bias, "triple"), (x, bias)),
        (lambda bias: op("affine")(x, bias), (bias,)),
        (op("row_sum"), (x,)),
        (op("square"), (x + 1j * constant,)),
        (lambda x: op("mix")(x, constant)[0], (x,)),
        (lambda x: op("affine")(x.flatten(), rows=2, cols=4), (x,)),  # Most of x is not read.
    ]:
        check_grads(function, inputs, order=1, modes=["rev"])
    for function, why in [
        (lambda x: op("mix")(constant, x)[0].sum(), "b: layers.mix_backward doesn't write one"),
        (lambda x: op("mix")(x, constant)[2].sum(), "takes none for rest"),
        (lambda x: op("row_sum")(x.flatten(), cols=3, pitch=4).sum(), "the call gave pitch"),
    ]:
        with refused("unsupported", why):
            jax.grad(function)(x)
    histogram = kerndock.jax.op("histogram")
    assert histogram(jax.numpy.arange(3.0), 0, 4, bins=2).tolist() == [2, 1]


def test_wrong_calls_are_refused_while_tracing(jax, op, randn):
    saxpy, x = kerndock.jax.op("saxpy"), randn(3)
    with refused("bad_argument", "y has 2 elements"):
        jax.jit(lambda x: saxpy(1.0, x, x[:2])).lower(x)
    with refused("bad_argument", "y is list"):
        saxpy(1.0, x, [1, 2, 3])
    with refused("unsupported", "names no `backward`"):
        jax.grad(lambda x: saxpy(1.0, x, x).sum())(x)
    with refused("unsupported", "counts is uint64", "jax_enable_x64"):
        kerndock.jax.op("histogram")(x, 0, 4, bins=2)
    with refused("unsupported", "has state"):
        op("remembers")


def test_a_call_that_could_not_be_checked_while_tracing_is_checked_as_it_runs(jax, randn):
    rmsnorm = jax.jit(kerndock.jax.op("nn.rmsnorm"))
    with pytest.raises(Exception, match=r"nn\.rmsnorm: eps"):
        rmsnorm(randn(2, 8), randn(8), -1.0).block_until_ready()


def test_an_export_takes_symbolic_sizes(jax, op, randn, runtime):
    from jax import export

    softmax, window = kerndock.jax.op("nn.softmax"), op("window")
    spec = jax.ShapeDtypeStruct(export.symbolic_shape("rows, cols"), "float32")
    allowed = [export.DisabledSafetyCheck.custom_call("kerndock")]
    function = jax.jit(lambda x: window(softmax(x), 1))
    platforms, x = [runtime.device.partition(":")[0]], randn(3, 5)
    exported = export.export(function, platforms=platforms, disabled_checks=allowed)(spec)
    close(exported.call(x), 2 * jax.nn.softmax(x).flatten())


def test_a_plain_kernel_is_refused_under_jit(jax, randn):
    kernel, x = kerndock.default_runtime().kernel("saxpy"), randn(3)
    with refused("bad_argument", "use kerndock.jax.op"):
        jax.jit(lambda x: kernel(2.0, x, x))(x)


def test_an_op_is_copied_and_pickled(jax):
    saxpy = kerndock.jax.op("saxpy")
    assert copy.deepcopy(saxpy) is saxpy
    assert pickle.loads(pickle.dumps(saxpy)) is saxpy
