"""Times ResNet-18 and GPT-2, as plans and op by op, beside ONNX Runtime and eager PyTorch."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import opdock
from modelbench.host import HostRun, relative_error, run_host
from modelbench.peer import Gpt2
from modelbench.plans import PROMPT_TOKENS, Sides, prefill_sides, require_agreement, resnet_sides
from modelbench.race import race, repeated
from run import REPOSITORIES, fetch

DECODED_TOKENS = 30


def time_plan(title: str, make_sides: Callable[[Path], Sides], folder: Path, options: argparse.Namespace) -> None:
    sides = make_sides(folder)
    with torch.inference_mode():
        error = require_agreement(sides)
        race(title, {name: repeated(work, options.seconds) for name, work in sides.items()}, options.rounds)
    print(f"  results differ by at most {error:.1e} of the largest")


def time_decoding(folder: Path, options: argparse.Namespace) -> None:
    peer = Gpt2(folder)
    prompt = torch.tensor([464, 3616, 286, 1204, 318] * 6)
    weight_bytes = sum(each.nbytes for each in peer.weights.values())
    elements = torch.ones((weight_bytes - peer.weights["wpe.weight"].nbytes) // 4)
    runs: list[HostRun] = []

    def run_ours() -> list[float]:
        runs.append(run_host("gpt2", folder, prompt, DECODED_TOKENS))
        return runs[-1].seconds

    sides = {
        "opdock, C++ host": run_ours,
        "PyTorch": lambda: peer.run(prompt, DECODED_TOKENS).seconds,
        "Summing as many bytes, opdock": repeated(opdock.from_dlpack(elements).sum, options.seconds),
        "Summing as many bytes, PyTorch": repeated(elements.sum, options.seconds),
    }
    race(f"GPT-2, one token after {len(prompt)} to {len(prompt) + DECODED_TOKENS}", sides, options.rounds)
    print(f"  logits differ by {relative_error(runs[-1], peer.run(prompt, DECODED_TOKENS)):.1e} of the largest")
    print(f"  peak memory {runs[-1].peak_bytes / 2**20:.0f} MiB, with {weight_bytes / 2**20:.0f} MiB of weights")


PREFILL = f"GPT-2, a prefill of {PROMPT_TOKENS} tokens: keys, values and the logits of"
CASES: dict[str, Callable[[Path, argparse.Namespace], None]] = {
    "resnet-1": partial(time_plan, "ResNet-18, one picture", partial(resnet_sides, batch=1)),
    "resnet-16": partial(time_plan, "ResNet-18, 16 pictures", partial(resnet_sides, batch=16)),
    "gpt2-prefill": partial(time_plan, f"{PREFILL} the last", partial(prefill_sides, scored=1)),
    "gpt2-score": partial(time_plan, f"{PREFILL} all", partial(prefill_sides, scored=PROMPT_TOKENS)),
    "gpt2-decode": time_decoding,
}
"""Each name starts with that of its model."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="gets a folder of weights for each model")
    parser.add_argument("--case", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--rounds", type=int, default=5, help="how many turns each side gets")
    parser.add_argument("--seconds", type=float, default=0.5, help="the least length of a turn")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be positive")
    torch.manual_seed(0)
    torch.set_num_threads(opdock.get_num_threads())
    for case in options.case:
        model = case.partition("-")[0]
        for name in ("model.safetensors", "config.json"):
            fetch(options.folder / model, REPOSITORIES[model], name)
        CASES[case](options.folder / model, options)


if __name__ == "__main__":
    main()
