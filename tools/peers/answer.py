"""Checks a file with ONNX's full checker and saves ONNX Runtime's answer for one image."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from images import load_image, read_preprocess


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "image", "output"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    onnx.checker.check_model(args.model, full_check=True)
    options = onnxruntime.SessionOptions()
    # Its fused int8 kernels saturate on AVX2; unfused, it computes what the file says.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(args.model, options, providers=["CPUExecutionProvider"])
    image = load_image(args.image, read_preprocess(args.model))
    np.save(args.output, session.run(None, {session.get_inputs()[0].name: image})[0])


if __name__ == "__main__":
    main()
