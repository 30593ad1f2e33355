import json
import subprocess

import pytest
import torch
from small_models import save_gpt2, save_resnet

from modelbench.host import relative_error, run_host
from modelbench.peer import Gpt2, ResNet

PROMPT = torch.tensor([3, 49, 0, 17, 17])


@pytest.mark.parametrize(("device", "depths"), [("cpu", (2, 2, 2, 2)), ("cpu", (3, 4, 6, 1)), ("npu", (2, 2, 2, 2))])
def test_resnet_gives_pytorchs_logits(tmp_path, device, depths):
    save_resnet(tmp_path, depths)
    pictures = torch.randn(2, 3, 45, 70)
    ours, theirs = run_host("resnet", tmp_path, pictures, 2, device), ResNet(tmp_path).run(pictures)
    assert relative_error(ours, theirs) < 1e-4
    assert ours.report["classes"] == theirs.logits[0].topk(5).indices.tolist()


@pytest.mark.parametrize(("device", "prefix"), [("cpu", ""), ("cpu", "transformer."), ("npu", "")])
def test_gpt2_gives_pytorchs_logits_and_tokens(tmp_path, device, prefix):
    save_gpt2(tmp_path, prefix)
    ours, theirs = run_host("gpt2", tmp_path, PROMPT, 28, device), Gpt2(tmp_path).run(PROMPT, 28)
    assert relative_error(ours, theirs) < 1e-4
    assert ours.report["tokens"] == theirs.logits.argmax(1).tolist()
    assert len(set(ours.report["tokens"])) > 3


def test_the_cache_gives_what_a_longer_prompt_does(tmp_path):
    stepped = run_host("gpt2", save_gpt2(tmp_path), PROMPT, 6)
    at_once = run_host("gpt2", tmp_path, torch.cat([PROMPT, torch.tensor(stepped.report["tokens"][:5])]))
    torch.testing.assert_close(at_once.logits[0], stepped.logits[5], rtol=1e-4, atol=1e-4)


def test_gpt2_stops_at_the_end_of_the_text(tmp_path):
    tokens = run_host("gpt2", save_gpt2(tmp_path), PROMPT, 9).report["tokens"]
    stopped = tokens[: tokens.index(tokens[4]) + 1]
    for last, expected in ((tokens[4], stopped), ([99, tokens[4]], stopped), (None, tokens)):
        assert run_host("gpt2", save_gpt2(tmp_path, eos_token_id=last), PROMPT, 9).report["tokens"] == expected


@pytest.mark.parametrize(
    ("model", "data", "count", "device", "message"),
    [
        ("gpt2", PROMPT, 29, "cpu", "the model takes 32 tokens in all, not 33"),
        ("gpt2", PROMPT[:0], 1, "cpu", "the prompt must be a list of some tokens"),
        ("gpt2", PROMPT + 1, 1, "cpu", "50"),
        ("gpt2", PROMPT + 1, 1, "npu", "out of range"),
        ("gpt2", PROMPT, 1, "tpu", "there is no device 'tpu'"),
        ("resnet", torch.ones(1, 3, 8, 8), 1, "cpu", "no tensor is named '"),
    ],
)
def test_a_mistake_is_named(tmp_path, capfd, model, data, count, device, message):
    with pytest.raises(subprocess.CalledProcessError, match="exit status 1"):
        run_host(model, save_gpt2(tmp_path), data, count, device)
    assert message in capfd.readouterr().err


@pytest.mark.parametrize(("name", "value"), [("activation_function", "relu"), ("tie_word_embeddings", False)])
def test_gpt2_refuses_a_setting_that_it_would_not_follow(tmp_path, capfd, name, value):
    with pytest.raises(subprocess.CalledProcessError, match="exit status 1"):
        run_host("gpt2", save_gpt2(tmp_path, **{name: value}), PROMPT)
    assert f"'{name}' must be" in capfd.readouterr().err


def test_the_npu_has_few_kernels():
    plugins = json.loads(subprocess.check_output(["opdock", "plugins", "--json"]))
    assert 0 < next(plugin["kernels"] for plugin in plugins if plugin["name"] == "npu") <= 30
