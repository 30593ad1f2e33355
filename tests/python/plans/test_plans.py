"""What a plan promises: its steps and memory, and replays that are never stale."""

import gc
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from replaying import PLUGINS, assert_same, check_replay, numbers, run_alone

import opdock


def network(x, w):
    return ((x @ w).relu() + 1).sum(-1)


def test_the_function_runs_once_and_computes_nothing(device, fuse):
    calls, total = [], opdock.zeros(3, device=device)
    x = numbers(3, device=device)
    plan = opdock.capture(lambda x: calls.append(total.add_(x).shape), x, fuse=fuse)
    assert total.tolist() == [0, 0, 0]
    assert (plan(x), plan(x), calls) == (None, None, [(3,)])
    assert_same(total, x * 2)


def test_dead_ops_are_dropped(device):
    def with_waste(x):
        (x.exp() + 1).relu_()
        return x * x

    plan = check_replay(with_waste, lambda seed: [numbers(5, seed=seed, device=device)], fuse=False)
    lean = opdock.capture(lambda x: x * x, numbers(5, device=device), fuse=False).info
    assert plan.info.steps == lean.steps == plan.info.recorded_steps - plan.info.dead_steps
    assert plan.info.dead_steps >= 3


def test_intermediates_share_memory_by_lifetime(device):
    def deep(x):
        for _ in range(20):
            x = (x * x).flip(0).clamp(-1, 1)
        return x

    plan = check_replay(deep, lambda seed: [numbers(1024, seed=seed, device=device)], fuse=False)
    assert 4096 <= plan.info.workspace_bytes <= 4 * 4096


@pytest.mark.parametrize("device", ["npu"], indirect=True)
def test_a_replay_allocates_only_its_results(device):
    x = numbers(64, 64, device=device)
    plan = opdock.capture(network, x, x)
    result = plan(x, x)
    opdock.synchronize(device)
    used = opdock.memory_info(device).used_bytes
    del result
    before = opdock.memory_info(device)
    assert 0 < used - before.used_bytes < 64 * 64 * 4
    for _ in range(10):
        plan(x, x)
    opdock.synchronize(device)
    assert opdock.memory_info(device) == before


def test_closed_over_tensors_are_read_afresh(device, fuse):
    x, w = numbers(3, 4, device=device), numbers(4, 4, seed=1, device=device)
    plan = opdock.capture(lambda x: network(x, w.T * 2), x, fuse=fuse)
    for _ in range(2):
        assert_same(plan(x), network(x, w.T * 2))
        w.add_(1)


def test_a_plan_keeps_what_it_closes_over_alive(device):
    holder = [numbers(1 << 16, device=device)]
    expected = holder[0] + 1
    plan = opdock.capture(lambda: holder.pop() + 1)
    gc.collect()
    assert opdock.zeros(1 << 16, device=device).shape == expected.shape
    assert_same(plan(), expected)


def test_constants_are_snapshots_and_are_folded(device, fuse):
    x, w = numbers(3, 4, device=device), numbers(4, 4, seed=1, device=device)
    expected = network(x, w.T * 2 + 1)
    plan = opdock.capture(lambda x: network(x, w.T * 2 + 1), x, constants=[w], fuse=fuse)
    w.fill_(0)
    assert_same(plan(x), expected)
    assert plan.info.folded_steps >= 2


def test_a_constant_cannot_be_written():
    w = numbers(4)
    for write in (lambda x: w.add_(x), lambda x: opdock.exp(x[:2], out=w[:2])):
        with pytest.raises(ValueError, match="constant"):
            opdock.capture(write, numbers(4), constants=[w])
    assert_same(w, numbers(4))


