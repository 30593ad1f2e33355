"""Fetches a model, and runs its C++ host on a picture or a prompt. Options that are not listed go to the host."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tokenizers import Tokenizer

REPOSITORIES = {"resnet": "timm/resnet18.a1_in1k", "gpt2": "openai-community/gpt2"}
CLASS_NAMES = "microsoft/resnet-50"  # timm's repository does not name ImageNet's classes.


def copy_aligned(source: Path, target: Path) -> None:
    """Pads the header of a safetensors file, since tensors that a file misaligns cannot be mapped."""
    with source.open("rb") as old, target.open("wb") as new:
        header = old.read(int.from_bytes(old.read(8), "little"))
        header += b" " * (-(8 + len(header)) % 64)
        new.write(len(header).to_bytes(8, "little") + header)
        shutil.copyfileobj(old, new)


def fetch(folder: Path, repository: str, name: str, saved_as: str | None = None) -> Path:
    """The file in `folder`. One that is there already is left as it is."""
    target = folder / (saved_as or name)
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(".draft")
        copy = copy_aligned if name.endswith(".safetensors") else shutil.copyfile
        copy(Path(hf_hub_download(repository, name)), draft)
        draft.rename(target)
    return target


def read_picture(path: str | Path) -> NDArray[np.float32]:
    """A batch of one, cropped and normalised as the model's training pictures were."""
    upright = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    square = ImageOps.crop(ImageOps.fit(upright, (236, 236), Image.Resampling.BICUBIC), 6)
    normal = (np.asarray(square) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.ascontiguousarray(normal.transpose(2, 0, 1)[None], np.float32)


def run_host(model: str, folder: Path, data: NDArray[Any], *options: str) -> Any:
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, data)
        return json.loads(subprocess.check_output([f"opdock-{model}", folder, file.name, *options]))


def classify(folder: Path, picture: str, options: list[str]) -> None:
    names = json.loads(fetch(folder, CLASS_NAMES, "config.json", "classes.json").read_bytes())["id2label"]
    report = run_host("resnet", folder, read_picture(picture), *options)
    for number, probability in zip(report["classes"], report["probabilities"], strict=True):
        print(f"{probability:6.1%}  {names[str(number)]}")


def continue_prompt(folder: Path, repository: str, prompt: str, options: list[str]) -> None:
    fetch(folder, repository, "config.json")
    tokenizer = Tokenizer.from_file(str(fetch(folder, repository, "tokenizer.json")))
    tokens = tokenizer.encode(prompt).ids
    report = run_host("gpt2", folder, np.array(tokens, np.int64), *options)
    print(tokenizer.decode(tokens + report["tokens"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("model", choices=REPOSITORIES)
    parser.add_argument("folder", type=Path, help="where the model's files are, or are to be")
    parser.add_argument("input", help="a picture's file, or the prompt")
    parser.add_argument("--repository", help="another model of the same structure on Hugging Face")
    parser.add_argument("--count", default="40", help="how many tokens to add")
    given, options = parser.parse_known_args()
    repository = given.repository or REPOSITORIES[given.model]
    try:
        fetch(given.folder, repository, "model.safetensors")
        if given.model == "resnet":
            classify(given.folder, given.input, options)
        else:
            continue_prompt(given.folder, repository, given.input, ["--count", given.count, *options])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # The host has said why.
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
