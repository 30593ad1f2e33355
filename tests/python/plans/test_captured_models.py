"""The small models as plans, against PyTorch."""

import pytest
import torch
from replaying import assert_same, to_numpy
from small_models import save_gpt2, save_resnet

import opdock
from modelbench import networks, peer


@pytest.fixture(params=[True, False], ids=["constant", "closed-over"])
def constant(request):
    return request.param


def check_model(ours, theirs, weights, examples, device, constant):
    inputs = [opdock.from_dlpack(each).to(device) for each in examples]
    plan = opdock.capture(ours, inputs[0], constants=weights if constant else [])
    replayed = [plan(each) for each in inputs]
    assert_same(replayed, [ours(each) for each in inputs], 1e-3)
    for results, example in zip(replayed, examples, strict=True):
        for actual, expected in zip(results, theirs(example), strict=True):
            assert abs(to_numpy(actual) - expected.numpy()).max() < 1e-4 * expected.abs().max()
    return plan


def moved(weights, device):
    return {name: opdock.from_dlpack(each).to(device) for name, each in weights.items()}


@pytest.mark.parametrize("device", ["cpu", "npu"], indirect=True)
def test_resnet(tmp_path, device, constant):
    theirs = peer.ResNet(save_resnet(tmp_path))
    ours = networks.ResNet(opdock, moved(theirs.weights, device))
    check_model(
        lambda x: [ours(x)], lambda x: [theirs(x)], ours.weights, torch.randn(2, 2, 3, 45, 38), device, constant
    )


@pytest.mark.parametrize("device", ["cpu", "npu"], indirect=True)
def test_gpt2(tmp_path, device, constant):
    theirs = peer.Gpt2(save_gpt2(tmp_path))
    ours = networks.Gpt2(opdock, moved(theirs.weights, device), theirs.config)
    plan = check_model(ours.prefill, theirs.prefill, ours.weights, torch.randint(50, (2, 19)), device, constant)
    if device == "cpu":
        assert "addmm + gelu" in str(plan)
        assert "addmm + add" in str(plan)
