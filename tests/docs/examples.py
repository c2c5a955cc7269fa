"""examples.py BUILD [CMAKE OPTIONS...] follows the manual in an empty folder, with a fresh install.

A block whose first line is a comment with a path is that file. A command whose comment has the
form `NAME = ...` must print that. A block that starts `// from PATH` must be part of that file.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "docs/writing-plugins.md"
# The other pages use the plugin that the tutorial makes.
PAGES = [TUTORIAL, ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {TUTORIAL})]
CONTEXTS = {
    "host-api": "Vectors",
    "streams": "Vectors",
    "graphs": "Particles",
    "plugins": "Matrices",
}
# These build or install Kerndock itself, its C example or a plugin's wheel, as the other tests do.
TESTED_ELSEWHERE = re.compile(
    r"\./dev |pip (install|wheel)|.*build/plain|export PKG_CONFIG|cc examples/|.* sharpen\.scale"
)
NEEDS_TOOLKIT = re.compile(r"--arch sm_|--plugins recipes|run resize|--plugins linked|run tally")
EXCERPT = re.compile(r"(?://|#) from (\S+)\n")
FILE = re.compile(r"(?://|#) (at the end of )?(\S+\.\w+)\n")


def run(command, **options):
    print("$", command, flush=True)
    shell = isinstance(command, str)
    ended = subprocess.run(command, shell=shell, stdout=subprocess.PIPE, text=True, **options)
    assert ended.returncode == 0, ended.stdout
    return ended.stdout


def write(name, text, mode="w"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with open(name, mode) as file:
        file.write(text)


def run_commands(block):
    for line in block.splitlines():
        if TESTED_ELSEWHERE.match(line):
            continue
        if NEEDS_TOOLKIT.search(line) and "-DKERNDOCK_CPU_ONLY=ON" in sys.argv:
            print("skipped, with no toolkit:", line)
            continue
        if "--device cuda" in line and not os.environ.get("KERNDOCK_REQUIRE_GPU"):
            print("skipped, with no GPU:", line)
            continue
        printed = run(line)
        if expected := re.search(r"# (\S+ = .*)", line):
            assert expected[1] in printed.splitlines(), printed


def read_manifest(fragment):
    """A fragment is given whatever else a manifest needs."""
    if "[plugin]" not in fragment:
        fragment = (
            """plugin.name = "fragment"
            kernels.spmv.source = "spmv.cu"
            kernels.spmv.params = ["in i32 row_start[rows + 1]", "in i32 col[nnz]", "i32 rows",
                                   "in f32 values[nnz]", "in f32 x[cols]", "out f32 y[rows]"]
            """
            + fragment
        )
    write("fragment/plugin.toml", fragment)
    assert "/fragment\n" in run("kerndock list --plugins fragment")


def build_project(fragment):
    """A fragment of CMake may name the tutorial's plugin, a second one, and a program."""
    shutil.copytree("filters", "project/filters", dirs_exist_ok=True)
    run("kerndock new project/builtin")
    write("project/app.cpp", "int main() {}")
    start = "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nadd_executable(app app.cpp)\n"
    write("project/CMakeLists.txt", start + fragment)
    run(["cmake", "-S", "project", "-B", "project/build", *sys.argv[2:]])
    run("cmake --build project/build && project/build/app")


def check_excerpt(block, file):
    assert any(textwrap.indent(block, " " * depth) in file.read_text() for depth in (0, 2, 4)), (
        block
    )


def follow(page):
    """Returns the page's fragments of C++."""
    gathered = {"cpp": "", "python": ""}
    steps = {"sh": run_commands, "toml": read_manifest, "cmake": build_project}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S):
        if excerpt := EXCERPT.match(block):
            check_excerpt(block[excerpt.end() :], ROOT / excerpt[1])
        elif file := FILE.match(block):
            write(file[2], block, "a" if file[1] else "w")
        elif language in gathered:
            gathered[language] += block
        elif language not in ("", "json"):  # Those show output.
            steps[language](block)
    if gathered["python"] and page.stem != "frameworks":  # test_frameworks.py runs that one's.
        run([sys.executable, "-B"], input=gathered["python"])
    return re.sub(r"#include .*", "", gathered["cpp"])


def run_fragments(by_page):
    source = '#include "context.hpp"\nint main() {\n'
    for page, body in by_page.items():
        source += f"struct : {CONTEXTS.get(page.stem, 'Page')} {{ void run() {{\n{body}}} }} "
        source += "page_{0}; page_{0}.run();\n".format(PAGES.index(page))
    write("fragments.cpp", source + "}\n")
    flags = "$(pkg-config --cflags --libs kerndock)"
    run(f"c++ -std=c++20 -I'{ROOT}/tests/docs' fragments.cpp {flags} -o fragments && ./fragments")


def check_links(page):
    for path, anchor in re.findall(
        r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())
    ):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        anchors = [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ]
        assert not anchor or anchor in anchors, f"{page.name} links to {path}#{anchor}"


def main(work):
    os.chdir(work)
    prefix = work / "prefix"
    run(["cmake", "--install", sys.argv[1], "--prefix", prefix])
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    os.environ["PKG_CONFIG_PATH"] = str(next(prefix.glob("**/pkgconfig")))
    np.save("x.npy", np.float32([1, 2, 3]))
    write("y.csv", "y\n10\n20\n30\n")
    write(
        "kernels.cu", "__global__ void scale(const float* x, float* out, int n) { *out = n * *x; }"
    )
    run_fragments({page: follow(page) for page in PAGES})
    for page in PAGES:
        check_links(page)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
