"""Whole classifiers, quantized by every producer at each granularity."""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torchvision import models

from case_folder import GRANULARITIES, Case, write_case
from download import WeightsUnavailableError
from export import ZOO
from images import Tensor
from onnx_producers import ONNX_PRODUCERS, onnx_case
from random_weights import FITTING_IMAGES, fit_batchnorm, randomize_weights
from synthetic_images import synthetic_images
from torch_models import from_timm, rgb_preprocess
from torch_producer import converted_case, export_fixed

NO_SIDE_HEADS = {"aux_logits": False, "init_weights": False}
# torchvision's name -> the input's side, and what its builder needs.
CLASSIFIERS: dict[str, tuple[int, dict[str, Any]]] = {
    "resnet18": (224, {"zero_init_residual": True}),
    "mobilenet_v2": (224, {}),
    "mobilenet_v3_large": (224, {}),
    "inception_v3": (299, NO_SIDE_HEADS),
    "googlenet": (224, NO_SIDE_HEADS),
}
CALIBRATION_IMAGES = 4
TOP_LOGITS = [12.0, 8.0, 4.0]
# A quarter of the fitted gaps. Closer classes could swap through rounding alone.
LEAST_MARGIN = 1.0


def distinct_images(side: int) -> Tensor:
    """To a trained network all noise looks alike, so each image gets a pattern of its own."""
    preprocess = rgb_preprocess(side, None, "bilinear", [0.45] * 3, [0.225] * 3)
    images = synthetic_images(preprocess, FITTING_IMAGES, seed=0)
    images /= 2
    random = np.random.default_rng(0)
    position = np.indices((side, side)).transpose(1, 2, 0)
    for image in images:
        waves = np.sin(position @ random.normal(0, random.uniform(0.05, 0.4), (2, 2)))
        pattern = np.sign(waves.sum(axis=-1) + random.uniform(-1, 1))
        image += random.normal(0, 0.8, (3, 1, 1)) * pattern
    return images


def load_body(name: str, model: nn.Module, images: torch.Tensor) -> str:
    """Returns the kind of weights. Only ResNet-18 has the same layers in timm and torchvision."""
    if name == "resnet18":
        try:
            model.load_state_dict(from_timm(ZOO[name][1], trained=True).module.state_dict())
            return "trained"
        except WeightsUnavailableError as error:
            print(f"{name}: using random weights ({error})", file=sys.stderr)
    randomize_weights(model)
    fit_batchnorm(model, images)
    return "random"


@torch.no_grad()
def fit_last_layer(model: nn.Module, images: torch.Tensor) -> list[int]:
    """Gives each image three top classes of its own, and returns those of the first.

    The bias is too small to rank them, so wrong features give other classes.
    """
    last = [module for module in model.modules() if isinstance(module, nn.Linear)][-1]
    features: list[torch.Tensor] = []
    with last.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0])):
        model.eval()(images)
    torch.manual_seed(0)
    last.bias.normal_(0, 0.02)
    classes = torch.randperm(last.out_features)[: 3 * len(images)].reshape(-1, 3)
    logits = 0.1 * torch.randn(len(images), last.out_features)
    logits.scatter_(1, classes, torch.tensor(TOP_LOGITS).expand(len(images), 3))
    solution = torch.linalg.pinv(features[0].double()) @ (logits - last.bias).double()
    last.weight.copy_(solution.T)
    return classes[0].tolist()


def fused_for_torch(name: str, model: nn.Module) -> nn.Module:
    quantizable = getattr(models.quantization, name)(**CLASSIFIERS[name][1])
    quantizable.load_state_dict(model.state_dict())
    quantizable.eval().fuse_model()
    return quantizable


def top_three_facts(case: Case, fitted: list[int], name: str) -> dict[str, Any]:
    order = np.argsort(-case.output[0])[:4]
    top_three, margins = order[:3].tolist(), (-np.diff(case.output[0][order])).tolist()
    if top_three != fitted or min(margins) < LEAST_MARGIN:
        raise SystemExit(f"{name}: fitted {fitted}, but it gives {top_three}, margins {margins}")
    return {"top_three": top_three, "margins": margins}


def write_classifier_cases(name: str, folders: dict[tuple[str, str], Path]) -> None:
    side, options = CLASSIFIERS[name]
    images = distinct_images(side)
    samples = list(images[:CALIBRATION_IMAGES, None])
    model = models.get_model(name, **options)
    weights = load_body(name, model, torch.from_numpy(images))
    fitted = fit_last_layer(model, torch.from_numpy(images))
    source = export_fixed(model, samples[0])
    for (producer, granularity), folder in folders.items():
        per_channel = granularity == "per_channel"
        if producer == "torch":
            case = converted_case(fused_for_torch(name, model), samples, per_channel)
        else:
            case = onnx_case(producer, source, samples, per_channel)
        case.facts |= {"weights": weights, **top_three_facts(case, fitted, folder.name)}
        write_case(case, folder)


def write_model_cases(group: Path) -> None:
    for name in CLASSIFIERS:
        missing = {
            (producer, granularity): folder
            for producer, granularity in itertools.product(
                ["torch", *ONNX_PRODUCERS], GRANULARITIES
            )
            if not (folder := group / f"{producer}-{granularity}-{name}").exists()
        }
        if missing:
            write_classifier_cases(name, missing)
