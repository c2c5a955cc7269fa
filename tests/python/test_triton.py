"""Exporting Triton's kernels. Most are compiled as a launch would compile them, with no GPU."""

import importlib
import re
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import kerndock
from conftest import library
from kerndock.triton import export
from plugin_files import write_plugin
from support import floats, refused

HOST = kerndock.prefix().parents[1] / "tests/triton_host"
SCALE = ["in f32 x[n]", "out f32 out[n]", "i32 n", "f32 gain"]
GRADIENT = ["in f32 grad_out[n]", "out f32 grad_x[n]", *SCALE[2:]]
BLOCKS = "ceil_div(n, BLOCK)"
MATMUL = [
    "in f16 a[M : stride_am, K : stride_ak]",
    "in f16 b[K : stride_bk, N : stride_bn]",
    "out f16 c[M : stride_cm, N : stride_cn]",
    *(f"i32 {name}" for name in ("M", "N", "K", "stride_am", "stride_bk", "stride_cm")),
]
TILES = ["ceil_div(M, BLOCK_M)", "ceil_div(N, BLOCK_N)"]
DOUBLED = ["in f32 x[rows, cols]", "out f32 out[rows, cols]", "i32 rows", "i32 cols"]
SQUARES = ["ceil_div(rows, TILE)", "ceil_div(cols, TILE)"]
X = np.arange(208, dtype=np.float32)


def pointer(dtype="float32", address=0):
    """All that Triton asks of a tensor to compile for it."""
    return SimpleNamespace(dtype=dtype, data_ptr=lambda: address)


@pytest.fixture(scope="module")
def triton(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.mktemp("triton")))
        yield library("triton")


@pytest.fixture
def kernels(triton):
    return importlib.import_module("triton_kernels")


@pytest.fixture
def compiled(triton):
    """The PTX for sm_80 runs on later GPUs, and on the CPU."""

    def warm_up(kernel, *args, arch=80, **options):
        driver = SimpleNamespace(
            get_current_device=lambda: f"sm_{arch}",
            get_current_stream=lambda _: 0,
            get_current_target=lambda: triton.backends.compiler.GPUTarget("cuda", arch, 32),
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(triton.runtime.driver, "_active", driver)
            return kernel.warmup(*args, grid=(1,), **options)

    return warm_up


@pytest.fixture
def scale(compiled, kernels):
    """It has no bias and no stride, and takes n for a multiple of 16."""
    return compiled(kernels.scale, pointer(), None, pointer(), 32, 1, 2.0, BLOCK=128)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "mine"


def load(folder, name):
    return kerndock.Runtime(plugin_paths=[folder]).kernel(name)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def multiply_in_cpp(folder, a, b):
    command = [HOST, folder, *map(str, (len(a), b.shape[1], len(b)))]
    data = a.tobytes() + b.tobytes()
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def test_the_example_runs(triton, tmp_path, monkeypatch, capsys):
    example = Path(__file__).resolve().parents[2] / "examples/export_triton.py"
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example))
    assert capsys.readouterr().out == "[2. 4. 6.]\n"


def test_a_kernel_is_held_to_what_it_was_specialised_for(scale, folder, stream):
    assert export(scale, folder, SCALE, BLOCKS).name == "mine.scale"
    assert sorted(file.suffix for file in folder.iterdir()) == [".cubin", ".ptx", ".toml"]
    assert next(folder.glob("scale-*.cubin")).read_bytes() == scale.asm["cubin"]
    kernel = load(folder, "scale")
    assert kernel.steps == ()
    np.testing.assert_array_equal(kernel(X, gain=3), X * 3)
    with refused("bad_argument", "n % 16 == 0"):
        kernel(X[:200], gain=3)
    with refused("bad_argument", "x", "aligned to 16"):
        kernel(stream.upload(X).slice(1, 16), gain=3)
    with refused("bad_argument", "x is not contiguous"):
        kernel(X[:64:2], gain=3)


def test_what_was_not_specialised_is_free(compiled, kernels, folder, stream):
    odd = pointer(address=4)
    general = compiled(kernels.scale, odd, odd, odd, 5, 3, 2.0, BLOCK=64, num_warps=2)
    params = ["in f32 x_ptr[n : stride]", "in f32 bias[n]", "out f32 out[n]", "i32 n"]
    export(general, folder, [*params, "i32 stride", "f32 gain"], BLOCKS)
    x = stream.upload(X).slice(1, 207).strided(69, 3)
    out = load(folder, "scale")(x, X[:69], gain=2)
    np.testing.assert_array_equal(out, X[1::3] * 2 + X[:69])


