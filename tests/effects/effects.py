"""effects.py BUILD runs examples/effects, and works out each pixel again with no library."""

import copy
import math
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
TILE = 48

# A frame is a list of rows, each a list of pixels, each four levels.


def write_png(path, frame):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", len(frame[0]), len(frame), 8, 6, 0, 0, 0)
    lines = b"".join(b"\0" + b"".join(map(bytes, row)) for row in frame)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND")
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


def predict(kind, left, up, corner):
    nearest = min((left, up, corner), key=lambda level: abs(left + up - corner - level))
    return (0, left, up, (left + up) // 2, nearest)[kind]


def read_png(path):
    rest, chunks = Path(path).read_bytes()[8:], {}
    while rest:
        size, name = struct.unpack(">I4s", rest[:8])
        chunks[name] = chunks.get(name, b"") + rest[8 : 8 + size]
        rest = rest[12 + size :]
    cols, rows, *kind = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    assert kind == [8, 6, 0, 0, 0]
    data, above, frame = iter(zlib.decompress(chunks[b"IDAT"])), [0] * (4 * cols + 4), []
    for _ in range(rows):
        kind, line = next(data), [0] * 4
        for at in range(4 * cols):
            line.append((next(data) + predict(kind, line[at], above[at + 4], above[at])) % 256)
        frame.append([line[at : at + 4] for at in range(4, len(line), 4)])
        above = line
    return frame


def chacha20():
    """The bytes of RFC 8439's key stream, for a key and a nonce of zeros."""
    columns = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
    diagonals = [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    for counter in range(2**32):
        start = [*struct.unpack("<4I", b"expand 32-byte k"), *[0] * 8, counter, 0, 0, 0]
        words = start.copy()
        for a, b, c, d in (columns + diagonals) * 10:
            for to, by, into, turn in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
                words[to] = (words[to] + words[by]) % 2**32
                mixed = words[into] ^ words[to]
                words[into] = (mixed << turn | mixed >> 32 - turn) % 2**32
        yield from struct.pack("<16I", *((words[i] + start[i]) % 2**32 for i in range(16)))


def resample(frame, row_places, col_places):
    """Bilinear, with clamped edges. The first pixel's centre is at 0.5."""

    def taps(place, count):
        first = math.floor(place - 0.5)
        share = place - 0.5 - first
        return [(min(max(first + i, 0), count - 1), (1 - share, share)[i]) for i in (0, 1)]

    def pixel(y, x):
        ys, xs = taps(y, len(frame)), taps(x, len(frame[0]))
        return [sum(frame[r][c][k] * p * q for r, p in ys for c, q in xs) for k in range(4)]

    return [[pixel(y, x) for x in col_places] for y in row_places]


def zoom(frame, factor):
    sides = (len(frame), len(frame[0]))
    return resample(frame, *([(i + 0.5 - n / 2) / factor + n / 2 for i in range(n)] for n in sides))


def halve(frame):
    sides = ((n, (n + 1) // 2) for n in (len(frame), len(frame[0])))
    return resample(frame, *([(i + 0.5) * n / half for i in range(half)] for n, half in sides))


def trails(frames, decay):
    glow = []
    for frame in frames:
        if len(glow) != len(frame):
            glow = frame
        else:
            glow = [
                [
                    [*(max(now[k], old[k] * decay) for k in range(3)), now[3]]
                    for now, old in zip(*rows, strict=True)
                ]
                for rows in zip(frame, glow, strict=True)
            ]
        yield glow


def grain(frames, amount):
    noise = chacha20()

    def add(pixel, byte):
        change = byte * (2 * amount + 1) // 256 - amount
        return [*(min(max(level + change, 0), 255) for level in pixel[:3]), pixel[3]]

    for frame in frames:
        tile = [[next(noise) for _ in range(TILE)] for _ in range(TILE)]
        yield [
            [add(pixel, tile[r % TILE][c % TILE]) for c, pixel in enumerate(row)]
            for r, row in enumerate(frame)
        ]


def effects(*words):
    return subprocess.run([BUILD / "effects", *words], capture_output=True, text=True)


def check_frames(deployment, settings, expected, tolerance):
    ended = effects(deployment, "in", "out", *settings)
    assert ended.stdout == "frames = 12\n", ended.stderr
    for number, frame in enumerate(expected):
        errors = [
            abs(level - wanted)
            for rows in zip(read_png(f"out/{number}.png"), frame, strict=True)
            for pixels in zip(*rows, strict=True)
            for level, wanted in zip(*pixels, strict=True)
        ]
        assert max(errors) <= tolerance, f"frame {number} is out by {max(errors)}"


def check_refused(words, part):
    ended = effects(*words)
    assert ended.returncode == 1
    assert part in ended.stderr, ended.stderr


def check_outlives_a_filter(deployment, frames):
    text = deployment.read_text().replace('"pipelines.dream"', '"pipelines.negative"')
    Path("flaky.toml").write_text(text)
    Path("spoilt").mkdir()
    frames = copy.deepcopy(frames)
    frames[1][0][0], frames[6][0][0] = [255, 0, 0, 255], [0, 0, 255, 255]
    for number, frame in enumerate(frames):
        write_png(f"spoilt/{number}.png", frame)
    ended = effects("flaky.toml", "spoilt", "negatives")
    assert ended.stdout == "frames = 12\n", ended.stderr
    lost = dict(re.findall(r"^(\d+).png is unfiltered: (.*)", ended.stderr, re.M))
    assert "flaky.invert: it crashed" in lost["1"], lost
    assert "flaky.invert: it took more than 1 s" in lost["6"], lost
    # Only frames that were under way at the time may be lost with those.
    assert set(lost) <= {"1", "2", "3", "6", "7", "8"}, lost
    for number, frame in enumerate(frames):
        negative = [[[*(255 - v for v in pixel[:3]), pixel[3]] for pixel in row] for row in frame]
        assert read_png(f"negatives/{number}.png") == (frame if str(number) in lost else negative)


def main():
    deployment = BUILD / "effects.toml"
    listed = effects(deployment)
    if listed.returncode != 0 and os.environ["KERNDOCK_DEVICE"] != "cpu":
        on_cpu = subprocess.run(listed.args, env=os.environ | {"KERNDOCK_DEVICE": "cpu"})
        if on_cpu.returncode == 0 and os.environ.get("KERNDOCK_REQUIRE_GPU") != "1":
            print("skipped:", listed.stderr)
            sys.exit(77)
    for line in (
        'lens.zoom "Zoom" in Geometry: Magnifies about the centre',
        "  Magnification: factor=2, from 0.25, up to 16 x",
        "  Sampling: sampling=1, 0 for nearest, 1 for linear",
        "  Persistence: decay=0.5, from 0, up to 1. What is left after a frame",
        "  Amount: amount=12, from 0, up to 128 levels. The most that a pixel moves",
        "film 1.0.0 is by Example Film",
    ):
        assert line in listed.stdout.splitlines(), listed
    assert "add_tile" not in listed.stdout

    # There are more than a renderer's slots, and trails start again where the size changes.
    draw = random.Random(1)
    sizes = [(5, 51)] * 7 + [(50, 8)] * 5
    frames = [[[list(draw.randbytes(4)) for _ in range(c)] for _ in range(r)] for r, c in sizes]
    Path("in").mkdir()
    for number, frame in enumerate(frames):
        write_png(f"in/{number}.png", frame)

    # A texture's four weights have 8 bits, and each filter rounds.
    closer = [zoom(frame, 1.25) for frame in frames]
    check_frames(deployment, [], grain(trails(closer, 0.75), 12), 3)
    check_frames(deployment, ["decay=0.9"], grain(trails(closer, 0.9), 12), 3)

    text = deployment.read_text().replace('"pipelines.dream"', '"pipelines.thumbnail"')
    Path("small.toml").write_text(text)
    Path("plugins").symlink_to(BUILD / "plugins")
    check_frames("small.toml", [], grain(map(halve, frames), 4), 0.501)

    check_outlives_a_filter(deployment, frames)

    check_refused([deployment, "in", "out", "decay=2"], "decay")
    Path("out/11.png").unlink()
    Path("out/11.png").mkdir()
    check_refused([deployment, "in", "out"], "can't write out/11.png")
    Path("in/5.png").write_text("no image")
    check_refused([deployment, "in", "out"], "can't read in/5.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
