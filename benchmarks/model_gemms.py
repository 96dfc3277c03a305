"""Times a library's kernels for a language model's type beside PyTorch's and Humming's.

    make w4gemm_tn_llm.gtlib
    python benchmarks/model_gemms.py w4gemm w4gemm_tn_llm.gtlib problems/llm.yml

It needs an NVIDIA GPU, and for quantized types the package humming-kernels. Each side is replayed
from a graph, in turn, with cold weights and an ordinary kernel after each call. Operands are
random, and differ between the sides, so results are not compared here.
"""

import argparse
import itertools
import math
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

import gemmtune

Call = Callable[[], object]

BLOCK = 128
LAUNCHES, ROUNDS = 48, 7
COLD_BYTES = 200e6
# As in a tuning.
ZIPF_EXPONENT = 0.8
BYTES_OF_WEIGHT = {
    "bgemm": 2,
    "bgemm-gated": 2,
    "f8gemm-block": 1,
    "w4gemm": 0.5,
    "mxfp4gemm": 0.5,
}
FORMATS_OF_HUMMING: dict[str, tuple[dict[str, object], dict[str, object]]] = {
    "w4gemm": ({"dtype": "int4", "group_size": BLOCK}, {}),
    "mxfp4gemm": ({"dtype": "float4e2m1", "group_size": 32, "scale_dtype": "float8e8m0"}, {}),
    "f8gemm-block": (
        {"dtype": "float8e4m3", "group_size": BLOCK, "group_size_n": BLOCK},
        {"dtype": "float8e4m3", "group_size": BLOCK},
    ),
}