@pytest.mark.parametrize("listed", [[], ["i32 stride"], ["i64 stride", "i32 BLOCK = 128"]])
def test_a_stride_that_was_folded_must_be_one(scale, folder, listed):
    export(scale, folder, ["in f32 x[n : stride]", *SCALE[1:], *listed], BLOCKS)
    kernel = load(folder, "scale")
    np.testing.assert_array_equal(kernel(X, gain=3), X * 3)
    with refused("bad_argument", "stride"):
        kernel(X[:64:2], gain=3)
    if listed:
        with refused("bad_argument", "stride == 1"):
            kernel(X[:63], n=32, stride=2, gain=3)


def test_a_size_that_was_folded_must_be_one(compiled, kernels, folder):
    single = compiled(kernels.scale, pointer(), None, pointer(), 1, 1, 2.0, BLOCK=128)
    for grid in 1, "count":
        with refused("bad_argument", "n was compiled in as 1", "never given count"):
            export(single, folder, ["in f32 x[count]", "out f32 out[count]", "f32 gain"], grid)
    export(single, folder, ["in f32 x[n]", "out f32 out[n]", "f32 gain"], BLOCKS)
    kernel = load(folder, "scale")
    assert kernel(floats(2), gain=3).tolist() == [6]
    with refused("bad_argument", "n == 1"):
        kernel(X, gain=3)


@pytest.mark.parametrize("order", [1, -1])
def test_params_may_be_in_any_order_and_use_constexprs(compiled, kernels, folder, order):
    longs = pointer("int64")
    sums = compiled(kernels.row_sums, longs, longs, longs, 9, True, 2**40, COLS=8, TWICE=True)
    params = ["in i64 x[rows : pitch, COLS]", "out align(32) i64 sums[grid.x]"]
    params += ["out zeroed i64 total[COLS / 8]", "i32 pitch", "bool negate", "i64 start"]
    listed = ["bool TWICE"] if order < 0 else []
    info = export(sums, folder, params[::order] + listed, "rows", require="rows < COLS")
    assert "out align(32) i64 sums[(rows)]" in [p.spelling for p in info.parameters]
    kernel = load(folder, "row_sums")
    options = {"negate": True, "start": 2**36} | ({"TWICE": True} if listed else {})
    x = np.arange(90).reshape(9, 10)
    rows, total = kernel(x=x[:3, :8], **options)[::order]
    expected = -2 * (x[:3, :8].sum(1) + 2**36)
    assert (rows.tolist(), total.tolist()) == (expected.tolist(), [expected.sum()])
    with refused("bad_argument", "COLS == 8"):
        kernel(x=x[:3], **options)
    with refused("bad_argument", "rows < COLS"):
        kernel(x=x[:, :8], **options)


def test_a_source_that_is_compiled_by_hand_may_be_in_any_order(triton, kernels, folder):
    signature = {"gain": "fp32", "n": "i64", "stride": "i32", "out_ptr": "*fp32", "x_ptr": "*kfp32"}
    constants = {"BLOCK": triton.language.constexpr(128), "stride": 2, "bias_ptr": None, "HOW": ""}
    source = triton.compiler.ASTSource(
        kernels.scale, signature, constants, {(3,): [["tt.divisibility", 8]]}
    )
    by_hand = triton.compile(source, triton.backends.compiler.GPUTarget("cuda", 80, 32))
    export(by_hand, folder, ["in f32 x[n : stride]", "out f32 out[n]", "i64 n", "f32 gain"], BLOCKS)
    kernel = load(folder, "scale")
    np.testing.assert_array_equal(kernel(X[::2], gain=3), X[::2] * 3)
    with refused("bad_argument", "n % 8 == 0"):
        kernel(X[:8:2], gain=3)


def test_with_a_backward_it_is_an_op_with_a_gradient(scale, compiled, kernels, folder, torch):
    backward = compiled(kernels.scale_backward, pointer(), pointer(), 32, 2.0, BLOCK=128)
    assert export(backward, folder, GRADIENT, BLOCKS, private=True).name == "mine.scale_backward"
    export(scale, folder, [*SCALE, "i32 stride = 1"], BLOCKS, backward="scale_backward")
    runtime = kerndock.Runtime(plugin_paths=[folder])
    with refused("not_found", "is private"):
        runtime.kernel("mine.scale_backward")
    x = torch.tensor(X, device=runtime.device, requires_grad=True)
    kerndock.torch.op(runtime.kernel("mine.scale"))(x, gain=3.0).square().sum().backward()
    assert x.grad.tolist() == (18 * X).tolist()


