"""Where opdock means to differ from PyTorch. Each rule has a row in docs/pytorch-differences.md.

A rule gives the outcome that opdock must have instead, or None if it does not apply. The first that applies wins. Of a
rounded result only the dtype and shape count here, since its values come from the reference.
"""

import cmath
import dataclasses
import math

import torch

from opcases.schema import Flag, Op

from . import order
from .call import HALF, SOURCES, as_tensor, computing, convert, is_integer, is_number, is_rounded

STORAGE_ONLY = {torch.uint16, torch.uint32, torch.uint64}
FILLERS = {"full": "fill_value", "full_like": "fill_value", "fill_": "value", "copy_": "src", "pad": "value"}
INDEXING = {"gather", "index_select", "index", "index_static", "index_put_", "index_put_static_", "masked_select"}
INDEXING |= {"masked_select_static"}
INDEXING |= {
    name + end for name in ("scatter", "scatter_add", "index_add", "index_copy", "masked_fill") for end in ("", "_")
}
NORMS = {"layer_norm", "rms_norm", "group_norm", "batch_norm", "batch_norm_inference", "batch_norm_training"}
RULES = []


def rule(function):
    RULES.append(function)
    return function


def find(call):
    outcomes = (each(call) for each in RULES)
    return next((outcome for outcome in outcomes if outcome is not None), None)


def expect(call):
    outcome = find(call)
    return call.outcome if outcome is None else outcome


def cast(outcome, dtype):
    """Results that were computed in another dtype. Masks and errors stay as they are."""
    if isinstance(outcome, Exception):
        return outcome
    return [each if getattr(each, "dtype", torch.bool) == torch.bool else each.to(dtype) for each in outcome]


def holds(dtype, number):
    """Whether nothing worse happens to `number` than rounding, or dropping a fraction."""
    if dtype == torch.bool:
        return True
    if number.imag != 0 and not dtype.is_complex:
        return False
    if is_rounded(dtype):
        return not cmath.isfinite(number) or bool(torch.tensor(number * 1.0, dtype=dtype).isfinite())
    return math.isfinite(number) and torch.iinfo(dtype).min <= int(number) <= torch.iinfo(dtype).max


@rule
def any_index_dtype(call):
    if call.op.function in ("index_copy", "index_copy_") and call["index"].dtype == torch.int32:
        return expect(call.replace(index=call["index"].long()))
    return None


@rule
def empty_target(call):
    if call.op.function not in ("index_add", "index_add_") or call["index"].numel() == 0:
        return None
    return IndexError() if call["input"].ndim and not call["input"].shape[call["dim"] % call["input"].ndim] else None


@rule
def exact_alpha(call):
    if call.op.function not in ("index_add", "index_add_"):
        return None
    alpha = call["alpha"]
    if isinstance(alpha, float | complex) and not is_rounded(call.dtype):
        return TypeError()
    return None if holds(call.dtype, alpha) else ValueError()


@rule
def stored_value(call):
    """The one number that an indexing op writes."""
    name = next((each for each in ("value", "values") if each in call.op.parameters), None)
    if call.op.function not in INDEXING or name is None:
        return None
    value = call[name]
    if not is_number(value) and value.dtype != call.dtype and name == "values":
        return TypeError()
    if not is_number(value) and (value.ndim > 0 or value.dtype == call.dtype):
        return None
    number = value if is_number(value) else value.item()
    if not holds(call.dtype, number):
        return ValueError()
    number = number.real if isinstance(number, complex) and number.imag == 0 else number
    stored = as_tensor(int(number) if is_integer(call.dtype) else number)
    stored = stored != 0 if call.dtype == torch.bool else convert(stored, call.dtype)
    plain = call.replace(**{name: stored.item() if call.op.function.startswith("scatter") else stored})
    return indexed_storage(plain) or plain.outcome


