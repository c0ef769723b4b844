"""Each tool's top-1, and its agreement with the float model's, on the same tensors."""

import argparse
import json
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import Finished, peer_command, print_row, quantc_command, run_quietly
from images import Tensor, load_image, read_preprocess
from runtimes import QuantcLibrary, Runtime, load_onnxruntime, load_openvino

PEER_METHODS = {
    "ORT": "MinMax",
    "ORT precise": "MinMax",
    "NNCF": "nncf",
    "NNCF careful": "nncf-careful",
}
OWN_FLAGS = {
    "quantc": [],
    "quantc minmax": ["--calib-method", "minmax"],
    "quantc for ORT": ["--for", "onnxruntime"],
    "quantc for OpenVINO": ["--for", "openvino"],
}
TOOLS = [*OWN_FLAGS, *PEER_METHODS]
DEFAULT_TOOLS = ["quantc", "ORT precise", "NNCF", "NNCF careful"]
THREADS = os.cpu_count() or 1


def load_labelled(args: argparse.Namespace, model: Path) -> tuple[list[Tensor], NDArray[np.int64]]:
    preprocess = read_preprocess(model)
    lines = [line.rsplit(maxsplit=1) for line in args.data.read_text().splitlines() if line.strip()]
    lines = lines[: args.limit]
    images = [load_image(args.data.parent / path, preprocess) for path, _ in lines]
    return images, np.array([int(label) for _, label in lines])


def answers(runtime: Runtime, images: list[Tensor]) -> NDArray[np.int64]:
    return np.array([runtime(image).argmax() for image in images])


def prepare(
    tool: str, model: Path, work: Path, shape: tuple[int, ...], args: argparse.Namespace
) -> tuple[Runtime, Finished]:
    file = work / (f"{tool}.xml" if tool.startswith("NNCF") else f"{tool}.onnx")
    if tool in PEER_METHODS:
        done = run_quietly(peer_command(PEER_METHODS[tool], model, file, args))
    else:
        done = run_quietly([*quantc_command(model, file, args), *OWN_FLAGS[tool], "--json"])
    if "ORT" in tool:
        return load_onnxruntime(file, THREADS, precise=tool == "ORT precise"), done
    if "NNCF" in tool or "OpenVINO" in tool:
        return load_openvino(file, THREADS, shape), done
    library = file.with_suffix(".so")
    run_quietly(["quantc", "compile", file, "-o", library, "--target", args.target])
    return QuantcLibrary(library, THREADS), done


def describe_steps(result: str) -> str:
    """The held-back score after each recovery step; those that were dropped are in brackets."""
    summary = json.loads(result)
    steps = [
        ("{} {:.1f}" if step["kept"] else "({} {:.1f})").format(step["name"], step["sqnr_db"])
        for step in summary["recovery"]
    ]
    return ", ".join([*steps, f"{summary['int8_macs_percent']:.1f}% int8"])


def compare(model: Path, work: Path, args: argparse.Namespace) -> None:
    images, labels = load_labelled(args, model)
    exact = answers(load_onnxruntime(model, THREADS), images)
    print_row(model.stem, "float", f"{100 * (exact == labels).mean():.1f}", "", "", "", "")
    for tool in args.tools:
        runtime, done = prepare(tool, model, work, images[0].shape, args)
        own = answers(runtime, images)
        print_row(
            model.stem,
            tool,
            f"{100 * (own == labels).mean():.1f}",
            f"{100 * (own == exact).mean():.1f}",
            f"{done.seconds:.0f}",
            f"{done.peak_gigabytes:.2f}",
            describe_steps(done.output) if tool in OWN_FLAGS else "",
        )