def test_a_matmul_runs_from_cpp(compiled, kernels, folder):
    m, n, k, halves = 21, 48, 32, [pointer("float16")] * 3
    tiles = {"BLOCK_M": 16, "BLOCK_N": 32, "BLOCK_K": 16, "num_warps": 2, "num_stages": 2}
    matmul = compiled(kernels.matmul, *halves, m, n, k, k, 1, n, 1, n, 1, **tiles)
    export(matmul, folder, MATMUL, TILES)
    random = np.random.default_rng(3)
    a, b = random.integers(-7, 8, (m, k)), random.integers(-7, 8, (k, n))
    assert multiply_in_cpp(folder, a.astype("f2"), b.astype("f2")) == (a @ b).astype("f2").tobytes()


def test_clusters_scratch_and_cooperation_are_carried_over(compiled, kernels, folder):
    options = {"TILE": 32, "arch": 90, "num_ctas": 2, "launch_cooperative_grid": True}
    doubled = compiled(kernels.doubled, pointer(), pointer(), 64, 64, **options)
    export(doubled, folder, DOUBLED, SQUARES)
    manifest = (folder / "plugin.toml").read_text()
    size = doubled.metadata.global_scratch_size
    assert size > 0
    for line in (
        f'"scratch align(128) u8 triton_scratch[{size} * grid.x * grid.y * grid.z]"',
        'grid = ["(ceil_div(rows, 32)) * 2", "ceil_div(cols, 32)", "1"]',
        "cluster = [2, 1, 1]",
        "cooperative = true",
        f"shared = {doubled.metadata.shared}",
    ):
        assert line in manifest
    # This holds the schema to the cubin and to the PTX.
    subprocess.run([kerndock.prefix() / "bin/kerndock", "inspect", folder], check=True)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (SCALE[:3], "params lacks gain"),
        ([*SCALE, "f32 more"], "no argument called more; it takes x, out, n, gain"),
        (["in f16 x[n]", *SCALE[1:]], "x is 'in f16 x[n]', but was compiled as a buffer of f32"),
        (["f32 x", *SCALE[1:]], "compiled as a buffer of f32"),
        (["in texture f32 x[n]", *SCALE[1:]], "plain pointer"),
        ([*SCALE[:3], "in f32 gain[1]"], "compiled as a scalar f32"),
        ([*SCALE[:2], "i64 n", "f32 gain"], "annotate it as tl.int64"),
        ([*SCALE, "in optional f32 bias[n]"], "bias_ptr was compiled in as None"),
        ([*SCALE, "f32 stride"], "stride was compiled in as 1"),
        ([*SCALE, "i32 HOW"], "HOW was compiled in as 'D'"),
        (["in f32 x[n : step]", *SCALE[1:]], "stride was compiled in as 1, and the code is never"),
        ([SCALE], "with strings"),
    ],
)
def test_params_that_disagree_are_refused(scale, folder, params, message):
    with refused("bad_argument", message):
        export(scale, folder, params, BLOCKS)
    assert not folder.exists()


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ({"params": ["in f32 x[n", *SCALE[1:]]}, "bad_manifest", "^'in f32 x.n': expected"),
        ({"params": [*SCALE, "i32 n"]}, "bad_manifest", "already a parameter called n"),
        ({"grid": "ceil_div(n, TILE)"}, "bad_manifest", "TILE"),
        ({"grid": lambda meta: (1,)}, "bad_argument", "grid is spelled as in a manifest"),
        ({"grid": [1, 1, 1, 1]}, "bad_argument", "from 1 to 3 axes"),
        ({"name": "../up"}, "bad_argument", "can't name a kernel"),
        ({"name": "n" * 129}, "bad_manifest", "can't name a kernel"),
        ({"plugin": 'a"\nb'}, "bad_manifest", "name"),
        ({"doc": "\ud800"}, "bad_manifest", "(?i)utf-8"),
        ({"doc": None}, "bad_argument", "can't hold None"),
        ({"block": 64}, "bad_argument", "takes no key block"),
        ({"backward": "absent"}, "bad_manifest", "backward names 'absent'"),
        ({"private": "yes"}, "bad_manifest", "private"),
        ({"folder": None}, "bad_argument", "folder must be a path"),
        ({"folder": __file__}, "io", "can't export to"),
    ],
)
def test_other_mistakes_are_refused(scale, folder, change, code, message):
    with pytest.raises(kerndock.Error) as caught:
        export(scale, **{"folder": folder, "params": SCALE, "grid": BLOCKS} | change)
    assert caught.value.code.name == code
    assert re.search(message, str(caught.value))
    assert not folder.exists()


