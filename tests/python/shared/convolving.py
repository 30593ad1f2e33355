"""Convolutions that take the paths of large, deep and oddly laid out calls, and their comparison with PyTorch."""

import torch

import opdock
from opcases.convolutions import convolve

# The shapes of the input and the weight, and the other arguments.
LAYERS = {
    "small-image": ((2, 70, 7, 7), (75, 70, 3, 3), {"padding": 1}),
    "blocks-of-rows": ((2, 40, 30, 29), (18, 40, 3, 3), {"padding": 1}),
    "few-filters-over-a-small-image": ((2, 70, 7, 7), (22, 70, 3, 3), {"padding": 1}),
    "many-channels": (
        (3, 530, 5, 4),
        (32, 265, 3, 2),
        {"groups": 2, "padding": [2, 1], "stride": [2, 1], "dilation": [2, 1]},
    ),
    "blocks-of-windows": ((2, 33, 5, 9, 21), (16, 33, 2, 3, 3), {"same": True}),
    "transposed-by-taps": ((2, 40, 3, 5), (40, 32, 2, 5), {"transposed": True, "stride": [3, 2], "padding": [0, 3]}),
    "strided-stem": ((1, 3, 61, 83), (16, 3, 7, 7), {"stride": 2, "padding": 3}),
    "patches": ((2, 3, 48, 32), (20, 3, 16, 16), {"stride": 16}),
    "pointwise": ((2, 300, 20, 24), (70, 300, 1, 1), {}),
    "many-filters": ((1, 40, 5, 5), (530, 40, 1, 1), {"stride": 2}),
    "long-row": ((1, 7, 5100), (6, 7, 5), {"dilation": 700, "same": True}),
    "long-filter": ((1, 1, 40030), (3, 1, 40000), {}),
    "volume": ((1, 34, 6, 9, 10), (26, 17, 3, 2, 3), {"groups": 2, "padding": [1, 2, 0], "dilation": [1, 2, 1]}),
    "mostly-padding": ((1, 9, 3, 3), (9, 9, 2, 2), {"padding": 40, "stride": [1, 7]}),
    "depthwise": ((2, 77, 13, 15), (77, 1, 5, 3), {"groups": 77, "padding": 2, "stride": [2, 1]}),
    "depthwise-of-large-images": ((1, 17, 70, 90), (17, 1, 3, 3), {"groups": 17, "padding": 1, "stride": 2}),
    "transposed": ((2, 48, 9, 11), (48, 21, 4, 3), {"transposed": True, "stride": 2, "padding": 1}),
    "transposed-with-output-padding": (
        (1, 48, 130),
        (48, 60, 3),
        {"transposed": True, "stride": 2, "output_padding": 1},
    ),
    "transposed-sparsely": (
        (1, 33, 20),
        (33, 9, 3),
        {"transposed": True, "stride": 4, "dilation": 6, "output_padding": 5},
    ),
}
DEFAULTS = {"stride": 1, "padding": 0, "dilation": 1, "groups": 1}


def channels_last(tensor):
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1)


def operands_of(name, layout="contiguous", dtype=torch.float32):
    input_shape, weight_shape, options = LAYERS[name]
    generator = torch.Generator().manual_seed(0)
    filters = weight_shape[1] if options.get("transposed") else weight_shape[0]
    images, weight, bias = (
        torch.randn(each, generator=generator).to(dtype) for each in (input_shape, weight_shape, filters)
    )
    if layout != "contiguous":
        images = channels_last(images)
    return (images, channels_last(weight) if layout == "both-channels-last" else weight, bias), DEFAULTS | options


def ours(operands, options, device="cpu"):
    result = opdock.convolution(*(opdock.from_dlpack(each).to(device) for each in operands), **options)
    return torch.from_dlpack(result.to("cpu"))


def assert_within_bound(result, operands, options):
    exact = convolve(*(each.double() for each in operands), **options)
    terms = convolve(*(each.double().abs() for each in operands), **options)
    eps = torch.finfo(torch.promote_types(result.dtype, torch.float32)).eps
    assert result.shape == exact.shape
    assert ((result - exact).abs() <= 16 * eps * terms + torch.finfo(result.dtype).eps / 2 * exact.abs()).all()
