"""Optimizing a graph from Python. The passes have their own tests, in C++."""

import numpy as np

import kerndock


def record_chain(stream, x, y):
    @stream.record
    def chain():
        for _ in range(10):
            stream.dispatch("saxpy", 2, x, y, y)

    return chain


def test_a_chain_becomes_one_launch_and_still_takes_changes(runtime, stream):
    x, y = (stream.upload(np.ones(1000, np.float32)) for _ in range(2))
    chain = record_chain(stream, x, y)
    assert chain.launches() == 10
    chain.optimize()
    chain.set(9, a=100)
    stream.replay(chain)
    assert (stream.download(y) == 119).all()

    is_fused = runtime.device != "cpu"
    assert (len(chain), chain.launches()) == (10, 1 if is_fused else 10)
    words = "fused (calls 0 to 9)" if is_fused else "as recorded: cpu runs calls one by one"
    assert chain.explain().splitlines()[3].startswith("3: blas.saxpy: " + words)


def test_it_can_be_turned_off():
    stream = kerndock.Runtime(optimize_graphs=False).stream()
    x = stream.upload(np.ones(4, np.float32))
    chain = record_chain(stream, x, x)
    chain.optimize()
    assert chain.launches() == 10
