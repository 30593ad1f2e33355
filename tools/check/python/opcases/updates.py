"""How PyTorch clips and updates lists of tensors."""

import functools
import math

import torch
from torch.optim.adamw import adamw as functional_adamw

type Tensors = list[torch.Tensor]


def clip_by_norm(tensors: Tensors, max_norm: float, norm_type: float) -> Tensors:
    """As `clip_grad_norm_` scales gradients."""
    if max_norm < 0 or norm_type <= 0 or not all(each.is_floating_point() for each in tensors):
        raise ValueError("the tensors must be floating, and the numbers not negative")
    total = torch.nn.utils.get_total_norm([each for each in tensors if each.numel()], norm_type)
    return [(each * (max_norm / (total + 1e-6)).clamp(max=1)).to(each.dtype) for each in tensors]


def clip_each_by_norm(tensors: Tensors, max_norm: float, norm_type: float) -> Tensors:
    """Likewise, in the fewest calls."""
    total = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(tensors, norm_type)), norm_type)
    return list(torch._foreach_mul(tensors, (max_norm / (total + 1e-6)).clamp_(max=1)))


def adamw(
    params: Tensors,
    grads: Tensors,
    firsts: Tensors,
    seconds: Tensors,
    largest: Tensors | None,
    step: int,
    **options: float,
) -> Tensors:
    """Gives all the tensors that it may write. It refuses what `torch.optim.AdamW` does."""
    lists = [grads, firsts, seconds, *([largest or []] if options["amsgrad"] else [])]
    alike = all([(each.shape, each.dtype) for each in one] == [(p.shape, p.dtype) for p in params] for one in lists)
    in_range = min(step - 1, *options.values()) >= 0 and max(options["beta1"], options["beta2"]) < 1
    if not (alike and in_range and all(each.is_floating_point() for each in params)):
        raise ValueError("the lists must be alike, and the numbers in their ranges")
    steps = [torch.tensor(step - 1.0) for _ in params]
    functional_adamw(params, grads, firsts, seconds, largest or [], steps, foreach=False, **options)  # type: ignore[arg-type]
    return [*params, *firsts, *seconds, *(largest or [])]


@functools.cache
def _steps(step: int, count: int, device: torch.device) -> Tensors:
    return [torch.tensor(float(step), device=device) for _ in range(count)]


def quickest_adamw(params: Tensors, grads: Tensors, firsts: Tensors, seconds: Tensors, step: int) -> Tensors:
    """With the default options. The fused form ignores strides, so a strided call gets the `foreach` one."""
    lr, beta1, beta2, eps, weight_decay = 1e-3, 0.9, 0.999, 1e-8, 1e-2
    if params[0].is_contiguous():
        steps = _steps(step, len(params), params[0].device)
        torch._fused_adamw_(
            params, grads, firsts, seconds, [], steps,
            lr=lr, beta1=beta1, beta2=beta2, weight_decay=weight_decay, eps=eps, amsgrad=False, maximize=False,
        )  # fmt: skip
        return params
    torch._foreach_mul_(params, 1 - lr * weight_decay)
    torch._foreach_lerp_(firsts, grads, 1 - beta1)
    torch._foreach_mul_(seconds, beta2)
    torch._foreach_addcmul_(seconds, grads, grads, 1 - beta2)
    roots = torch._foreach_sqrt(seconds)
    torch._foreach_div_(roots, math.sqrt(1 - beta2**step))
    torch._foreach_add_(roots, eps)
    torch._foreach_addcdiv_(params, firsts, roots, -lr / (1 - beta1**step))
    return params
