"""PyTorch's tensors that are not what they seem, and what its autograd must be told."""

import copy
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import floats, refused


@pytest.fixture(params=["with the exchange API", "without"])
def tensor(request, runtime, torch):
    """Makes a tensor of ones, which is read as PyTorch 2.10's are, or as older ones are."""

    class Older(torch.Tensor):
        __dlpack_c_exchange_api__ = None

        def __dlpack__(self, **_):
            raise BufferError("so it does for a tensor on a GPU that isn't the current one")

    kind = Older if request.param == "without" else torch.Tensor
    return lambda size=3: torch.ones(size, device=runtime.device).as_subclass(kind)


def test_a_tensor_whose_storage_was_freed_is_refused(runtime, tensor):
    whole = tensor(1000)
    part = whole[8:]
    whole.untyped_storage().resize_(0)
    for freed in whole, part:
        with refused("bad_argument", "x: "):
            runtime.dispatch("sum", freed)
    assert runtime.dispatch("sum", tensor()).item() == 3


@pytest.mark.filterwarnings("ignore:.*FakeTensor")
def test_a_tensor_that_never_had_memory_is_refused(runtime, torch):
    from torch._subclasses.fake_tensor import FakeTensorMode

    def check(x):
        for hollow in x, x[8:]:
            with refused("bad_argument", "x: "):
                runtime.dispatch("sum", hollow)
        return x

    with FakeTensorMode():
        fake = torch.ones(100, device=runtime.device)
    check(fake)
    check(torch._efficientzerotensor(100, device=runtime.device))
    torch.func.functionalize(check)(torch.ones(100, device=runtime.device))
    torch.func.vmap(check)(torch.ones(2, 100, device=runtime.device))


def test_a_negated_view_is_refused_whatever_its_strides(runtime, stream, torch, tensor):
    negated = torch._neg_view(tensor())
    with refused("bad_argument", "x: it is a lazy view"):
        runtime.dispatch("sum", negated)
    with refused("bad_argument", "upload: it is a lazy view"):
        stream.upload(torch._neg_view(tensor().cpu()))
    assert runtime.dispatch("sum", negated.resolve_neg()).item() == -3


def test_a_cpu_tensor_with_no_dimensions_is_a_scalar(runtime, torch, tensor):
    assert runtime.dispatch("saxpy", torch.tensor(2.0), tensor(), tensor()).tolist() == [3, 3, 3]


def test_backward_refuses_a_saved_tensor_that_a_kernel_overwrote(runtime, torch):
    weights = torch.ones(3, device=runtime.device, requires_grad=True)
    saved = torch.full_like(weights, 2)
    loss = (weights * saved).sum()
    runtime.dispatch("saxpy", 1, saved, saved)
    loss.backward(retain_graph=True)
    assert weights.grad.tolist() == [2, 2, 2]
    runtime.dispatch("saxpy", 1, saved[1:], saved[1:], saved[1:])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_the_version_rises_for_just_what_a_call_writes(runtime, stream, tensor):
    x, y, out = tensor(), tensor(), tensor()
    saxpy = runtime.kernel("saxpy")
    saxpy(1, x, y, out)
    saxpy(1, x, y, out, 3)
    saxpy(1, y, out, x=x)
    saxpy(1, x, y, out=out)
    stream.dispatch(saxpy, out=out, a=1, y=y, x=x)
    runtime.dispatch("weigh", out)
    with refused("bad_argument"):
        saxpy(1, x, tensor(1), out)
    assert (x._version, y._version, out._version) == (0, 0, 6)
    sums = tensor(1)
    runtime.dispatch("row_sums", x.reshape(1, 3), sums)
    assert (x._version, sums._version) == (0, 1)


def test_the_version_rises_for_a_download(stream, tensor):
    out = tensor().cpu()
    before = out._version
    stream.download(stream.upload(out), out)
    assert out._version == before + 1


def test_an_inference_tensor_may_be_written(runtime, torch, tensor):
    ordinary = tensor()
    with torch.inference_mode():
        x = tensor()
        runtime.dispatch("saxpy", 1, x, x, x)
        runtime.dispatch("saxpy", 1, x, x, ordinary)
    runtime.dispatch("saxpy", 2, x, x, x)
    assert (x.tolist(), ordinary._version) == ([6, 6, 6], 1)


def test_a_module_that_holds_a_kernel_is_copied_and_saved(runtime, torch):
    module = torch.nn.Linear(1, 1)
    module.kernel = runtime.kernel("sum")
    file = io.BytesIO()
    torch.save(module, file)
    file.seek(0)
    for twin in copy.deepcopy(module), torch.load(file, weights_only=False):
        assert twin.kernel(floats(1, 2)).item() == 3


@pytest.mark.usefixtures("torch")
def test_pytorch_loads_after_kerndock():
    subprocess.run([sys.executable, "-c", "import kerndock, torch"], check=True)


@pytest.mark.usefixtures("on_gpu")
def test_the_version_rises_for_what_a_replay_now_writes(runtime, stream, tensor):
    x, first, second, third = (tensor() for _ in range(4))
    graph = stream.record(lambda: runtime.dispatch("saxpy", 1, x, x, first))
    assert first._version == 0
    stream.replay(graph)
    graph.set(0, out=second)
    stream.replay(graph)
    graph.replace(second, third)
    stream.replay(stream.record(lambda: stream.replay(graph)))
    assert [some._version for some in (x, first, second, third)] == [0, 1, 1, 1]
    assert third.tolist() == [2, 2, 2]


@pytest.mark.usefixtures("on_gpu")
def test_a_replay_refuses_a_tensor_whose_memory_has_gone(runtime, stream, torch):
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        pytest.skip("it needs PyTorch 2.10")
    x, out = (torch.ones(3, device=runtime.device) for _ in range(2))
    graph = stream.record(lambda: runtime.dispatch("saxpy", 1, x, out, out))
    x.data = 2 * x
    with refused("bad_argument", "freed or exchanged"):
        stream.replay(graph)
    graph.set(0, x=x)
    stream.replay(graph)
    assert out.tolist() == [3, 3, 3]


def test_the_manuals_page_on_ops_runs(torch, jax):
    page = Path(__file__).parents[2] / "docs/frameworks.md"
    blocks = re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.M | re.S)
    assert len(blocks) >= 3
    exec("".join(blocks), {})
