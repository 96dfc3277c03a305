"""Times ordinary programs on an NVIDIA GPU, as they are and under gemmtune.

gemmtune optimize -- python gpu_programs.py bert
python gpu_programs.py bert --against 'gemmtune run --'

`cupy` and `jax` need those packages, and the other programs PyTorch and Transformers.
"""

import argparse
import contextlib
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from typing import Any

from gpu_workloads import PROGRAMS, Workload

# Long enough to hide the wait at its end, and short beside the drift of a GPU's clock.
TURN_SECONDS = 0.04


def seconds_of(workload: Workload, name: str, runs: int) -> float:
    start = time.perf_counter()
    for _ in range(runs):
        workload.cases[name]()
    workload.wait()
    return (time.perf_counter() - start) / runs


def work(workload: Workload) -> None:
    """Answers each line, which is a case and a count of runs, or else asks for the errors."""
    print(json.dumps(list(workload.cases)), flush=True)
    for line in sys.stdin:
        turn = json.loads(line)
        print(json.dumps(seconds_of(workload, *turn) if turn else workload.errors()), flush=True)


class Worker:
    """The program in a process of its own."""

    def __init__(self, prefix: list[str], arguments: list[str]) -> None:
        self.process = subprocess.Popen(
            [*prefix, sys.executable, __file__, *arguments, "--worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def send(self, *turn: object) -> None:
        print(json.dumps(turn), file=self.process.stdin, flush=True)

    def read(self) -> Any:
        assert self.process.stdout is not None
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"a worker ended with status {self.process.wait()}")
        return json.loads(line)

    def ask(self, *turn: object) -> Any:
        self.send(*turn)
        return self.read()

    def close(self) -> None:
        self.process.communicate()


def turns_of(workers: list[Worker], name: str, rounds: int) -> list[list[float]]:
    # The first run loads kernels and captures graphs.
    for worker in workers:
        worker.send(name, 1)
    for worker in workers:
        worker.read()
    runs = max(1, round(TURN_SECONDS / workers[0].ask(name, 1)))
    times: list[list[float]] = [[] for _ in workers]
    for round_ in range(rounds):
        for turn in range(len(workers)):
            index = (round_ + turn) % len(workers)
            times[index].append(workers[index].ask(name, runs))
    return times


def median_ratio(above: list[float], below: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


def compare(arguments: list[str], prefix: list[str], rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(contextlib.closing(Worker(words, arguments)))
            for words in ([], [], prefix)
        ]
        names, *_ = [worker.read() for worker in workers]
        # An eager step waits for its main thread, and virtual cores differ in speed.
        core = max(os.sched_getaffinity(0))
        for worker in workers:
            os.sched_setaffinity(worker.process.pid, {core})
        print(f"{'Case':32}{'Stock, ms':>10}{'Stock / ours':>14}{'Stock / stock':>15}")
        for name in names:
            stock, again, ours = turns_of(workers, name, rounds)
            print(
                f"{name:32}{1e3 * statistics.median(stock):10.3f}"
                f"{median_ratio(stock, ours):14.3f}{median_ratio(stock, again):15.3f}",
                flush=True,
            )
        stock_errors, our_errors = workers[0].ask(), workers[2].ask()
        for name, error in stock_errors.items():
            print(f"Error of the {name}: stock {error:.2e}, ours {our_errors[name]:.2e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a program's cases.")
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--layers", type=int, help="of the model")
    parser.add_argument(
        "--against", metavar="COMMAND", help="alternate with runs that this command starts"
    )
    parser.add_argument("--rounds", type=int, default=15, help="of --against (default: 15)")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    make, usual_layers = PROGRAMS[options.program]
    layers = options.layers or usual_layers
    # Each JAX process would take three quarters of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if options.against is not None:
        arguments = [options.program, "--layers", str(layers)]
        compare(arguments, shlex.split(options.against), options.rounds)
    elif options.worker:
        work(make(layers))
    else:
        workload = make(layers)
        for name in workload.cases:
            seconds_of(workload, name, 1)
            print(f"{name:32}{1e3 * seconds_of(workload, name, 1):10.3f} ms", flush=True)


if __name__ == "__main__":
    main()
