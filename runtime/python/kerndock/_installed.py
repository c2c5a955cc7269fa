"""Finding the folders of the packages that offer plugins, without importing any of them."""

import contextlib
import functools
import logging
import os
import pkgutil
import re
import sys
from collections.abc import Iterator, Sequence
from importlib import metadata
from importlib.machinery import PathFinder

GROUP = "kerndock.plugins"


def folders(afresh: bool = False) -> tuple[str, ...]:
    """In the order of their distributions' names, and then of their entries'."""
    if afresh:
        _search.cache_clear()
    return _search(tuple(map(_stamp, sys.path)))


def _stamp(entry: str) -> tuple[int, int] | None:
    """To install a package, or to remove one, changes that of its entry in `sys.path`."""
    with contextlib.suppress(OSError, TypeError, ValueError):
        status = os.stat(entry or ".")
        return status.st_ino, status.st_ctime_ns
    return None


@functools.lru_cache(maxsize=1)
def _search(stamps: object) -> tuple[str, ...]:
    found: list[str] = []
    for name in _offering():
        with _warning_of(name):
            # Of several copies of a distribution, this is the one that Python imports.
            distribution = metadata.distribution(name)
            entries = distribution.entry_points.select(group=GROUP)
            for entry in sorted(entries, key=lambda entry: entry.name):
                with _warning_of(f"{name}'s entry '{entry.name}'"):
                    found += _locate(entry.value, distribution)
    return tuple(dict.fromkeys(map(os.path.abspath, found)))


@contextlib.contextmanager
def _warning_of(subject: object) -> Iterator[None]:
    """It is logged, since a filter could turn one from `warnings` into a failure."""
    try:
        yield
    except Exception as error:
        logging.getLogger("kerndock").warning(
            "kerndock: leaving out the plugins of %s: %s", subject, error
        )


def _offering() -> list[str]:
    """`metadata.entry_points` would fail as a whole for one distribution that is damaged."""
    names = set()
    for distribution in metadata.distributions():
        text = ""
        with contextlib.suppress(OSError, ValueError):  # Nothing says that it is meant for us.
            text = distribution.read_text("entry_points.txt") or ""
        if GROUP in text:
            with _warning_of(getattr(distribution, "_path", distribution)):
                if "Name" not in (distribution.metadata or ()):
                    raise ValueError("its metadata has no name")
                names.add(re.sub(r"[-_.]+", "-", distribution.name).lower())
    return sorted(names)


def _locate(package: str, distribution: metadata.Distribution) -> list[str]:
    if not all(part.isidentifier() for part in package.split(".")):
        raise ValueError(f"'{package:.200}' is not a package's name")
    own = str(distribution.locate_file(package.replace(".", "/")))
    if os.path.isdir(own):
        return [own]
    # An editable install leaves it where only the import system knows.
    if found := [*filter(os.path.isdir, _search_locations(package))]:
        return found
    raise ValueError(f"there is no folder for a package called {package:.200}")


def _search_locations(package: str) -> Sequence[str]:
    """What its `__path__` would be. `importlib.util.find_spec` would import its parent."""
    parent = package.rpartition(".")[0]
    within = _search_locations(parent) if parent else sys.path
    portions: list[str] = []
    # `PathFinder` looks a namespace's parent up in `sys.modules`, so its finders are asked.
    for importer in filter(None, map(pkgutil.get_importer, within)):
        if spec := importer.find_spec(package):
            if spec.loader:
                return spec.submodule_search_locations or []
            portions += spec.submodule_search_locations or []
    if parent and portions:  # An editable install's finder would hand this to `PathFinder`.
        return portions
    path = within if parent else None
    for finder in sys.meta_path:
        if finder is not PathFinder and (spec := finder.find_spec(package, path)):
            return [*(spec.submodule_search_locations or [])]
    return portions
