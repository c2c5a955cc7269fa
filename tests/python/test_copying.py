"""Copying and pickling whatever holds the package's objects."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import kerndock
from plugin_files import write_plugin
from support import add_answer, floats, refused


def unpickled(value):
    return pickle.loads(pickle.dumps(value))


class Named(kerndock.Runtime):
    def __init__(self, name):
        super().__init__()
        self.name = name


def test_a_deep_copy_shares_its_handles(runtime, stream):
    handles = [runtime, runtime.kernel("sum"), stream, stream.event(), kerndock.Launch(1, 32)]
    assert all(a is b for a, b in zip(copy.deepcopy(handles), handles, strict=True))
    assert all(copy.copy(handle) is handle for handle in handles)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, unpickled])
def test_a_copy_of_a_buffer_has_memory_of_its_own(stream, duplicate):
    whole = stream.upload(floats(1, 2, 3, 4).reshape(2, 2))
    views = [whole, whole.strided(2, 2).read_only(), whole.view("bf16"), whole.slice(0, 0)]
    twins = duplicate(views)
    stream.fill(whole, 0)
    assert [np.asarray(twin).tolist() for twin in twins[:2]] == [[[1, 2], [3, 4]], [1, 3]]
    for name in "dtype", "shape", "strides", "writable", "device":
        assert [getattr(twin, name) for twin in twins] == [getattr(view, name) for view in views]


def test_the_objects_of_a_pickle_share_a_new_runtime_with_the_same_config():
    aliases = {"mine": "blas.saxpy"}
    runtime = kerndock.Runtime(aliases=aliases)
    aliases.clear()
    stream = runtime.stream(priority=1)
    model = runtime, runtime.kernel("sum"), stream, stream.upload(floats(1, 2))
    twin, total, stream, x = unpickled(model)
    assert stream.download(stream.dispatch(total, twin.dispatch("mine", 1, x, x))).tolist() == [6]
    with refused("bad_argument", "different runtimes"):
        runtime.dispatch(total, x)


def test_a_pickle_keeps_each_specialisation_and_its_globals(runtime, stream):
    stream.set_global("sdk.weights", [1, 2, 3])
    first = add_answer(runtime, 1)
    stream.set_global("mine.bias", 10)
    add_answer(runtime, 2)
    stream.set_global("mine.bias", 20)
    first, twin, second = unpickled(unpickled((first, runtime, runtime.kernel("answer"))))
    assert [first().item(), second().item(), twin.dispatch("answer").item()] == [11, 22, 22]
    assert twin.stream().get_global("sdk.weights").tolist() == [1, 2, 3]


def offer_source(runtime, folder):
    runtime.add_source((folder / "plugin.toml").read_text(), {"k.cu": ""})


@pytest.mark.parametrize("then_a_source", [False, True])
def test_a_kernel_whose_name_leads_elsewhere_is_not_pickled(tmp_path, then_a_source):
    runtime = kerndock.Runtime(installed_paths=[Path(__file__).parents[1] / "stored/0.7/site/pkg"])
    saxpy, square = runtime.kernel("blas.saxpy"), runtime.kernel("sloped.square")
    old = [saxpy, saxpy.instance(), square, square._backward]
    pickle.dumps(old)
    for name in "blas", "sloped":
        runtime.add_path(write_plugin(tmp_path / name, "saxpy"))
        if then_a_source:
            offer_source(runtime, tmp_path / name)
    for kernel in old:
        with refused("bad_argument", kernel.name, "displaced", "look it up again"):
            pickle.dumps(kernel)
    assert copy.deepcopy(saxpy)(2, floats(1), floats(10)).tolist() == [12]
    assert unpickled(runtime.kernel("blas.saxpy").instance()).parameters == ()


@pytest.mark.parametrize("first_a_reload", [False, True])
def test_nor_is_one_that_a_source_has_displaced(tmp_path, first_a_reload):
    site, own = tmp_path / "site", tmp_path / "own"
    own.mkdir()
    installed = write_plugin(site / "mine", "answer")
    runtime = kerndock.Runtime(installed_paths=[site], plugin_paths=[own])
    old = runtime.kernel("mine.answer")
    if first_a_reload:
        write_plugin(own / "mine", "answer")
        assert list(runtime.reload().replaced) == ["mine"]
    offer_source(runtime, installed)
    with refused("bad_argument", "mine.answer", "displaced"):
        pickle.dumps(old)


def test_a_kernel_from_a_file_is_pickled_after_its_runtime_has_gone(tmp_path):
    (tmp_path / "drafted.cu").write_text("__global__ void seven(int* out) { *out = 7; }")
    model = (
        kerndock.Runtime().add_file(tmp_path / "drafted.cu", "seven"),
        kerndock.Launch(1, (1, 1)),
    )
    seven, launch = unpickled(model)
    out = np.int32([0])
    seven(launch, out)
    assert (out.item(), launch.block) == (7, (1, 1))


def test_a_file_keeps_its_flags_after_a_change_of_folder(runtime, tmp_path, monkeypatch):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/base.h").write_text("#define B 40")
    (tmp_path / "k.cu").write_text("#include <base.h>\n__global__ void k(int* x) { *x = B + N; }")
    monkeypatch.chdir(tmp_path)
    kernel = runtime.add_file("k.cu", "k", ["-Iinc", "-DN=2"])
    monkeypatch.chdir("inc")
    out = np.int32([0])
    unpickled(kernel)(kerndock.Launch(1, 1), out)
    assert out.item() == 42
    with refused("bad_argument", "flags are for compiling a .cu file"):
        runtime.add_file("k.ptx", "k", ["-DN=2"])


def test_a_kernel_is_not_unpickled_from_a_file_that_has_changed(runtime, tmp_path):
    file, kernels = tmp_path / "drafted.cu", []
    for value in 1, 2:
        file.write_text(f"__global__ void k(int* out) {{ *out = {value}; }}")
        kernels.append(runtime.add_file(file, "k"))
    out = np.int32([0])
    unpickled(kernels[1])(kerndock.Launch(1, 1), out)
    assert out.item() == 2
    with refused("not_found", "drafted.cu has changed"):
        unpickled(kernels[0])
    file.unlink()
    with pytest.warns(UserWarning, match="drafted.cu has changed or gone"):
        assert unpickled(runtime.kernel("sum"))(floats(1, 2)).tolist() == [3]


def test_a_pickle_finds_its_plugins_after_a_change_of_folder(tmp_path, monkeypatch):
    for name in "first", "second":
        plugin = tmp_path / name / "plugin"
        plugin.mkdir(parents=True)
        (plugin / "k.cu").write_text("__global__ void k() {}")
        (plugin / "plugin.toml").write_text(
            f"plugin.name = '{name}'\nkernels.k = {{ source = 'k.cu', params = [], grid = 1 }}"
        )
    monkeypatch.chdir(tmp_path / "first")
    runtime = kerndock.Runtime(plugin_paths=["plugin"], bundled_plugins=False)
    monkeypatch.chdir(tmp_path / "second")
    assert [kernel.name for kernel in unpickled(runtime).kernels()] == ["first.k"]


def test_a_subclass_of_runtime_keeps_its_attributes():
    twin = unpickled(Named("mine"))
    assert (type(twin), twin.name, twin.dispatch("sum", floats(1, 2)).item()) == (Named, "mine", 3)


def test_what_has_no_true_copy_is_refused(runtime, stream):
    with refused("bad_argument", "record another"):
        copy.deepcopy(stream.record(list))
    for handle in stream.record(list), stream.event(), runtime.adopt_stream(0):
        with pytest.raises(TypeError):
            pickle.dumps(handle)