@rule
def indexed_storage(call):
    if call.op.function not in INDEXING or call.dtype not in STORAGE_ONLY:
        return None
    if "add" in call.op.name or call["reduce"] or call["accumulate"]:
        return TypeError()
    signed = getattr(torch, str(call.dtype).replace("torch.u", ""))
    if any(each.dtype == signed for name, each in call.operands.items() if name in ("src", "source", "values")):
        return TypeError()
    bits = call.map_tensors(lambda each: each.view(signed) if each.dtype == call.dtype else each)
    if is_number(call["value"]):
        bits = bits.replace(value=as_tensor(call["value"]).to(signed).item())
    return bits.outcome if isinstance(bits.outcome, Exception) else [bits.outcome[0].view(call.dtype)]


@rule
def moved_storage(call):
    if (
        call.op.function not in ("flip", "roll", "repeat_interleave", "repeat_interleave_static")
        or call.dtype not in STORAGE_ONLY
    ):
        return None
    signed = getattr(torch, str(call.dtype).removeprefix("torch.u"))
    outcome = call.replace(input=call["input"].view(signed)).outcome
    return outcome if isinstance(outcome, Exception) else [outcome[0].view(call.dtype)]


@rule
def any_dtype_moved(call):
    if call.op.function not in ("pad", "interpolate", "to_dense") or call.dtype not in STORAGE_ONLY:
        return None
    return number_out_of_range(call) or call.outcome


@rule
def storage_only(call):
    computes = Flag.COMPOSITE not in call.op.flags and not call.op.written
    return TypeError() if computes and call.dtype in STORAGE_ONLY else None


@rule
def fewer_dtypes(call):
    if (
        call.op.name in ("logaddexp", "logsumexp", "nan_to_num", "eps", "silu", "softsign")
        and call.dtype is not None
        and call.dtype.is_complex
    ):
        return TypeError()
    return TypeError() if call.op.name in ("square", "pow") and call.dtype == torch.bool else None


@rule
def more_dtypes(call):
    if call.op.name == "clamp" and call.dtype == torch.bool:
        outcome = call.converted(torch.int64).outcome
        return outcome if isinstance(outcome, Exception) else [outcome[0].bool()]
    if call.op.name == "round" and is_integer(call.dtype) and call["decimals"] >= 0:
        return [call["input"]]
    if call.op.name == "eye" and call.dtype in STORAGE_ONLY:
        return cast(call.replace(dtype=torch.int64).outcome, call.dtype)
    return None


@rule
def bool_truth(call):
    return cast(call.outcome, torch.bool) if call.op.name in ("any", "all") else None


@rule
def trivial_scan(call):
    tensor = call["input"]
    if call.op.name in ("cumsum", "cumprod") and call["dtype"] == torch.bool:
        return TypeError()
    if call.op.name in ("cumsum_", "cumprod_") and tensor.dtype == torch.bool:
        return TypeError()
    if call.op.name not in ("cummax", "cummin"):
        return None
    rank = max(tensor.ndim, 1)
    return TypeError() if tensor.is_complex() else None if -rank <= call["dim"] < rank else IndexError()


@rule
def integer_for_list(call):
    lists = {
        name: [value] * call.op.parameters[name].repeat
        for name, value in call.arguments.items()
        if call.op.parameters[name].repeat and is_number(value)
    }
    return expect(call.replace(**lists)) if lists else None


@rule
def number_out_of_range(call):
    names = ["start", "end"] if call.op.name == "linspace" else [FILLERS.get(call.op.name)]
    numbers = {name: call[name] for name in names if is_number(call[name])}
    if not numbers or call.dtype is None or call["mode"] not in (None, "constant"):
        return None
    if not all(holds(call.dtype, number) for number in numbers.values()):
        return ValueError()
    if is_integer(call.dtype) and any(-1 < number < 0 for number in numbers.values()):
        return call.replace(**{name: int(number) for name, number in numbers.items()}).outcome
    return None


