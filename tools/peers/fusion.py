"""Runs a QDQ file in a peer, and prints as JSON which kernels the peer made of it."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from images import Tensor
from runtimes import compile_openvino

ORT_FLOAT_LAYERS = {
    "Conv",
    "FusedConv",
    "NhwcFusedConv",
    "Gemm",
    "FusedGemm",
    "MatMul",
    "FusedMatMul",
}
ORT_INT8_LAYERS = {"QLinearConv", "QGemm", "QLinearMatMul", "MatMulIntegerToFloat"}
OPENVINO_LAYERS = {"Convolution", "GroupConvolution", "Deconvolution", "FullyConnected"}


def with_onnxruntime(model: Path, data: Tensor) -> tuple[Tensor, Counter[str]]:
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = f"{folder}/optimized.onnx"
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        nodes = onnx.load(options.optimized_model_filepath).graph.node
    kernels = Counter(node.op_type for node in nodes)
    kernels["int8 layers"] = sum(kernels[name] for name in ORT_INT8_LAYERS)
    kernels["float layers"] = sum(kernels[name] for name in ORT_FLOAT_LAYERS)
    return session.run(None, {session.get_inputs()[0].name: data})[0], kernels


def with_openvino(model: Path, data: Tensor) -> tuple[Tensor, Counter[str]]:
    compiled = compile_openvino(model, 1, data.shape)
    kernels = Counter({"int8 layers": 0, "float layers": 0})
    for node in compiled.get_runtime_model().get_ordered_ops():
        kind = node.get_rt_info()["layerType"].astype(str)
        precision = node.get_rt_info()["runtimePrecision"].astype(str)
        kernels[f"{kind} {precision}"] += 1
        if kind in OPENVINO_LAYERS:
            kernels["int8 layers" if precision in {"u8", "i8"} else "float layers"] += 1
    return compiled(data)[0], kernels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["onnxruntime", "openvino"])
    parser.add_argument("model", type=Path)
    parser.add_argument("input", type=Path, help="a .npy file")
    parser.add_argument("output", type=Path, help="where to write the first output, as .npy")
    args = parser.parse_args()
    run = with_onnxruntime if args.peer == "onnxruntime" else with_openvino
    result, kernels = run(args.model, np.load(args.input))
    np.save(args.output, result)
    print(json.dumps(kernels))


if __name__ == "__main__":
    main()
