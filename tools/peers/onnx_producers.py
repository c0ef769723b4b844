"""Int8 files from the tools that quantize an ONNX model: ONNX Runtime and NNCF."""

import copy
import tempfile
from pathlib import Path

import nncf
import onnx
import onnxruntime
from nncf.quantization.advanced_parameters import (
    AdvancedQuantizationParameters,
    QuantizationParameters,
)
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from case_folder import Case
from images import Tensor

ONNX_PRODUCERS = ["ort_qdq", "ort_qoperator", "nncf"]


def run_without_saturation(model: onnx.ModelProto, values: Tensor, integer_ops: bool) -> Tensor:
    """On AVX2, ONNX Runtime's uint8 x int8 kernels clip sums of two products to 16 bits."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    levels = onnxruntime.GraphOptimizationLevel
    if integer_ops:
        # This moves the weights to uint8, by a rewrite that only runs at the extended level.
        options.add_session_config_entry("session.x64quantprecision", "1")
        options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED
    else:
        options.graph_optimization_level = levels.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return session.run(None, {"input": values})[0]


def with_onnxruntime(
    model: onnx.ModelProto, samples: list[Tensor], per_channel: bool, integer_ops: bool
) -> onnx.ModelProto:
    feeds = ({"input": sample} for sample in samples)

    class Reader:
        def get_next(self) -> dict[str, Tensor] | None:
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        source, prepared, quantized = (Path(folder) / f"{stage}.onnx" for stage in range(3))
        onnx.save(model, source)
        quantization.quant_pre_process(source, prepared)
        quantization.quantize_static(
            prepared,
            quantized,
            Reader(),
            quant_format=QuantFormat.QOperator if integer_ops else QuantFormat.QDQ,
            per_channel=per_channel,
            # int8 is its default, and uint8 what it advises for QOperator.
            activation_type=QuantType.QUInt8 if integer_ops else QuantType.QInt8,
            # Otherwise a pool or a resize stays float unless a quantized operator feeds it.
            extra_options={"ForceQuantizeNoInputCheck": True},
        )
        return onnx.load(quantized)


def with_nncf(model: onnx.ModelProto, samples: list[Tensor], per_channel: bool) -> onnx.ModelProto:
    settings = AdvancedQuantizationParameters()
    if not per_channel:
        settings.weights_quantization_params = QuantizationParameters(per_channel=False)
        settings.activations_quantization_params = QuantizationParameters(per_channel=False)
    return nncf.quantize(
        copy.deepcopy(model),
        nncf.Dataset([{"input": sample} for sample in samples]),
        subset_size=len(samples),
        # The CPU profile allows only per-channel weights.
        target_device=nncf.TargetDevice.CPU if per_channel else nncf.TargetDevice.ANY,
        advanced_parameters=settings,
    )


def onnx_case(
    producer: str, model: onnx.ModelProto, samples: list[Tensor], per_channel: bool
) -> Case:
    """Calibrates on all the samples and answers for the first."""
    integer_ops = producer == "ort_qoperator"
    if producer == "nncf":
        quantized = with_nncf(model, samples, per_channel)
    else:
        quantized = with_onnxruntime(model, samples, per_channel, integer_ops)
    answer = run_without_saturation(quantized, samples[0], integer_ops)
    return Case(quantized, samples[0], answer)
