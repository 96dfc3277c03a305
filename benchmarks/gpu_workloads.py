"""The programs that gpu_programs.py times. None knows of gemmtune, and weights are random."""

import copy
import functools
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Workload:
    cases: dict[str, Callable[[], object]]  # each only queues its work
    wait: Callable[[], object]
    errors: Callable[[], dict[str, float]]  # relative, against a run in a wider type


def relative_error(got: Any, exact: Any) -> float:
    return float((abs(got - exact) ** 2).sum() ** 0.5 / (abs(exact) ** 2).sum() ** 0.5)


def from_a_graph(case: Callable[[], object]) -> Callable[[], object]:
    """It is captured at its first run."""
    import torch

    @functools.cache
    def captured() -> Any:
        case()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            case()
        return graph

    return lambda: captured().replay()


def llama_of(layers: int) -> Any:
    """With the widths of Llama 3 8B, which has 32 layers."""
    import torch
    from transformers import AutoModelForCausalLM, LlamaConfig

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    config = LlamaConfig(
        hidden_size=4096,
        intermediate_size=14336,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        vocab_size=128256,
        max_position_embeddings=8192,
    )
    with torch.device("cuda"):
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def qwen3_of(layers: int) -> Any:
    """With the widths and experts of Qwen3 30B-A3B, which has 48 layers."""
    import torch
    from transformers import AutoModelForCausalLM, Qwen3MoeConfig

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    config = Qwen3MoeConfig(
        hidden_size=2048,
        moe_intermediate_size=768,
        num_experts=128,
        num_experts_per_tok=8,
        norm_topk_prob=True,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=4,
        head_dim=128,
        vocab_size=151936,
    )
    with torch.device("cuda"):
        return AutoModelForCausalLM.from_config(
            config, dtype=torch.bfloat16, experts_implementation="grouped_mm"
        ).eval()


def tokens_for(model: Any, sequences: int, length: int) -> Any:
    import torch

    return torch.randint(model.config.vocab_size, (sequences, length), device=model.device)


def error_of_logits(model: Any, tokens: Any) -> dict[str, float]:
    """This widens the model for good, since a copy may not fit."""
    got = model(tokens, logits_to_keep=1).logits.float()
    return {"logits": relative_error(got, model.float()(tokens, logits_to_keep=1).logits)}


def decoding(model_of: Callable[[int], Any], layers: int) -> Workload:
    """One step, after 128 tokens."""
    import torch
    from transformers import DynamicCache

    model = model_of(layers)

    def step_of(sequences: int) -> Callable[[], object]:
        past = DynamicCache(config=model.config)
        for layer in range(layers):
            shape = (2, sequences, model.config.num_key_value_heads, 128, model.config.head_dim)
            keys, values = torch.randn(shape, dtype=model.dtype, device=model.device)
            past.update(keys, values, layer)
        tokens = tokens_for(model, sequences, 1)

        def step() -> object:
            # A step gives the layers new tensors, so the next must start from other layers.
            cache = copy.copy(past)
            cache.layers = [copy.copy(layer) for layer in past.layers]
            return model(tokens, past_key_values=cache)

        return step

    eager = {f"{sequences} sequence(s)": step_of(sequences) for sequences in (1, 16)}
    graphs = {f"{name}, from a graph": from_a_graph(step) for name, step in eager.items()}
    tokens = tokens_for(model, 16, 1)
    return Workload(eager | graphs, torch.cuda.synchronize, lambda: error_of_logits(model, tokens))


def llama_prompts(layers: int) -> Workload:
    import torch

    model = llama_of(layers)
    lengths = random.Random(0).sample(range(1, 4097), 30)
    prompts = [tokens_for(model, 1, length) for length in lengths]
    return Workload(
        {"30 prompts": lambda: [model(prompt, logits_to_keep=1).logits for prompt in prompts]},
        torch.cuda.synchronize,
        lambda: error_of_logits(model, prompts[0]),
    )


