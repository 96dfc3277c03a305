"""PyTorch's operators for experts, scales and 4-bit weights.

With `compile` they are checked under torch.compile. With `calls` each is only called, for `optimize`.
"""

import functools
import itertools
import sys
from collections.abc import Callable, Iterator

import torch
from checks import Check, Result, run_checks
from torch import Tensor
from with_torch import GPU, drawn, result_of, widened

BF16, FP8 = torch.bfloat16, torch.float8_e4m3fn
OUTPUTS, INPUTS = 400, 512
# Groups that are empty, shorter than any tile, and longer than the largest.
LENGTHS = [0, 1, 300, 7, 0, 64, 29, 0]
ROWS = sum(LENGTHS)

Grouped = Callable[[Tensor, Tensor, Tensor], Tensor]


def ends_of(lengths: list[int]) -> Tensor:
    return torch.tensor(list(itertools.accumulate(lengths)), dtype=torch.int32, device=GPU)


def by_groups(x: Tensor, weights: Tensor, lengths: list[int]) -> Tensor:
    parts = x[: sum(lengths)].split(lengths)
    return torch.cat([part @ weight for part, weight in zip(parts, weights, strict=True)])


def experts(lengths: list[int], spare_rows: int = 0) -> Iterator[Result]:
    rows = sum(lengths)
    wide, weights = drawn(BF16, (rows + spare_rows, INPUTS + 8), (len(lengths), OUTPUTS, INPUTS))
    x = wide[:, 8:]
    exact = by_groups(widened(x), widened(weights.mT), lengths)
    for layout in (weights.mT, weights.mT.contiguous()):
        yield result_of(torch._grouped_mm(x, layout, ends_of(lengths))[:rows], exact)


def gradients(grouped: Grouped = torch._grouped_mm) -> Iterator[Result]:
    x, weights, gradient = drawn(
        BF16, (ROWS, INPUTS), (len(LENGTHS), OUTPUTS, INPUTS), (ROWS, OUTPUTS)
    )

    def step(product: Callable[[Tensor, Tensor], Tensor], *tensors: Tensor) -> list[Tensor]:
        leaves = [one.detach().requires_grad_() for one in tensors[:2]]
        y = product(*leaves)
        return [y, *torch.autograd.grad(y, leaves, tensors[2])]

    for layout in (weights.mT, weights.mT.contiguous()):
        tensors = x, layout, gradient
        got = step(lambda a, b: grouped(a, b, ends_of(LENGTHS)), *tensors)
        exact = step(lambda a, b: by_groups(a, b, LENGTHS), *map(widened, tensors))
        yield from map(result_of, got, exact)


def experts_in_a_graph() -> Iterator[Result]:
    """Each replay has another routing."""
    x, weights = drawn(BF16, (ROWS, INPUTS), (len(LENGTHS), INPUTS, OUTPUTS))
    ends, graph = ends_of(LENGTHS), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = torch._grouped_mm(x + 0, weights, ends) + 0
    for lengths in (LENGTHS, LENGTHS[::-1], sorted(LENGTHS)):
        ends.copy_(ends_of(lengths))
        graph.replay()
        yield result_of(y, by_groups(widened(x), widened(weights), lengths))


def on_another_stream(check: Check) -> list[Result]:
    with torch.cuda.stream(torch.cuda.Stream()):
        return list(check())


