"""What a result is compared with: PyTorch's, computed in float64 or complex128 where it is rounded."""

from dataclasses import dataclass

import torch

from . import extended
from .call import computing, convert, is_rounded


@dataclass
class Reference:
    """The fields of the judge's `Reference`."""

    values: torch.Tensor
    dtype: torch.dtype
    terms: torch.Tensor | None = None
    peer: torch.Tensor | None = None


def widest(dtype):
    return torch.complex128 if dtype.is_complex else torch.float64


def with_gaps(tensor):
    """Strided operands get PyTorch's scalar code. Its vector code is less exact, and at the extremes ignores C99."""
    return torch.empty((*tensor.shape, 2), dtype=tensor.dtype)[..., 0].copy_(tensor)


def in_precision(call, precision):
    """The call with its inputs rounded as the op would round them, and then converted to `precision(dtype)`."""
    if call.promotes:
        met = computing(call.dtype)
        settings = {
            name: torch.tensor(value, dtype=widest(met)).to(met).item()
            for name, value in call.arguments.items()
            if call.op.parameters[name].type in ("float", "Scalar") and value is not None
        }
        return call.converted(met).converted(precision(met)).map_tensors(with_gaps).replace(**settings)
    if dtype := call["dtype"]:
        return call.map_tensors(lambda tensor: convert(tensor, dtype).to(precision(dtype))).replace(
            dtype=precision(dtype)
        )
    if not call.tensors and "dtype" in call.op.parameters:
        return call.replace(dtype=precision(call.outcome[0].dtype))
    return call.map_tensors(lambda tensor: tensor.to(precision(tensor.dtype)))


def succeeded(outcome):
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def list_references(call, results):
    """`results` are PyTorch's for the call as it is."""
    if (call.op.subject.is_exact and not call.promotes) or not any(is_rounded(result.dtype) for result in results):
        return [Reference(result, result.dtype) for result in results]
    if call.op.subject.is_exact and all(getattr(each, "dtype", None) == call.dtype for each in call.operands.values()):
        return [Reference(result, result.dtype) for result in succeeded(call.map_tensors(with_gaps).outcome)]
    wide = in_precision(call, widest)
    references = [
        Reference(extended.refine(wide, values) if is_rounded(result.dtype) else result, result.dtype)
        for result, values in zip(results, succeeded(wide.outcome), strict=True)
    ]
    if call.op.subject.has_terms:
        factors = {name: abs(wide[name] * 1.0) for name in wide.arguments if call.op.parameters[name].type == "Scalar"}
        magnitudes = wide.map_tensors(lambda tensor: tensor.abs().to(tensor.dtype)).replace(**factors)
        for reference, terms in zip(references, succeeded(magnitudes.outcome), strict=True):
            reference.terms = terms
    if call.promotes:
        for reference, peer in zip(references, succeeded(in_precision(call, computing).outcome), strict=True):
            reference.peer = peer
    return references
