"""The formulas for an op's shapes, beside what binding itself works out at other sizes."""

import math
import random
from typing import ClassVar

import pytest

import kerndock
from kerndock import Placeholder, _native, _sizes

BINARY = [
    "+",
    "-",
    "*",
    "/",
    "%",
    "<<",
    ">>",
    "&",
    "|",
    "^",
    "<",
    "<=",
    ">",
    ">=",
    "==",
    "!=",
    "&&",
    "||",
]


def kernel_of(runtime, params, more="grid = 1"):
    manifest = f'plugin.name = "p"\n[kernels.k]\nsource = "k.cu"\nparams = {params!r}\n{more}'
    return runtime.add_source(manifest, {"k.cu": ""})[0]


class Traced:
    """A call's formulas, and their conditions' values for the call that they came from."""

    extremes: ClassVar = {"min": min, "max": max}

    def __init__(self, kernel, given):
        self.formulas = _sizes.Formulas(*_native.op_shapes(kernel, given, -1, True))
        self.conditions = self.decide(given)

    def shapes(self, given, formulas=None):
        forms = (formulas or self.formulas).evaluate(given, given.get, self.extremes)
        return {name: form.shape for name, form in forms.items()}

    def decide(self, given):
        as_output = [("all", "i64", self.formulas.conditions)]
        return self.shapes(given, _sizes.Formulas(self.formulas.terms, as_output, (), False))


def expression(rng, names, depth=3):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*names, str(rng.randint(1, 9))])
    a, b, c = (expression(rng, names, depth - 1) for _ in range(3))
    functions = [f"{name}({a}, {b})" for name in ("min", "max", "ceil_div")]
    others = [f"({a} ? {b} : {c})", f"ceil_div({a}, 4)", *(f"({sign}{a})" for sign in "-~!")]
    return rng.choice([f"({a} {rng.choice(BINARY)} {b})"] * 8 + functions + others)


def random_schema(rng):
    """Its parameters, the rest of its table, and what makes a call of it."""
    lanes = rng.choice([1, 1, 3])
    element = "f32" if lanes == 1 else "f32x3"
    stride = rng.choice(["", "", " : pitch", " : cols + 0"])
    names = ["rows", "cols", "k", "twice", "grid.x", "block.x", "device.sms", "present(w)"]
    params = [
        f"in {element} x[rows{stride}, cols]",
        "in optional f32 w[cols]",
        "i32 k",
        f"i64 twice = 2 * {rng.choice(names[:3] + names[4:])}",
        f"out f32 y[rows, 1000 + {expression(rng, names)} % 1000]",
        f"out f32 z[1000 + {expression(rng, names)} % 1000]",
    ]
    variant = '{ when = ["rows > 9", "k > 0"], block = 2, cluster = 2 }'
    more = f'threads = "rows * cols"\nblock = 8\nvariants = [{variant}]'
    leading, is_flat = rng.randint(1, 3), rng.random() < 0.3

    def call():
        rows, cols = [rng.randint(1, 5) for _ in range(leading)], rng.randint(1, 6)
        shape = rng.choice([[*rows, cols * lanes], [*rows, cols, lanes]][: 1 + (lanes > 1)])
        x = Placeholder([math.prod(shape)] if is_flat else shape, "f32")
        return {"x": x, "w": Placeholder(cols, "f32"), "k": rng.randint(-4, 4)}

    return params, more, call


@pytest.mark.parametrize("seed", range(4))
def test_formulas_hold_at_every_size_that_meets_their_conditions(runtime, seed):
    rng, compared = random.Random(seed), 0
    for _ in range(60):
        params, more, call = random_schema(rng)
        kernel, traced = kernel_of(runtime, params, more), {}
        for given in (call() for _ in range(12)):
            try:
                bound = runtime.outputs(kernel, **given)
            except kerndock.Error:
                continue
            own = Traced(kernel, given)
            first = traced.setdefault(len(given["x"].shape), own)
            if first.decide(given) != first.conditions:
                continue
            shapes = first.shapes(given)
            assert shapes == own.shapes(given), params
            assert shapes["z"] == bound["z"].shape, params
            assert (math.prod(shapes["y"][:-1]), shapes["y"][-1]) == bound["y"].shape, params
            compared += 1
    assert compared > 300


@pytest.mark.parametrize(
    ("params", "given", "shape"),
    [
        (["in f32 x[n]", "out f32 y[n]"], {"x": (2, 3, 4)}, (2, 3, 4)),
        (["in f32 x[n]", "out f32 y[n]"], {"x": ()}, ()),
        (["in f32 x[n]", "out f32 y[n]"], {"x": (2, 3), "n": 4}, (4,)),
        (["in f32 x[n]", "out f32 y[2 * n]"], {"x": (2, 3)}, (12,)),
        (["in f32 x[n]", "out f32 y[n, 5]"], {"x": (2, 3)}, (2, 3, 5)),
        (["in f32 x[r, c]", "out f32 y[r]"], {"x": (2, 3, 4)}, (2, 3)),
        (["in f32 x[r, c]", "out f32 y[c, r]"], {"x": (2, 3, 4)}, (4, 6)),
        (["in f32 x[r, c]", "in f32 w[c]", "out f32 y[r, c]"], {"x": (4,), "w": (4,)}, (4,)),
        (["in f32 x[r, c]", "in f32 w[c]", "out f32 y[r, c]"], {"x": (8,), "w": (4,)}, (2, 4)),
        (["in f32 x[r, c]", "out f32 y[r, c]"], {"x": (2, 0, 4)}, (2, 0, 4)),
        (["in f32 x[r, c]", "in f32 w[c]", "out f32 y[r, c]"], {"x": (0,), "w": (4,)}, (0, 4)),
        (["in f32x3 x[n]", "out f32x3 y[n]"], {"x": (2, 5, 3)}, (2, 5, 3)),
        (["in f32x3 x[n]", "out f32 y[n]"], {"x": (2, 6)}, (4,)),
    ],
)
def test_an_output_keeps_the_dimensions_that_an_input_folded(runtime, params, given, shape):
    given = {name: Placeholder(x, "f32") if name != "n" else x for name, x in given.items()}
    assert Traced(kernel_of(runtime, params), given).shapes(given) == {"y": shape}
