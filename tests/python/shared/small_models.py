"""Small random models with the structure, names and files of the real ones."""

import json

import torch
from safetensors.torch import save_file


def save_resnet(folder, depths=(2, 2, 2, 2)):
    torch.manual_seed(0)
    weights = {}

    def add_convolution(name, norm, inputs, outputs, side):
        weights[f"{name}.weight"] = torch.randn(outputs, inputs, side, side) / (inputs**0.5 * side)
        for part, mean in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            weights[f"{norm}.{part}"] = torch.rand(outputs) + mean - 0.5
        weights[f"{norm}.num_batches_tracked"] = torch.tensor(7)

    width = 4
    add_convolution("conv1", "bn1", 3, width, 7)
    for stage, depth in enumerate(depths, 1):
        for block in range(depth):
            name, inputs = f"layer{stage}.{block}.", width
            if stage > 1 and block == 0:
                width *= 2
                add_convolution(f"{name}downsample.0", f"{name}downsample.1", inputs, width, 1)
            add_convolution(f"{name}conv1", f"{name}bn1", inputs, width, 3)
            add_convolution(f"{name}conv2", f"{name}bn2", width, width, 3)
    save_file(weights | {"fc.weight": torch.randn(10, width), "fc.bias": torch.randn(10)}, folder / "model.safetensors")
    return folder


def save_gpt2(folder, prefix="", **settings):
    """It has 50 tokens and 32 positions."""
    torch.manual_seed(0)
    width, layers = 24, 2
    weights = {"wte.weight": torch.randn(50, width), "wpe.weight": torch.randn(32, width)}
    projections = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for name in ["ln_f", *(f"h.{layer}.ln_{number}" for layer in range(layers) for number in (1, 2))]:
        weights |= {f"{name}.weight": torch.randn(width), f"{name}.bias": torch.randn(width) / 4}
    for layer in range(layers):
        for name, (inputs, outputs) in projections.items():
            weights[f"h.{layer}.{name}.weight"] = torch.randn(inputs * width, outputs * width) / 3
            weights[f"h.{layer}.{name}.bias"] = torch.randn(outputs * width) / 4
    save_file({prefix + name: each for name, each in weights.items()}, folder / "model.safetensors")
    config = {"n_layer": layers, "n_head": 3, "n_embd": width, "layer_norm_epsilon": 1e-5}
    (folder / "config.json").write_text(json.dumps(config | settings))
    return folder
