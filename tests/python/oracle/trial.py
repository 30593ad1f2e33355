"""Puts one case to opdock and to PyTorch."""

import re

import torch

import opdock
from opcases import Array, drawn, pytorch
from opcases.schema import Flag

from . import differences, sparse, unspecified
from .call import REFUSALS, Call, is_rounded, map_tensors
from .reference import list_references

ERRORS = {2: TypeError, 3: ValueError, 4: IndexError}
"""By OpdockStatus."""
DATA_DEPENDENT = {
    "nonzero",
    "masked_select",
    "index",
    "index_put_",
    "unique",
    "repeat_interleave",
    "one_hot",
    "where.alone",
}
"""The ops that may need elements to tell a shape, and so refuse `meta`."""


class MismatchError(AssertionError):
    pass


def require(condition, message):
    if not condition:
        raise MismatchError(message)


def call_opdock(function, arguments, convert, outs=()):
    """The results as a list, or the error."""
    keywords = {name: map_tensors(value, convert, Array) for name, value in arguments.items()}
    if outs:
        keywords["out"] = convert(outs[0]) if len(outs) == 1 else tuple(map(convert, outs))
    try:
        result = function(**keywords)
    except REFUSALS as error:
        return error
    return list(result) if isinstance(result, list | tuple) else [result]


def has_in_place_form(op, case):
    first = next(iter(case.arguments.values()), None)
    return (
        Flag.HAS_IN_PLACE in op.flags
        and isinstance(first, Array)
        and any(is_same_view(first, out) for out in case.outs)
    )


def is_same_view(a, b):
    return (a.address, a.dtype, a.shape, a.strides) == (b.address, b.dtype, b.shape, b.strides)


def written_lists(op, arguments, returned):
    """An op that writes lists returns the first, and is judged by the tensors of all."""
    pairs = zip(map(Array.of, returned), arguments[op.written[0]], strict=True)
    require(all(is_same_view(a, b) or 0 in b.shape for a, b in pairs), "it does not return the written list")
    return [opdock.from_dlpack(each) for name in op.written for each in arguments.get(name) or []]


def check_refusal(op, error, kinds):
    if type(error) not in kinds:
        raise MismatchError(f"it must raise {' or '.join(kind.__name__ for kind in kinds)}, and gave {error!r}")
    require(op.function in str(error), f"the message does not name the op: {error}")


def check_meta(op, arguments, results):
    """Without data, the call gives the same shapes and dtypes."""
    if "device" in op.parameters:
        arguments = arguments | {"device": "meta"}
    inferred = call_opdock(eval(op.in_opdock), arguments, sparse.on_meta)
    if (
        ({op.function, op.name} & DATA_DEPENDENT or op.is_sparse)
        and isinstance(inferred, ValueError)
        and "meta" in str(inferred)
    ):
        return
    if isinstance(inferred, Exception):
        raise MismatchError(f"on meta it raises {inferred!r}")
    ours, theirs = ([(each.shape, each.dtype) for each in outcome] for outcome in (results, inferred))
    require(ours == theirs, f"it gives {ours}, but on meta {theirs}")


def check_sharing(case, call, results, expected):
    """A result is a view just where PyTorch's is, and then of the same elements."""
    source = next(iter(case.arguments.values()))
    if min(source.strides, default=0) < 0:
        return
    base = next(iter(call.arguments.values()))
    span = sum((size - 1) * stride for size, stride in zip(source.shape, source.strides, strict=True)) + 1
    for ours, theirs in zip(map(Array.of, results), expected, strict=True):
        if theirs.numel() == 0:
            continue
        offset = ours.address - source.address
        shared = theirs.untyped_storage().data_ptr() == base.untyped_storage().data_ptr()
        require((0 <= offset < span * base.element_size()) == shared, f"it must be a {'view' if shared else 'copy'}")
        if shared:
            steps = zip(ours.shape, ours.strides, theirs.stride(), strict=True)
            require(offset == theirs.data_ptr() - base.data_ptr(), "the view starts elsewhere than PyTorch's")
            require(all(size == 1 or a == b for size, a, b in steps), f"its strides are {ours.strides}")


def check_forms(case, results, expected):
    """PyTorch's random numbers are others, so tests/python/random_numbers judges the values."""
    for result, out, theirs in zip(map(Array.of, results), case.outs or [None] * len(results), expected, strict=True):
        require(result.shape == theirs.shape, f"its shape is {result.shape}, not {theirs.shape}")
        if out is None:
            dtype = pytorch.dtype_name(theirs.dtype)
            require(result.dtype == dtype, f"its dtype is {result.dtype}, not {dtype}")
        else:
            require(is_same_view(result, out) or 0 in out.shape, "it does not return `out`")


