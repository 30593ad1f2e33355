"""Plans on the simulator, whose graphs bake addresses and numbers as a GPU's do."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opdock


class Counts(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("direct", "graphs", "made", "alive", "waits")]


@pytest.fixture
def counts(simulator):
    return Counts.in_dll(ctypes.CDLL(str(simulator.with_name("libsimulator.so"))), "opdock_sim_counts")


@pytest.fixture
def launches(counts):
    """Makes a call, and gives how many direct launches and graph launches it took."""

    def count(call):
        before = counts.direct, counts.graphs
        call()
        return counts.direct - before[0], counts.graphs - before[1]

    return count


def numbers(*shape, seed=0, device):
    return opdock.tensor(np.random.default_rng(seed).standard_normal(shape, np.float32), device=device)


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours.to("cpu").numpy(), theirs.to("cpu").numpy())


def six_ops(x):
    return ((x + 1).tanh() * 3 - 2).sin().abs()


def test_inputs_and_results_that_move_are_launched_directly_around_one_graph(gpu, launches, counts):
    plan = opdock.capture(six_ops, numbers(40, device=gpu))
    inputs = [numbers(40, seed=seed, device=gpu) for seed in range(5)]
    results, made = [], counts.made
    assert [launches(lambda x=x: results.append(plan(x))) for x in inputs] == [(6, 0)] + [(2, 1)] * 4
    assert counts.made == made + 1
    for x, result in zip(inputs, results, strict=True):
        assert_same(result, six_ops(x))


def test_what_stays_in_place_is_in_the_graph_until_it_moves(gpu, launches):
    def step(x, total):
        total.add_(six_ops(x)).mul_(0.5)

    x, other = numbers(40, device=gpu), numbers(40, seed=1, device=gpu)
    ours, theirs = opdock.zeros(40, device=gpu), opdock.zeros(40, device=gpu)
    plan = opdock.capture(step, x, ours)
    seen = []
    for each in (x, x, x, other, x):
        each.mul_(1.5)
        seen.append(launches(lambda each=each: plan(each, ours)))
        step(each, theirs)
        assert_same(ours, theirs)
    assert seen == [(8, 0), (0, 1), (0, 1), (1, 1), (1, 1)]


def layers(x, weight, picks):
    images = opdock.conv2d(x * 2, weight, padding=1).relu()
    rows = images.reshape(64, -1)
    product = opdock.layer_norm(rows @ rows.T, [64]).softmax(-1)
    ordered = product.reshape(-1).sort()[0].cumsum(0).reshape(64, 64)
    return (opdock.cat([ordered.index_select(0, picks), product.T]).sum(0) + product.var()).neg()


def test_libraries_scratch_and_nested_ops_are_recorded(gpu, launches):
    weight, picks = numbers(32, 16, 3, 3, device=gpu), opdock.tensor([5, 1, 5], device=gpu)
    inputs = [numbers(1, 16, 16, 16, seed=seed, device=gpu) for seed in range(3)]
    plan, results = opdock.capture(lambda x: layers(x, weight, picks), inputs[0]), []
    for x in inputs:
        weight.mul_(0.5)
        picks.add_(1)
        last = launches(lambda x=x: results.append(plan(x)))
        assert_same(results[-1], layers(x, weight, picks))
    assert last == (2, 1)


def test_random_ops_and_cpu_numbers_are_not_baked(gpu, launches):
    scale = opdock.tensor(1.0)

    def noisy(x):
        return six_ops(six_ops(six_ops(x) + opdock.rand(40, device=gpu)) * scale)

    x = numbers(40, device=gpu)
    plan, results = opdock.capture(noisy, x), []
    for seed in range(4):
        scale.add_(1)
        opdock.manual_seed(seed)
        _, graphs = launches(lambda: results.append(plan(x)))
        opdock.manual_seed(seed)
        assert_same(results[-1], noisy(x))
    assert graphs == 3


def test_a_kernel_that_waits_is_left_out_and_writes_happen_once(gpu, launches):
    ours, theirs = numbers(40, device=gpu), numbers(40, device=gpu)

    def step(state):
        state.add_(six_ops(state))
        state.add_(six_ops(opdock.histc(state, 40)))

    plan = opdock.capture(step, ours)
    for _ in range(4):
        _, graphs = launches(lambda: plan(ours))
        step(theirs)
        assert_same(ours, theirs)
    assert graphs == 2


def test_a_fault_is_raised_for_its_launch_alone(gpu, launches):
    index, target = opdock.tensor([0, 2], device=gpu), opdock.zeros(3, device=gpu)
    plan = opdock.capture(lambda x: target.index_add_(0, index, x * 2), x := opdock.ones(2, device=gpu))
    for _ in range(2):
        plan(x)
    for total in (6, 8):
        index[1] = 7
        assert launches(lambda: plan(x)) == (0, 1)
        with pytest.raises(IndexError, match="got 7"):
            opdock.synchronize(gpu)
        index[1] = 2
        plan(x)
        assert target.tolist() == [total, 0, total]


def test_each_stream_has_its_own_graph_and_waits_for_the_others(gpu, launches, counts):
    index, total = opdock.tensor([1], device=gpu), opdock.zeros(2, device=gpu)
    plan = opdock.capture(lambda x: total.add_(x.index_select(0, index)), x := opdock.ones(2, device=gpu))
    for _ in range(2):
        with opdock.Stream(gpu) as side:
            assert [launches(lambda: plan(x))[1] for _ in range(2)] == [0, 1]
        x.add_(1)
        waits = counts.waits
        with side:
            assert launches(lambda: plan(x)) == (0, 1)
        assert counts.waits > waits
        index.fill_(9)
        with side:
            plan(x)
        with pytest.raises(IndexError):
            side.synchronize()
        index.fill_(1)
        del side


def test_threads_replay_at_once(gpu):
    plan = opdock.capture(six_ops, numbers(40, device=gpu))

    def work(seed):
        x = numbers(40, seed=seed, device=gpu)
        assert_same(plan(x), six_ops(x))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(60)))


@pytest.mark.parametrize("variable", ["OPDOCK_NO_GRAPHS", "OPDOCK_SIM_REFUSES_GRAPHS"])
def test_without_graphs_every_step_is_launched_once(gpu, launches, monkeypatch, recwarn, variable):
    monkeypatch.setenv(variable, "1")
    ours, theirs = numbers(40, device=gpu), numbers(40, device=gpu)
    plan = opdock.capture(lambda x: x.add_(six_ops(x)), ours)
    for _ in range(3):
        assert launches(lambda: plan(ours)) == (7, 0)
        assert_same(ours, theirs.add_(six_ops(theirs)))
    assert ["launched one by one" in str(each.message) for each in recwarn] == [True] * ("SIM" in variable)


def test_graphs_and_their_scratch_go_with_the_plan(gpu, counts):
    x = numbers(5000, device=gpu)
    gc.collect()
    before = counts.alive, opdock.memory_info(gpu).used_bytes
    plan = opdock.capture(lambda x: x.copy_((x + 1).sort()[0]), x)
    for _ in range(3):
        plan(x)
    assert counts.alive == before[0] + 1
    del plan
    assert (counts.alive, opdock.memory_info(gpu).used_bytes) == before
