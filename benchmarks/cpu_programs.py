"""Times ordinary programs on a CPU, as they are and under gemmtune.

gemmtune optimize -- python cpu_programs.py minilm
python cpu_programs.py minilm --against 'gemmtune run --'

`numpy` needs NumPy. The others need PyTorch and Transformers, and download a model. `--errors`
prints how far a model's results or gradients are from those of the same weights in fp64.
"""

import argparse
import contextlib
import copy
import functools
import mmap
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
MALLOC_HEADER = 16


def minilm_cases(model: Any) -> Cases:
    import torch

    def encoding(texts: int, tokens: int) -> Case:
        words = torch.randint(model.config.vocab_size, (texts, tokens))
        return lambda: model(words).last_hidden_state

    shapes = [(1, 16), (1, 32), (1, 64), (1, 128), (1, 256), (4, 128), (8, 128)]
    return {f"{texts} x {tokens} tokens": encoding(texts, tokens) for texts, tokens in shapes}


def training_cases(model: Any) -> Cases:
    import torch

    weights = list(model.encoder.parameters())

    def step(texts: int, tokens: int) -> Case:
        words = torch.randint(model.config.vocab_size, (texts, tokens))
        target = torch.randint(-1, 2, (texts, tokens, model.config.hidden_size)).to(model.dtype)

        def gradients() -> Any:
            with torch.enable_grad():
                loss = torch.nn.functional.mse_loss(model(words).last_hidden_state, target)
                return torch.autograd.grad(loss, weights)

        return gradients

    return {f"gradients of {texts} x 128 tokens": step(texts, 128) for texts in (1, 8)}


def gpt2_cases(model: Any) -> Cases:
    import torch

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

    def placed(array: Any) -> Any:
        """Where malloc puts a block that it maps. On the heap, luck would favour one process."""
        pages = mmap.mmap(-1, MALLOC_HEADER + array.nbytes, flags=mmap.MAP_PRIVATE)
        moved = np.ndarray(array.shape, array.dtype, pages, MALLOC_HEADER)
        moved[...] = array
        return moved

    def product(left: tuple[int, ...], right: tuple[int, ...]) -> Case:
        a, b = (random.standard_normal(shape, dtype="float32") for shape in (left, right))
        return functools.partial(np.matmul, placed(a), placed(b), out=placed(a @ b))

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


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MODELS = {
    "minilm": ("AutoModel", MINILM, minilm_cases),
    "training": ("AutoModel", MINILM, training_cases),
    "gpt2": ("AutoModelForCausalLM", "openai-community/gpt2", gpt2_cases),
}
PROGRAMS = [*(name + suffix for name in MODELS for suffix in ("", "-bf16")), "numpy"]


def load_model(program: str) -> tuple[Any, Callable[[Any], Cases]]:
    import torch
    import transformers

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    kind, name, cases_of = MODELS[program.removesuffix("-bf16")]
    model = getattr(transformers, kind).from_pretrained(name).eval()
    return model.to(torch.bfloat16 if program.endswith("-bf16") else torch.float32), cases_of


def cases_in(program: str) -> Cases:
    if program == "numpy":
        return numpy_cases()
    model, cases_of = load_model(program)
    return cases_of(model)


def print_errors(program: str, inputs: int) -> None:
    """The mean over the inputs, and its standard error."""
    import torch

    def numbers_of(result: Any) -> Any:
        if isinstance(result, tuple):
            return torch.cat([part.flatten() for part in result]).double()
        # Most of the logits' error is one offset, which changes no probability.
        return result.double().log_softmax(-1) if program.startswith("gpt2") else result.double()

    def results_of(model: Any, seed: int) -> dict[str, Any]:
        torch.manual_seed(seed)
        return {name: numbers_of(case()) for name, case in cases_of(model).items()}

    model, cases_of = load_model(program)
    exact = copy.deepcopy(model).double()
    errors: dict[str, list[float]] = {}
    for seed in range(inputs):
        results = results_of(model, seed)
        for name, wanted in results_of(exact, seed).items():
            error = (results[name] - wanted).norm() / wanted.norm()
            errors.setdefault(name, []).append(float(error))
    for name, found in errors.items():
        mean = statistics.mean(found)
        print(f"{name:32}{mean:10.2e} +-{statistics.stdev(found) / inputs**0.5 / mean:4.0%}")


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
    parser.add_argument("--inputs", type=int, default=16, help="of --errors (default: 16)")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.errors:
        if options.program == "numpy":
            parser.error("--errors is for the models")
        if options.inputs < 2:
            parser.error("--inputs must be at least 2")
        print_errors(options.program, options.inputs)
    elif options.against is not None:
        compare(options.program, shlex.split(options.against), options.rounds)
    elif options.worker:
        work(cases_in(options.program))
    else:
        for name, case in cases_in(options.program).items():
            print(f"{name:32}{1e3 * seconds_of(case):10.3f} ms")


if __name__ == "__main__":
    main()
