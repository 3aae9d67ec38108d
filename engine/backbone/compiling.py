"""Turning the PyTorch backbone into ONNX with 8-bit weights."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.backbone.embedder import COVARIANCE_CHANNELS
from fieldmark.engine.backbone.pytorch import Backbone, CovariancePooling
from fieldmark.engine.backbone.rotated import RotatedBackbone

RUNTIME = "com.microsoft"
# Which of the 256 levels stands for zero after a GELU, which goes no lower than GELU_FLOOR.
ZERO = 16
GELU_FLOOR = -0.171


def compile_backbone(name: str, weights: Path | None) -> tuple[bytes, bytes]:
    """The backbone and its covariance pooling, each for one image."""
    backbone = Backbone(name, weights)
    pixels = torch.zeros(1, backbone.side, backbone.side, 3, dtype=torch.uint8)
    tokens = backbone(pixels).tokens
    projection = torch.zeros(tokens.shape[2], COVARIANCE_CHANNELS)
    network = exported(RotatedBackbone(backbone), {"pixels": pixels})
    _quantise(network)
    helper.set_model_props(network, {"turns": str(backbone.turns)})
    pooling = exported(CovariancePooling().eval(), {"tokens": tokens, "projection": projection})
    return network.SerializeToString(), pooling.SerializeToString()


def exported(
    module: torch.nn.Module, inputs: dict[str, torch.Tensor], **options: Any
) -> onnx.ModelProto:
    for library in ("torch.onnx", "onnx_ir", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        arguments = tuple(inputs.values())
        program = torch.onnx.export(
            module, arguments, input_names=list(inputs), verbose=False, **options
        )
    assert program
    return program.model_proto


def _quantise(model: onnx.ModelProto) -> None:
    """Linear layers get 8-bit weights, and round their input to 8 bits as they run.

    Those of the class token in the last block are MatMul, not Gemm, and so stay exact.
    """
    graph, nodes = model.graph, []
    constants = {constant.name: constant for constant in graph.initializer}
    for node in graph.node:
        if node.op_type != "Gemm" or len(node.input) < 3 or node.input[1] not in constants:
            nodes.append(node)
            continue
        (values, name, bias), (output,) = node.input, node.output
        whole, scales = _in_eight_bits(numpy_helper.to_array(constants[name]).T)
        weights = [
            _constant(graph, f"{name}.whole", whole),
            _constant(graph, f"{name}.scales", scales),
        ]
        if len(whole) <= len(scales):
            inputs = [values, *weights, "", bias]
            nodes.append(
                helper.make_node("DynamicQuantizeMatMul", inputs, [output], domain=RUNTIME)
            )
        else:
            nodes += _token_by_token(graph, values, weights, bias, output)
    used = {name for node in nodes for name in node.input}
    kept = [constant for constant in graph.initializer if constant.name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid(RUNTIME, 1))


def _token_by_token(
    graph: onnx.GraphProto, values: str, weights: list[str], bias: str, output: str
) -> list[onnx.NodeProto]:
    """The layer after a GELU. Each token gets its own scale, since a few are far larger."""
    nodes: list[onnx.NodeProto] = []

    def add(operator: str, *inputs: Any, **attributes: Any) -> str:
        name = f"{output}.{len(nodes)}"
        names = [
            given if isinstance(given, str) else _constant(graph, f"{name}.{place}", given)
            for place, given in enumerate(inputs)
        ]
        nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    across = np.array([1])
    above = add("Div", add("ReduceMax", values, across, keepdims=0), np.float32(255 - ZERO))
    scales = add("Max", above, np.float32(GELU_FLOOR / -ZERO))
    zeros = add("Expand", np.uint8(ZERO), add("Shape", scales))
    whole = add("QuantizeLinear", values, scales, zeros, axis=0)
    product = add(
        "MatMulIntegerToFloat",
        whole,
        weights[0],
        np.float32(1),
        weights[1],
        np.uint8(ZERO),
        domain=RUNTIME,
    )
    scaled = add("Mul", product, add("Unsqueeze", scales, across))
    return [*nodes, helper.make_node("Add", [scaled, bias], [output])]


def _constant(graph: onnx.GraphProto, name: str, values: Any) -> str:
    graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    return name


def _in_eight_bits(weights: Floats) -> tuple[Ints, Floats]:
    """[inputs, outputs] as whole numbers, and a scale for each output.

    AVX2 adds neighbouring products in 16 bits, so no two neighbours may sum to more than 128.
    That is about twice as fine as the usual remedy of 7 bits for each.
    """
    largest = np.abs(np.vstack([weights, weights[0::2] + weights[1::2]])).max(axis=0)
    scales = np.maximum(largest / 127, 1e-12).astype(np.float32)
    return (weights / scales).round().astype(np.int8), scales
