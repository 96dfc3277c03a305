"""What a call of PyTorch's smallest bf16 products costs, to compare stock with `gemmtune run`.

python torch_overhead.py
gemmtune run -- python torch_overhead.py

With the argument `cuda`, it is the host's time to queue the operators that have their own kernels.
"""

import sys
import timeit
from collections.abc import Callable

import torch

# They fit in a GPU's queue.
CALLS = 200

Calls = dict[str, Callable[[], object]]


def on_cpu() -> Calls:
    x, bias = torch.ones(2, 2, dtype=torch.bfloat16), torch.ones(2, dtype=torch.bfloat16)
    batch = x[None]
    return {
        "mm": lambda: torch.mm(x, x),
        "addmm": lambda: torch.addmm(bias, x, x),
        "bmm": lambda: torch.bmm(batch, batch),
    }


def on_gpu() -> Calls:
    with torch.device("cuda"):
        x, weights, scales = (
            torch.ones(shape, dtype=torch.bfloat16)
            for shape in ((8, 512), (2, 128, 512), (4, 128, 2))
        )
        ends = torch.tensor([3, 8], dtype=torch.int32)
        packed = torch.ones(16, 4, 32, 4, dtype=torch.int32)
    experts = weights.mT
    return {
        "_grouped_mm": lambda: torch._grouped_mm(x, experts, ends),
        "_weight_int4pack_mm": lambda: torch._weight_int4pack_mm(x, packed, 128, scales),
    }


uses_gpu = sys.argv[1:] == ["cuda"]
wait = torch.cuda.synchronize if uses_gpu else lambda: None
for name, call in (on_gpu() if uses_gpu else on_cpu()).items():
    times = timeit.repeat(call, wait, number=CALLS, repeat=50 if uses_gpu else 500)
    print(f"{name}: {min(times) / CALLS * 1e6:.2f} us")
