"""Single modules, quantized by every producer at each granularity."""

import copy
import itertools
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from torch.ao import quantization
from torch.ao.nn.quantized import FloatFunctional

from case_folder import GRANULARITIES, Case, write_case
from images import Tensor
from onnx_producers import ONNX_PRODUCERS, onnx_case, run_without_saturation
from random_weights import fit_batchnorm, randomize_weights
from torch_producer import converted_case, export_fixed, fake_quant_case

IMAGE = (1, 7, 9, 11)
ROWS = (3, 19)
SAMPLES = 4
# Modules whose layers PyTorch merges into one before it quantizes them.
FUSED = {"conv_bn", "conv_bn_relu", "linear_relu"}


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(channels, squeezed, 1),
            nn.ReLU(),
            nn.Conv2d(squeezed, channels, 1),
            nn.Hardsigmoid(),
        )
        self.product = FloatFunctional()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.product.mul(x, self.gate(x))


class NegativeScale(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * -0.3


MODULES = {
    "relu": (nn.ReLU(), IMAGE),
    "upsample_bilinear": (nn.Upsample(scale_factor=2, mode="bilinear"), IMAGE),
    "avg_pool": (nn.AvgPool2d(3, 2, 1), IMAGE),
    "conv_bn": (nn.Sequential(nn.Conv2d(7, 13, 3, padding=1), nn.BatchNorm2d(13)), IMAGE),
    "conv_bn_relu": (
        nn.Sequential(nn.Conv2d(7, 13, 3, 2, 1), nn.BatchNorm2d(13), nn.ReLU()),
        IMAGE,
    ),
    "linear": (nn.Linear(19, 11), ROWS),
    "linear_relu": (nn.Sequential(nn.Linear(19, 11), nn.ReLU()), ROWS),
    "conv_transpose": (nn.ConvTranspose2d(7, 5, 3, 2, padding=1, output_padding=1), IMAGE),
    "hard_sigmoid": (nn.Hardsigmoid(), IMAGE),
    "hard_swish": (nn.Hardswish(), IMAGE),
    "squeeze_excite": (SqueezeExcite(7, 3), IMAGE),
    "mul_negative": (NegativeScale(), IMAGE),
}
FAKE_QUANT_MODULES = {
    "fake_quant_conv": (nn.Conv2d(7, 13, 3, padding=1), IMAGE),
    "fake_quant_linear": (nn.Linear(19, 11), ROWS),
}


def seeded_samples(shape: tuple[int, ...]) -> list[Tensor]:
    """Off centre, for a zero point that matters; each channel has its own mean, for the pools."""
    random = np.random.default_rng(0)
    means = (SAMPLES, *shape[:2], *[1] * (len(shape) - 2))
    values = random.normal(random.normal(0.5, 1, means), 1.5, (SAMPLES, *shape))
    return list(values.astype(np.float32))


@torch.no_grad()
def seeded_module(template: nn.Module, samples: list[Tensor]) -> nn.Module:
    module = copy.deepcopy(template)
    randomize_weights(module)
    # Filters of unlike size set per-channel scales apart from per-tensor ones.
    for weight in module.parameters():
        if weight.dim() > 1:
            weight *= torch.empty(len(weight), *[1] * (weight.dim() - 1)).uniform_(0.4, 2)
    if isinstance(module, nn.ConvTranspose2d):
        # Its filters lie along the second axis.
        sizes = torch.linspace(0.4, 2, module.out_channels)[:, None, None]
        module.weight.normal_(0, 0.2).mul_(sizes)
        module.bias.normal_(0, 0.1)
    fit_batchnorm(module, torch.from_numpy(np.concatenate(samples)))
    return module


def torch_case(what: str, module: nn.Module, samples: list[Tensor], per_channel: bool) -> Case:
    # The exporter has no quantized::mul_scalar, and convert() no per-channel transposed conv.
    if what in {*FAKE_QUANT_MODULES, "mul_negative"} or (what == "conv_transpose" and per_channel):
        return fake_quant_case(module, samples, per_channel)
    if what in FUSED:
        module = quantization.fuse_modules(module, [name for name, _ in module.named_children()])
    return converted_case(quantization.QuantWrapper(module), samples, per_channel)


def output_step(case: Case) -> float:
    graph = case.model.graph
    last = next(node for node in graph.node if graph.output[0].name in node.output)
    if last.op_type != "DequantizeLinear":
        return float(np.ptp(case.output)) / 255
    # PyTorch's scales are computed by nodes, so the file is run to read one.
    probe = copy.deepcopy(case.model)
    probe.graph.output[0].CopyFrom(onnx.ValueInfoProto(name=last.input[1]))
    return float(run_without_saturation(probe, case.input, integer_ops=False).max())


def write_module_cases(group: Path) -> None:
    for what, (template, shape) in (MODULES | FAKE_QUANT_MODULES).items():
        samples = seeded_samples(shape)
        module = seeded_module(template, samples)
        producers = ["torch"] if what in FAKE_QUANT_MODULES else ["torch", *ONNX_PRODUCERS]
        for producer, granularity in itertools.product(producers, GRANULARITIES):
            folder = group / f"{producer}-{granularity}-{what}"
            if folder.exists():
                continue
            per_channel = granularity == "per_channel"
            if producer == "torch":
                case = torch_case(what, module, samples, per_channel)
            else:
                source = export_fixed(module, samples[0], keep_batchnorm="_bn" in what)
                case = onnx_case(producer, source, samples, per_channel)
            if any(node.op_type == "QuantizeLinear" for node in case.model.graph.node):
                case.facts["step"] = output_step(case)
                write_case(case, folder)
            else:
                print(f"skipped {folder.name}: the producer quantizes nothing in it")
