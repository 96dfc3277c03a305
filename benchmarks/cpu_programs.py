"""Times ordinary programs on a CPU, as they are and under gemmtune.

gemmtune optimize -- python cpu_programs.py minilm
python cpu_programs.py minilm --against 'gemmtune run --'

`numpy` needs NumPy. The others need PyTorch and Transformers, and download a model. `--errors`
prints how far a model's results are from those in fp64.
"""

import argparse
import contextlib
import functools
import os
import shlex
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

Case = Callable[[], Any]
Cases = dict[str, Case]

# Long enough to hold many of a case's small runs, and short beside the drift of a shared machine.
TURN_SECONDS = 0.03
CONTEXT_TOKENS = 64


def load_model(kind: str, name: str, type_name: str) -> Any:
    import torch
    import transformers

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model = getattr(transformers, kind).from_pretrained(name).eval()
    return model.to(getattr(torch, type_name))


def minilm_cases(type_name: str) -> Cases:
    import torch

    model = load_model("AutoModel", "sentence-transformers/all-MiniLM-L6-v2", type_name)

    def encoding(texts: int, tokens: int) -> Case:
        words = torch.randint(model.config.vocab_size, (texts, tokens))
        return lambda: model(words).last_hidden_state

    shapes = [(1, 16), (1, 32), (1, 64), (1, 128), (1, 256), (4, 128), (8, 128)]
    return {f"{texts} x {tokens} tokens": encoding(texts, tokens) for texts, tokens in shapes}


def gpt2_cases(type_name: str) -> Cases:
    import torch

    model = load_model("AutoModelForCausalLM", "openai-community/gpt2", type_name)

    def words_of(sequences: int, tokens: int) -> Any:
        return torch.randint(model.config.vocab_size, (sequences, tokens))

    def prompt(tokens: int) -> Case:
        words = words_of(1, tokens)
        return lambda: model(words, logits_to_keep=1).logits

    def decoding(sequences: int) -> Case:
        cache = model(words_of(1, CONTEXT_TOKENS), logits_to_keep=1).past_key_values
        cache.batch_repeat_interleave(sequences)
        words = words_of(sequences, 1)

        def step() -> Any:
            logits = model(words, past_key_values=cache).logits
            cache.crop(-1)
            return logits

        return step

    return {
        **{f"decoding {count} sequence(s)": decoding(count) for count in (1, 8)},
        **{f"a prompt of {tokens} tokens": prompt(tokens) for tokens in (CONTEXT_TOKENS, 256)},
    }


def numpy_cases() -> Cases:
    import numpy as np

    random = np.random.default_rng(0)

    def product(left: tuple[int, ...], right: tuple[int, ...]) -> Case:
        a, b = (random.standard_normal(shape, dtype="float32") for shape in (left, right))
        return functools.partial(np.matmul, a, b, out=a @ b)

    layer = product((64, 768), (768, 768))
    vector = product((1024, 1024), (1024,))
    return {
        "64 x 768 x 768": layer,
        "that, and a matrix by a vector": lambda: (layer(), vector()),
        "10,000 of 4 x 4 x 4": product((10000, 4, 4), (10000, 4, 4)),
        "100000 x 3 x 3": product((100000, 3), (3, 3)),
        "8 x 8 x 100000": product((8, 100000), (100000, 8)),
        "1000 x 1000 x 8": product((1000, 8), (8, 1000)),
    }


MODELS = {"minilm": minilm_cases, "gpt2": gpt2_cases}
PROGRAMS: dict[str, Callable[[], Cases]] = {
    name + suffix: functools.partial(cases, type_name)
    for name, cases in MODELS.items()
    for suffix, type_name in [("", "float32"), ("-bf16", "bfloat16")]
} | {"numpy": numpy_cases}


def print_errors(program: str) -> None:
    exact = MODELS[program.removesuffix("-bf16")]("float64")
    for name, case in PROGRAMS[program]().items():
        wanted = exact[name]()
        print(f"{name:32}{(case() - wanted).norm() / wanted.norm():10.2e}")


def seconds_of(case: Case) -> float:
    """The mean over a turn, after one run that fills the caches and wakes the threads."""
    case()
    runs = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
        case()
        runs += 1
    return elapsed / runs


def work(cases: Cases) -> None:
    print(os.getpid(), *cases, sep="\t", flush=True)
    for line in sys.stdin:
        print(seconds_of(cases[line.rstrip("\n")]), flush=True)


class Worker:
    """The program in a process of its own. It is stopped between turns, since its threads spin."""

    def __init__(self, prefix: list[str], program: str) -> None:
        command = [*prefix, sys.executable, __file__, program, "--worker"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.pid = self.process.pid

    def read(self) -> str:
        assert self.process.stdout is not None
        line: str = self.process.stdout.readline()
        if not line:
            sys.exit(f"a worker ended with status {self.process.wait()}")
        return line.rstrip("\n")

    def await_cases(self) -> list[str]:
        pid, *names = self.read().split("\t")
        self.pid = int(pid)
        os.kill(self.pid, signal.SIGSTOP)
        return names

    def time(self, name: str) -> float:
        os.kill(self.pid, signal.SIGCONT)
        print(name, file=self.process.stdin, flush=True)
        seconds = float(self.read())
        os.kill(self.pid, signal.SIGSTOP)
        return seconds

    def close(self) -> None:
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGCONT)
        self.process.communicate()


def median_ratio(above: list[float], below: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


def compare(program: str, prefix: list[str], rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(contextlib.closing(Worker(words, program)))
            for words in ([], [], prefix)
        ]
        names, *_ = [worker.await_cases() for worker in workers]
        print(f"{'Case':32}{'Stock, ms':>10}{'Stock / ours':>14}{'Stock / stock':>15}")
        for name in names:
            times: list[list[float]] = [[] for _ in workers]
            for round_ in range(rounds):
                for turn in range(len(workers)):
                    index = (round_ + turn) % len(workers)
                    times[index].append(workers[index].time(name))
            stock, again, ours = times
            print(
                f"{name:32}{1e3 * statistics.median(stock):10.3f}"
                f"{median_ratio(stock, ours):14.3f}{median_ratio(stock, again):15.3f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a program's cases.")
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument(
        "--against", metavar="COMMAND", help="alternate with runs that this command starts"
    )
    parser.add_argument("--rounds", type=int, default=15, help="of --against (default: 15)")
    parser.add_argument("--errors", action="store_true", help="of a model, instead of its times")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.errors:
        if options.program == "numpy":
            parser.error("--errors is for the models")
        print_errors(options.program)
    elif options.against is not None:
        compare(options.program, shlex.split(options.against), options.rounds)
    elif options.worker:
        work(PROGRAMS[options.program]())
    else:
        for name, case in PROGRAMS[options.program]().items():
            print(f"{name:32}{1e3 * seconds_of(case):10.3f} ms")


if __name__ == "__main__":
    main()
