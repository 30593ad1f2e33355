"""PyTorch's spellings of the layers that need more than one expression."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    dropout_p: float,
    is_causal: bool,
    scale: float | None,
    enable_gqa: bool,
) -> torch.Tensor:
    """By the plain formula, which alone takes every shape, but only one mask."""
    if not 0 <= dropout_p <= 1:
        raise ValueError("dropout_p is no probability")
    if mask is not None and mask.is_floating_point():
        mask = mask.to(query.dtype)
    if is_causal and mask is not None:
        visible = torch.ones(query.size(-2), key.size(-2), dtype=torch.bool, device=mask.device).tril()
        mask, is_causal = mask.masked_fill(~visible, -torch.inf if mask.is_floating_point() else 0), False
    with sdpa_kernel(SDPBackend.MATH):
        result = functional.scaled_dot_product_attention(
            query, key, value, mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )
    if min(query.numel(), key.numel(), value.numel()) > 0:
        return result
    # With an empty operand, PyTorch leaves the batches unbroadcast.
    batches = [(*each.shape[:-3], 1) if enable_gqa else each.shape[:-2] for each in (key, value)]
    batch = np.broadcast_shapes(query.shape[:-2], *batches)
    return result.new_zeros(*batch, query.size(-2), value.size(-1))


def batch_norm(tensor: torch.Tensor, *parts: torch.Tensor | None, **settings: Any) -> torch.Tensor:
    """`parts` are the running statistics, the weight and the bias. PyTorch trips over those two if they are empty."""
    mean, variance, weight, bias = parts
    if tensor.size(1) == 0:
        weight = bias = None
    return functional.batch_norm(tensor, mean, variance, weight, bias, **settings)


def batch_norm_training(
    tensor: torch.Tensor, weight: torch.Tensor | None, bias: torch.Tensor | None, eps: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """With a momentum of 1, the running statistics become the batch's."""
    dtype = torch.promote_types(tensor.dtype, torch.float32)
    start = 0.0 if tensor.numel() > 0 else torch.nan
    mean, variance = torch.full((2, tensor.size(1)), start, dtype=dtype, device=tensor.device)
    weight, bias = (each if each is None else each.to(dtype) for each in (weight, bias))
    # PyTorch's mean is a plain running sum, which keeps its digits only near zero.
    pivot = tensor.mean([dim for dim in range(tensor.ndim) if dim != 1], keepdim=True)
    result = batch_norm(tensor - pivot, mean, variance, weight, bias, training=True, momentum=1.0, eps=eps)
    return result, mean + pivot.flatten(), variance
