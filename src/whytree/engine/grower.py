"""Growing whole trees: sharing jobs among threads, and joining what they grew."""

import math
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue

import numpy as np

from whytree.arrays import Array, joined, offsets
from whytree.engine.job import Job
from whytree.engine.records import Data, Rules
from whytree.engine.work import Grown
from whytree.model.nodes import breadth_first
from whytree.progress import Progress
from whytree.threads import WORTH_THREADS

# Cells searched between looks at the other threads: a few thousandths of a second.
BUDGET = 1_000_000
LEAST_TO_SHARE = 30_000
# Plain Python takes about this many steps per cell and level.
STEPS_PER_CELL = 3


def grow(
    rules: Rules, data: Data, samples: Sequence[Callable[[], Array]], threads: int
) -> list[Grown]:
    """Grow a tree from each sample of members. The nodes come back in breadth-first order."""
    n_cells = data.cells.n_rows * len(data.columns) * len(samples)
    steps = n_cells * STEPS_PER_CELL * min(rules.max_depth, math.log2(data.cells.n_rows + 1))
    if n_cells >= WORTH_THREADS:
        return _Crew(rules, data, steps, threads).grow(samples)
    trees = []
    for sample in samples:
        job = Job(rules, data, sample())
        # Short turns at first let a fit that is slower than its estimate go over to compiled code.
        budget = 1
        while not job.is_finished:
            job.advance(budget, steps)
            budget, steps = min(budget * 64, BUDGET), 0
        trees.append(_assembled(job))
    return trees


class _Crew:
    """Threads that each grow a job, and split a subtree off it whenever another has nothing to do.

    The calling thread only waits, so it can show progress and answer Ctrl-C at once.
    """

    def __init__(self, rules: Rules, data: Data, steps: float, threads: int) -> None:
        self.rules, self.data, self.steps, self.threads = rules, data, steps, threads
        self.queue: SimpleQueue[Callable[[], Job] | None] = SimpleQueue()
        self.lock = threading.Lock()
        self.n_unfinished = 0
        self.jobs: list[Job] = []
        self.done = threading.Event()
        self.failure: BaseException | None = None

    def grow(self, samples: Sequence[Callable[[], Array]]) -> list[Grown]:
        roots: dict[int, Job] = {}
        weights = [0.0] * len(samples)

        def starter(number: int) -> Callable[[], Job]:
            def start() -> Job:
                members = samples[number]()
                weights[number] = members["weight"].sum()
                roots[number] = Job(self.rules, self.data, members)
                return roots[number]

            return start

        for number in range(len(samples)):
            self._submit(starter(number))
        for _ in range(self.threads):
            threading.Thread(target=self._serve, daemon=True).start()
        try:
            with Progress("Growing") as progress:
                while not self.done.wait(0.1):
                    finished = sum(job.state["finished_weight"] for job in self.jobs)
                    progress.update(finished / (max(weights) * len(samples) or 1))
            if self.failure is not None:
                raise self.failure
        except BaseException:
            self.data.is_cancelled[0] = True
            raise
        finally:
            for _ in range(self.threads):
                self.queue.put(None)
        return [_assembled(roots[number]) for number in range(len(samples))]

    def _submit(self, start: Callable[[], Job]) -> None:
        with self.lock:
            self.n_unfinished += 1
        self.queue.put(start)

    def _serve(self) -> None:
        try:
            for start in iter(self.queue.get, None):
                self._finish(start())
                with self.lock:
                    self.n_unfinished -= 1
                    if self.n_unfinished == 0:
                        self.done.set()
        except BaseException as error:
            self.failure = error
            self.done.set()

    def _finish(self, job: Job) -> None:
        self.jobs.append(job)
        while not job.is_finished:
            is_wanted = self.n_unfinished < self.threads
            job.advance(LEAST_TO_SHARE if is_wanted else BUDGET, self.steps)
            if self.n_unfinished < self.threads:
                offshoot = job.split_off(LEAST_TO_SHARE)
                if offshoot is not None:
                    self._submit(lambda offshoot=offshoot: offshoot)  # type: ignore[misc]
        job.release()


def _assembled(root: Job) -> Grown:
    """One tree from a job and all its offshoots."""
    jobs = [root]
    for job in jobs:
        jobs += [offshoot for _, offshoot in job.offshoots]
    lengths = np.array([job.state[["n_nodes", "n_tests", "n_sides"]].item() for job in jobs])
    starts = dict(zip(jobs, np.transpose([offsets(column) for column in lengths.T]), strict=True))
    stand_ins = np.arange(lengths[:, 0].sum())
    pieces = []
    for job, (n_nodes, n_tests, n_sides) in zip(jobs, lengths, strict=True):
        first_node, first_test, first_side = starts[job]
        nodes, tallies, tests, sides = job.grown
        piece = Grown(nodes[:n_nodes], tallies[:n_nodes], tests[:n_tests], sides[:n_sides])
        is_split = piece.nodes["n_children"] > 0
        piece.nodes["first_child"] += first_node * is_split
        piece.nodes["first_test"] += first_test * is_split
        piece.tests["first_side"] += first_side
        pieces.append(piece)
        for node, offshoot in job.offshoots:
            stand_ins[first_node + node] = starts[offshoot][0]
    nodes, tallies, tests, sides = (joined(arrays) for arrays in zip(*pieces, strict=True))
    order = breadth_first(nodes, stand_ins)
    return Grown(nodes.take(order), tallies.take(order, axis=0), tests, sides)
