"""The hosts on real weights, as published and as run.py stores them."""

import subprocess
import sys
from pathlib import Path

import huggingface_hub
import pytest
import torch
from PIL import Image, ImageDraw

import run
from modelbench.host import relative_error, run_host
from modelbench.peer import Gpt2, ResNet


def published(repository, *names):
    try:
        files = [huggingface_hub.hf_hub_download(repository, name) for name in names]
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        pytest.skip(f"offline, and {repository} is not in the cache: {error}")
    return Path(files[0]).parent


def command(*arguments):
    return subprocess.check_output([sys.executable, run.__file__, *arguments], text=True)


def test_resnet18(tmp_path):
    published(run.CLASS_NAMES, "config.json")
    folder = published(run.REPOSITORIES["resnet"], "model.safetensors")
    picture = Image.new("RGBA", (400, 300), "white")
    for row in range(0, 300, 30):
        for column in range(0, 400, 30):
            ImageDraw.Draw(picture).rectangle(
                (column, row, column + 30, row + 30), "black" if (row + column * 2) % 90 == 0 else "white", "black"
            )
    picture.save(tmp_path / "grid.png")

    pictures = torch.from_numpy(run.read_picture(tmp_path / "grid.png"))
    ours = run_host("resnet", folder, pictures)
    assert relative_error(ours, ResNet(folder).run(pictures)) < 1e-4
    assert "crossword" in command("resnet", tmp_path / "weights", tmp_path / "grid.png")
    assert torch.equal(run_host("resnet", tmp_path / "weights", pictures).logits, ours.logits)


def test_distilgpt2(tmp_path):
    folder = published("distilbert/distilgpt2", "model.safetensors", "config.json", "tokenizer.json")
    tokenizer = run.Tokenizer.from_file(str(folder / "tokenizer.json"))
    prompt = torch.tensor(tokenizer.encode("Hello, my dog is").ids)
    peer = Gpt2(folder)
    ours, theirs = run_host("gpt2", folder, prompt, 12), peer.run(prompt, 12)
    assert relative_error(ours, theirs) < 1e-4
    assert ours.peak_bytes < 1.2 * sum(each.nbytes for each in peer.weights.values()) + (100 << 20)

    text = command("gpt2", tmp_path, "Hello, my dog is", "--repository=distilbert/distilgpt2", "--count=12")
    assert text == tokenizer.decode(prompt.tolist() + theirs.logits.argmax(1).tolist()) + "\n"
    (tmp_path / "model.safetensors").unlink()  # pytest keeps its folders.
