"""Config, source plugins, threads and the package itself."""

import ast
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import kerndock
from kerndock import _native
from support import floats, refused

ROOT = Path(__file__).parents[2]
MANIFEST = """
[plugin]
name = "mine"
[kernels.answer]
source = "answer.cu"
params = ["out i32 out[1]"]
threads = 1
"""
SOURCE = "__global__ void answer(int* out) { if (threadIdx.x == 0) *out = VALUE; }"


def test_the_default_config_is_that_of_an_empty_file(monkeypatch, tmp_path):
    for name in "DEVICE", "PLUGINS", "CACHE", "LOG", "SYNC":
        monkeypatch.delenv(f"KERNDOCK_{name}", raising=False)
    (tmp_path / "empty.toml").touch()
    assert kerndock.Config.from_file(tmp_path / "empty.toml") == kerndock.Config()


def test_a_deployment_file_is_read_and_may_be_changed(tmp_path):
    path = tmp_path / "deploy.toml"
    path.write_text('[aliases]\nmine = "blas.saxpy"\n[kernels.saxpy]\nblock = 64\n')
    config = kerndock.Config.from_file(path)
    assert config.overrides == [kerndock.KernelOverride("saxpy", (64, 1, 1))]
    config.deny.append("reduce")
    runtime = kerndock.Runtime(config, stats=True, memory_limit=1000)
    assert runtime.dispatch("mine", 2, floats(1), floats(1)).tolist() == [3]
    assert [(kernel.name, kernel.calls) for kernel in runtime.stats()] == [("blas.saxpy", 1)]
    assert runtime.memory().limit == 1000
    assert runtime.health().ok
    with refused("not_found"):
        runtime.kernel("reduce.sum")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"devise": "cpu"}, "did you mean device?"),
        ({"device": "gpu"}, "gpu"),
        ({"plugin_paths": "folder"}, "plugin_paths is 'folder', but must be a list of paths"),
        ({"memory_limit": -1}, "memory_limit is -1"),
        ({"jit": "no"}, "jit is 'no', but must be a bool"),
        ({"versions": {"blas": "new"}}, "plugins.versions.blas: 'new' is not a range"),
        ({"trust": ["vendor.pem"]}, "vendor.pem: it is not there"),
        ({"config": "deploy.toml"}, "Config.from_file"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with refused("bad_config", words):
        kerndock.Runtime(**settings)


def test_the_log_goes_to_a_function(tmp_path):
    (tmp_path / "broken.so").write_text("no library")
    lines = []
    kerndock.Runtime(plugin_paths=[tmp_path], log_sink=lambda *line: lines.append(line))
    assert [level for level, message in lines if "broken.so" in message] == ["warn"]


def test_a_name_follows_the_last_source_that_was_added(runtime):
    (first,) = runtime.add_source(MANIFEST, {"answer.cu": SOURCE}, {"VALUE": 41})
    assert runtime.dispatch("answer").tolist() == [41]
    runtime.add_source(MANIFEST, {"answer.cu": SOURCE}, {"VALUE": True})
    assert (first().tolist(), runtime.dispatch("answer").tolist()) == ([41], [1])


def test_a_file_needs_no_manifest(runtime, tmp_path):
    (tmp_path / "drafted.cu").write_text("__global__ void seven(int* out) { *out = 7; }")
    out = np.int32([0])
    runtime.add_file(tmp_path / "drafted.cu", "seven")(kerndock.Launch(grid=1, block=1), out)
    assert out.tolist() == [7]


def test_a_kernel_lists_its_overloads(runtime):
    assert runtime.kernel("blas.axpy").overloads == ({"T": "f32"}, {"T": "f64"}, {"T": "f16"})


def test_a_folder_of_source_is_compiled_and_reloaded(tmp_path):
    (tmp_path / "plugin.toml").write_text(MANIFEST)
    (tmp_path / "answer.cu").write_text(SOURCE.replace("VALUE", "1"))
    runtime = kerndock.Runtime(plugin_paths=[tmp_path])
    answer = runtime.kernel("answer")
    assert answer().tolist() == [1]
    (tmp_path / "answer.cu").write_text(SOURCE.replace("VALUE", "22"))
    assert runtime.reload() == kerndock.ReloadReport((), ("mine",), ())
    assert answer().tolist() == [22]


def other_threads_ran_during(action):
    """With no forced switches, another thread runs only while this one lets go of the GIL."""
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        action()
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_gil_is_released_while_compiling_and_waiting(tmp_path):
    runtime = kerndock.Runtime(cache_folder=tmp_path)
    (answer,) = runtime.add_source(MANIFEST, {"answer.cu": SOURCE}, {"VALUE": 1})
    stream = runtime.stream()
    out = stream.allocate(1, "i32")
    slow = runtime.kernel("slow_fill")
    assert not other_threads_ran_during(lambda: sum(range(10**6)))
    assert other_threads_ran_during(lambda: answer(out))
    waits = [lambda: slow(np.zeros(1, np.uint32), 1, 30_000_000)] * 20  # The machine may be busy.
    assert any(map(other_threads_ran_during, waits))


def test_threads_may_share_even_a_stream(runtime, stream):
    one, total = stream.upload(floats(1)), stream.upload(floats(0))

    def work(index):
        for _ in range(200):
            stream.dispatch("saxpy", 1, one, total, total)
        return runtime.dispatch("sum", floats(index, 1))[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == list(range(1, 9))
    assert stream.download(total).tolist() == [1600]


@pytest.mark.parametrize(
    "work",
    [
        "runtime.dispatch('hello'); started.set()",
        "kerndock.Runtime(device='cpu', log_level='debug', log_sink=linger).dispatch('hello')",
        "logging.dispatch('hello')",
        "runtime.dispatch('sum', Lingering())",
    ],
)
def test_a_daemon_thread_in_a_call_lets_the_process_end_cleanly(work):
    program = f"""
import threading, time, kerndock
started = threading.Event()
def linger(*_, **__):
    while threading.current_thread().daemon:
        started.set()
        time.sleep(0.001)
class Lingering:
    __dlpack__ = __dlpack_device__ = linger
runtime = kerndock.Runtime(device="cpu")
logging = kerndock.Runtime(device="cpu", log_level="debug", log_sink=linger)
def work():
    while True:
        {work}
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    command = [sys.executable, "-c", program]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_stream_that_a_daemon_thread_holds_at_exit_is_refused():
    program = """
import os, threading, time, kerndock
stream = kerndock.Runtime(device="cpu").stream()
class Owner:
    def __del__(self, stream=stream, write=os.write):
        try:
            stream.synchronize()
        except Exception as error:
            write(1, str(error).encode())
owner, started = Owner(), threading.Event()
apart = {"started": started, "time": time}  # Its frame must not keep the owner alive.
exec("def linger(*_): started.set(); time.sleep(100)", apart)
threading.Thread(target=stream.record, args=[apart["linger"]], daemon=True).start()
started.wait()
"""
    command = [sys.executable, "-c", program]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "a daemon thread was using this Stream" in ended.stdout


def test_the_stubs_name_what_the_module_has():
    stubs = ast.parse((kerndock.prefix() / "_native.pyi").read_text())
    classes = {node.name: node for node in stubs.body if isinstance(node, ast.ClassDef)}
    assert set(classes) == {name for name in dir(_native) if name[0].isupper()}
    for name, node in classes.items():
        declared = {member.name for member in node.body}
        present = set(vars(getattr(_native, name)))
        assert {member for member in present if member[0] != "_"} <= declared <= present


def test_codes_and_the_version_are_the_same_in_every_language():
    headers = ROOT / "runtime/include/kerndock"
    in_cpp = re.findall(r"^  (\w+)(?: = 1)?, +///", (headers / "error.hpp").read_text(), re.M)
    in_c = re.findall(r"KERNDOCK_ERROR_(\w+) = (\d+)", (headers / "c/status.h").read_text())
    assert [code.name for code in kerndock.Code] == in_cpp
    assert [(code.name.upper(), str(code.value)) for code in kerndock.Code] == in_c
    assert f'version = "{kerndock.__version__}"' in (ROOT / "pyproject.toml").read_text()


def test_a_kernel_comes_only_from_a_runtime():
    for make in (kerndock.Kernel, lambda: kerndock.Kernel.__new__(kerndock.Kernel)):
        with pytest.raises(TypeError):
            make()


def test_a_file_in_memory_may_be_bytes(runtime):
    source = b"// \xff\0\n" + SOURCE.encode()
    (answer,) = runtime.add_source(MANIFEST, {"answer.cu": memoryview(source)}, {"VALUE": 5})
    assert answer().tolist() == [5]
    assert pickle.loads(pickle.dumps(answer))().tolist() == [5]
    with refused("bad_argument", "the file answer.cu", "a str or bytes"):
        runtime.add_source(MANIFEST, {"answer.cu": 5})