@rule
def wide_alpha(call):
    if (
        call.op.name not in ("add", "sub")
        or isinstance(call["alpha"], complex)
        or holds(call.dtype or torch.bool, call["alpha"])
    ):
        return None
    if is_integer(call.dtype) and isinstance(call["alpha"], int):
        return cast(call.converted(torch.int64).outcome, call.dtype)
    return cast(call.converted(torch.float32).outcome, call.dtype) if call.dtype in HALF else None


@rule
def wide_integer(call):
    if call.promotes and is_integer(call.dtype) and not all(holds(call.dtype, number) for number in call.numbers):
        return cast(expect(call.map_operands(lambda each: each if is_number(each) else each.long())), call.dtype)
    return None


@rule
def quotient_overflow(call):
    """PyTorch would crash, so it divides by 1 instead."""
    if call.op.name not in ("div.rounded", "floor_divide", "remainder", "fmod") or not is_integer(call.dtype):
        return None
    met = call.converted(call.dtype)
    overflows = (met["input"] == torch.iinfo(call.dtype).min) & (met["other"].long() == -1)
    return met.replace(other=torch.where(overflows, 1, met["other"])).outcome if overflows.any() else None


@rule
def exact_ranges(call):
    if call.op.name == "arange" and cmath.isinf(call["step"]):
        return ValueError()
    if call.op.name not in ("arange", "linspace") or call.dtype != torch.int64:
        return None
    numbers = [call["start"], call["end"], call["step"] or 1]
    if not all(holds(torch.int64, each) for each in numbers) or max(map(abs, numbers)) < 2**53:
        return None
    start, end, step = map(int, numbers)
    if call.op.name == "arange":
        few = step != 0 and 0 <= (end - start) / step < 2**24
        return [torch.tensor(list(range(start, end, step)), dtype=torch.int64)] if few else ValueError()
    last = max(call["steps"] - 1, 1)
    sums = [start * (last - index) + end * index for index in range(call["steps"])]
    return [torch.tensor([abs(each) // last * (1 if each > 0 else -1) for each in sums], dtype=torch.int64)]


@rule
def half_in_float32(call):
    if call.op.function in ("isclose", "allclose") and call.dtype in HALF:
        return call.converted(call.dtype).converted(torch.float32).outcome
    return None


@rule
def single_rounding(call):
    source = call[SOURCES.get(call.op.function)]
    if not isinstance(source, torch.Tensor) or isinstance(call.outcome, Exception):
        return None
    result = call.outcome[0]
    if result.dtype not in HALF or source.dtype == result.dtype:
        return None
    return [convert(source, result.dtype).broadcast_to(result.shape)]


@rule
def negative_eps(call):
    return ValueError() if call.op.name in NORMS and (call["eps"] or 0) < 0 else None


@rule
def norm_parameters(call):
    if call.op.name not in NORMS:
        return None
    if not call.dtype.is_floating_point or any(each.is_complex() for each in call.tensors):
        return TypeError()
    outcome = call.converted(computing(call.dtype)).outcome
    return outcome if isinstance(outcome, Exception) else [outcome[0].to(call.dtype), *outcome[1:]]


@rule
def floating_layers(call):
    if not call.op.name.endswith(("_cell", "attention")):
        return None
    tensors = [*call.tensors, *call["hx"]] if call.op.name == "lstm_cell" else call.tensors
    dtypes = {each.dtype for each in tensors if each is not call["attn_mask"]}
    return None if call.dtype.is_floating_point and len(dtypes) == 1 else TypeError()


@rule
def loss_arguments(call):
    if not call.op.name.endswith(("_loss", "cross_entropy", "_with_logits")):
        return None
    if (call["label_smoothing"] or 0) < 0:
        return ValueError()
    input, target = call["input"], call["target"]
    if "ignore_index" in call.op.parameters and target.numel() > 0 and input.numel() == 0:
        return IndexError()
    dtype = torch.promote_types(input.dtype, target.dtype)
    if "ignore_index" in call.op.parameters and not input.is_floating_point():
        return TypeError()
    if any(each.is_complex() for each in call.tensors) or not dtype.is_floating_point:
        return TypeError()
    return cast(call.map_tensors(torch.Tensor.double).outcome, dtype)


@rule
def empty_median(call):
    return IndexError() if call.op.name == "median" and is_integer(call.dtype) and not call["input"].numel() else None


@rule
def unique_ties(call):
    if call.op.name != "unique":
        return None
    if call.dtype in STORAGE_ONLY or call.dtype.is_complex:
        return TypeError()
    failed = isinstance(call.outcome, Exception)
    return order.unique_with_nan_last(call) if not failed and call["input"].isnan().any() else None


@rule
def exact_histogram(call):
    if call.op.name != "histc" or not call.dtype.is_floating_point:
        return None
    return cast(order.histogram(call), call.dtype)


@rule
def sought_number(call):
    if call.op.name != "searchsorted.number" or call["sorted_sequence"].ndim != 1:
        return None
    dtype = torch.result_type(call["sorted_sequence"], call["input"])
    if not holds(dtype, call["input"]):
        dtype = torch.int64 if is_integer(dtype) else torch.float64
    sought = torch.tensor([call["input"]], dtype=dtype)
    outcome = expect(dataclasses.replace(call, op=Op("searchsorted")).replace(input=sought))
    return outcome if isinstance(outcome, Exception) else [outcome[0][0]]


@rule
def nan_in_sequence(call):
    if call.op.name != "searchsorted" or isinstance(call.outcome, Exception):
        return None
    sequence = call["sorted_sequence"]
    return order.places_with_nan_last(call, sequence, call["input"]) if sequence.isnan().any() else None


@rule
def negative_step(call):
    if call.op.name != "slice" or call["step"] >= 0:
        return None
    tensor, dim = call["input"], call["dim"]
    if not -tensor.ndim <= dim < tensor.ndim:
        return IndexError()
    positions = list(range(tensor.shape[dim])[call["start"] : call["end"] : call["step"]])
    return [tensor.movedim(dim, 0)[positions].movedim(0, dim)]


@rule
def negative_size(call):
    if call.op.name == "broadcast_to" and -1 in call["size"][: len(call["size"]) - call["input"].ndim]:
        return ValueError()
    return None


@rule
def convolved_dtypes(call):
    if not call.op.function.startswith("conv"):
        return None
    return None if all(each.dtype == call.dtype and each.is_floating_point() for each in call.tensors) else TypeError()


@rule
def product_dtypes(call):
    if call.op.name == "pdist" and call.dtype not in (torch.float32, torch.float64):
        return TypeError()
    refuses = call.op.name in ("bmm", "addmm_", "baddbmm_") and call.dtype in STORAGE_ONLY | {torch.bool}
    return TypeError() if refuses else None


@rule
def whole_factors(call):
    if call.op.name.rstrip("_") not in ("addmm", "baddbmm") or not is_integer(call.dtype):
        return None
    factors = {name: call[name] for name in ("alpha", "beta")}
    if not all(holds(torch.int64, each) and each == int(each.real) for each in factors.values()):
        return ValueError()
    if any(each.dtype != call.dtype for each in call.tensors):
        return None
    return cast(call.converted(torch.int64).outcome, call.dtype)


@rule
def no_complex32(call):
    if call.promotes and call.dtype == torch.complex64 and any(each.dtype == torch.float16 for each in call.tensors):
        return call.converted(call.dtype).outcome
    return None


@rule
def mixed_operands(call):
    if not call.promotes or call.dtype is None or not isinstance(call.outcome, Exception):
        return None
    subtracts_bool = call.op.name == "sub" and any(map(is_bool, call.operands.values()))
    negative_power = (
        call.op.name == "pow" and is_integer(call.dtype) and is_number(call["exponent"]) and call["exponent"] < 0
    )
    return None if subtracts_bool or negative_power else call.converted(call.dtype).outcome


def is_bool(operand):
    return isinstance(operand, bool) or getattr(operand, "dtype", None) == torch.bool
