"""ResNet-18 and GPT-2 in eager PyTorch."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from modelbench import networks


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


def load_config(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_bytes()))


def channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


class ResNet(networks.ResNet):
    def __init__(self, folder: Path) -> None:
        super().__init__(functional, load_weights(folder))

    @torch.inference_mode()
    def run(self, pictures: Tensor, count: int = 1) -> Run:
        seconds = []
        for _ in range(count):
            start = time.perf_counter()
            logits = self(pictures)
            seconds.append(time.perf_counter() - start)
        return Run(logits, seconds)


class Gpt2(networks.Gpt2):
    def __init__(self, folder: Path) -> None:
        super().__init__(functional, load_weights(folder), load_config(folder))

    @torch.inference_mode()
    def run(self, prompt: Tensor, count: int) -> Run:
        """Adds `count` tokens greedily, and gives the logits of each."""
        layers, heads, width = (self.config[key] for key in ("n_layer", "n_head", "n_embd"))
        cache = torch.empty(layers, 2, 1, heads, len(prompt) + count, width // heads)
        tokens, seen, logits, seconds = prompt, 0, [], []

        def remember(layer: int, new: Tensor) -> Tensor:
            known = cache[layer, ..., : seen + len(tokens), :]
            known[..., seen:, :] = new
            return known

        for _ in range(count):
            start = time.perf_counter()
            logits.append(self.logits(self.states(tokens, seen, remember)[-1]))
            seen += len(tokens)
            tokens = logits[-1].argmax(0, keepdim=True)
            seconds.append(time.perf_counter() - start)
        return Run(torch.stack(logits), seconds)