def int4_weight(inner_tiles: int = 8) -> tuple[Callable[[Tensor], Tensor], Tensor]:
    """Its product, and its values."""
    codes = torch.randint(16, (OUTPUTS, INPUTS), dtype=torch.uint8)
    pairs = (codes[:, ::2] << 4 | codes[:, 1::2]).to(GPU)
    packed = torch._convert_weight_to_int4pack(pairs, inner_tiles)
    (numbers,) = drawn(BF16, (INPUTS // 128, OUTPUTS, 2))
    scales, offsets = widened(numbers).repeat_interleave(128, 0).unbind(-1)
    values = (codes.T.double() - 8) * scales + offsets
    return lambda x: torch._weight_int4pack_mm(x, packed, 128, numbers), values


def int4(inner_tiles: int = 8, compiles: bool = False) -> Iterator[Result]:
    product, values = int4_weight(inner_tiles)
    if compiles:
        product = torch.compile(product, fullgraph=True)
    for tokens in (16,) if compiles else (1, 16, 203):
        (x,) = drawn(BF16, (tokens, INPUTS))
        yield result_of(product(x), widened(x) @ values)


def int4_in_a_graph() -> Iterator[Result]:
    product, values = int4_weight()
    (x,), graph = drawn(BF16, (4, INPUTS)), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = product(x) + product(-2 * x)
    for _ in range(2):
        x.normal_()
        graph.replay()
        yield result_of(y, -widened(x) @ values)


def narrow(*shape: int) -> Tensor:
    return torch.randn(shape).to(FP8).to(GPU)


def scales_of(*shape: int) -> Tensor:
    return (0.25 + torch.rand(shape)).to(GPU)


def scaled_experts() -> Iterator[Result]:
    x, weights = narrow(ROWS, INPUTS), narrow(len(LENGTHS), OUTPUTS, INPUTS).mT
    of_x, of_weights = scales_of(ROWS), scales_of(len(LENGTHS), OUTPUTS)
    got = torch._scaled_grouped_mm(x, weights, of_x, of_weights, ends_of(LENGTHS), out_dtype=BF16)
    left, right = (
        widened(x) * widened(of_x)[:, None],
        widened(weights) * widened(of_weights)[:, None],
    )
    yield result_of(got, by_groups(left, right, LENGTHS))


def row_wise() -> Iterator[Result]:
    x, weight = narrow(48, INPUTS), narrow(OUTPUTS, INPUTS).T
    of_x, of_weight = scales_of(48, 1), scales_of(1, OUTPUTS)
    exact = (widened(x) * widened(of_x)) @ (widened(weight) * widened(of_weight))
    yield result_of(torch._scaled_mm(x, weight, of_x, of_weight, out_dtype=BF16), exact)


def block_scaled() -> Iterator[Result]:
    for tokens in (4, 200):
        x, weight = narrow(tokens, INPUTS), narrow(384, INPUTS).T
        of_x, of_weight = scales_of(INPUTS // 128, tokens).T, scales_of(3, INPUTS // 128).T
        left = widened(x) * widened(of_x).repeat_interleave(128, 1)
        right = widened(weight) * widened(of_weight).repeat_interleave(128, 0).repeat_interleave(
            128, 1
        )
        yield result_of(torch._scaled_mm(x, weight, of_x, of_weight, out_dtype=BF16), left @ right)


EAGER: dict[str, Check] = {
    "experts": functools.partial(experts, LENGTHS),
    "experts, with rows in no group": functools.partial(experts, LENGTHS, 50),
    "experts, for one token": functools.partial(experts, [0, 1, 0, 0, 1, 0, 0, 0]),
    "one expert": functools.partial(experts, [33]),
    "experts' gradients": gradients,
    "experts in a graph": experts_in_a_graph,
    "experts on another stream": functools.partial(on_another_stream, gradients),
    "int4": int4,
    "int4 in a graph": int4_in_a_graph,
    "int4 of 4 inner tiles": functools.partial(int4, 4),
    "row-wise scales": row_wise,
    "block scales": block_scaled,
    "scaled experts": scaled_experts,
}


def compiled_gradients() -> Iterator[Result]:
    return gradients(
        torch.compile(lambda x, w, ends: torch._grouped_mm(x, w, ends), fullgraph=True)
    )


COMPILED: dict[str, Check] = {
    "compiled experts": compiled_gradients,
    "compiled int4": functools.partial(int4, compiles=True),
}


def call_each() -> None:
    """A check's exact products would be tuned too, and before these."""
    x, weights = drawn(BF16, (64, INPUTS), (8, 512, INPUTS))
    ends, small, small_weights = ends_of([8] * 8), x.to(FP8), weights.to(FP8).mT
    torch._grouped_mm(x, weights.mT, ends)
    torch._scaled_grouped_mm(
        small, small_weights, scales_of(64), scales_of(8, 512), ends, out_dtype=BF16
    )
    torch._scaled_mm(small, small_weights[0], scales_of(4, 64).T, scales_of(4, 4).T, out_dtype=BF16)
    int4_weight()[0](x)
    torch.cuda.synchronize()


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(2)
    if sys.argv[1:] == ["calls"]:
        call_each()
    else:
        run_checks(COMPILED if sys.argv[1:] == ["compile"] else EAGER)