def check_structure(result, reference):
    """Returns the stored values, and cuts the reference down to them."""
    require(result.shape == reference.values.shape, f"its shape is {result.shape}, not {reference.values.shape}")
    fault = sparse.find_fault(result)
    require(fault is None, fault)
    reference.values = sparse.stored_values(reference.values, result)
    require(reference.values is not None, "it stores other entries than it must")
    if reference.terms is not None:
        reference.terms = sparse.stored_values(reference.terms, result)
    return result.values()


def check_on_values(op, arguments, results):
    """It does as the dense op does with the stored values, which has cases of its own."""
    first, source = next(iter(arguments.items()))
    dense = getattr(opdock, re.sub("^c(sr|oo)_", "", op.function))
    expected = call_opdock(dense, arguments | {first: source.parts[-1]}, sparse.to_opdock)
    if isinstance(expected, Exception):
        check_refusal(op, results, [type(expected)])
        return False
    require(not isinstance(results, Exception), f"it must succeed, and raised {results!r}")
    (result,) = results
    require((result.layout, result.shape) == (source.layout, source.shape), f"it gives {result}")
    for ours, theirs in zip(
        sparse.parts_of(result), [*map(opdock.from_dlpack, source.parts[:-1]), *expected], strict=True
    ):
        require(
            (ours.dtype, repr(ours.tolist())) == (theirs.dtype, repr(theirs.tolist())), f"it has {ours}, not {theirs}"
        )
    check_meta(op, arguments, results)
    return True


def check_values(case, call, results, expected):
    outs = case.outs or [None] * len(results)
    for result, out, reference in zip(results, outs, list_references(call, expected), strict=True):
        actual = Array.of(check_structure(result, reference) if result.is_sparse else result)
        require(actual.shape == reference.values.shape, f"its shape is {actual.shape}, not {reference.values.shape}")
        dtype = pytorch.dtype_name(reference.dtype)
        if out is None:
            require(actual.dtype == dtype, f"its dtype is {actual.dtype}, not {dtype}")
            lost_layout = case.find_lost_layout(actual)
            require(lost_layout is None, lost_layout)
        else:
            require(is_same_view(actual, out) or 0 in out.shape, "it does not return `out`")
            if not is_rounded(reference.dtype):
                reference.values, dtype = reference.values.to(getattr(torch, out.dtype)), out.dtype
        excused = unspecified.find(call, actual, reference.values)
        verdict = case.judge(actual, reference.values, dtype, reference.terms, reference.peer, excused)
        require(verdict is None, verdict)


def run_trial(op, case, in_place=False):
    """Raises MismatchError where opdock is wrong. Returns whether there was a result to compare."""
    arguments = case.arguments
    function = eval(op.in_opdock + "_" * in_place)
    results = call_opdock(function, arguments, sparse.to_opdock, () if in_place else case.outs)
    stray_write = case.find_stray_write()
    require(stray_write is None, stray_write)
    if case.error:
        check_refusal(op, results, [ERRORS[case.error]])
        return False

    if op.checking.get("oracle") == "on_values":
        return check_on_values(op, arguments, results)

    call = Call.of(op, case.originals)
    expected, drew = (
        drawn.watch(lambda: differences.expect(call)) if op.generator else (differences.expect(call), False)
    )
    if isinstance(expected, Exception):
        require(isinstance(results, Exception), f"it must be refused: {expected!r}")
        check_refusal(op, results, [*ERRORS.values(), MemoryError])
        return False
    if isinstance(results, Exception):
        raise MismatchError(f"it must succeed, and raised {results!r}")
    returned = results
    if op.written and isinstance(arguments[op.written[0]], list):
        results = written_lists(op, arguments, returned)
    require(len(results) == len(expected), f"it gives {len(results)} results, not {len(expected)}")

    if not all(isinstance(each, torch.Tensor) for each in expected):
        require(repr(results) == repr(expected), f"it gives {results}, not {expected}")
        return True
    if drew:
        check_forms(case, results, expected)
    else:
        check_values(case, call, results, expected)
    if Flag.VIEW in op.flags and differences.negative_step(call) is None:
        check_sharing(case, call, results, expected)
    if not case.outs:
        check_meta(op, arguments, returned)
    return True
