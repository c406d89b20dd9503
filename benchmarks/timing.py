"""Timing for the benchmarks of single features."""

import time


def best_time(action, repeats, prepare=None):
    """The least of several runs. With `prepare`, each gets a fresh argument, made untimed."""
    times = []
    for _ in range(repeats):
        arguments = () if prepare is None else (prepare(),)
        start = time.perf_counter()
        action(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)
