"""What a compiled Triton kernel takes, and what its code takes for granted."""

import numbers
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from kerndock._errors import Code, Error, WrongType

_TYPES = {
    **{f"{sign}{bits}": f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "i1": "bool",
    "u1": "bool",
    "bf16": "bf16",
    "fp8e4nv": "f8e4m3",
    "fp8e5": "f8e5m2",
}
_LARGEST_CLUSTER = 8


@dataclass(frozen=True)
class Argument:
    """One that the compiled function takes. A pointer's divisor is in bytes."""

    name: str
    type: str
    is_pointer: bool
    divisor: int


@dataclass(frozen=True)
class Constant:
    """One that was compiled in: a constexpr, or one that was folded, as a 1 or a None is."""

    value: object
    is_folded: bool

    @property
    def integer(self) -> int | None:
        return int(self.value) if isinstance(self.value, numbers.Integral) else None


class TritonKernel:
    """It reads Triton's `CompiledKernel`, and refuses one that no manifest could launch."""

    def __init__(self, compiled: Any) -> None:
        if type(compiled).__name__ == "FutureKernel":
            compiled = compiled.result()
        if not all(hasattr(compiled, part) for part in ("asm", "metadata", "src")):
            raise WrongType(
                Code.bad_argument,
                f"export takes a compiled Triton kernel, not a {type(compiled).__name__}: pass "
                "what kernel[grid](...) returns",
            )
        metadata = compiled.metadata
        self.entry: str = metadata.name
        self._check(compiled)
        self.images: dict[str, bytes] = {
            "cubin": compiled.asm["cubin"],
            "ptx": compiled.asm["ptx"].encode(),
        }
        self.arguments: list[Argument] = []
        self.constants: dict[str, Constant] = {}
        for index, parameter in enumerate(compiled.src.fn.params):
            self._read(compiled.src, (index,), parameter)
        self.block: int = metadata.num_warps * metadata.target.warp_size
        self.shared: int = metadata.shared
        self.cooperative: bool = metadata.launch_cooperative_grid
        # The blocks that run one of Triton's programs.
        self.cluster: list[int] = [*getattr(metadata, "cluster_dims", (metadata.num_ctas, 1, 1))]
        self.hidden = self._hidden(compiled.asm["ptx"], metadata)

    def _refuse(self, why: str) -> NoReturn:
        raise Error(Code.unsupported, f"{self.entry} can't be exported: {why}")

    def _check(self, compiled: Any) -> None:
        metadata = compiled.metadata
        if metadata.target.backend != "cuda":
            self._refuse(f"it was compiled for {metadata.target.backend}, and not for cuda")
        if not hasattr(compiled.src, "fn"):
            self._refuse("it was compiled from a file of IR, which doesn't name its arguments")
        if not isinstance(compiled.src.attrs, dict):
            self._refuse("that takes Triton 3.3 or later")
        if "ptx" not in compiled.asm:
            self._refuse("Triton kept no PTX; unset TRITON_STORE_BINARY_ONLY, and clear its cache")
        if any(
            getattr(metadata, key, 0) for key in ("instrumentation_mode", "profile_scratch_size")
        ):
            self._refuse("it is instrumented for a profiler or a sanitizer; compile it without")
        if metadata.num_ctas > _LARGEST_CLUSTER:
            self._refuse(f"num_ctas is {metadata.num_ctas}, and the most is {_LARGEST_CLUSTER}")

    def _read(self, source: Any, path: tuple[int], parameter: Any) -> None:
        name = parameter.name
        spelling = source.signature.get(name, "constexpr")
        if path in source.constants or spelling == "constexpr":
            value = source.constants.get(path)
            value = value.value if type(value).__name__ == "constexpr" else value
            self.constants[name] = Constant(value, is_folded=not parameter.is_constexpr)
            return
        if not isinstance(spelling, str):
            self._refuse(f"{name} is a tuple; make its items arguments of their own")
        if spelling.startswith(("tensordesc", "nvTmaDesc")):
            self._refuse(
                f"{name} is a tensor descriptor from the host; take a pointer, and call "
                "tl.make_tensor_descriptor in the kernel"
            )
        element = _TYPES.get(spelling.removeprefix("*k").removeprefix("*"))
        if element is None:
            self._refuse(f"{name} is {spelling}, which no manifest has a type for")
        hints = dict(source.attrs.get(path, ()))
        divisor = hints.pop("tt.divisibility", 1)
        if hints:
            self._refuse(f"{name} has the hint {min(hints)}, which no call could be checked for")
        self.arguments.append(Argument(name, element, spelling.startswith("*"), divisor))

    def _hidden(self, ptx: str, metadata: Any) -> list[str]:
        """The parameters that Triton's launcher adds, of which later releases have more."""
        scratch = "null triton_scratch"
        if size := metadata.global_scratch_size:
            scratch = (
                f"scratch align({metadata.global_scratch_align}) "
                f"u8 triton_scratch[{size} * grid.x * grid.y * grid.z]"
            )
        known = [scratch, "null triton_profile"]
        formals = re.split(rf"\.entry\s+{re.escape(self.entry)}\b", ptx)[-1].partition(")")[0]
        count = formals.count(".param") - len(self.arguments)
        if not 0 <= count <= len(known):
            self._refuse(f"its code takes {count} parameters beyond its {len(self.arguments)} own")
        return known[:count]
