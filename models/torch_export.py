"""Exports a PyTorch model with either of PyTorch's exporters."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
import torch

from onnx_file import save_model

Axes = dict[int, str]
BATCH = {0: "batch"}


@dataclass
class Network:
    module: torch.nn.Module
    examples: dict[str, torch.Tensor]
    preprocess: dict[str, Any] | None
    random_weights: bool = False
    input_axes: Axes = field(default_factory=BATCH.copy)  # those that stay open, in every input
    outputs: dict[str, Axes] = field(default_factory=lambda: {"logits": BATCH})


def with_torchscript(network: Network, keep_batchnorm: bool) -> onnx.ModelProto:
    file = io.BytesIO()
    torch.onnx.export(
        network.module,
        tuple(network.examples.values()),
        file,
        input_names=list(network.examples),
        output_names=list(network.outputs),
        dynamic_axes=dict.fromkeys(network.examples, network.input_axes) | network.outputs,
        opset_version=17,
        # This exporter merges BatchNorm into the convolutions as part of constant folding.
        do_constant_folding=not keep_batchnorm,
        dynamo=False,
    )
    return onnx.load_from_string(file.getvalue())


def with_dynamo(network: Network, keep_batchnorm: bool) -> onnx.ModelProto:
    program = torch.onnx.export(
        network.module,
        # This exporter would take a batch of one for a constant.
        tuple(torch.cat([example, example]) for example in network.examples.values()),
        input_names=list(network.examples),
        output_names=list(network.outputs),
        dynamic_shapes=tuple(network.input_axes for _ in network.examples),
        optimize=not keep_batchnorm,
        dynamo=True,
        verbose=False,
    )
    return program.model_proto


def write_onnx(network: Network, path: Path, exporter: str, keep_batchnorm: bool) -> None:
    network.module.eval()
    export = {"torchscript": with_torchscript, "dynamo": with_dynamo}[exporter]
    save_model(export(network, keep_batchnorm), path, network.preprocess, network.random_weights)
