"""`opdock run` on the weights of a real model, against PyTorch."""

import huggingface_hub
import numpy as np
import pytest
import torch
from safetensors import safe_open
from torch.nn import functional

# "Hello, my dog is cute", repeated to make a product worth a library's kernel.
TOKENS = [15496, 11, 616, 3290, 318, 13779] * 8


@pytest.fixture(scope="module")
def model():
    try:
        return huggingface_hub.hf_hub_download("distilbert/distilgpt2", "model.safetensors")
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        pytest.skip(f"offline, and distilbert/distilgpt2 is not in the cache: {error}")


def assert_file_holds(path, expected, tolerance):
    torch.testing.assert_close(torch.from_numpy(np.load(path)), expected, rtol=tolerance, atol=tolerance)


def test_the_first_feed_forward_layer_of_distilgpt2(command, model):
    def source(name):
        return f"{model}:transformer.{name}"

    def weights(name):
        with safe_open(model, "pt") as file:
            return file.get_tensor(f"transformer.{name}")

    embedded = weights("wte.weight")[TOKENS] + weights("wpe.weight")[: len(TOKENS)]
    np.save("x.npy", embedded.numpy())

    norm = ["h.0.ln_2.weight", "h.0.ln_2.bias"]
    command("run", "layer_norm", "x.npy", "[768]", *map(source, norm), "-o", "x.npy")
    normal = functional.layer_norm(embedded, [768], *map(weights, norm))
    assert_file_holds("x.npy", normal, 1e-5)

    command("run", "matmul", "x.npy", source("h.0.mlp.c_fc.weight"), "-o", "x.npy")
    command("run", "add", "x.npy", source("h.0.mlp.c_fc.bias"), "-o", "x.npy")
    hidden = normal @ weights("h.0.mlp.c_fc.weight") + weights("h.0.mlp.c_fc.bias")
    assert_file_holds("x.npy", hidden, 1e-4)

    hidden = torch.from_numpy(np.load("x.npy"))
    for approximate in ("none", "tanh"):
        command("run", "gelu", "x.npy", f"approximate={approximate}", "-o", "y.npy")
        assert_file_holds("y.npy", functional.gelu(hidden, approximate=approximate), 1e-5)
