"""ResNet-18 and GPT-2 in eager PyTorch, with no modules or wrappers to slow them."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Run:
    logits: Tensor
    seconds: list[float]
    """Of each pass through the model."""


def load_weights(folder: Path) -> dict[str, Tensor]:
    """Copies, which are aligned whatever the file is. GPT-2's files also hold masks, which no one needs."""
    stored = load_file(folder / "model.safetensors")
    return {
        name.removeprefix("transformer."): each.clone()
        for name, each in stored.items()
        if not name.endswith(".attn.bias")
    }


class ResNet:
    def __init__(self, folder: Path, layout: torch.memory_format = torch.contiguous_format) -> None:
        self.layout = layout
        self.weights = {name: self.lay_out(each) for name, each in load_weights(folder).items()}
        self.blocks = sorted(name.removesuffix("conv2.weight") for name in self.weights if ".conv2." in name)

    def lay_out(self, tensor: Tensor) -> Tensor:
        return tensor.contiguous(memory_format=self.layout) if tensor.ndim == 4 else tensor

    def convolve(self, x: Tensor, name: str, norm: str, stride: int) -> Tensor:
        filters = self.weights[f"{name}.weight"]
        mean, variance, scale, shift = (
            self.weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        x = functional.conv2d(x, filters, None, stride, filters.shape[-1] // 2)
        return functional.batch_norm(x, mean, variance, scale, shift)

    def forward(self, pictures: Tensor) -> Tensor:
        x = functional.max_pool2d(self.convolve(self.lay_out(pictures), "conv1", "bn1", 2).relu_(), 3, 2, 1)
        for name in self.blocks:
            stride = 2 if f"{name}downsample.0.weight" in self.weights else 1
            inner = self.convolve(x, f"{name}conv1", f"{name}bn1", stride).relu_()
            if stride > 1:
                x = self.convolve(x, f"{name}downsample.0", f"{name}downsample.1", stride)
            x = self.convolve(inner, f"{name}conv2", f"{name}bn2", 1).add_(x).relu_()
        return functional.linear(x.mean((2, 3)), self.weights["fc.weight"], self.weights["fc.bias"])

    @torch.inference_mode()
    def run(self, pictures: Tensor, count: int = 1) -> Run:
        seconds = []
        for _ in range(count):
            start = time.perf_counter()
            logits = self.forward(pictures)
            seconds.append(time.perf_counter() - start)
        return Run(logits, seconds)


class Gpt2:
    def __init__(self, folder: Path) -> None:
        self.weights = load_weights(folder)
        self.config = json.loads((folder / "config.json").read_bytes())

    def project(self, x: Tensor, name: str) -> Tensor:
        return torch.addmm(self.weights[f"{name}.bias"], x, self.weights[f"{name}.weight"])

    def normalise(self, x: Tensor, name: str) -> Tensor:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(x, scale.shape, scale, shift, self.config["layer_norm_epsilon"])

    def forward(self, tokens: Tensor, cache: Tensor) -> Tensor:
        """`cache` is [layer, key or value, 1, head, token, feature], and ends with room for `tokens`."""
        count, total = len(tokens), cache.shape[4]
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][total - count : total]
        for layer, known in enumerate(cache):
            name = f"h.{layer}."
            packed = self.project(self.normalise(x, f"{name}ln_1"), f"{name}attn.c_attn")
            parts = packed.view(1, count, 3, self.config["n_head"], -1).permute(2, 0, 3, 1, 4)
            known[..., -count:, :] = parts[1:]
            mixed = functional.scaled_dot_product_attention(parts[0], known[0], known[1], is_causal=count > 1)
            x += self.project(mixed.transpose(1, 2).reshape(count, -1), f"{name}attn.c_proj")
            hidden = self.project(self.normalise(x, f"{name}ln_2"), f"{name}mlp.c_fc")
            x += self.project(functional.gelu(hidden, approximate="tanh"), f"{name}mlp.c_proj")
        return functional.linear(self.normalise(x[-1], "ln_f"), self.weights["wte.weight"])

    @torch.inference_mode()
    def run(self, prompt: Tensor, count: int) -> Run:
        """Adds `count` tokens greedily, and gives the logits of each."""
        layers, heads, width = (self.config[key] for key in ("n_layer", "n_head", "n_embd"))
        cache = torch.empty(layers, 2, 1, heads, len(prompt) + count, width // heads)
        tokens, logits, seconds = prompt, [], []
        for total in range(len(prompt), len(prompt) + count):
            start = time.perf_counter()
            logits.append(self.forward(tokens, cache[..., :total, :]))
            tokens = logits[-1].argmax(0, keepdim=True)
            seconds.append(time.perf_counter() - start)
        return Run(torch.stack(logits), seconds)