def test_a_constant_is_not_written_through_a_larger_view_or_a_result():
    w = numbers(2, 4)
    with pytest.raises(ValueError, match="constant"):
        opdock.capture(lambda x: (w.add_(1), x + w[1]), numbers(4), constants=[w[1]])
    opdock.capture(lambda x: w[0].add_(x + w[1]), numbers(4), constants=[w[1]])
    plan = opdock.capture(lambda: (w, w[1]), constants=[w])
    for result in plan():
        with pytest.raises(ValueError, match="read-only"):
            result.fill_(9)
    assert_same(plan(), (w, w[1]))


@pytest.mark.parametrize(
    ("constants", "view", "is_snapshot"),
    [
        ("w, w[1]", "w[2]", True),
        ("w[::-1]", "w[1:, ::2]", True),
        ("w[:, :3]", "w[:, :3].T", True),
        ("w[:, :3]", "w[:3, :3].diagonal()", True),
        ("w[:, ::2]", "w.reshape(-1)[::2]", True),
        ("w[:, 1:]", "w[:, 1::2]", True),
        ("w[:, :3], w[:, 3:]", "w[1:, 1:3]", True),
        ("w[:, :3]", "w[:, 3:]", False),
        ("w[:, :3]", "w[1:3, 2:4]", False),
        ("w[:, :3]", "w.diagonal()", False),
        ("w[:, ::2]", "w[1, :3]", False),
        ("w[1:3]", "w[2:]", False),
    ],
)
def test_a_view_is_constant_if_a_constant_has_all_its_elements(constants, view, is_snapshot):
    w = opdock.ones(4, 6)
    part = eval(view)
    plan = opdock.capture(lambda: part * 1, constants=eval(f"[{constants}]"))
    w.fill_(2)
    assert_same(plan(), opdock.full_like(part, 1 if is_snapshot else 2))


def test_a_conversion_that_changes_nothing_gives_the_closed_over_tensor_itself():
    state = {"w": numbers(4)}

    def function(x):
        state["w"] = state["w"].to(x.device).to(x.dtype).contiguous()
        return x + state["w"]

    check_replay(function, lambda seed: [numbers(4, seed=seed)])
    assert_same(state["w"], numbers(4))


def test_state_made_at_the_first_call_is_refused():
    state = []

    def count(x):
        state.extend([] if state else [opdock.tensor(0.0)])
        return x + state[0].add_(1)

    with pytest.raises(ValueError, match="outlives"):
        opdock.capture(count, numbers(2))
    plan = opdock.capture(count, numbers(2))
    assert [plan(opdock.zeros(2))[0].item() for _ in range(2)] == [1, 2]


