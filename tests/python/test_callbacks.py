"""Callbacks that follow a stream's work, and waits with a time limit."""

import gc
import math
import subprocess
import sys
import threading
import time
import weakref

import pytest

from support import floats, refused


def test_callbacks_run_in_order_and_may_use_their_own_stream(stream):
    seen = []
    for value in range(20):
        x = stream.upload(floats(value))
        stream.dispatch("saxpy", 1.0, x, x, x)
        stream.then(lambda x=x: seen.append(stream.download(x).item()))
    stream.then(stream.synchronize)
    assert stream.synchronize() is None
    assert seen == list(range(0, 40, 2))


def test_a_wait_with_a_limit_says_whether_all_is_done(stream):
    gate = threading.Event()
    stream.then(gate.wait)
    event = stream.event()
    try:
        for limit in (0, -1, 0.002):
            assert stream.synchronize(timeout=limit) is False
            assert event.synchronize(timeout=limit) is False
        assert not event.ready()
    finally:
        gate.set()
    for limit in (math.inf, 1e300):
        assert stream.synchronize(timeout=limit) is True
        assert event.synchronize(timeout=limit) is True
    assert event.synchronize(0)


def test_what_a_callback_raises_comes_out_of_one_wait(stream):
    stream.then(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        stream.synchronize()
    assert stream.synchronize() is None


@pytest.mark.parametrize("timeout", [None, 100])
def test_a_wait_is_also_for_the_callbacks_that_callbacks_add(stream, timeout):
    def chain(more):
        time.sleep(0.01)  # So that the wait has begun.
        if more == 0:
            raise ValueError("disk full")
        stream.then(lambda: chain(more - 1))

    stream.then(lambda: chain(3))
    with pytest.raises(ValueError, match="disk full") as raised:
        stream.synchronize(timeout)
    assert raised.traceback[-1].name == "chain"
    assert stream.synchronize(0) is True


def test_a_limit_ends_a_wait_for_callbacks_that_never_end(stream):
    stop = threading.Event()
    stream.then(again := lambda: stop.is_set() or stream.then(again))
    try:
        assert stream.synchronize(0.01) is False
    finally:
        stop.set()
    assert stream.synchronize(100) is True


def test_a_recording_may_not_wait_for_callbacks_that_could_need_its_stream(runtime, stream):
    gate, other = threading.Event(), runtime.stream()
    before = stream.event()
    for each in (stream, other):
        each.then(lambda: (gate.wait(), stream.event()))
    after = stream.event()
    try:
        for wait in (after.synchronize, other.synchronize):
            with refused("not_recordable", "callbacks during record"):
                stream.record(wait)
        stream.record(before.synchronize)
    finally:
        gate.set()
    other.synchronize()
    stream.synchronize()
    stream.record(after.synchronize)


def test_a_stream_whose_callback_raised_is_collected(runtime):
    def fail_on_a_new_stream():
        stream, events = runtime.stream(), []
        stream.then(lambda: (stream, events, 1 / 0))
        events.append(stream.event())
        while not events[0].ready():
            time.sleep(0.001)
        return weakref.ref(stream), events[0]

    forgotten = fail_on_a_new_stream()[0]
    event = fail_on_a_new_stream()[1]
    gc.collect()
    assert forgotten() is None
    with pytest.raises(ZeroDivisionError):
        event.synchronize()


def test_dropping_a_stream_waits_for_no_callback_and_loses_none(runtime):
    gate, ran = threading.Event(), threading.Event()
    stream = runtime.stream()
    stream.then(gate.wait)
    stream.then(ran.set)
    del stream
    gate.set()
    assert ran.wait(100)


def test_a_callback_is_not_kept_after_it_has_run(stream):
    def callback():
        pass

    kept = weakref.ref(callback)
    stream.then(callback, on_error=callback)
    del callback
    stream.synchronize()
    assert kept() is None


def test_wrong_callbacks_and_limits_are_refused(stream):
    with refused("bad_argument", "then: callback", "a function"):
        stream.then(3)
    with refused("bad_argument", "then: on_error"):
        stream.then(print, on_error=3)
    with refused("bad_argument", "timeout", "seconds"):
        stream.synchronize(timeout="1")
    with refused("bad_argument", "not a number"):
        stream.synchronize(timeout=math.nan)
    with refused("not_recordable", "a callback"):
        stream.record(lambda: stream.then(print))


def test_the_interpreter_waits_for_callbacks_before_it_ends():
    script = """
import atexit, threading
atexit.register(lambda: stream.then(print))
import kerndock
exiting = threading.Event()
atexit.register(exiting.set)
stream = kerndock.Runtime().stream()
stream.then(exiting.wait)
stream.then(lambda: [][0])
stream.then(lambda: kerndock.Runtime().stream().then(lambda: print("ran")))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "ran\n"), ended.stderr
    assert "IndexError" in ended.stderr
    assert "Python is exiting" in ended.stderr
