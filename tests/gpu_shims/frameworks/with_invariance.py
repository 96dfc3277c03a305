"""A token's bits, whatever batch it is in. With the argument `record`, a few batches alone."""

import functools
import sys
from collections.abc import Iterator

import torch
from checks import Result, run_checks
from torch.nn.functional import linear
from with_torch import drawn, result_of, widened

# cuBLAS splits so deep a K for a few tokens, and not for many.
INPUTS = 8192
RECORDED = (4, 16)
OTHERS = (1, 2, 3, 16, 17, 100, 1001)


def batches(counts: tuple[int, ...], has_bias: bool, compares_bits: bool) -> Iterator[Result]:
    outputs = 192 if has_bias else 256
    x, *layer = drawn(torch.bfloat16, (max(counts), INPUTS), (outputs, INPUTS), (outputs,))
    layer = layer if has_bias else layer[:1]
    whole = linear(x, *layer)
    for count in counts:
        part = linear(x[-count:], *layer)
        assert not compares_bits or torch.equal(part, whole[-count:]), f"{count} tokens differ"
    yield result_of(whole, linear(*map(widened, (x, *layer))))


if __name__ == "__main__":
    torch.manual_seed(0)
    records = sys.argv[1:] == ["record"]
    counts = RECORDED if records else OTHERS
    run_checks(
        {
            name: functools.partial(batches, counts, has_bias, not records)
            for name, has_bias in (("plain", False), ("with a bias", True))
        }
    )