def test_an_input_with_other_strides_has_the_writes_before_an_error():
    x, zeros = (opdock.zeros(2, 2, dtype=opdock.int32) for _ in range(2))
    plan = opdock.capture(lambda x, divisor: x.add_(1) // divisor, x, zeros)
    with pytest.raises(ValueError, match="division by zero"):
        plan(x.T, zeros)
    assert_same(x, zeros + 1)


def test_results_survive_later_replays_and_the_plan(device, fuse):
    w = numbers(4, device=device)

    def function(x):
        return x * 2, w * 2, opdock.ones(4, device=device), opdock.tensor([1.0, 2.0], device=device)

    plan = opdock.capture(function, w.clone(), constants=[w], fuse=fuse)
    inputs = [numbers(4, seed=seed, device=device) for seed in range(3)]
    for spoiled in plan(inputs[0]):
        spoiled.fill_(9)
    results = [plan(x) for x in inputs]
    del plan
    assert_same(results, [function(x) for x in inputs])


def test_a_tensor_made_inside_is_fresh_in_each_replay(device, fuse):
    def function(x):
        return opdock.tensor([1.0, 2.0]).add_(1).to(device).add_(x) + opdock.zeros(2, device=device).add_(x)

    check_replay(function, lambda seed: [numbers(2, seed=seed, device=device)], fuse=fuse)


def test_results_are_views_where_eager_ones_are(device, fuse):
    def function(x):
        y = x + 1
        return x[1], y, y.T[0], x.mul_(2)

    x = numbers(2, 2, device=device)
    row, y, column, same = opdock.capture(function, x, fuse=fuse)(x)
    assert same is x
    row.fill_(7)
    column.fill_(9)
    assert x[1].tolist() == [7, 7]
    assert y[:, 0].tolist() == [9, 9]


@pytest.mark.parametrize("example", ["apart", "same"])
def test_inputs_may_alias_otherwise_than_the_examples(device, fuse, example):
    def function(a, b):
        before = b * 2
        a.add_(1)
        return before + b

    x = numbers(4, device=device)
    plan = opdock.capture(function, x, x if example == "same" else x.clone(), fuse=fuse)
    for pick in (lambda m: (m[:4], m[4:]), lambda m: (m[:4],) * 2, lambda m: (m[1:5], m[:4])):
        ours, theirs = numbers(8, device=device), numbers(8, device=device)
        assert_same((plan(*pick(ours)), ours), (function(*pick(theirs)), theirs))


def test_other_strides_are_refused_where_a_copy_would_show():
    memory = numbers(8)
    with pytest.raises(ValueError, match="strides"):
        opdock.capture(lambda a, b: a.add_(1) + b, numbers(4), numbers(4))(memory[::2], memory[:4])
    with pytest.raises(ValueError, match="strides"):
        opdock.capture(lambda a: a.add_(1)[1:], numbers(4))(memory[::2])
    assert_same(memory, numbers(8))
    repeated = opdock.broadcast_to(memory[0], (4,))
    plan = opdock.capture(lambda a: a * 2, repeated)
    assert_same(plan(repeated), repeated * 2)
    with pytest.raises(ValueError, match="broadcast"):
        plan(memory[:4])


def test_a_read_only_input_is_not_written():
    array = np.ones(3, np.float32)
    plan = opdock.capture(lambda x: x.add_(1), array)
    array.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        plan(array)
    assert array.tolist() == [1, 1, 1]


def test_random_ops_draw_what_eager_calls_would(device, fuse):
    generator = opdock.Generator()

    def function(x):
        opdock.rand(3, device=device)  # Its step counts, though it is dead.
        return opdock.dropout(x, 0.5), opdock.randn(8, generator=generator, device=device), opdock.rand_like(x)

    def run_thrice(call):
        opdock.manual_seed(1), generator.manual_seed(2)
        return [call(x) for _ in range(3)], opdock.get_rng_state(), generator.get_state()

    x = numbers(8, device=device)
    state = opdock.get_rng_state()
    plan = opdock.capture(function, x, fuse=fuse)
    assert opdock.get_rng_state() == state
    assert_same(run_thrice(plan), run_thrice(function))


def test_a_generator_made_inside_starts_afresh_at_each_replay(device, fuse):
    def function(x):
        generator = opdock.Generator(3)
        return x + opdock.rand(8, generator=generator, device=device), opdock.randn(
            8, generator=generator, device=device
        )

    check_replay(function, lambda seed: [numbers(8, seed=seed, device=device)], fuse=fuse)


def test_seeding_inside_the_function_is_replayed():
    def function():
        opdock.manual_seed(3)
        return opdock.rand(4)

    plan = opdock.capture(function)
    assert_same([plan(), plan()], [function()] * 2)


def test_other_inputs_are_refused(device):
    x = numbers(2, 3, device=device)
    plan = opdock.capture(lambda a, b: a + b, x, x)
    with pytest.raises(ValueError, match=r"(?s)(?=.*\[3, 2\])(?=.*\[2, 3\])"):
        plan(x, x.T)
    with pytest.raises(TypeError, match=r"(?=.*float64)(?=.*float32)"):
        plan(x, x.to(opdock.float64))
    with pytest.raises(RuntimeError, match="meta"):
        plan(x.to("meta"), x)
    with pytest.raises(TypeError, match="csr"):
        plan(x.to_sparse_csr(), x)
    assert_same(plan(x, x), x + x)


def test_an_error_in_a_replay_names_its_op_and_spoils_nothing():
    x = numbers(4)
    plan = opdock.capture(lambda x, index: (x * 2).index_select(0, index) + 1, x, opdock.tensor([0]))
    with pytest.raises(IndexError, match="index_select"):
        plan(x, opdock.tensor([4]))
    assert_same(plan(x, opdock.tensor([3])), x[3:] * 2 + 1)


def test_threads_replay_at_once(device, fuse):
    w = numbers(96, 96, device=device)
    inputs = [numbers(96, 96, seed=seed, device=device) for seed in range(4)]
    plan = opdock.capture(lambda x: network(x, w), inputs[0], fuse=fuse)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: [plan(x) for _ in range(10)], inputs))
    assert_same(results, [[network(x, w)] * 10 for x in inputs])


