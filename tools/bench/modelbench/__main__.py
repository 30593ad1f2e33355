"""Times ResNet-18 and GPT-2, op by op, beside eager PyTorch."""

import argparse
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import torch

import opdock
from modelbench.host import HostRun, relative_error, run_host
from modelbench.peer import Gpt2, ResNet, Run
from run import REPOSITORIES, fetch

PASSES = 30
PAUSE_SECONDS = 0.3
"""Before each side's turn, so that the other's threads have stopped spinning."""


def race(sides: dict[str, Callable[[], Run]], rounds: int) -> tuple[dict[str, float], dict[str, Run]]:
    """Each side's seconds and last run. The sides take turns, and each keeps the median of its best round."""
    best = dict.fromkeys(sides, float("inf"))
    last = {}
    for _ in range(rounds):
        for name, run in sides.items():
            time.sleep(PAUSE_SECONDS)
            last[name] = run()
            best[name] = min(best[name], statistics.median(last[name].seconds[1:]))
    return best, last


def show(title: str, seconds: dict[str, float], runs: dict[str, Run], weight_bytes: int) -> None:
    ours = runs["opdock"]
    assert isinstance(ours, HostRun)
    print(title)
    for name, each in seconds.items():
        print(f"  {name:32}{each * 1e3:7.2f} ms{each / seconds['opdock']:7.2f}x")
    print(f"  logits differ by {relative_error(ours, runs['PyTorch']):.1e} of the largest")
    print(f"  peak memory {ours.peak_bytes / 2**20:.0f} MiB, with {weight_bytes / 2**20:.0f} MiB of weights")


def time_resnet(folder: Path, rounds: int) -> None:
    pictures = torch.randn(1, 3, 224, 224)
    plain, channels_last = ResNet(folder), ResNet(folder, torch.channels_last)
    sides: dict[str, Callable[[], Run]] = {
        "opdock": lambda: run_host("resnet", folder, pictures, PASSES),
        "PyTorch": lambda: plain.run(pictures, PASSES),
        "PyTorch, channels last": lambda: channels_last.run(pictures, PASSES),
    }
    show("ResNet-18, one picture", *race(sides, rounds), sum(each.nbytes for each in plain.weights.values()))


def time_gpt2(folder: Path, rounds: int) -> None:
    peer = Gpt2(folder)
    prompt = torch.tensor([464, 3616, 286, 1204, 318] * 6)
    weight_bytes = sum(each.nbytes for each in peer.weights.values())
    elements = torch.ones((weight_bytes - peer.weights["wpe.weight"].nbytes) // 4)
    shared = opdock.from_dlpack(elements)

    def read_with(total: Callable[[], object]) -> Callable[[], Run]:
        return lambda: Run(elements, timeit.repeat(total, number=1, repeat=PASSES // 3))

    sides: dict[str, Callable[[], Run]] = {
        "opdock": lambda: run_host("gpt2", folder, prompt, PASSES),
        "PyTorch": lambda: peer.run(prompt, PASSES),
        "Summing as many bytes, opdock": read_with(shared.sum),
        "Summing as many bytes, PyTorch": read_with(elements.sum),
    }
    show(f"GPT-2, one token after {len(prompt)} to {len(prompt) + PASSES}", *race(sides, rounds), weight_bytes)


def main() -> None:
    timers = {"resnet": time_resnet, "gpt2": time_gpt2}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="gets a folder of weights for each model")
    parser.add_argument("--model", nargs="+", choices=timers, default=list(timers))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(opdock.get_num_threads())
    for model in options.model:
        for name in ("model.safetensors", "config.json"):
            fetch(options.folder / model, REPOSITORIES[model], name)
        timers[model](options.folder / model, options.rounds)


if __name__ == "__main__":
    main()
