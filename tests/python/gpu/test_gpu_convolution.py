"""What the generated cases of the convolutions do not reach on a GPU: whole tiles, and the vendor's library."""

import pytest
import torch
from convolving import assert_within_bound, operands_of, ours


@pytest.mark.parametrize(
    ("name", "layout", "dtype"),
    [
        ("small-image", "contiguous", torch.float32),
        ("strided-stem", "channels-last", torch.bfloat16),
        ("long-row", "both-channels-last", torch.float64),
        ("volume", "channels-last", torch.float16),
        ("transposed", "channels-last", torch.float32),
        ("transposed-with-output-padding", "contiguous", torch.bfloat16),
        ("long-filter", "contiguous", torch.float32),
    ],
    ids=str,
)
def test_a_layer_is_within_the_bound(gpu, name, layout, dtype):
    operands, options = operands_of(name, layout, dtype)
    assert_within_bound(ours(operands, options, gpu), operands, options)


def test_an_infinite_weight_reaches_only_its_own_results(device):
    operands = torch.ones(1, 8, 3), torch.ones(8, 8, 3), torch.zeros(8)
    operands[1][0, 0, 0] = torch.inf
    result = ours(operands, {"transposed": True}, device)
    assert result[0, 0].tolist() == [torch.inf, torch.inf, torch.inf, 16, 8]
