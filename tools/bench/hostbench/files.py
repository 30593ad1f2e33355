"""Reading and writing tensor files. The files that are read are in the system's cache."""

import os
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

import opdock
from hostbench.race import Case, require_equal

PIECES = 100


def timers_of(**sides: Callable[[], object]) -> dict[str, timeit.Timer]:
    return {side: timeit.Timer(work) for side, work in sides.items()}


def save_whole(save: Callable[[Path], object], path: Path) -> None:
    """What opdock promises: after a crash the file is the old one or the new one."""
    draft = path.with_stem("draft")
    save(draft)
    descriptor = os.open(draft, os.O_RDONLY)
    os.fdatasync(descriptor)
    os.close(descriptor)
    draft.replace(path)


def list_cases(size: str, shape: tuple[int, int], seed: int) -> Iterator[Case]:
    """It writes into the working directory."""
    array = np.random.default_rng(seed).random(shape, np.float32)
    tensor = opdock.from_dlpack(array)
    npy, ours = Path("x.npy"), Path("ours.npy")
    np.save(npy, array)
    yield Case(
        f"load .npy  {size}",
        timers_of(opdock=partial(opdock.load, npy), numpy=partial(np.load, npy)),
        lambda: require_equal("load", opdock.load(npy), array),
    )
    save = partial(np.save, arr=array)
    for kind, theirs in (("whole", partial(save_whole, save, npy)), ("unflushed", partial(save, npy))):
        yield Case(
            f"save .npy, the peer's {kind}  {size}",
            timers_of(opdock=partial(opdock.save, tensor, ours), numpy=theirs),
            lambda: require_equal("save", np.load(ours), array),
        )
    yield from safetensors_cases(f"1 tensor  {size}", {"0": array})
    yield from safetensors_cases(
        f"{PIECES} tensors  {size}", {str(at): piece for at, piece in enumerate(np.array_split(array.ravel(), PIECES))}
    )


def safetensors_cases(label: str, arrays: dict[str, np.ndarray]) -> Iterator[Case]:
    tensors = {name: opdock.from_dlpack(array) for name, array in arrays.items()}
    path, ours = Path("x.safetensors"), Path("ours.safetensors")
    save = partial(safetensors.numpy.save_file, arrays)
    save(path)

    def load_by_torch() -> dict[str, torch.Tensor]:
        """It only maps the file, where the others give copies."""
        return {name: mapped.clone() for name, mapped in safetensors.torch.load_file(path).items()}

    yield Case(
        f"load .safetensors, {label}",
        timers_of(
            opdock=partial(opdock.load, path), numpy=partial(safetensors.numpy.load_file, path), torch=load_by_torch
        ),
        lambda: require_equal("load", opdock.load(path, "0"), arrays["0"]),
    )
    yield Case(
        f"save .safetensors whole, {label}",
        timers_of(opdock=partial(opdock.save, tensors, ours), numpy=partial(save_whole, save, path)),
        lambda: require_equal("save", safetensors.numpy.load_file(ours)["0"], arrays["0"]),
    )
