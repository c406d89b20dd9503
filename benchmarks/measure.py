"""One learner on one piece of work, in a process of its own. Usage: measure.py WORK LEARNER."""

import gc
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import outside
import pandas as pd
from learners import LEARNERS
from tables import numeric
from works import WORKS, Work

from whytree import datasets

# A call is repeated for this long, and at least three times if it is short. The median is reported.
SECONDS_TO_REPEAT = 3.0
LONG_SECONDS = 10.0


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float | None  # at the peak, beyond what the process held before the call
    score: float | None


def _status(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def timed(call: Callable[[], Any]) -> tuple[float, float | None, Any]:
    """Seconds, megabytes and the call's result. Memory is known only on Linux."""
    has_proc = Path("/proc/self/clear_refs").exists()
    gc.collect()
    if has_proc:
        Path("/proc/self/clear_refs").write_text("5")
    before, megabytes, times = _status("VmRSS") if has_proc else 0, None, []
    total = 0.0
    while not times or total < SECONDS_TO_REPEAT or (len(times) < 3 and total < LONG_SECONDS):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        total += times[-1]
        if has_proc and megabytes is None:
            megabytes = _status("VmHWM") - before
    return float(np.median(times)), megabytes, result


def _in_python(work: Work, name: str) -> Result | None:
    learn, module = LEARNERS[name]
    try:
        importlib.import_module(module)
    except ImportError:
        return None
    sample = work.sample()
    if name.startswith("whytree"):
        # Load the compiled code first: compilation is reported apart.
        os.environ["WHYTREE_COMPILE"] = "always"
        warming = numeric(5000)
        learn(warming, work.settings)(warming.test_X)
    if work.timed == "fit":
        seconds, megabytes, predict = timed(lambda: learn(sample, work.settings))
    else:
        predict, rows = (
            learn(sample, work.settings),
            numeric(1_000_000 if work.timed == "predict" else 1).X,
        )
        seconds, megabytes, _ = timed(lambda: predict(rows))
    return Result(seconds, megabytes, sample.score(predict(sample.test_X)))


def _outside(work: Work, name: str) -> Result | None:
    """These programs time their own fit, so starting them and reading the data is not counted."""
    if not outside.is_present(name):
        return None
    sample = work.sample()
    frame = pd.concat([pd.DataFrame(sample.X), pd.DataFrame(sample.test_X)], ignore_index=True)
    frame["y"] = np.append(sample.y, sample.test_y).astype(str)
    (outcome,) = outside.run(name, frame, [np.arange(len(frame)) >= len(sample.y)])
    return Result(outcome.seconds, _children_megabytes(), outcome.score)


def _children_megabytes() -> float | None:
    """The peak of the whole child process."""
    if sys.platform != "linux":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000


def _whole_process(work: Work, name: str, folder: Path) -> Result:
    path, environment = datasets.path("lenses"), dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if work.sample is None:
        # As on a first run: nothing is compiled.
        environment["WHYTREE_CACHE_DIR"] = str(folder)
    else:
        import polars as pl

        sample, path = work.sample(), folder / "table.csv"
        pl.DataFrame(sample.X).with_columns(y=sample.y).write_csv(path)
    if name == "script":
        depth = [str(work.settings["max_depth"])] if work.settings else []
        command = [sys.executable, str(Path(__file__).with_name("script.py")), str(path), *depth]
    else:
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in work.settings.items()]
        command = [str(Path(sys.executable).with_name("whytree")), "fit", str(path), *flags]

    def call() -> None:
        subprocess.run(command, env=environment, check=True, capture_output=True)

    return Result(timed(call)[0], _children_megabytes(), None)


def measure(work: Work, name: str) -> Result | None:
    """None if the learner is not installed."""
    if work.timed == "process":
        with tempfile.TemporaryDirectory() as folder:
            return _whole_process(work, name, Path(folder))
    return _in_python(work, name) if name in LEARNERS else _outside(work, name)


if __name__ == "__main__":
    found = measure(WORKS[sys.argv[1]], sys.argv[2])
    print(json.dumps(found and asdict(found)))
