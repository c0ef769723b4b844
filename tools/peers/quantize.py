"""Quantizes a model with one peer. It is a program of its own so that its cost can be measured."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import onnx

from feeds import Feed, draw_feeds


def has_attention(model: Path) -> bool:
    """Attention needs a Softmax in every block; a convolutional model has at most one or two."""
    operators = [node.op_type for node in onnx.load(model).graph.node]
    return operators.count("Softmax") > 2 or "Attention" in operators


def with_onnxruntime(model: Path, feeds: Iterator[Feed], output: Path, method: str) -> None:
    from onnxruntime import quantization

    class Reader:
        def get_next(self) -> Feed | None:
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder) / "prepared.onnx"
        try:
            quantization.quant_pre_process(model, prepared)
        except Exception:
            # Its symbolic shape inference fails on many exports, in many ways.
            quantization.quant_pre_process(model, prepared, skip_symbolic_shape=True)
        if method == "dynamic":
            quantization.quantize_dynamic(
                prepared, output, ["MatMul", "Gemm"], extra_options={"DefaultTensorType": 1}
            )
            return
        quantization.quantize_static(
            prepared,
            output,
            Reader(),
            quant_format=quantization.QuantFormat.QDQ,
            op_types_to_quantize=["MatMul", "Gemm", "Conv"] if has_attention(model) else None,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            calibrate_method=quantization.CalibrationMethod[method],
        )


def with_nncf(model: Path, feeds: Iterator[Feed], output: Path, *, careful: bool) -> None:
    """`careful` asks for asymmetric activations, and weights that saturate in no layer."""
    import nncf
    import openvino

    samples = list(feeds)
    source = openvino.Core().read_model(model)
    source.reshape({name: list(tensor.shape) for name, tensor in samples[0].items()})
    quantized = nncf.quantize(
        source,
        nncf.Dataset(samples),
        subset_size=len(samples),
        model_type=nncf.ModelType.TRANSFORMER if has_attention(model) else None,
        preset=nncf.QuantizationPreset.MIXED if careful else None,
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE if careful else None
        ),
    )
    openvino.save_model(quantized, output, compress_to_fp16=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["MinMax", "Entropy", "dynamic", "nncf", "nncf-careful"])
    parser.add_argument("model", type=Path)
    parser.add_argument("calib", type=Path)
    parser.add_argument("samples", type=int)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    feeds = draw_feeds(args.model, args.calib, args.samples)
    if args.peer.startswith("nncf"):
        with_nncf(args.model, feeds, args.output, careful=args.peer == "nncf-careful")
    else:
        with_onnxruntime(args.model, feeds, args.output, args.peer)


if __name__ == "__main__":
    main()
