"""Adding generated kernels to a plugin's folder, with the runtime as the judge of the manifest."""

import contextlib
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from kerndock._config import Config
from kerndock._errors import Code, Error, WrongType
from kerndock._native import Runtime
from kerndock._schema import KernelInfo, Plugin

_MANIFEST = "plugin.toml"
_WIDTH = 100
_SPARE_NAME = "kerndock_export_spare"

Tables = Mapping[str, Mapping[str, Any]]


class _UnmetRequirement(Exception):
    """The manifest is sound, but `requires` a plugin that only its user's runtime may have."""

    def __init__(self, plugin: str) -> None:
        self.plugin = plugin


def _spell(value: object) -> str:
    """It in TOML, whose strings are JSON's but for DEL."""
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spell, value))}]"
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_spell(str(k))} = {_spell(v)}' for k, v in value.items())} }}"
    raise WrongType(Code.bad_argument, f"a manifest can't hold {value!r:.80}")


def _spell_key(key: str, value: object) -> str:
    line = f"{key} = {_spell(value)}\n"
    if len(line) <= _WIDTH or not isinstance(value, list):
        return line
    return f"{key} = [\n" + "".join(f"  {_spell(item)},\n" for item in value) + "]\n"


def _spell_kernels(tables: Tables) -> str:
    return "\n".join(
        f"[kernels.{name}]\n" + "".join(_spell_key(*item) for item in table.items())
        for name, table in tables.items()
    )


def _encode(text: str) -> bytes:
    """What is not UTF-8 is left for the runtime to refuse."""
    return text.encode(errors="surrogatepass")


def _read(manifest: bytes, home: Path | None = None) -> Plugin[KernelInfo]:
    """As a runtime would, with no device. An error gives a line only if the text has a `home`."""
    warnings: list[str] = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = os.path.realpath(temporary)
        Path(folder, _MANIFEST).write_bytes(manifest)
        config = Config(plugin_paths=[folder], log_sink=lambda _, text: warnings.append(text))
        for plugin in Runtime.list_plugins(config):
            if Path(plugin.path) == Path(folder):
                return plugin
    start = f"leaving out {folder}"
    why = next((text for text in warnings if text.startswith(start)), "; ".join(warnings))
    why = why.removeprefix(start)
    if unmet := re.match(r": ([\w-]+) requires ", why):
        raise _UnmetRequirement(unmet[1])
    raise Error(Code.bad_manifest, f"{home}{why}" if home else why.split(": ", 1)[-1])


def describe(name: str, table: Mapping[str, Any]) -> KernelInfo:
    """What a runtime makes of a kernel's table."""
    return _read(_header("exported") + _encode(_spell_kernels({name: table}))).kernels[0]


def _write(path: Path, content: bytes) -> None:
    """A host that reloads the plugin never sees half a file."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _refuse(why: str) -> NoReturn:
    raise Error(Code.bad_argument, why)


def name_images(name: str, images: Mapping[str, bytes]) -> dict[str, bytes]:
    """By their content, so that a runtime which has read an earlier manifest can't load them."""
    digest = hashlib.sha256(b"".join(images.values())).hexdigest()[:16]
    return {f"{name}-{digest}.{kind}": image for kind, image in images.items()}


def _images_in(section: bytes) -> list[bytes]:
    return re.findall(rb'"(\w+-[0-9a-f]{16}\.\w+)"', section)


def _header(plugin: str) -> bytes:
    return _encode(f"[plugin]\nname = {_spell(plugin)}\n")


def _section_of(manifest: bytes, name: str) -> bytes:
    """What an export of that name wrote, with whatever line ends it has now. It may be empty."""
    marks = rb"(?ms)^# Exported: %b\r?$.*?^# End of %b(?=\r?$)"
    found = re.search(marks % ((re.escape(_encode(name)),) * 2), manifest)
    return found[0] if found else b""


def _with_section(manifest: bytes, name: str, tables: Tables) -> bytes:
    earlier = _section_of(manifest, name)
    end = b"\r\n" if b"\r\n" in (earlier or manifest) else b"\n"
    section = _encode(f"# Exported: {name}\n{_spell_kernels(tables)}# End of {name}")
    section = section.replace(b"\n", end)
    return manifest.replace(earlier, section) if earlier else manifest + end + section + end


def _check(manifest: bytes, home: Path | None = None) -> None:
    with contextlib.suppress(_UnmetRequirement):
        _read(manifest, home)


def _check_has_room(manifest: bytes, folder: Path, name: str) -> None:
    """It adds a kernel to see, since a manifest that has none yet can't be read."""
    idle = {"source": "code.ptx", "params": []}
    try:
        _check(_with_section(manifest, name, {name: idle}))
    except Error:
        _check(_with_section(manifest, _SPARE_NAME, {_SPARE_NAME: idle}), folder)
        if not _section_of(manifest, name):
            path = folder / _MANIFEST
            _refuse(f"{path} has a kernel called {name} that was not exported; give another name=")


def _without(tables: Tables, name: str, *keys: str) -> Tables:
    return {**tables, name: {key: value for key, value in tables[name].items() if key not in keys}}


def _describe_added(manifest: bytes, name: str, tables: Tables) -> KernelInfo:
    tables = _without(tables, name, "private")  # A runtime lists no such kernel.
    try:
        plugin = _read(_with_section(manifest, name, tables))
    except _UnmetRequirement as unmet:
        # An exported kernel calls no other plugin, so it can be read apart from those that do.
        backward = _section_of(manifest, tables[name].get("backward", ""))
        if not backward:
            tables = _without(tables, name, "backward", "saved")
        plugin = _read(_with_section(_header(unmet.plugin) + backward, name, tables))
    return next(kernel for kernel in plugin.kernels if kernel.name == f"{plugin.name}.{name}")


def add_kernel(
    folder: Path,
    plugin: str | None,
    name: str,
    tables: Tables,
    files: Mapping[str, bytes],
    replace: bool,
) -> KernelInfo:
    """Adds `tables`, which make the kernel `name`, and keeps all else. A refusal writes nothing."""
    path = folder / _MANIFEST
    own_name = plugin if plugin is not None else re.sub(r"(?a)[^\w-]", "_", folder.resolve().name)
    old = path.read_bytes() if path.exists() else _header(own_name)
    new = _with_section(old, name, tables)
    earlier = _section_of(old, name)
    if earlier and new != old and not replace:
        _refuse(f"{path} has another kernel called {name}; give another name=, or replace=True")
    try:
        _check(new)
    except Error:
        if path.exists():  # The fault may be that file's.
            _check_has_room(old, folder, name)
        raise
    added = _describe_added(old, name, tables)
    if plugin not in (None, holder := added.name.partition(".")[0]):
        _refuse(f"{folder} holds the plugin {holder}, and not {plugin}")

    # In this order, the manifest never names an image that isn't there.
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in {**files, _MANIFEST: new}.items():
        _write(folder / file, content)
    for image in _images_in(earlier):
        if image not in new:
            (folder / image.decode()).unlink(missing_ok=True)
    return added
