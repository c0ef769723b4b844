"""Checks each NAME.onnx of a folder, and runs it in a peer on NAME.input.npy.

The last output goes to NAME.output.npy. It prints a line for each file that fails.
"""

import argparse
import multiprocessing
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from images import Tensor
from runtimes import compile_openvino


def last_output(model: Path, peer: str, data: Tensor) -> Tensor:
    onnx.checker.check_model(model, full_check=True)
    if peer == "openvino":
        return np.asarray(compile_openvino(model, 1, data.shape)(data).to_tuple()[-1])
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options)
    feed = {session.get_inputs()[0].name: data}
    result = session.run(None, feed)[-1]
    if peer != "onnxruntime":
        # Its fused kernels may saturate on weights that were made for another runtime.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        result = onnxruntime.InferenceSession(model, options).run(None, feed)[-1]
    return np.asarray(result)


def run_file(model: Path, peer: str) -> None:
    result = last_output(model, peer, np.load(model.with_suffix(".input.npy")))
    np.save(model.with_suffix(".output.npy"), np.ascontiguousarray(result))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="openvino; any other runtime's files go to ONNX Runtime")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    for model in sorted(args.folder.glob("*.onnx")):
        # A process of its own, since a peer may crash.
        child = multiprocessing.get_context("fork").Process(
            target=run_file, args=(model, args.peer)
        )
        child.start()
        child.join()
        if child.exitcode != 0:
            print(model.name, "ended with status", child.exitcode, flush=True)


if __name__ == "__main__":
    main()
