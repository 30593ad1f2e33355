"""Every op gives from a graph what it gives eagerly: no kernel relies on host work, or on memory that it frees."""

import ctypes
import itertools
import os
import random

import numpy as np
from case_tensors import on_device

import opdock
from opcases import Case, Op, op_names
from opcases.schema import Flag

CASES = int(os.environ.get("OPDOCK_RECORDED_CASES", "2"))


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for each in value for tensor in tensors_in(each)]
    return [value.values() if value.is_sparse else value] if isinstance(value, opdock.Tensor) else []


def bind(op, case, device):
    arguments = {name: on_device(value, device) for name, value in case.arguments.items()}
    if "device" in op.parameters:
        arguments["device"] = device
    return lambda: tensors_in(getattr(opdock, op.function)(**arguments))


def replay_thrice(op, case, counts):
    """Gives how many direct launches the last replay made, or None if the call is invalid or has no plan."""
    eager, captured = bind(op, case, "sim"), bind(op, case, "sim")
    opdock.manual_seed(0)
    try:
        expected = [eager() for _ in range(3)][-1]
        opdock.synchronize("sim")
    except (TypeError, ValueError, IndexError, RuntimeError, MemoryError):
        return None
    if not all(each.numel() for each in expected) or not expected:
        return None
    # Results would move, and so be left out of the graph.
    kept = [opdock.empty(each.shape, dtype=each.dtype, device=each.device) for each in expected]
    replays = opdock.zeros(1, device="sim")

    def function():
        for to, each in zip(kept, captured(), strict=True):
            to.copy_(each)
        replays.add_(1)

    try:
        plan = opdock.capture(function)
    except ValueError as error:
        if "cannot be read during a capture" in str(error):
            return None
        raise
    opdock.manual_seed(0)
    for _ in range(3):
        for each in kept:
            each.fill_(0)
        before = counts[0]
        plan()
    direct = counts[0] - before
    assert replays.item() == 3
    for ours, theirs in zip(kept, expected, strict=True):
        np.testing.assert_array_equal(ours.tolist(), theirs.tolist(), f"{case}")
    return direct


def test_every_kernel_can_be_recorded(simulator):
    counts = (ctypes.c_int64 * 2).in_dll(ctypes.CDLL(str(simulator.with_name("libsimulator.so"))), "opdock_sim_counts")
    never_recorded = set()
    for name in op_names():
        op = Op(name)
        if "::" in name or op.flags & Flag.COMPOSITE or op.function.startswith("empty"):
            continue
        recipes = op.subject.recipes(0)
        random.Random(0).shuffle(recipes)
        outcomes = (replay_thrice(op, Case(op.subject, recipe), counts) for recipe in recipes)
        direct = list(itertools.islice((each for each in outcomes if each is not None), CASES))
        if direct and all(direct) and "generator" not in op.parameters:
            never_recorded.add(name)
    assert never_recorded == set()
