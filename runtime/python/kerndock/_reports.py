"""What a runtime tells the program that it runs in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MemoryStats:
    """One runtime's pool on one device. Sizes are in bytes, and a limit of 0 is none."""

    used: int
    peak: int
    reserved: int
    limit: int
    allocations: int
    device_free: int
    device_total: int


@dataclass(frozen=True)
class ReloadReport:
    """Plugins by name, and what was wrong with each that was left out or left as it was."""

    added: tuple[str, ...]
    replaced: tuple[str, ...]
    problems: tuple[str, ...]


@dataclass(frozen=True)
class WorkerReport:
    """How one isolated plugin has fared on one device. `process_id` is 0 while it has no worker."""

    plugin: str
    device: str
    process_id: int
    restarts: int
    last_failure: str
    is_set_aside: bool


@dataclass(frozen=True)
class Health:
    """If there is a problem, a device has faulted, and the process must restart."""

    problem: str
    workers: tuple[WorkerReport, ...] = ()
    restarts: int = 0

    @property
    def ok(self) -> bool:
        return not self.problem


@dataclass(frozen=True)
class KernelStats:
    """Totals over one kernel's calls. Replays count together, as "(graph)"."""

    name: str
    calls: int
    host_ms: float
    device_ms: float
