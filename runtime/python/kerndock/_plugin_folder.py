"""Adding generated kernels to a plugin's folder, with the runtime as the judge of the manifest."""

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

Tables = Mapping[str, Mapping[str, Any]]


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
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, _MANIFEST).write_bytes(manifest)
        config = Config(plugin_paths=[folder], log_sink=lambda _, text: warnings.append(text))
        for plugin in Runtime.list_plugins(config):
            if Path(plugin.path).resolve() == Path(folder).resolve():
                return plugin
    why = next((text for text in warnings if folder in text), "; ".join(warnings))
    why = why.split(folder, 1)[-1]
    raise Error(Code.bad_manifest, f"{home}{why}" if home else why.split(": ", 1)[-1])


def describe(name: str, table: Mapping[str, Any]) -> KernelInfo:
    """What a runtime makes of a kernel's table."""
    return _read(_encode('plugin.name = "exported"\n' + _spell_kernels({name: table}))).kernels[0]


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
    old = path.read_bytes() if path.exists() else _encode(f"[plugin]\nname = {_spell(own_name)}\n")

    start, end = f"# Exported: {name}\n", f"# End of {name}\n"
    section = _encode(start + _spell_kernels(tables) + end)
    earlier = re.search(rb"(?ms)^%b.*?^%b" % (start.encode(), end.encode()), old)
    new = old.replace(earlier[0], section) if earlier else old + b"\n" + section
    in_the_way = [
        file
        for file, content in files.items()
        if (folder / file).exists() and (folder / file).read_bytes() != content
    ]
    if earlier and (in_the_way or new != old) and not replace:
        _refuse(f"{path} has another kernel called {name}; give another name=, or replace=True")
    if not earlier and in_the_way:
        _refuse(f"{folder / in_the_way[0]} is there already; give another name=")
    if path.exists() and _find(_read(old, folder), name) and not earlier:
        _refuse(f"{path} has a kernel called {name} that was not exported; give another name=")

    checked = _read(new)
    if plugin not in (None, checked.name):
        _refuse(f"{folder} holds the plugin {checked.name}, and not {plugin}")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in {**files, _MANIFEST: new}.items():
        _write(folder / file, content)
    return _find(checked, name)[0]


def _find(plugin: Plugin[KernelInfo], name: str) -> list[KernelInfo]:
    return [kernel for kernel in plugin.kernels if kernel.name == f"{plugin.name}.{name}"]
