"""Checks the layout: that includes point one way, that each outside library stays in its own
folder, that no two files depend on each other or define one type, and that each file starts by
saying its job.

The first two are checked in the files that are named, and the others in the whole tree.
"""

import graphlib
import posixpath
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

# A folder may include only those of lower levels. The front ends and public headers are apart.
LEVELS = [
    ["base"],
    ["ptx"],
    ["image"],
    ["schema"],
    ["manifest"],
    ["bind"],
    ["compile", "backend"],
    ["config"],
    ["memory"],
    ["registry"],
    ["command", "tuning"],
    ["graph"],
    ["core"],
    ["tools"],
]
LEVEL_OF = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
# Lower folders that one must do without.
KEPT_FROM = {"backend": {"bind", "manifest"}, "memory": {"registry", "bind", "compile"}}

# Headers, and the only files that may include them.
CONFINED = {
    r"cuda\.h|cudaTypedefs\.h|nvtx3/.*": "runtime/src/backend/cuda/",
    r"backend/cuda/.*": "runtime/src/backend/",
    r"nvrtc\.h": "runtime/src/compile/",
    r"toml\+\+/.*|openssl/.*": "runtime/src/base/",
    r"unistd\.h|fcntl\.h|dlfcn\.h|spawn\.h|sys/.*": "runtime/src/base/",
    r"png\.h": "runtime/src/tools/arrays/",
    r"CLI/.*|nlohmann/.*": "runtime/cli/",
    r"nanobind/.*": "runtime/python/",
}
PURE = {"image", "ptx", "schema", "manifest", "bind"}
INPUT_AND_OUTPUT = r"base/(file|process|system|library|log)\.hpp|(f|io|i|o)stream|cstdio"
PUBLIC = ("runtime/include/", "runtime/python/", "sdk/", "plugins/", "examples/")
# `run`, `bench` and `list` can do only what a host can. They may also use each other's headers.
AS_HOSTS = r"runtime/(src/tools/(run|bench|timing|command_line_call)|cli/list(_json)?)\.[ch]pp"
FOR_HOSTS = r"(base|tools/arrays)/.*|(tools/(run|bench|timing|command_line_call)|list(_json)?)\.hpp"

# The headers that stand in for the standard library's have no suffix.
SOURCE_SUFFIXES = {".cpp", ".hpp", ".c", ".h", ".py", ".pyi", ""}


def includes_of(text):
    """Each included header, with the number of its line."""
    for number, line in enumerate(text.splitlines(), 1):
        if include := re.match(r'#include ["<]([^">]*)[">]', line):
            yield number, include[1]


def complaint(file, header):
    """What is wrong with that include, or None."""
    target = header.partition("/")[0] if "/" in header else None
    folder = file.split("/")[2] if file.startswith("runtime/src/") else None
    if file.startswith(PUBLIC) and target in LEVEL_OF:
        return "only the public headers are for use here"
    if file.startswith("runtime/include/") and target not in (None, "kerndock"):
        is_for_dlpack = file.endswith("/dlpack.hpp") and target == "dlpack"
        return None if is_for_dlpack else "a public header includes only the standard library"
    is_internal = target in LEVEL_OF or (target in (None, "..") and header.endswith(".hpp"))
    if re.fullmatch(AS_HOSTS, file) and is_internal and not re.fullmatch(FOR_HOSTS, header):
        return "this command is built on the public API"
    if folder in PURE and re.fullmatch(INPUT_AND_OUTPUT, header):
        return "this folder does no input or output"
    for pattern, home in CONFINED.items():
        if file.startswith("runtime/") and re.fullmatch(pattern, header) and home not in file:
            return f"only {home} may include it"
    if folder in LEVEL_OF and target in LEVEL_OF and folder != target:
        is_allowed = LEVEL_OF[target] < LEVEL_OF[folder] and target not in KEPT_FROM.get(folder, ())
        return None if is_allowed else f"{folder} may not depend on {target}"
    return None


def wrong_includes(files):
    """`files`, here and below, holds the text of each by its path from the root."""
    for file, text in files.items():
        for number, header in includes_of(text):
            if why := complaint(file, header):
                yield f"{file}:{number}: {header}: {why}"


def unknown_folders(files):
    """A folder with no level would escape the check of direction."""
    folders = {file.split("/")[2] for file in files if re.match(r"runtime/src/.*/", file)}
    for folder in sorted(folders - LEVEL_OF.keys()):
        yield f"runtime/src/{folder}: give this folder a place in LEVELS"


def unit_of(file):
    """A header and the source file beside it are one unit."""
    return posixpath.splitext(file)[0] if file.endswith((".hpp", ".cpp")) else file