def test_only_a_long_replay_lets_other_threads_run():
    run_alone("""
        import sys, threading, opdock
        sys.setswitchinterval(1000)
        small, large = opdock.ones(4), opdock.ones(1 << 20)
        short_plan, long_plan = opdock.capture(opdock.exp, small), opdock.capture(opdock.exp, large)
        gate, ran = threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: ran.append(gate.acquire())).start()
        gate.release()
        for _ in range(10000):
            short_plan(small)
        assert not ran
        assert any(long_plan(large) is not None and ran for _ in range(10000))
    """)


def test_other_threads_stay_eager_during_a_capture():
    w = numbers(3)

    def function(x):
        with ThreadPoolExecutor(1) as pool:
            seen = pool.submit(lambda: (opdock.is_capturing(), (w + 1).tolist(), w[0].item())).result()
        assert opdock.is_capturing()
        assert seen == (False, expected, expected[0] - 1)
        return x

    expected = (w + 1).tolist()
    opdock.capture(function, w)
    assert not opdock.is_capturing()


def test_a_plan_outlives_its_plugins():
    run_alone(
        """
        import sys, warnings, opdock
        warnings.filterwarnings("ignore", ".*CPU")
        for path in sys.argv[1:]:
            opdock.load_plugin(path)
        def function(x):
            return opdock.ops.fused.swiglu(opdock.ops.spice.season(x * 2) @ x).relu()
        inputs = [opdock.ones(64, 64), opdock.ones(64, 64, device="npu")]
        plans = [opdock.capture(function, x, fuse=fuse) for x in inputs for fuse in (True, False)]
        expected = function(inputs[0]).tolist()
        aliased = opdock.capture(lambda a, b: opdock.ops.spice.season_(a) + b, inputs[0], inputs[0].clone())
        for name in ("spice", "fused", "onednn", "npu"):
            opdock.unload_plugin(name)
        for index, plan in enumerate(plans):
            assert plan(inputs[index // 2]).tolist() == expected and str(plan)
        assert aliased(inputs[0], inputs[0])[0, 0].item() == 3
        """,
        *(PLUGINS[name] for name in ("spice", "fused", "npu")),
    )


def test_a_c_host_captures_and_replays():
    assert subprocess.check_output(["opdock-replay"], text=True) == "2 5 10\n101 5 10\n"


def test_a_plan_tells_of_itself(tmp_path):
    plan = opdock.capture(lambda x: (x.cumsum(0) * 2).tanh(), numbers(64, 64), fuse=False)
    assert plan.info == (1, 1, 3, 0, 0, 0, 3, plan.info.workspace_bytes, 0, 6 * 64 * 64, 0)
    assert repr(plan) == "<opdock.Plan of 3 steps>"
    assert "cumsum" in str(plan)
    graph = plan.to_graphviz(tmp_path / "plan.dot")
    assert graph.startswith("digraph")
    assert "cumsum" in graph
    assert (tmp_path / "plan.dot").read_text() == graph == plan.to_graphviz()
