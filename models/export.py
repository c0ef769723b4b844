"""Writes a trained model as an ONNX file that carries its `quantc.preprocess` metadata."""

import argparse
import json
import math
import os
from pathlib import Path
from typing import Any

import onnx
import timm
import torch

# Name on our command line -> timm model on the Hugging Face hub.
TIMM_MODELS = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
}


def timm_preprocess(config: dict[str, Any]) -> dict[str, Any]:
    """The evaluation transform that timm publishes with the weights."""
    _, height, width = config["input_size"]
    return {
        "version": 1,
        "fit": "crop",
        "resize": math.floor(height / config["crop_pct"]),
        "interpolation": config["interpolation"],
        "crop": [height, width],
        "channel_order": "rgb",
        "scale": 1 / 255,
        "mean": list(config["mean"]),
        "std": list(config["std"]),
        "layout": "nchw",
    }


def write_onnx(
    model: torch.nn.Module,
    example: torch.Tensor,
    preprocess: dict[str, Any],
    path: Path,
    keep_batchnorm: bool,
) -> None:
    """Exports with an open batch. `path` appears only once the file is whole and checked."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        torch.onnx.export(
            model.eval(),
            (example,),
            str(partial),
            input_names=["input"],
            output_names=["logits"],
            dynamic_axes={"input": {0: "batch"}, "logits": {0: "batch"}},
            opset_version=17,
            # This exporter merges BatchNorm into the convolutions as part of constant folding.
            do_constant_folding=not keep_batchnorm,
            dynamo=False,
        )
        exported = onnx.load(partial)
        onnx.helper.set_model_props(exported, {"quantc.preprocess": json.dumps(preprocess)})
        onnx.checker.check_model(exported)
        partial.write_bytes(exported.SerializeToString())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=sorted(TIMM_MODELS))
    parser.add_argument("-o", "--output", type=Path, help="default: NAME.onnx")
    parser.add_argument(
        "--keep-batchnorm", action="store_true", help="leave BatchNormalization nodes unfolded"
    )
    args = parser.parse_args()

    model = timm.create_model(TIMM_MODELS[args.name], pretrained=True)
    config = timm.data.resolve_model_data_config(model)
    path = args.output or Path(f"{args.name}.onnx")
    example = torch.zeros(1, *config["input_size"])
    write_onnx(model, example, timm_preprocess(config), path, args.keep_batchnorm)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
