"""Compares a library whose axes are open with libraries that are fixed to one shape."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from harness import marked_name, print_row, quantc_command, run_quietly
from runtimes import QuantcLibrary

HEADING = ["model", "shape", "ms", "time", "same bits", "reshape, µs", "size", "compile time"]

Shape = list[int]
# Beside the usual one, by the names of a model's open axes.
SHAPES: dict[tuple[str, ...], list[Shape]] = {
    ("batch",): [[2], [32]],
    ("batch", "sequence"): [[1, 8], [1, 512], [32, 32]],
    ("batch", "length"): [[1, 8000], [2, 80000]],
    ("batch", "height", "width"): [[1, 224, 224], [2, 320, 512], [1, 800, 1344]],
}
RESHAPES = 21
SECONDS = 4


def compile_cold(quantized: Path, library: Path, flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        command = ["quantc", "compile", quantized, "-o", library, *flags]
        return run_quietly(["env", f"QUANTC_CACHE_DIR={cache}", *command]).seconds


def draw_inputs(ports: list[dict[str, Any]], shape: Shape) -> list[Any]:
    """Token ids, masks and types may all be 0 or 1."""
    random = np.random.default_rng(0)
    is_float = ports[0]["dtype"].startswith("float")
    values = random.standard_normal(shape) if is_float else random.random(shape) < 0.9
    return [values.astype(port["dtype"]) for port in ports]


def time_ratio(one: QuantcLibrary, other: QuantcLibrary, inputs: list[Any]) -> tuple[float, float]:
    """The median time of the first in seconds, and the median ratio to the second's, run by run."""
    pairs: list[tuple[float, float]] = []
    while len(pairs) < 9 or sum(map(sum, pairs)) < SECONDS:
        times = []
        for library in one, other:
            time.sleep(0.002)  # until the other's threads sleep
            if not pairs or pairs[0][0] < 0.05:
                library.run(inputs)  # to bring its weights back into the cache
            start = time.perf_counter()
            library.run(inputs)
            times.append(time.perf_counter() - start)
        pairs.append((times[0], times[1]))
    return statistics.median(a for a, _ in pairs), statistics.median(a / b for a, b in pairs)


def time_reshape(library: QuantcLibrary, before: Shape, after: Shape) -> float:
    times = []
    for _ in range(RESHAPES):
        library.reshape(before)
        times.append(library.reshape(after))
    return statistics.median(times)


def compare(model: Path, work: Path, args: argparse.Namespace) -> None:
    quantized = work / f"{args.calib_method}.onnx"
    if not quantized.exists():
        run_quietly([*quantc_command(model, quantized, args), "--calib-method", args.calib_method])
    target = ["--target", args.target]
    file = work / "open" / "libopen.so"
    seconds = compile_cold(quantized, file, target)
    library = QuantcLibrary(file, args.threads[-1])
    ports = library.inputs
    usual, names = ports[0]["shape"], ports[0]["dims"]
    shapes = [usual]
    for sizes in SHAPES[tuple(filter(None, names))]:
        rest = iter(sizes)
        shapes.append(
            [next(rest) if name else size for name, size in zip(names, usual, strict=True)]
        )

    for index, shape in enumerate(shapes):
        text = "x".join(map(str, shape))
        fixed_file = work / text / "libfixed.so"
        flags = [f"--shape={port['name']}={text}" for port in ports]
        fixed_seconds = compile_cold(quantized, fixed_file, [*target, *flags])
        fixed = QuantcLibrary(fixed_file, args.threads[-1])
        reshape = time_reshape(library, shapes[index - 1], shape)
        inputs = draw_inputs(ports, shape)
        is_same = all(map(np.array_equal, library.run(inputs), fixed.run(inputs)))
        own, ratio = time_ratio(library, fixed, inputs)
        costs = [file.stat().st_size / fixed_file.stat().st_size, seconds / fixed_seconds]
        print_row(
            marked_name(model) if index == 0 else "",
            text,
            f"{1e3 * own:.2f}",
            f"{ratio:.2f}x",
            "yes" if is_same else "NO",
            f"{1e6 * reshape:.0f}",
            *(f"{cost:.2f}x" if index == 0 else "" for cost in costs),
        )
