"""The models in ONNX Runtime, with all its optimisations."""

import io
import warnings
from collections.abc import Callable
from typing import Any
from unittest import mock

import onnxruntime
import torch
from torch import Tensor

from modelbench import networks


class Traced(torch.nn.Module):
    def __init__(self, function: Callable[[Tensor], Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, given: Tensor) -> Any:
        return self.function(given)


def export(function: Callable[[Tensor], Any], example: Tensor) -> bytes:
    """A graph with fixed shapes, in which the weights are constants."""
    # The exporter needs the onnx package, which conflicts with PyTorch's protobuf, only to add onnxscript functions.
    last_step = "torch.onnx._internal.torchscript_exporter.onnx_proto_utils._add_onnxscript_fn"
    file: Any = io.BytesIO()
    with mock.patch(last_step, lambda model, _: model), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(Traced(function), (example,), file, input_names=["input"], opset_version=20, dynamo=False)
    return bytes(file.getvalue())


def start_session(graph: bytes, given: Tensor) -> Callable[[], Any]:
    """A function that runs the graph on `given`, with as many threads as PyTorch has."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    inputs = {"input": given.numpy()}
    return lambda: session.run(None, inputs)


def own_op(name: str, inputs: list[Tensor], shapes: list[list[int]], **attributes: int) -> Any:
    """Puts an op of ONNX Runtime's own into the exported graph. The trace sees only its results' shapes."""

    class Op(torch.autograd.Function):
        @staticmethod
        def forward(*_: Any) -> tuple[Tensor, ...]:
            return tuple(torch.zeros(shape) for shape in shapes)

        @staticmethod
        def symbolic(graph: Any, *values: Any) -> Any:
            results = graph.op(f"com.microsoft::{name}", *values, outputs=len(shapes), **attributes)
            for result, shape in zip(results if len(shapes) > 1 else [results], shapes, strict=True):
                result.setType(values[0].type().with_sizes(shape))
            return results

    return Op.apply(*inputs)  # type: ignore[no-untyped-call]


class FusedGpt2(networks.Gpt2):
    """With the Attention and FastGelu ops that ONNX Runtime's offline optimiser for transformers puts in."""

    def attend(self, x: Tensor, layer: int, remember: networks.Remember) -> Any:
        count, heads, width = int(x.shape[0]), self.config["n_head"], self.config["n_embd"]
        inputs = [x[None], *(self.weights[f"h.{layer}.attn.c_attn.{part}"] for part in ("weight", "bias"))]
        shapes = [[1, count, width], [2, 1, heads, count, width // heads]]
        mixed, known = own_op("Attention", inputs, shapes, num_heads_i=heads, unidirectional_i=1)
        remember(layer, known)
        return mixed.squeeze(0)

    def expand(self, x: Tensor, name: str) -> Any:
        product = x @ self.weights[f"{name}.weight"]
        return own_op("FastGelu", [product, self.weights[f"{name}.bias"]], [list(map(int, product.shape))])[0]