def qwen3_prompts(layers: int) -> Workload:
    import torch

    model = qwen3_of(layers)
    prompts = {length: tokens_for(model, 1, length) for length in (256, 2048)}
    cases = {
        f"{length} tokens, from a graph": from_a_graph(
            functools.partial(model, prompt, logits_to_keep=1)
        )
        for length, prompt in prompts.items()
    }
    return Workload(cases, torch.cuda.synchronize, lambda: error_of_logits(model, prompts[256]))


def bert(layers: int) -> Workload:
    """BERT-base, which has 12 layers, in fp32 on 32 x 128 tokens."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    # With no dropout and a rate of 0, every process keeps the same model.
    config = BertConfig(
        num_hidden_layers=layers, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
    )
    with torch.device("cuda"):
        model = BertModel(config, add_pooling_layer=False)
        target = torch.randn(32, 128, config.hidden_size)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0, fused=True)
    tokens = tokens_for(model, 32, 128)

    def infer() -> object:
        with torch.no_grad():
            return model(tokens)

    def backward(of: Any) -> tuple[Any, Any]:
        of.zero_grad()
        output = of(tokens).last_hidden_state
        (output - target).square().mean().backward()
        return output.detach(), [weight.grad for weight in of.parameters()]

    def errors() -> dict[str, float]:
        (output, gradients), (exact, exact_gradients) = map(
            backward, (model, copy.deepcopy(model).double())
        )
        joined = [torch.cat([one.flatten() for one in of]) for of in (gradients, exact_gradients)]
        return {"outputs": relative_error(output, exact), "gradients": relative_error(*joined)}

    cases = {"inference": infer, "a training step": lambda: (backward(model), optimizer.step())}
    return Workload(cases, torch.cuda.synchronize, errors)


def perceptron(module: Any, weights: list[Any], x: Any) -> Any:
    for weight in weights:
        x = module.tanh(x @ weight)
    return x


def perceptron_workload(
    module: Any, layers: int, forward: Callable[..., Any], wait: Callable[[Any], object]
) -> Workload:
    """An fp32 network 2,048 wide, in a module that is like NumPy. `wait` takes its last result."""
    import numpy as np

    draws = np.random.default_rng(0)
    weights = [draws.standard_normal((2048, 2048), dtype="float32") / 45 for _ in range(layers)]
    inputs = {rows: draws.standard_normal((rows, 2048), dtype="float32") for rows in (16, 1024)}
    on_gpu = [module.asarray(weight) for weight in weights]
    last = [on_gpu[0]]

    def run(x: Any) -> None:
        last[0] = forward(on_gpu, x)

    def errors() -> dict[str, float]:
        got = np.array(forward(on_gpu, module.asarray(inputs[16])).tolist())
        exact = perceptron(np, weights, inputs[16].astype("float64"))
        return {"outputs": relative_error(got, exact)}

    return Workload(
        {f"{rows} rows": functools.partial(run, module.asarray(x)) for rows, x in inputs.items()},
        lambda: wait(last[0]),
        errors,
    )


def with_cupy(layers: int) -> Workload:
    import cupy

    forward = functools.partial(perceptron, cupy)
    return perceptron_workload(cupy, layers, forward, lambda _: cupy.cuda.Device().synchronize())


def with_jax(layers: int) -> Workload:
    import jax

    forward = jax.jit(functools.partial(perceptron, jax.numpy))
    return perceptron_workload(jax.numpy, layers, forward, jax.block_until_ready)


# With the usual count of layers. Three processes, each with all of Llama, would fill an H100.
PROGRAMS: dict[str, tuple[Callable[[int], Workload], int]] = {
    "llama-decoding": (functools.partial(decoding, llama_of), 16),
    "llama-prompts": (llama_prompts, 16),
    "qwen3-decoding": (functools.partial(decoding, qwen3_of), 8),
    "qwen3-prompts": (qwen3_prompts, 8),
    "bert": (bert, 12),
    "cupy": (with_cupy, 8),
    "jax": (with_jax, 8),
}