def test_only_a_compiled_kernel_is_taken(triton, kernels, folder):
    tuned = triton.autotune([triton.Config({"BLOCK": 64})], ["n"])(kernels.scale)
    for mistake, name in (kernels.scale, "JITFunction"), (tuned, "Autotuner"), (None, "NoneType"):
        with refused("bad_argument", name, "pass what kernel[grid](...) returns"):
            export(mistake, folder, SCALE, BLOCKS)


@pytest.mark.parametrize(
    ("spelling", "hints", "message"),
    [
        (("i32", "i32"), [], "x is a tuple"),
        ("tensordesc<fp32[16, 16]>", [], "x is a tensor descriptor from the host"),
        ("*fp8e4b15", [], "x is *fp8e4b15"),
        ("*fp32", [["tt.pointer_range", 32]], "x has the hint tt.pointer_range"),
    ],
)
def test_what_no_manifest_can_say_is_refused(triton, kernels, folder, spelling, hints, message):
    source = triton.compiler.ASTSource(kernels.idle, {"x": spelling}, {}, {(0,): hints})
    idle = triton.compile(source, triton.backends.compiler.GPUTarget("cuda", 90, 32))
    with refused("unsupported", "idle can't be exported", message):
        export(idle, folder, ["in f32 x[n]"], 1)


def test_text_stays_text(scale, tmp_path):
    text = 'a "b" \\1 \\ \x7f\1 é 😀\n# End of scale\n[kernels.other]'
    keys = {"doc": text, "meta": {text: [1, 0.5, True]}, "args": {"gain": {"default": 2}}}
    for _ in range(2):
        info = export(scale, tmp_path / 'my "kernels"', SCALE, BLOCKS, **keys)
    assert (info.name, info.doc, info.meta) == ("my__kernels_.scale", text, keys["meta"])
    assert info.parameters[3].default == 2


def test_a_folder_gathers_kernels_and_loses_none(scale, compiled, kernels, folder):
    folder.mkdir()
    by_hand = """plugin.name = "ours"  # By hand.
    kernels.own = { source = "own.cu", params = [] }
    kernels.shelved = { source = "scale.cubin", params = [], private = true }"""
    (folder / "plugin.toml").write_text(by_hand)
    (folder / "scale.cubin").write_text("code")
    export(scale, folder, SCALE, BLOCKS)
    export(scale, folder, SCALE[::-1], BLOCKS, name="second", plugin="ours")
    before = contents(folder)

    export(scale, folder, SCALE, BLOCKS)
    single = compiled(kernels.scale, pointer(), None, pointer(), 1, 1, 2.0, BLOCK=128)
    for kernel, options, message in [
        (single, {}, "replace=True"),
        (scale, {"doc": "other"}, "replace=True"),
        (scale, {"name": "own", "replace": True}, "was not exported"),
        (scale, {"name": "shelved", "replace": True}, "was not exported"),
        (scale, {"name": "third", "plugin": "theirs"}, "holds the plugin ours"),
    ]:
        with refused("bad_argument", message):
            export(kernel, folder, SCALE, BLOCKS, **options)
    assert contents(folder) == before

    export(single, folder, SCALE, BLOCKS, replace=True)
    assert (folder / "plugin.toml").read_text().startswith(by_hand)
    assert (folder / "scale.cubin").read_text() == "code"
    assert load(folder, "ours.scale")(floats(2), gain=3).tolist() == [6]
    np.testing.assert_array_equal(load(folder, "ours.second")(3, X), X * 3)


