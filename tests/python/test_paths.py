"""`add_path`, and the default runtime."""

import os
import pickle
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kerndock
from kerndock import _default
from plugin_files import write_plugin
from support import add_answer, floats, refused

STORED = Path(__file__).parents[1] / "stored/0.1/stored.so"


@pytest.fixture(autouse=True)
def start_afresh(tmp_path, monkeypatch):
    """Returns a function after which the default runtime is as in another process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNDOCK_DEVICE", "cpu")
    monkeypatch.delenv("KERNDOCK_PLUGINS", raising=False)
    monkeypatch.setattr(_default, "_runtime", None)
    return lambda: monkeypatch.setattr(_default, "_runtime", None)


def test_an_added_path_comes_before_the_bundled_plugins_and_says_what_it_changes():
    heard = []
    runtime = kerndock.Runtime(
        plugin_paths=[write_plugin(Path("first"), "k")], log_sink=lambda _, text: heard.append(text)
    )
    before = runtime.kernel("saxpy")
    report = runtime.add_path(write_plugin(Path("mine"), "saxpy", "k"))
    assert report == kerndock.ReloadReport(("mine",), (), ())
    assert [plugin.name for plugin in runtime.plugins()][:2] == ["first", "mine"]
    assert (before.name, runtime.kernel("saxpy").name) == ("blas.saxpy", "mine.saxpy")
    assert heard == [
        "'k' meant first.k, but is now ambiguous",
        "'saxpy' meant blas.saxpy, but now means mine.saxpy",
    ]


def test_an_added_path_takes_an_installed_plugins_place():
    folder = write_plugin(Path("package/p"), "saxpy").parent
    runtime = kerndock.Runtime(installed_paths=[folder])
    assert runtime.kernel("saxpy").name == "blas.saxpy"
    assert runtime.add_path(folder).replaced == ("p",)
    assert runtime.kernel("saxpy").name == "p.saxpy"
    assert runtime.reload() == kerndock.ReloadReport((), (), ())


def test_an_added_path_is_pickled_whole(runtime, monkeypatch):
    runtime.add_path(write_plugin(Path("mine"), "only_mine"))
    pickled = pickle.dumps(runtime.kernel("only_mine"))
    monkeypatch.chdir("mine")
    assert pickle.loads(pickle.dumps(pickle.loads(pickled))).name == "mine.only_mine"
    os.rename("../mine", "../moved")
    with pytest.warns(UserWarning, match="added path is left out"), refused("not_found"):
        pickle.loads(pickled)


def test_what_is_no_path_is_refused(runtime):
    for path in "absent", "":
        with refused("bad_config", path, "is not a file or a folder"):
            runtime.add_path(path)
    with pytest.raises(TypeError, match="add_path: path"):
        runtime.add_path(None)
    assert pickle.loads(pickle.dumps(runtime)).reload().problems == ()


def test_a_config_from_an_earlier_release_has_the_later_fields():
    config = kerndock.Config(device="cpu")
    del config.installed_plugins, config.installed_paths
    assert pickle.loads(pickle.dumps(config)) == kerndock.Config(device="cpu")


def test_threads_that_race_get_one_default_runtime(runtime):
    assert not _default.is_default(runtime._origin)
    assert _default._runtime is None
    start = threading.Barrier(8)

    def ask(_):
        start.wait()
        return kerndock.default_runtime()

    with ThreadPoolExecutor(8) as pool:
        (only,) = set(pool.map(ask, range(8)))
    assert _default.is_default(only.kernel("saxpy")._origin)
    assert not _default.is_default(runtime._origin)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_gets_one_though_another_thread_was_making_it():
    holder = threading.Thread(target=_default._making.acquire)
    holder.start()
    holder.join()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)  # In place of a hang.
            os._exit(int(kerndock.default_runtime().dispatch("sum", floats(1, 2)).item()))
        finally:
            os._exit(1)
    _default._forget_other_threads()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3


def test_it_unpickles_as_the_loaders_own_with_its_paths_and_globals(start_afresh):
    runtime = kerndock.default_runtime()
    runtime.add_path(shutil.copy(STORED, "."))
    runtime.stream().set_global("stored.gain", floats(10))
    pickled = pickle.dumps((runtime, runtime.kernel("row_sums")))
    assert pickle.loads(pickled)[0] is runtime
    start_afresh()
    twin, kernel = pickle.loads(pickled)
    assert twin is kerndock.default_runtime() is not runtime
    assert _default.is_default(kernel._origin)
    assert kernel(floats([1, 2]))[0].tolist() == [30]

    twin.stream().set_global("stored.gain", floats(100))
    with pytest.warns(UserWarning, match="keeps its own stored"):
        kernel = pickle.loads(pickled)[1]
    assert kernel(floats([1, 2]))[0].tolist() == [30]
    assert twin.dispatch("row_sums", floats([1, 2]))[0].tolist() == [300]


def test_its_sources_are_added_but_never_in_place_of_the_loaders(start_afresh):
    runtime = kerndock.default_runtime()
    pickled = pickle.dumps([add_answer(runtime, 1), add_answer(runtime, 2)])
    for is_shared in [False, True], [True, True]:
        kernels = pickle.loads(pickled)
        assert [kernel().item() for kernel in kernels] == [1, 2]
        assert [_default.is_default(kernel._origin) for kernel in kernels] == is_shared
        assert kerndock.default_runtime().dispatch("mine.answer").item() == 2
        start_afresh()
    add_answer(kerndock.default_runtime(), 1)
    with pytest.warns(UserWarning, match="keeps its own mine"):
        assert [kernel().item() for kernel in pickle.loads(pickled)] == [1, 2]
    assert kerndock.default_runtime().dispatch("mine.answer").item() == 1
