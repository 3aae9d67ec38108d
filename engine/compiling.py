"""Turning the PyTorch backbone into ONNX with 8-bit weights."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.backbone import Backbone, CovariancePooling
from fieldmark.engine.embedder import COVARIANCE_CHANNELS

RUNTIME_OPERATORS = "com.microsoft"


def compile_backbone(name: str, weights: Path | None) -> tuple[bytes, bytes]:
    """The backbone and its covariance pooling, each for one image."""
    backbone = Backbone(name, weights, lean=True)
    pixels = torch.zeros(1, backbone.side, backbone.side, 3, dtype=torch.uint8)
    _, tokens, areas = backbone(pixels)
    projection = torch.zeros(tokens.shape[2], COVARIANCE_CHANNELS)
    network = _exported(backbone, pixels=pixels)
    _quantise(network)
    pooling = _exported(
        CovariancePooling().eval(), tokens=tokens, areas=areas, projection=projection
    )
    return network.SerializeToString(), pooling.SerializeToString()


def _exported(module: torch.nn.Module, **inputs: torch.Tensor) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        arguments = tuple(inputs.values())
        program = torch.onnx.export(module, arguments, input_names=list(inputs), verbose=False)
    assert program
    return program.model_proto


def _quantise(model: onnx.ModelProto) -> None:
    """Linear layers get 8-bit weights, and round their input to 8 bits as they run.

    The last block's are MatMul, not Gemm, and so stay exact. Errors there would cost most.
    """
    constants = {constant.name: constant for constant in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Gemm" and len(node.input) == 3 and node.input[1] in constants:
            values, name, bias = node.input
            whole, scales = _in_eight_bits(numpy_helper.to_array(constants[name]).T)
            constants[name].CopyFrom(numpy_helper.from_array(whole, name))
            model.graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
            inputs = [values, name, f"{name}.scales", "", bias]
            node.CopyFrom(
                helper.make_node(
                    "DynamicQuantizeMatMul", inputs, node.output, domain=RUNTIME_OPERATORS
                )
            )
    model.graph.ClearField("value_info")
    model.opset_import.append(helper.make_opsetid(RUNTIME_OPERATORS, 1))


def _in_eight_bits(weights: Floats) -> tuple[Ints, Floats]:
    """[inputs, outputs] as whole numbers, and a scale for each output.

    AVX2 adds neighbouring products in 16 bits, so no two neighbours may sum to more than 128.
    That is about twice as fine as the usual remedy of 7 bits for each.
    """
    largest = np.abs(np.vstack([weights, weights[0::2] + weights[1::2]])).max(axis=0)
    scales = np.maximum(largest / 127, 1e-12).astype(np.float32)
    return (weights / scales).round().astype(np.int8), scales
