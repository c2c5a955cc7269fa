"""Refusing a plain call that a framework is tracing, which would otherwise be left out."""

import sys
from collections.abc import Callable
from typing import Any

from kerndock._errors import Code, Error


def _advice(framework: str) -> str:
    return f"only an op can be traced or transformed: use kerndock.{framework}.op(kernel)"


def advice_for(value: object) -> str:
    """What to add to the message that refuses a value, if that is one of a tracer's."""
    jax, torch = sys.modules.get("jax"), sys.modules.get("torch")
    if jax and isinstance(value, jax.core.Tracer):
        return "; " + _advice("jax")
    if torch is None:
        return ""
    stand_ins = torch.fx.Proxy, torch._subclasses.FakeTensor
    is_wrapped = isinstance(value, torch.Tensor) and (
        torch._C._functorch.is_functorch_wrapped_tensor(value) or _is_recording(torch)
    )
    return "; " + _advice("torch") if is_wrapped or isinstance(value, stand_ins) else ""


def torch_watchers() -> list[object]:
    native = sys.modules["torch"]._C
    names = "_is_tracing", "_is_torch_function_mode_enabled"
    return [getattr(native, name) for name in names if hasattr(native, name)]


def _is_recording(torch: Any) -> bool:
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if proxies and hasattr(proxies, "get_proxy_mode") and proxies.get_proxy_mode() is not None:
        return True
    # torch.jit.trace records an autograd.Function as a whole, and those run with this off.
    is_in_function = not torch._C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled()
    return bool(torch.jit.is_tracing()) and not is_in_function


def check_torch_is_not_tracing(kernel: str) -> None:
    if _is_recording(sys.modules["torch"]):
        raise Error(Code.unsupported, f"{kernel}: {_advice('torch')}")


def explain_to_dynamo(call: Callable[..., object]) -> Callable[..., object]:
    """The same function, marked as `torch.compiler.disable` would, which needs PyTorch."""

    def __call__(kernel: object, /, *args: object, **kwargs: object) -> object:
        return call(kernel, *args, **kwargs)

    __call__.__dict__.update(_torchdynamo_disable=True, _torchdynamo_disable_msg=_advice("torch"))
    return __call__
