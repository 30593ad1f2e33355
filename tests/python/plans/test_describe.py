"""`print(plan)`, and its drawing."""

import json
import re
import shutil
import subprocess

import pytest
from replaying import BUILD, numbers, run_alone

import opdock

QUOTED = r'"(?:[^"\\\n]|\\.)*"'


def lines_of(plan):
    """Without the instruction sets, which differ between machines."""
    return [re.sub(r"(# \w+) \(\w+\)", r"\1", line) for line in str(plan).splitlines()]


def steps_of(plan):
    return [match[1] for line in lines_of(plan) if (match := re.fullmatch(r" +\d+  (.*)", line))]


def drawing_of(plan):
    """The label of each node, and the arrows between labels."""
    text = plan.to_graphviz()
    labels = {
        name: label[1:-1].split("\\n")[0] for name, label in re.findall(rf"(\w+) \[label=({QUOTED}), [sf][hi]", text)
    }
    arrows = re.findall(r'(\w+) -> (\w+) \[label="(.*?)"(, style=dashed)?\]', text)
    return [(labels[start], labels[end], kind, bool(dashed)) for start, end, kind, dashed in arrows]


@pytest.fixture
def plan():
    scale, shift = numbers(256), numbers(256, seed=1)

    def fn(x, total):
        x.exp()
        y = opdock.add(x, scale * 2, alpha=3).cumsum(1).cumsum(0).cumprod(1)
        total += y[1, ::2]
        return y * shift, x

    return opdock.capture(fn, numbers(4, 256), numbers(128), constants=[scale], fuse=False)


def test_it_shows_steps_and_memory(plan):
    assert lines_of(plan) == [
        "Plan of 6 steps, from 8 recorded: 1 dead, 1 folded, 0 fused",
        "takes input0:float32[4, 256], input1:float32[128]",
        "  1  t0:float32[4, 256] = add(input0:float32[4, 256], constant0:float32[256], alpha=3)  # cpu",
        "  2  t1:float32[4, 256] = cumsum(t0:float32[4, 256], dim=1)  # cpu",
        "  3  t2:float32[4, 256] = cumsum(t1:float32[4, 256], dim=0)  # cpu",
        "  4  t3:float32[4, 256] = cumprod(t2:float32[4, 256], dim=1)  # cpu",
        "  5  input1:float32[128] = add(input1:float32[128], t3:float32[128]{strides=[2], offset=256})  # cpu",
        "  6  result0:float32[4, 256] = mul(t3:float32[4, 256], closed_over0:float32[256])  # cpu",
        "returns result0:float32[4, 256], input0:float32[4, 256]",
        "workspace: 8 KiB (16 KiB without reuse)",
        "constants: 1 KiB",
        "results:   4 KiB a replay",
    ]


def test_arguments_are_shown_unless_at_their_defaults():
    def fn(x, rows):
        opdock.randn(3)
        return opdock.gelu(x, approximate="tanh"), x.sum((0, 1), keepdim=True), opdock.cat([x, x]), x.max(1), rows @ x

    plan = opdock.capture(fn, numbers(2, 3), opdock.eye(2).to_sparse_csr(), fuse=False)
    x, rows = "input0:float32[2, 3]", "sparse_csr[2, 2](input1:int64[3], input2:int64[2], input3:float32[2])"
    assert steps_of(plan) == [
        "skip_draw()",
        f"result0:float32[2, 3] = gelu({x}, approximate=tanh)  # cpu",
        f"result1:float32[1, 1] = sum({x}, dim=[0, 1], keepdim=True)  # cpu",
        f"result2:float32[4, 3] = cat([{x}, {x}])  # cpu",
        f"result3:float32[2], result4:int64[2] = max({x}, dim=1)  # cpu",
        f"result5:float32[2, 3] = matmul({rows}, {x})  # cpu",
    ]


@pytest.mark.parametrize("device", ["npu"], indirect=True)
def test_devices_and_fallbacks_are_shown(device):
    plan = opdock.capture(lambda x: x.to(device).exp().erfinv(), numbers(2))
    assert steps_of(plan) == [
        "t0:float32[2]@npu:0 = copy(input0:float32[2])",
        "t1:float32[2]@npu:0 = exp(t0:float32[2]@npu:0)  # npu",
        "result0:float32[2]@npu:0 = erfinv(t1:float32[2]@npu:0)  # falls back to the CPU",
    ]


def test_an_op_that_reads_values_is_shown_as_the_host_called_it():
    plan = opdock.capture(lambda counts: counts.repeat_interleave(counts, output_size=2), opdock.arange(2))
    assert steps_of(plan) == [
        "result0:int64[2] = repeat_interleave(input0:int64[2], input0:int64[2], output_size=2)"
        "  # called whole at each replay, since it reads values"
    ]


def test_a_plan_of_nothing():
    plan = opdock.capture(lambda: None)
    assert lines_of(plan)[0].startswith("Plan of 0 steps")
    assert steps_of(plan) == drawing_of(plan) == []


def test_the_drawing_follows_the_tensors(plan):
    whole, half, row = "float32[4, 256]", "float32[128]", "float32[256]"
    assert drawing_of(plan) == [
        ("input0", "add(alpha=3)", whole, False),
        ("constant0", "add(alpha=3)", row, False),
        ("add(alpha=3)", "cumsum(dim=1)", whole, False),
        ("cumsum(dim=1)", "cumsum(dim=0)", whole, False),
        ("cumsum(dim=0)", "cumprod(dim=1)", whole, False),
        ("input1", "add", half, False),
        ("cumprod(dim=1)", "add", half, False),
        ("input1", "add", half, True),
        ("cumprod(dim=1)", "mul", whole, False),
        ("closed_over0", "mul", row, False),
        ("mul", "returned 0", whole, False),
        ("input0", "returned 1", whole, False),
    ]


@pytest.mark.skipif(shutil.which("dot") is None, reason="needs Graphviz")
def test_graphviz_reads_the_drawing(plan):
    ended = subprocess.run(["dot", "-Tjson"], input=plan.to_graphviz(), capture_output=True, text=True, check=True)
    assert ended.stderr == ""
    assert len(json.loads(ended.stdout)["edges"]) == len(drawing_of(plan))


def test_the_example_fuser_claims_its_pattern_and_no_other():
    program = """
        import sys, opdock
        opdock.discover_plugins(sys.argv[1])
        a, b = opdock.arange(8.0), opdock.ones(8)

        def claims(fn):
            plan = opdock.capture(fn, a, b)
            assert plan(b * 3, a).tolist() == fn(b * 3, a).tolist()
            return str(plan).count("# 'squared distance' of the plugin 'distance', for sub, square, sum")

        assert claims(lambda a, b: (a - b).square().sum()) == 1
        assert claims(lambda a, b: (a - b).square_().sum() + (b[2:] - a[:6]).square().sum()) == 2
        assert claims(lambda a, b: (a - b)[:4].square().sum()) == 0
        assert claims(lambda a, b: (a - b[0]).square().sum()) == 0
        assert claims(lambda a, b: (a - b).square().reshape(2, 4).sum(0)) == 0
        assert claims(lambda a, b: (c := a - b).square().sum() * c) == 0
    """
    run_alone(program, BUILD / "examples" / "libopdock_distance.so")
