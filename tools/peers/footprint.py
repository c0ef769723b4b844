"""Compares memory, start-up time and size with ONNX Runtime's on the float model."""

import argparse
import math
import statistics
import sys
from pathlib import Path

import numpy as np
import onnx

from harness import HERE, print_row, run_quietly
from latency import batch_for, own_library

HEADING = [
    "model",
    "first result, ms",
    "ORT fp32",
    "peak MB",
    "ORT fp32",
    "library MB",
    "int8 weights",
]
TRIES = 5


def int8_weight_bytes(quantized: Path) -> int:
    tensors = onnx.load(quantized).graph.initializer
    return sum(math.prod(t.dims) for t in tensors if t.data_type == onnx.TensorProto.INT8)


def compare(model: Path, work: Path, args: argparse.Namespace) -> None:
    feed = batch_for(model, args)
    library = own_library("quantc", model, work, feed, args)
    np.save(work / "image.npy", next(iter(feed.values())))
    tries: dict[Path, list[list[float]]] = {library: [], model: []}
    for _ in range(TRIES):
        for file, figures in tries.items():
            done = run_quietly([sys.executable, HERE / "first_result.py", file, work / "image.npy"])
            figures.append([float(word) for word in done.output.split()])
    costs = [
        f"{statistics.median(figures[column] for figures in tries[file]):.0f}"
        for column in range(2)
        for file in (library, model)
    ]
    sizes = (library.stat().st_size, int8_weight_bytes(work / f"{args.calib_method}.onnx"))
    print_row(model.stem, *costs, *(f"{size / 1e6:.1f}" for size in sizes))
