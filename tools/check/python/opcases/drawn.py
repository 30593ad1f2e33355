"""The random ops in PyTorch, for their `oracle`s. Each refuses what docs/random.md says that opdock refuses."""

import math
from collections.abc import Callable, Sequence

import torch

type Size = int | Sequence[int]

FLOATING = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
INTEGER = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


def watch[T](call: Callable[[], T]) -> tuple[T, bool]:
    """What `call` gives, and whether PyTorch drew random numbers for it."""
    before = torch.get_rng_state()
    return call(), not torch.equal(before, torch.get_rng_state())


def require(condition: bool) -> None:
    if not condition:
        raise ValueError("opdock refuses this call")


def rounded(tensor: torch.Tensor) -> torch.Tensor:
    """PyTorch does not check the dtype of an empty tensor."""
    require(tensor.is_floating_point() or tensor.is_complex())
    return tensor


def real(size: Size, dtype: torch.dtype | None, device: str | None, stored_as: str | None = None) -> torch.Tensor:
    require(dtype in ((None, *FLOATING) if stored_as is None else (None, torch.float32)))
    return torch.empty(size, dtype=dtype, device=device)


def bits(size: Size, dtype: torch.dtype | None, device: str | None) -> torch.Tensor:
    require(dtype in (None, torch.int32, torch.int64))
    return torch.empty(size, dtype=dtype or torch.int32, device=device).random_()


def require_exact(dtype: torch.dtype | None, least: int, greatest: int) -> None:
    """PyTorch only warns of a floating dtype that would round some."""
    require(dtype in (None, torch.bool, *INTEGER, *FLOATING))
    if dtype in FLOATING:
        require(max(-least, greatest) <= 2 / torch.finfo(dtype).eps)


def integers(low: int, high: int, size: Size, dtype: torch.dtype | None, device: str | None) -> torch.Tensor:
    require_exact(dtype, low, high - 1)
    result = torch.empty(size, dtype=dtype or torch.int64, device=device)
    result.new_empty(1).random_(low, high)  # PyTorch does not check the range of an empty result.
    return result.random_(low, high)


def permutation(n: int, dtype: torch.dtype | None, device: str | None) -> torch.Tensor:
    require_exact(dtype, 0, n - 1)
    return torch.randperm(n, dtype=dtype or torch.int64, device=device)


def classes(weights: torch.Tensor, count: int, replacement: bool) -> torch.Tensor:
    """PyTorch would draw classes of weight zero once the others are used up."""
    require(weights.dtype in FLOATING and weights.shape[-1:] != (0,))
    drawn = torch.multinomial(weights.double(), count, replacement)
    require(bool((weights.gather(-1, drawn) > 0).all()))
    return drawn


def normal(mean: torch.Tensor | float, std: torch.Tensor | float) -> torch.Tensor:
    tensors = [each for each in (mean, std) if isinstance(each, torch.Tensor)]
    require(all(each.dtype in FLOATING for each in tensors) and bool((torch.as_tensor(std) >= 0).all()))
    return torch.randn((tensors[0] + tensors[-1]).shape, dtype=tensors[0].dtype)


def drop(tensor: torch.Tensor, p: float) -> torch.Tensor:
    require(tensor.dtype in FLOATING)
    return torch.nn.functional.dropout(tensor, p)


def dropout(function: Callable[..., torch.Tensor], tensor: torch.Tensor, p: float, training: bool) -> torch.Tensor:
    require(p == 0 or not training or tensor.dtype in FLOATING)
    return function(tensor, p, training)


def uniform(tensor: torch.Tensor, a: float, b: float, diag_num: int, diag_step: int) -> torch.Tensor:
    require(min(diag_num, diag_step) >= 0 and (diag_num == 0 or (diag_num - 1) * (diag_step + 1) < tensor.numel()))
    tensor.new_empty(1).uniform_(a, b)  # Likewise.
    return tensor.uniform_(a, b)


def trunc_normal(tensor: torch.Tensor, mean: float, std: float, a: float | None, b: float | None) -> torch.Tensor:
    least, greatest = mean - 2 * std if a is None else a, mean + 2 * std if b is None else b
    require(tensor.dtype in FLOATING and std > 0 and least <= greatest)
    return tensor.normal_().clamp_(least, greatest)


def by_fans(tensor: torch.Tensor, fan: int | None, gain: float = 1) -> torch.Tensor:
    require(gain >= 0 and (tensor.ndim > 1 if fan is None else fan > 0))
    return rounded(tensor).normal_()


def dirac(tensor: torch.Tensor, groups: int) -> torch.Tensor:
    require(groups > 0)
    return torch.nn.init.dirac_(tensor, groups)


def bilinear_kernel(tensor: torch.Tensor) -> torch.Tensor:
    require(tensor.dtype in FLOATING and tensor.ndim == 4 and tensor.size(2) == tensor.size(3))
    side = tensor.size(2)
    tent = 1 - (torch.arange(side, dtype=torch.float64) - (side - 1) / 2).abs() / math.ceil(side / 2)
    return tensor.copy_(torch.outer(tent, tent))
