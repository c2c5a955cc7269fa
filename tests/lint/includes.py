"""Checks that includes point one way, and that each outside library stays in its own folder."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

# A folder may include those of lower levels. The front ends, and the public headers, are apart.
LEVELS = [
    ["base"],
    ["schema", "image"],
    ["backend", "compile"],
    ["registry", "config"],
    ["core"],
    ["tools"],
]
LEVEL_OF = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
# Within a level, one folder may use the other, but not the reverse.
SIDEWAYS = {("schema", "image"), ("registry", "config")}

# Headers, and the only files that may include them.
CONFINED = {
    r"cuda\.h|cudaTypedefs\.h|nvtx3/.*": "runtime/src/backend/cuda/",
    r"backend/cuda/.*": "runtime/src/backend/",
    r"nvrtc\.h": "runtime/src/compile/",
    r"toml\+\+/.*|spdlog/.*|openssl/.*|boost/dll/.*": "runtime/src/base/",
    r"unistd\.h|fcntl\.h|dlfcn\.h|spawn\.h|sys/.*": "runtime/src/base/",
    r"CLI/.*|nlohmann/.*": "runtime/cli/",
    r"nanobind/.*": "runtime/python/",
}
PURE = ("runtime/src/schema/", "runtime/src/image/")
INPUT_AND_OUTPUT = r"base/(file|process|system|library|log)\.hpp|[fi]o?stream|cstdio"
PUBLIC = ("runtime/include/", "runtime/python/", "sdk/", "plugins/", "examples/")


def complaint(file, header):
    """What is wrong with that include, or None."""
    target = header.partition("/")[0]
    if file.startswith(PUBLIC) and target in LEVEL_OF:
        return "only the public headers are for use here"
    if file.startswith("runtime/include/") and "/" in header and target != "kerndock":
        is_for_dlpack = file.endswith("/dlpack.hpp") and target == "dlpack"
        return None if is_for_dlpack else "a public header includes only the standard library"
    if file.startswith(PURE) and re.fullmatch(INPUT_AND_OUTPUT, header):
        return "this folder does no input or output"
    for pattern, home in CONFINED.items():
        if file.startswith("runtime/") and re.fullmatch(pattern, header) and home not in file:
            return f"only {home} may include it"
    folder = file.split("/")[2] if file.startswith("runtime/src/") else None
    if folder in LEVEL_OF and target in LEVEL_OF and folder != target:
        points_down = LEVEL_OF[target] < LEVEL_OF[folder] or (folder, target) in SIDEWAYS
        return None if points_down else f"{folder} may not depend on {target}"
    return None


def complaints(path):
    file = path.resolve().relative_to(ROOT).as_posix()
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = re.match(r'#include ["<](.*)[">]', line)
        if why := include and complaint(file, include[1]):
            yield f"{file}:{number}: {include[1]}: {why}"


if __name__ == "__main__":
    assert complaint("runtime/src/schema/a.cpp", "core/b.hpp"), "the check itself is broken"
    found = [each for word in sys.argv[1:] for each in complaints(Path(word))]
    sys.exit("\n".join(found) or None)
