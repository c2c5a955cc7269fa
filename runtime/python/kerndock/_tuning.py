"""What `Runtime.tune` takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kerndock._config import StrPath


@dataclass(frozen=True)
class Trial:
    """One configuration, with its time or the reason why it was rejected."""

    constants: dict[str, int]
    block: tuple[int, int, int] | None  # None for the schema's own.
    microseconds: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class TuneReport:
    """What a search has found. `best` and `block` are the default's, unless it was beaten."""

    kernel: str
    function: str
    device: str
    model: str
    sizes: dict[str, int]
    best: dict[str, int]
    block: tuple[int, int, int] | None
    is_default: bool
    microseconds: float
    default_microseconds: float
    configurations: int
    candidates: int  # Those that suit the call and the device.
    timed: tuple[Trial, ...] = field(repr=False)  # The default is first.
    rejected: tuple[Trial, ...] = field(repr=False)
    was_written: bool  # To the output. An entry that the search didn't get to is left alone.
    warnings: tuple[str, ...] = ()

    @property
    def trials(self) -> int:
        return len(self.timed) + len(self.rejected)

    @property
    def is_exhaustive(self) -> bool:
        return self.trials == self.candidates


@dataclass(frozen=True)
class TuneOptions:
    """Times are in seconds. `progress` is told what has been found after each trial."""

    output: StrPath | None = None  # The tuning file that the winner is added to.
    budget: float = 120
    timeout: float | None = None  # For each run. By default, 20 times the default's time.
    seed: int = 1
    progress: Callable[[TuneReport], object] | None = None
