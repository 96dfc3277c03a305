"""A token's bits, whatever batch it is in. With the argument `record`, a few batches alone."""

import itertools
import sys
from collections.abc import Iterator

import torch
from checks import Result, run_checks
from torch import Tensor
from torch.nn.functional import linear
from with_torch import drawn, result_of, widened

# cuBLAS splits so deep a K for a few tokens, and not for many.
INPUTS = 8192
RECORDED = (4, 16)
OTHERS = (1, 2, 3, 16, 17, 100, 1001)


def operands(tokens: int, has_bias: bool) -> list[Tensor]:
    if has_bias:
        return drawn(torch.bfloat16, (tokens, INPUTS), (192, INPUTS), (192,))
    return drawn(torch.bfloat16, (tokens, INPUTS), (256, INPUTS))


def batches(has_bias: bool) -> Iterator[Result]:
    x, *layer = operands(max(OTHERS), has_bias)
    whole = linear(x, *layer)
    for count in OTHERS:
        assert torch.equal(linear(x[-count:], *layer), whole[-count:]), f"{count} tokens differ"
    yield result_of(whole, linear(*map(widened, (x, *layer))))


if __name__ == "__main__":
    torch.manual_seed(0)
    if sys.argv[1:] == ["record"]:
        # A reference on the CPU would take longer, and the library would then be the CPU's.
        for tokens, has_bias in itertools.product(RECORDED, (False, True)):
            linear(*operands(tokens, has_bias))
    else:
        run_checks({"plain": lambda: batches(False), "with a bias": lambda: batches(True)})