def cycles(files):
    uses = {}  # By unit, and then by the unit that it uses: an include that makes it so.
    for file, text in files.items():
        if not file.startswith("runtime/"):
            continue
        for number, header in includes_of(text):
            folders = (posixpath.dirname(file), "runtime/src", "runtime/include")
            paths = (posixpath.normpath(f"{folder}/{header}") for folder in folders)
            found = next((path for path in paths if path in files), None)
            if found and unit_of(found) != unit_of(file):
                used = uses.setdefault(unit_of(file), {})
                used.setdefault(unit_of(found), f"{file}:{number} includes {header}")
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            units = error.args[1][::-1]
        steps = (uses[unit][units[i + 1]] for i, unit in enumerate(units[:-1]))
        yield "these depend on each other:\n  " + "\n  ".join(steps)
        del uses[units[0]][units[1]]


def says_its_job(file, text):
    start = text.removeprefix("#pragma once\n").lstrip("\n")
    if file.endswith((".py", ".pyi")):
        return start.startswith(('"""', "# "))
    # A comment with three slashes is about the next declaration, and one with NOLINT about nothing.
    if re.match(r"(//|/\*)\s+(?!NOLINT)\S", start):
        return True
    own_header = rf'#include "(.*/)?{re.escape(Path(file).stem)}\.h(pp)?"'
    return file.endswith(".cpp") and re.match(own_header, start) is not None


def missing_jobs(files):
    for file, text in files.items():
        if not says_its_job(file, text):
            yield f"{file}:1: start with a comment that says this file's job"


def namesakes(files):
    """The linker would silently give two such types each other's functions."""
    first_file = {}
    for file, text in files.items():
        namespace = re.search(r"^namespace ([\w:]+) \{", text, re.M)
        if not (namespace and file.startswith("runtime/src/")):
            continue
        public = re.sub(r"(?ms)^namespace \{.*?^\}  // namespace$", "", text)
        for name in re.findall(
            r"^(?:struct|class) (\w+)(?: final)?(?: : [^;{]*)? \{", public, re.M
        ):
            if (other := first_file.setdefault((namespace[1], name), file)) != file:
                yield f"{file}: {other} defines {namespace[1]}::{name} too"


def check_itself():
    def is_refused(folder, header):
        return complaint(f"runtime/src/{folder}/a.cpp", header) is not None

    def count(check, **texts):
        files = {f"runtime/src/core/{name.replace('_', '.')}": text for name, text in texts.items()}
        return len(list(check(files)))

    a, b, c = (f'#include "core/{name}.hpp"\n' for name in "abc")
    part = "namespace n {\nstruct Part {\n"
    holds = [
        count(namesakes, a_hpp=part, b_hpp=part, c_hpp=part.replace(" n ", " m ")) == 1,
        is_refused("schema", "core/b.hpp"),
        is_refused("compile", "backend/b.hpp") and is_refused("backend", "compile/b.hpp"),
        is_refused("backend", "bind/b.hpp") and is_refused("memory", "registry/b.hpp"),
        is_refused("bind", "base/file.hpp") and is_refused("manifest", "fstream"),
        not is_refused("memory", "backend/b.hpp") and not is_refused("compile", "base/file.hpp"),
        not is_refused("base", "memory"),
        complaint("runtime/src/tools/run.cpp", "core/context.hpp"),
        complaint("runtime/src/tools/bench.hpp", "tools/check/case.hpp"),
        complaint("runtime/cli/list.cpp", "print.hpp"),
        not complaint("runtime/src/tools/bench.cpp", "tools/run.hpp"),
        not is_refused("tools", "core/context.hpp"),
        list(unknown_folders({"runtime/src/new/a.cpp": ""})),
        count(cycles, a_hpp="", a_cpp=a + b, b_hpp=a) == 1,
        count(cycles, a_hpp=b, b_hpp=c, c_hpp="", c_cpp='#include "a.hpp"') == 1,
        count(cycles, a_hpp="", a_cpp=a, b_hpp=a, c_cpp=a + b) == 0,
        count(missing_jobs, a_hpp="#pragma once\n\n// A job.\n", a_cpp=a, b_h="/* A job. */") == 0,
        count(missing_jobs, a_hpp="#pragma once\n\n/// A type.\n", a_cpp=b + a, b_py="x = 1") == 3,
    ]
    assert all(holds), f"the check itself is broken: {holds}"


def read(paths):
    return {path.resolve().relative_to(ROOT).as_posix(): path.read_text() for path in paths}


if __name__ == "__main__":
    check_itself()
    tree = read(
        path
        for folder in ("runtime", "sdk/include")
        for path in sorted((ROOT / folder).rglob("*"))
        if path.is_file() and path.suffix in SOURCE_SUFFIXES and not path.name.startswith(".")
    )
    named = read(map(Path, sys.argv[1:]))
    found = [*wrong_includes(named), *unknown_folders(tree), *cycles(tree), *missing_jobs(tree)]
    found += namesakes(tree)
    sys.exit("\n".join(found) or None)
