"""ResNet and GPT-2, written once over the functions that opdock and PyTorch share, with no modules to slow them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Tensor = Any
"""Of the library whose functions `ops` holds."""


@dataclass
class ResNet:
    ops: Any
    weights: dict[str, Tensor]

    def __post_init__(self) -> None:
        self.blocks = sorted(name.removesuffix("conv2.weight") for name in self.weights if ".conv2." in name)

    def convolve(self, x: Tensor, name: str, norm: str, stride: int) -> Tensor:
        filters = self.weights[f"{name}.weight"]
        mean, variance, scale, shift = (
            self.weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        x = self.ops.conv2d(x, filters, None, stride, int(filters.shape[-1]) // 2)
        return self.ops.batch_norm(x, mean, variance, scale, shift)

    def __call__(self, pictures: Tensor) -> Tensor:
        x = self.ops.max_pool2d(self.convolve(pictures, "conv1", "bn1", 2).relu_(), 3, 2, 1)
        for name in self.blocks:
            stride = 2 if f"{name}downsample.0.weight" in self.weights else 1
            inner = self.convolve(x, f"{name}conv1", f"{name}bn1", stride).relu_()
            if stride > 1:
                x = self.convolve(x, f"{name}downsample.0", f"{name}downsample.1", stride)
            x = self.convolve(inner, f"{name}conv2", f"{name}bn2", 1).add_(x).relu_()
        pooled = self.ops.adaptive_avg_pool2d(x, 1).flatten(1)
        return self.ops.linear(pooled, self.weights["fc.weight"], self.weights["fc.bias"])


Remember = Callable[[int, Tensor], Tensor]
"""Takes a layer's number and its new keys and values, [key or value, 1, head, token, feature], and gives them all."""


@dataclass
class Gpt2:
    ops: Any
    weights: dict[str, Tensor]
    config: dict[str, Any]

    def project(self, x: Tensor, name: str) -> Tensor:
        return self.weights[f"{name}.bias"].addmm(x, self.weights[f"{name}.weight"])

    def normalise(self, x: Tensor, name: str) -> Tensor:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.ops.layer_norm(x, [self.config["n_embd"]], scale, shift, self.config["layer_norm_epsilon"])

    def attend(self, x: Tensor, layer: int, remember: Remember) -> Tensor:
        count = int(x.shape[0])
        packed = self.project(x, f"h.{layer}.attn.c_attn")
        parts = packed.reshape(1, count, 3, self.config["n_head"], -1).permute(2, 0, 3, 1, 4)
        known = remember(layer, parts[1:])
        mixed = self.ops.scaled_dot_product_attention(parts[0], known[0], known[1], is_causal=count > 1)
        return mixed.transpose(1, 2).reshape(count, -1)

    def expand(self, x: Tensor, name: str) -> Tensor:
        return self.ops.gelu(self.project(x, name), approximate="tanh")

    def states(self, tokens: Tensor, seen: int, remember: Remember) -> Tensor:
        """What the last layer makes of `tokens`, which follow `seen` others. After a prompt, they come one by one."""
        positions = self.weights["wpe.weight"][seen : seen + int(tokens.shape[0])]
        x = self.ops.embedding(tokens, self.weights["wte.weight"]) + positions
        for layer in range(self.config["n_layer"]):
            name = f"h.{layer}."
            x += self.project(self.attend(self.normalise(x, f"{name}ln_1"), layer, remember), f"{name}attn.c_proj")
            x += self.project(self.expand(self.normalise(x, f"{name}ln_2"), f"{name}mlp.c_fc"), f"{name}mlp.c_proj")
        return x

    def logits(self, states: Tensor) -> Tensor:
        return self.ops.linear(self.normalise(states, "ln_f"), self.weights["wte.weight"])

    def prefill(self, tokens: Tensor, scored: int = 1) -> tuple[Tensor, ...]:
        """The logits that follow each of the last `scored` tokens, and then each layer's keys and values."""
        cache = []

        def remember(_: int, new: Tensor) -> Tensor:
            cache.append(new.contiguous())
            return cache[-1]

        return self.logits(self.states(tokens, 0, remember)[-scored:]), *cache
