"""tidy.py BUILD FILES... runs clang-tidy on those of the files that the build compiles.

Nearly all of its time goes on the standard headers, so a folder's files that have the same flags
are checked as one, just as they are compiled. So are all the folders of each large library.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The translator's names would clash with those of its neighbours.
LIBRARY = re.compile(r"_(loading|internals|tools)\.dir/(?!.*/translate/)")
STANDS_ALONE = re.compile(
    r"^int main\(|^const bool is_real_gpu"
    r"|#define (DOCTEST_CONFIG_IMPLEMENT|OPENSSL_)|#undef NDEBUG",
    re.M,
)


def group(build, files):
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    groups = defaultdict(list)
    for file in filter(commands.__contains__, files):
        flags, _, output = commands[file].partition(" -o ")
        library = LIBRARY.search(output)
        place = library[0] if library else file.parent
        groups[file if STANDS_ALONE.search(file.read_text()) else place, flags].append(file)
    return sorted(groups.values(), key=lambda some: -sum(file.stat().st_size for file in some))


def tidy(build, files):
    others = [f"--extra-arg=-include{file}" for file in files[:-1]]
    # One file's names may seem to shadow another's. The compiler reports the real cases.
    command = ["clang-tidy", "--quiet", "-p", build, "--extra-arg=-Wno-shadow", *others, files[-1]]
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(re.sub(r"\d+ (warning|error).* generated\.\n", "", ended.stdout), end="", flush=True)
    return ended.returncode == 0


if __name__ == "__main__":
    build, *files = (Path(word).resolve() for word in sys.argv[1:])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda some: tidy(build, some), group(build, files)))
    sys.exit(not all(passed))
