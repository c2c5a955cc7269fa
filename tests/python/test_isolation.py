"""Isolated plugins, with Python's arrays and errors."""

import os
import pickle
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import kerndock

FAULTY = Path(os.environ["KERNDOCK_PLUGINS"]).parent / "test_faulty.so"


@pytest.fixture
def runtime():
    return kerndock.Runtime(
        plugin_paths=[FAULTY], isolate=["faulty"], timeout=2, spare_workers=2, log_level="error"
    )


def error_of(action, *arguments):
    with pytest.raises(kerndock.Error) as raised:
        action(*arguments)
    return raised.value


def test_a_crash_names_its_kernel_and_spoils_only_its_output(runtime, stream):
    good, spoilt = (stream.upload(np.zeros(3, np.float32)) for _ in range(2))
    stream.dispatch("bump", good)
    stream.dispatch("stray", spoilt)
    error = pickle.loads(pickle.dumps(error_of(stream.synchronize)))
    assert (error.code, error.kernel) == (kerndock.Code.kernel_failed, "faulty.stray")
    assert stream.download(good).tolist() == [1, 1, 1]
    assert error_of(stream.download, spoilt).code == kerndock.Code.data_lost
    assert error_of(spoilt.__dlpack__).code == kerndock.Code.data_lost
    health = runtime.health()
    assert (health.ok, health.restarts) == (True, 1)
    assert (health.workers[0].plugin, health.workers[0].is_set_aside) == ("faulty", False)
    assert [plugin.name for plugin in runtime.plugins() if plugin.is_isolated] == ["faulty"]


def test_an_array_that_is_lent_has_its_result(stream, runtime):
    out = stream.upload(np.zeros(1, np.float32))
    stream.dispatch("linger", 100_000_000, out)
    assert (np.from_dlpack(out) if runtime.device == "cpu" else np.asarray(out)).tolist() == [1]


def test_settings_are_read_and_checked(tmp_path):
    (tmp_path / "d.toml").write_text('[plugins]\nisolate = "v*"\ntimeout = "250ms"\n')
    config = kerndock.Config.from_file(tmp_path / "d.toml")
    assert (config.isolate, config.timeout, config.spare_workers) == (["v*"], 0.25, 0)
    for wrong in {"timeout": "2s"}, {"timeout": -1}, {"timeout": True}, {"isolate": "v*"}:
        error = error_of(lambda wrong=wrong: kerndock.Runtime(**wrong))
        assert error.code == kerndock.Code.bad_config


def test_an_isolated_kernel_takes_tensors_and_is_an_op(torch):
    runtime = kerndock.Runtime(isolate=["*"])
    x = torch.randn(5, 40, device=runtime.device)
    assert torch.equal(runtime.kernel("saxpy")(1.0, x, x).view_as(x), x + x)
    softmax = kerndock.torch.op(runtime.kernel("nn.softmax"))
    (ours,) = torch.autograd.grad(softmax(x.requires_grad_())[:, 0].sum(), x)
    torch.testing.assert_close(ours, torch.autograd.grad(x.softmax(-1)[:, 0].sum(), x)[0])


def test_pytorch_goes_on_through_faults(runtime, torch):
    x = torch.zeros(100, device=runtime.device)
    bump = runtime.kernel("bump")
    # On the CPU, the same run in C++ shows as much.
    for number in range(5 if runtime.device == "cpu" else 200):
        bump(x)
        x += 1
        name = "hang" if number % 25 == 4 else ("stray", "trap", "abort", None)[number % 4]
        if name is None:
            os.kill(runtime.health().workers[0].process_id, signal.SIGKILL)
            while runtime.health().workers[0].process_id:
                time.sleep(0.001)
        error = error_of(runtime.kernel(name or "bump"), x)
        assert error.kernel == (f"faulty.{name}" if name else ""), str(error)
        assert (x @ x).item() == 100 * (2 * number + 2) ** 2


def test_an_isolated_call_is_refused_in_a_capture_which_goes_on(runtime, torch, on_gpu):
    x = torch.ones(3, device="cuda")
    bump, saxpy = runtime.kernel("bump"), runtime.kernel("saxpy")
    bump(x)
    saxpy(0.0, x, x, x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        assert error_of(bump, x).code == kerndock.Code.not_recordable
        saxpy(1.0, x, x, x)
    graph.replay()
    assert x.tolist() == [4, 4, 4]
