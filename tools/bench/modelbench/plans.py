"""Captured plans, beside our own eager calls, eager PyTorch and ONNX Runtime."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import opdock
from modelbench.networks import Gpt2, ResNet
from modelbench.onnx_peer import FusedGpt2, export, start_session
from modelbench.peer import channels_last, load_config, load_weights

Sides = dict[str, Callable[[], Any]]
"""Each does the same work, and gives a tensor or several."""

PROMPT_TOKENS = 128
TOLERANCE = 1e-4


def shared(weights: dict[str, torch.Tensor]) -> dict[str, opdock.Tensor]:
    return {name: opdock.from_dlpack(each) for name, each in weights.items()}


def captured(function: Callable[..., Any], given: torch.Tensor, weights: dict[str, opdock.Tensor]) -> Callable[[], Any]:
    ours = opdock.from_dlpack(given)
    return partial(opdock.capture(function, ours, constants=list(weights.values())), ours)


def resnet_sides(folder: Path, batch: int) -> Sides:
    """All start from pictures whose channels are outermost."""
    pictures = torch.randn(batch, 3, 224, 224)
    weights = load_weights(folder)
    turned = {name: channels_last(each) for name, each in weights.items()}
    ours, theirs, theirs_turned = (
        ResNet(opdock, shared(weights)),
        ResNet(functional, weights),
        ResNet(functional, turned),
    )
    our_pictures = opdock.from_dlpack(pictures)
    return {
        "opdock, plan": captured(ours, pictures, ours.weights),
        "opdock, eager": lambda: ours(our_pictures.permute(0, 2, 3, 1).contiguous().permute(0, 3, 1, 2)),
        "ONNX Runtime": start_session(export(theirs, pictures), pictures),
        "PyTorch, channels last": lambda: theirs_turned(channels_last(pictures)),
        "PyTorch": lambda: theirs(pictures),
    }


def prefill_sides(folder: Path, scored: int) -> Sides:
    weights, config = load_weights(folder), load_config(folder)
    tokens = torch.randint(len(weights["wte.weight"]), (PROMPT_TOKENS,))
    our_weights = shared(weights)
    ours, theirs, fused = (
        partial(model.prefill, scored=scored)
        for model in (
            Gpt2(opdock, our_weights, config),
            Gpt2(functional, weights, config),
            FusedGpt2(functional, weights, config),
        )
    )
    return {
        "opdock, plan": captured(ours, tokens, our_weights),
        "opdock, eager": partial(ours, opdock.from_dlpack(tokens)),
        "ONNX Runtime, fused ops": start_session(export(fused, tokens), tokens),
        "ONNX Runtime, standard ops": start_session(export(theirs, tokens), tokens),
        "PyTorch": partial(theirs, tokens),
    }


def require_agreement(sides: Sides) -> float:
    """The largest difference from PyTorch in any result, as a share of that result's largest element."""

    def results(name: str) -> list[Any]:
        given = sides[name]()
        return [np.from_dlpack(each) for each in (given if isinstance(given, tuple | list) else [given])]

    expected, errors = results("PyTorch"), []
    for name in sides:
        for actual, wanted in zip(results(name), expected, strict=True):
            errors.append(float(np.abs(actual - wanted).max() / np.abs(wanted).max()))
            if actual.shape != wanted.shape or not errors[-1] <= TOLERANCE:
                raise SystemExit(f"{name}: a result of shape {actual.shape} is off PyTorch's by {errors[-1]:.1e}")
    return max(errors)
