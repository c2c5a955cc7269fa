"""Timing statements of Python's in turns, each as a ratio to the first."""

import statistics
import timeit

import numpy as np
import torch

CALLS, ROUNDS = 200, 501


def from_python(statement, **names):
    """The time includes that of the loop around the statement."""
    setup = "; ".join(f"{name} = names['{name}']" for name in names)
    timer = timeit.Timer(statement, setup, globals={"names": names})
    return lambda: timer.timeit(CALLS) / CALLS * 1e6


def compare(title, contenders, rounds=ROUNDS):
    names = list(contenders)
    samples = {name: [] for name in names}
    for turn in range(rounds + 1):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            torch.cuda.synchronize()
            samples[name].append(contenders[name]())
    print(f"\n{title} (medians of {rounds} rounds)")
    for name, times in samples.items():
        ratios = np.divide(times[1:], samples[names[0]][1:])
        print(f"  {name:52} {statistics.median(times[1:]):10.3f} us {np.median(ratios):10.3f}x")