@dataclass(frozen=True)
class Weight:
    kind: str  # a key of BYTES_OF_WEIGHT
    experts: tuple[int, ...]  # empty if it is dense
    outputs: int
    inputs: int

    def shape(self, inputs_per_element: int = 1) -> tuple[int, ...]:
        return (*self.experts, self.outputs, self.inputs // inputs_per_element)

    def copies(self) -> int:
        size = math.prod(self.shape()) * BYTES_OF_WEIGHT[self.kind]
        return min(math.ceil(COLD_BYTES / size), LAUNCHES)


# It takes the rows of x and, for experts, their cumulative ends, and gives a call to be timed.
Layer = Callable[[int, Any], Call]


def floats(*shape: int, dtype: Any = torch.bfloat16) -> Any:
    return torch.empty(shape, dtype=torch.bfloat16).uniform_(-1, 1).to(dtype)


def activations(weight: Weight, rows: int) -> tuple[Any, Any]:
    """With their scales, if they have any."""
    if weight.kind != "f8gemm-block":
        return floats(rows, weight.inputs), None
    x = floats(rows, weight.inputs, dtype=torch.float8_e4m3fn)
    return x, torch.rand(rows, math.ceil(weight.inputs / BLOCK))


def scales_of_blocks(weight: Weight) -> Any:
    sides = (math.ceil(side / BLOCK) for side in (weight.outputs, weight.inputs))
    return torch.rand(*weight.experts, *sides)


def ours(library: gemmtune.Library, weight: Weight) -> Layer:
    options: dict[str, Any] = {"gate": "swiglu"} if weight.kind == "bgemm-gated" else {}
    if weight.kind == "w4gemm":
        codes = torch.randint(256, weight.shape(2), dtype=torch.uint8).view(torch.int32)
        scales = floats(*weight.shape(BLOCK))
        data = gemmtune.pack_weight("compressed-tensors", codes, scales, group_size=BLOCK)
    elif weight.kind == "mxfp4gemm":
        codes = torch.randint(256, (*weight.shape(32), 16), dtype=torch.uint8)
        scales = torch.randint(122, 126, weight.shape(32), dtype=torch.uint8)
        data = gemmtune.pack_weight("gpt-oss", codes, scales, group_size=32)
    elif weight.kind == "f8gemm-block":
        data = floats(*weight.shape(), dtype=torch.float8_e4m3fn)
        options["weight_scales"] = scales_of_blocks(weight)
    else:
        data = floats(*weight.shape())

    def call(rows: int, ends: Any) -> Call:
        x, x_scales = activations(weight, rows)
        return partial(library.linear, x, data, offsets=ends, x_scales=x_scales, **options)

    return call


def grouped_mm(weight: Weight) -> Layer:
    data = floats(*weight.shape()).mT
    return lambda rows, ends: partial(torch._grouped_mm, floats(rows, weight.inputs), data, ends)


def swiglu(both: Any) -> Any:
    gate, up = both.chunk(2, -1)
    return torch.nn.functional.silu(gate) * up


def linear_then_gate(weight: Weight) -> Layer:
    data, fused = floats(*weight.shape()), torch.compile(swiglu, dynamic=False)
    return lambda rows, _: partial(lambda x: fused(x @ data.mT), floats(rows, weight.inputs))


def scaled_mm(weight: Weight) -> Layer:
    """cuBLASLt needs rows in fours, and their scales contiguous along the rows."""
    data, scales = floats(*weight.shape(), dtype=torch.float8_e4m3fn), scales_of_blocks(weight)

    def call(rows: int, _: Any) -> Call:
        x, x_scales = activations(weight, 4 * math.ceil(rows / 4))
        operands = x, data.mT, x_scales.mT.contiguous().mT, scales.mT
        return partial(torch._scaled_mm, *operands, out_dtype=torch.bfloat16)

    return call


def humming(top_k: int, weight: Weight) -> Layer:
    from humming.layer import HummingLayer

    of_weight, of_x = FORMATS_OF_HUMMING[weight.kind]
    layer = HummingLayer(
        shape_n=weight.outputs,
        shape_k=weight.inputs,
        weight_config=dict(of_weight),
        input_config=dict(of_x),
        num_experts=weight.experts[0] if weight.experts else None,
        torch_dtype=torch.bfloat16,
    ).cuda()
    layer.load_from_unquantized(floats(*weight.shape()))
    layer.transform()

    def call(rows: int, ends: Any) -> Call:
        x, x_scales = activations(weight, rows)
        options: dict[str, Any] = {"inputs": x, "input_scale": x_scales}
        if ends is not None:
            options["expert_layout"] = torch.nn.functional.pad(ends.long(), (1, 0))
            options |= {"top_k": top_k, "compute_config": {"gemm_type": "grouped_contiguous"}}
        return partial(layer, **options)

    return call


def peers_of(weight: Weight, top_k: int) -> dict[str, Callable[[Weight], Layer]]:
    if weight.kind == "bgemm":
        return {"_grouped_mm": grouped_mm}
    if weight.kind == "bgemm-gated":
        return {"cuBLASLt and a fused gate": linear_then_gate}
    peers: dict[str, Callable[[Weight], Layer]] = {"Humming": partial(humming, top_k)}
    if weight.kind == "f8gemm-block" and not weight.experts:
        peers["cuBLASLt"] = scaled_mm
    return peers


def routings(weight: Weight, rows: int, top_k: int) -> Iterator[Any]:
    """Even and skewed ones in turn. Each has other favourites, so that the experts stay cold."""
    for launch in range(LAUNCHES):
        if not weight.experts:
            yield None
            continue
        (count,) = weight.experts
        odds = (torch.randperm(count) + 1.0) ** (-ZIPF_EXPONENT * (launch % 2))
        chosen = torch.multinomial(odds.expand(rows // top_k, count), top_k)
        yield chosen.flatten().bincount(minlength=count).cumsum(0).int()


def microseconds_of(sides: dict[str, list[Call]]) -> dict[str, float]:
    spacer = torch.zeros(8192)
    sides = {**sides, "": [lambda: None] * LAUNCHES}
    graphs = {name: torch.cuda.CUDAGraph() for name in sides}
    for name, calls in sides.items():
        for call in calls:
            call()
        with torch.cuda.graph(graphs[name]):
            for call in calls:
                call()
                spacer.add_(1)
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _, (name, graph) in itertools.product(range(ROUNDS), graphs.items()):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        times[name].append(start.elapsed_time(stop) * 1e3 / LAUNCHES)
    alone = min(times.pop(""))
    return {name: statistics.median(samples) - alone for name, samples in times.items()}


def compare(library: gemmtune.Library, weight: Weight, counts: list[int], top_k: int) -> list[float]:
    makers = peers_of(weight, top_k)
    makers["gemmtune"] = partial(ours, library)
    layers = {name: [make(weight) for _ in range(weight.copies())] for name, make in makers.items()}
    ratios = []
    for rows in counts:
        all_ends = list(routings(weight, rows, top_k))
        times = microseconds_of(
            {
                name: [layer(rows, ends) for layer, ends in zip(itertools.cycle(copies), all_ends)]
                for name, copies in layers.items()
            }
        )
        cells = ", ".join(f"{name} {time:.1f} us" for name, time in times.items())
        own = times.pop("gemmtune")
        ratios.append(min(times.values()) / own)
        print(f"{weight.outputs}x{rows}x{weight.inputs}: {ratios[-1]:.3f} ({cells})", flush=True)
    return ratios


def main() -> None:
    quantized = [kind + suffix for kind in FORMATS_OF_HUMMING for suffix in ("", "-experts")]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("type", choices=["bgemm-experts", "bgemm-gated", *quantized])
    parser.add_argument("library", type=Path)
    parser.add_argument("sizes", type=Path, help="a fragment or a config, with `Exact` sizes")
    parser.add_argument("--top-k", type=int, default=8, help="the experts of each token")
    arguments = parser.parse_args()

    counts: dict[Weight, list[int]] = {}
    for size in dict.fromkeys(re.findall(r"Exact: \[([\d, ]+)\]", arguments.sizes.read_text())):
        outputs, rows, batch, inputs = map(int, size.split(","))
        experts = (batch,) if arguments.type.endswith("-experts") else ()
        if experts and rows % arguments.top_k != 0:
            parser.error(f"{rows} rows are no multiple of --top-k")
        weight = Weight(arguments.type.removesuffix("-experts"), experts, outputs, inputs)
        counts.setdefault(weight, []).append(rows)
    if not counts:
        parser.error(f"{arguments.sizes} has no Exact sizes")

    torch.set_default_device("cuda")
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    torch.compiler.config.recompile_limit = sum(map(len, counts.values()))
    library = gemmtune.Library(arguments.library)
    ratios = [
        ratio
        for weight, rows in counts.items()
        for ratio in compare(library, weight, rows, arguments.top_k)
    ]
    print(f"ratio: {statistics.geometric_mean(ratios):.3f}, lowest {min(ratios):.3f}")


if __name__ == "__main__":
    main()
