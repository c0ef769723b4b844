"""Checks a file with ONNX's full checker and saves ONNX Runtime's answer for the given inputs."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument(
        "folder", type=Path, help="holds input_0.npy, input_1.npy, ...; gets output_0.npy, ..."
    )
    args = parser.parse_args()
    onnx.checker.check_model(args.model, full_check=True)
    options = onnxruntime.SessionOptions()
    # Its fused int8 kernels saturate on AVX2; unfused, it computes what the file says.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(args.model, options, providers=["CPUExecutionProvider"])
    inputs = {}
    for index, value in enumerate(session.get_inputs()):
        path = args.folder / f"input_{index}.npy"
        if not path.is_file():
            parser.error(f"{path} is missing; the model needs it for its input {value.name!r}")
        inputs[value.name] = np.load(path)
    for index, output in enumerate(session.run(None, inputs)):
        partial = args.folder / f".output_{index}.partial.npy"
        np.save(partial, np.asarray(output, order="C"))
        partial.replace(args.folder / f"output_{index}.npy")


if __name__ == "__main__":
    main()
