"""What the generated cases of attention and the norm layers do not reach, on the CPU and the simulator."""

import math

import pytest
import torch
from torch.nn import functional

import opdock
from opcases import layers


def random(*shape, dtype=torch.float32, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed + math.prod(shape))).to(dtype)


def on(device, *tensors):
    return [each if each is None else opdock.from_dlpack(each).to(device) for each in tensors]


def fetched(tensor):
    return torch.from_dlpack(tensor.to("cpu"))


def assert_close(ours, expected):
    ours = fetched(ours)
    tolerance = {torch.float64: 1e-12, torch.float32: 1e-5}.get(ours.dtype, 1e-2)
    torch.testing.assert_close(ours.double(), expected.double(), rtol=tolerance, atol=tolerance)


def mask_of(kind, queries, keys):
    """Each hides whole blocks of keys, or whole rows."""
    positions = torch.arange(keys)
    if kind == "padding":
        return (positions >= keys // 2) & (positions < keys - 3)
    window = (positions - torch.arange(queries)[:, None] * keys // queries).abs() < 20
    window[0] = False
    return {"window": window, "additive": random(queries, keys).masked_fill(~window, -math.inf)}.get(kind)


@pytest.mark.parametrize("kind", ["none", "causal", "padding", "window", "additive"])
@pytest.mark.parametrize(
    ("queries", "keys", "depth", "width", "dtype"),
    [
        (1, 530, 24, 70, torch.float32),
        (1, 300, 16, 270, torch.bfloat16),
        (3, 530, 9, 5, torch.float64),
        (70, 210, 20, 136, torch.float32),
        (270, 100, 8, 8, torch.float16),
    ],
)
def test_attention_over_several_blocks_of_a_cache(device, kind, queries, keys, depth, width, dtype):
    query = random(queries, 2, depth, dtype=dtype).transpose(0, 1)
    key, value = random(1, keys + 9, depth, dtype=dtype, seed=1), random(1, keys + 9, width, dtype=dtype, seed=2)
    mask = mask_of(kind, queries, keys)
    operands = on(device, query, key, value, mask)
    operands[1:3] = [each[:, :keys] for each in operands[1:3]]
    ours = opdock.scaled_dot_product_attention(*operands, is_causal=kind == "causal", enable_gqa=True)
    wide = query.double(), key[:, :keys].double(), value[:, :keys].double()
    assert_close(ours, layers.attention(*wide, mask, 0, kind == "causal", None, True))


@pytest.mark.parametrize("queries", [2, 20])
def test_a_mask_of_the_lowest_float_hides_no_whole_row(device, queries):
    query, key, value = random(queries, 4), random(7, 4), random(7, 3)
    mask = torch.full([queries, 7], torch.finfo(torch.float32).min)
    ours = opdock.scaled_dot_product_attention(*on(device, query, key, value, mask))
    assert_close(ours, value.mean(0).expand(queries, 3))


def test_attention_drops_its_weights_as_dropout_does(device):
    query, key, value = random(2, 9, 4), random(2, 7, 4), random(2, 7, 3)
    weights = torch.softmax(query @ key.mT / 2, -1)
    kept = fetched(opdock.dropout(*on(device, weights), 0.4, generator=(3, 5)))
    assert 0 < kept.count_nonzero() < kept.numel()
    ours = opdock.scaled_dot_product_attention(*on(device, query, key, value), dropout_p=0.4, generator=(3, 5))
    assert_close(ours, kept @ value)


@pytest.mark.parametrize("queries", [1, 9])
def test_equal_weights_on_many_keys_keep_their_precision(device, queries):
    query, key, value = on(device, torch.zeros(queries, 1), torch.zeros(4096, 1), torch.full((4096, 1), 1.1))
    assert_close(opdock.attention(query, key, value), torch.full((queries, 1), 1.1))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_training_moves_the_running_statistics(device, dtype):
    tensor, statistics = random(4, 3, 5, dtype=dtype), random(3, 2, dtype=dtype).abs()
    ours, running = on(device, tensor, statistics.clone())
    result = opdock.batch_norm(ours, running[:, 0], running[:, 1], training=True, momentum=0.25)
    mean, variance = statistics.double().T.contiguous()
    assert_close(result, functional.batch_norm(tensor.double(), mean, variance, training=True, momentum=0.25))
    assert_close(running, torch.stack([mean, variance], 1))


def test_an_outlier_costs_the_mean_no_precision(device):
    tensor = random(8, 2, 4096)
    tensor[0, :, 0] = 1e5
    ours, mean, variance = on(device, tensor, torch.zeros(2), torch.ones(2))
    opdock.batch_norm(ours, mean, variance, training=True, momentum=1.0)
    assert_close(mean, tensor.double().mean((0, 2)))


def test_a_refused_or_empty_batch_leaves_the_running_statistics(device):
    tensor, mean, variance = on(device, random(4, 3), torch.zeros(3), torch.ones(3))
    with pytest.raises(ValueError, match=r"batch_norm: .*'running_var'.* broadcast"):
        opdock.batch_norm(tensor, mean, variance[:1].broadcast_to([3]), training=True)
    with pytest.raises(TypeError, match=r"batch_norm: .*'running_var'.* floating"):
        opdock.batch_norm(tensor, mean, variance.to(opdock.int32), training=True)
    with pytest.raises(ValueError, match=r"batch_norm: .*'out'"):
        opdock.batch_norm(tensor, mean, variance, training=True, out=tensor[:2])
    opdock.batch_norm(tensor[:0], mean, variance, training=True)
    assert (mean.tolist(), variance.tolist()) == ([0] * 3, [1] * 3)


def test_rows_too_long_for_one_pass(device):
    tensor, weight = random(2, 34_000), random(34_000)
    ours, our_weight = on(device, tensor, weight)
    assert_close(opdock.rms_norm(ours, [34_000], our_weight), functional.rms_norm(tensor, [34_000], weight))
    assert_close(opdock.group_norm(ours, 1, our_weight), functional.group_norm(tensor.double(), 1, weight.double()))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: opdock.scaled_dot_product_attention(*[x.reshape(-1, 16)[:700]] * 3, is_causal=True),
        lambda x: opdock.scaled_dot_product_attention(x[:, :, :1], x, x),
        lambda x: opdock.group_norm(x.permute(0, 3, 1, 2), 4),
        lambda x: opdock.batch_norm(x, None, None, training=True),
    ],
)
def test_the_cpu_gives_the_same_bits_at_any_thread_count(call):
    tensor, threads, results = opdock.from_dlpack(random(3, 5, 300, 48)), opdock.get_num_threads(), []
    try:
        for count in (1, 2, 7):
            opdock.set_num_threads(count)
            results.append(fetched(call(tensor)))
    finally:
        opdock.set_num_threads(threads)
    assert all(torch.equal(each, results[0]) for each in results)
