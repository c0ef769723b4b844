"""Int8 files from PyTorch's eager-mode quantization, answered by PyTorch itself."""

import copy

import onnx
import torch
from torch import nn
from torch.ao import quantization
from torch.nn.utils import parametrize

from case_folder import Case
from images import Tensor
from torch_export import Network, with_torchscript


def export_fixed(
    module: nn.Module, example: Tensor, keep_batchnorm: bool = False
) -> onnx.ModelProto:
    examples = {"input": torch.from_numpy(example)}
    network = Network(module.eval(), examples, None, input_axes={}, outputs={"output": {}})
    return with_torchscript(network, keep_batchnorm)


@torch.no_grad()
def calibrate(module: nn.Module, samples: list[Tensor]) -> None:
    for sample in samples:
        module(torch.from_numpy(sample))


@torch.no_grad()
def exported_case(module: nn.Module, values: Tensor, route: str) -> Case:
    answer = module(torch.from_numpy(values)).numpy()
    return Case(export_fixed(module, values), values, answer, {"route": route})


def converted_case(fused: nn.Module, samples: list[Tensor], per_channel: bool) -> Case:
    """`fused` has its quantize and dequantize stubs. The first sample is the case's input."""
    torch.backends.quantized.engine = "x86"
    module = copy.deepcopy(fused).eval()
    module.qconfig = quantization.QConfig(
        # As in PyTorch's own x86 settings: 7-bit activations keep AVX2 from saturating.
        activation=quantization.MinMaxObserver.with_args(reduce_range=True),
        weight=quantization.default_per_channel_weight_observer
        if per_channel
        else quantization.default_weight_observer,
    )
    quantization.prepare(module, inplace=True)
    calibrate(module, samples)
    quantization.convert(module, inplace=True)
    return exported_case(module, samples[0], "converted")


def weight_fake_quantizer(layer: nn.Module, per_channel: bool) -> nn.Module:
    if not per_channel:
        return quantization.default_weight_fake_quant()
    axis = 1 if isinstance(layer, nn.ConvTranspose2d) else 0
    return quantization.default_per_channel_weight_fake_quant(ch_axis=axis)


def fake_quant_case(layer: nn.Module, samples: list[Tensor], per_channel: bool) -> Case:
    """The form that quantization-aware training leaves: float weights, then Q and DQ."""
    layer = copy.deepcopy(layer)
    if hasattr(layer, "weight"):
        quantizer = weight_fake_quantizer(layer, per_channel)
        parametrize.register_parametrization(layer, "weight", quantizer)
    before, after = (
        quantization.FakeQuantize(quantization.MinMaxObserver, quant_min=0, quant_max=255)
        for _ in range(2)
    )
    module = nn.Sequential(before, layer, after).eval()
    calibrate(module, samples)
    module.apply(quantization.disable_observer)
    return exported_case(module, samples[0], "fake_quant")