def test_a_runtime_never_runs_a_replacement_by_the_old_schema(scale, compiled, kernels, folder):
    export(scale, folder, SCALE, BLOCKS)
    runtime = kerndock.Runtime(plugin_paths=[folder])
    narrow = compiled(kernels.scale, pointer(), None, pointer(), 32, 1, 2.0, BLOCK=16)
    export(narrow, folder, SCALE, BLOCKS, replace=True)
    assert len(contents(folder)) == 3
    with pytest.raises(kerndock.Error, match=r"scale-\w+\.(cubin|ptx)"):
        runtime.dispatch("mine.scale", X, gain=3)
    assert runtime.reload() == kerndock.ReloadReport((), ("mine",), ())
    np.testing.assert_array_equal(runtime.dispatch("mine.scale", X, gain=3), X * 3)


@pytest.mark.parametrize(
    "edit",
    [lambda text: text.replace(b"\n", b"\r\n"), bytes.rstrip],
    ids=["CRLF", "no last line end"],
)
def test_an_export_is_known_whatever_an_editor_does_to_line_ends(scale, folder, edit):
    manifest = folder / "plugin.toml"
    export(scale, folder, SCALE, BLOCKS, doc="first")
    edited = edit(manifest.read_bytes())
    manifest.write_bytes(edited)
    export(scale, folder, SCALE, BLOCKS, doc="first")
    export(scale, folder, SCALE, BLOCKS, doc="second", replace=True)
    assert manifest.read_bytes() == edited.replace(b"first", b"second")


@pytest.mark.parametrize("name", ["mine", "blas"])
@pytest.mark.parametrize(
    "rest",
    ["", "requires.other = '^1'\n[kernels.both]\nparams = []\nsteps = ['other.k()']"],
    ids=["bare", "requiring"],
)
def test_a_folder_may_be_prepared(scale, compiled, kernels, folder, name, rest):
    folder.mkdir()
    (folder / "plugin.toml").write_text(f"[plugin]\nname = '{name}'\nversion = '1.2.0'\n{rest}")
    with refused("bad_manifest", "TILE"):
        export(scale, folder, SCALE, "TILE")
    backward = compiled(kernels.scale_backward, pointer(), pointer(), 32, 2.0, BLOCK=128)
    export(backward, folder, GRADIENT, BLOCKS, private=True)
    info = export(scale, folder, SCALE, BLOCKS, backward="scale_backward")
    runtime = kerndock.Runtime(plugin_paths=[folder, write_plugin(folder.parent / "other", "k")])
    assert (info.name, info.backward) == (f"{name}.scale", "scale_backward")
    np.testing.assert_array_equal(runtime.dispatch(f"{name}.scale", X, gain=3), X * 3)


def test_a_damaged_manifest_is_named_and_left_alone(scale, folder):
    folder.mkdir()
    (folder / "plugin.toml").write_text("[plugin]\nname = 1")
    with refused("bad_manifest", f"{folder}/plugin.toml:2"):
        export(scale, folder, SCALE, BLOCKS)
    assert contents(folder) == {"plugin.toml": b"[plugin]\nname = 1"}


@pytest.mark.parametrize("num_ctas", [1, 2])
def test_on_a_gpu_cpp_gets_tritons_own_bits(on_gpu, torch, kernels, folder, num_ctas):
    if num_ctas > 1 and torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("it needs clusters")
    m, n, k = 300, 208, 176
    random = np.random.default_rng(4)
    a, b = (random.normal(size=shape).astype("f2") for shape in ((m, k), (k, n)))
    arrays = [torch.from_numpy(x).cuda() for x in (a, b, np.zeros((m, n), "f2"))]
    tiles = {"BLOCK_M": 128, "BLOCK_N": 128, "BLOCK_K": 64, "num_ctas": num_ctas}
    launched = kernels.matmul[3, 2](*arrays, m, n, k, k, 1, n, 1, n, 1, **tiles)
    theirs = arrays[2].cpu().numpy()
    np.testing.assert_allclose(theirs, a.astype("f8") @ b.astype("f8"), rtol=2e-3, atol=2e-3)
    export(launched, folder, MATMUL, TILES)
    assert multiply_in_cpp(folder, a, b) == theirs.tobytes()


def test_on_a_gpu_descriptors_get_their_scratch(on_gpu, torch, kernels, folder):
    if torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("it needs tensor maps")
    x = np.arange(70 * 80, dtype=np.float32).reshape(70, 80)
    options = {"TILE": 32, "grid": (1,), "launch_cooperative_grid": True}
    doubled = kernels.doubled.warmup(pointer(), pointer(), *x.shape, **options)
    export(doubled, folder, DOUBLED[::-1], SQUARES)
    np.testing.assert_array_equal(load(folder, "doubled")(x=x), x * 2)
