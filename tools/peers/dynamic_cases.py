"""Files from ONNX Runtime's dynamic quantization, which finds activation ranges as it runs."""

import tempfile
from pathlib import Path

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import nn

from case_folder import GRANULARITIES, Case, write_case
from module_cases import IMAGE, seeded_module, seeded_samples
from onnx_producers import run_without_saturation
from torch_producer import export_fixed

LINEAR = nn.Linear(16, 32)
# Name -> the layer, its input's shape, the weights' type, and the granularities.
LAYERS = {
    "linear_2d": (LINEAR, (5, 16), QuantType.QInt8, GRANULARITIES),
    "linear_3d": (LINEAR, (3, 5, 16), QuantType.QInt8, GRANULARITIES),
    "linear_uint8": (LINEAR, (5, 16), QuantType.QUInt8, ["per_tensor"]),
    "conv": (nn.Conv2d(7, 13, 3, padding=1), IMAGE, QuantType.QUInt8, ["per_tensor"]),
}


def dynamic_case(
    layer: nn.Module, shape: tuple[int, ...], weight_type: QuantType, per_channel: bool
) -> Case:
    samples = seeded_samples(shape)
    source = export_fixed(seeded_module(layer, samples), samples[0])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "dynamic.onnx"
        quantize_dynamic(source, path, per_channel=per_channel, weight_type=weight_type)
        model = onnx.load(path)
    return Case(model, samples[0], run_without_saturation(model, samples[0], integer_ops=True))


def write_dynamic_cases(group: Path) -> None:
    for what, (layer, shape, weight_type, granularities) in LAYERS.items():
        for granularity in granularities:
            folder = group / f"ort_dynamic-{granularity}-{what}"
            if not folder.exists():
                case = dynamic_case(layer, shape, weight_type, granularity == "per_channel")
                write_case(case, folder)
