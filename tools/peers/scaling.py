"""Times quantc's passes on a chain of copies of a classifier."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import onnx
from onnx import compose, helper


def chain(model: onnx.ModelProto, copies: int) -> onnx.ModelProto:
    """Each copy reads the image times the mean of the scores before it: a deeper graph."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph = result.graph
    image, scores = graph.input[0].name, graph.output[0].name
    for index in range(1, copies):
        copy = compose.add_prefix_graph(model.graph, f"copy{index}/")
        mean = f"copy{index}/mean"
        graph.node.append(helper.make_node("ReduceMean", [scores], [mean]))
        graph.node.append(helper.make_node("Mul", [image, mean], [copy.input[0].name]))
        graph.node.extend(copy.node)
        graph.initializer.extend(copy.initializer)
        scores = copy.output[0].name
    graph.output[0].name = scores
    return result


def seconds_for(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run(["quantc", *map(str, arguments), "-q"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = onnx.load(parser.parse_args().model)
    print("| copies | nodes | quantize s | generate code s | ms per node |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        source, quantized = Path(folder) / "float.onnx", Path(folder) / "int8.onnx"
        for copies in (1, 3, 10):
            large = chain(model, copies)
            onnx.save(large, source)
            # global-scale runs no data, which leaves the passes alone to be timed.
            first = seconds_for("quantize", source, "--calib-method=global-scale", "-o", quantized)
            second = seconds_for("inspect", quantized, "--after", "codegen")
            nodes = len(large.graph.node)
            per_node = 1e3 * (first + second) / nodes
            print(f"| {copies} | {nodes} | {first:.1f} | {second:.1f} | {per_node:.1f} |")


if __name__ == "__main__":
    main()
