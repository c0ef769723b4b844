"""Builds the zoo's PyTorch models, each with the preprocessing that its weights were made for."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import nn

import open_models
import task_models
from download import downloading_weights
from random_weights import FITTING_IMAGES, fit_batchnorm, randomize_weights
from synthetic_images import synthetic_images
from torch_export import Network


def rgb_preprocess(
    side: int, resize: int | None, interpolation: str, mean: Sequence[float], std: Sequence[float]
) -> dict[str, Any]:
    """With no `resize`, the whole image is stretched."""
    return {
        "version": 1,
        **({"fit": "crop", "resize": resize} if resize else {"fit": "stretch"}),
        "interpolation": interpolation,
        "crop": [side, side],
        "channel_order": "rgb",
        "scale": 1 / 255,
        "mean": list(mean),
        "std": list(std),
        "layout": "nchw",
    }


def classifier(module: nn.Module, preprocess: dict[str, Any]) -> Network:
    return Network(module, {"input": torch.zeros(1, 3, *preprocess["crop"])}, preprocess)


def from_timm(source: str, trained: bool) -> Network:
    import timm

    if trained:
        with downloading_weights():
            module = timm.create_model(source, pretrained=True)
    else:
        module = timm.create_model(source)
    config = timm.data.resolve_model_data_config(module)
    side = config["input_size"][1]
    resize = math.floor(side / config["crop_pct"])
    return classifier(
        module, rgb_preprocess(side, resize, config["interpolation"], config["mean"], config["std"])
    )


def from_torchvision_inception(source: str, trained: bool) -> Network:
    from torchvision import models

    weights = models.get_model_weights(source).DEFAULT
    if trained:
        with downloading_weights():
            module = models.get_model(source, weights=weights)
    else:
        module = models.get_model(source, aux_logits=False, init_weights=False)
    # The weights want pixels from -1 to 1. torchvision undoes its usual normalization inside the
    # network to get there; the preprocessing can give them that directly.
    module.transform_input = False
    half = [0.5] * 3
    steps = weights.transforms()
    side, resize = steps.crop_size[0], steps.resize_size[0]
    return classifier(module, rgb_preprocess(side, resize, steps.interpolation.value, half, half))


class ImageLogits(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=image).logits


def from_transformers_vit(source: str, trained: bool) -> Network:
    from transformers import ViTConfig, ViTForImageClassification

    if trained:
        with downloading_weights():
            model = ViTForImageClassification.from_pretrained(source)
    else:
        model = ViTForImageClassification(ViTConfig(num_labels=1000))
    preprocess = rgb_preprocess(model.config.image_size, None, "bilinear", [0.5] * 3, [0.5] * 3)
    return classifier(ImageLogits(model), preprocess)


BUILDERS: dict[str, Callable[[str, bool], Network]] = {
    "timm": from_timm,
    "torchvision": from_torchvision_inception,
    "transformers_vit": from_transformers_vit,
    "transformers_bert": open_models.from_transformers_bert,
    "transformers_detr": open_models.from_transformers_detr,
    "transformers_wav2vec2": open_models.from_transformers_wav2vec2,
    "transformers_whisper": open_models.from_transformers_whisper,
    "ultralytics": open_models.from_ultralytics,
    "unet": open_models.unet,
    "ultralytics_with_tail": task_models.from_ultralytics_with_tail,
    "torchvision_detector": task_models.from_torchvision_detector,
    "torchvision_segmenter": task_models.from_torchvision_segmenter,
    "torchvision_voc_segmenter": partial(
        task_models.from_torchvision_segmenter, classes=21, side=512
    ),
    "torchvision_untrained": task_models.from_torchvision_classifier,
    "crnn": task_models.crnn,
    "unet3d": task_models.unet3d,
}


def load_network(library: str, source: str, random_weights: bool) -> Network:
    network = BUILDERS[library](source, not random_weights)
    network.random_weights = random_weights
    if random_weights:
        randomize_weights(network.module)
        if network.preprocess:
            images = synthetic_images(network.preprocess, FITTING_IMAGES, seed=0)
            fit_batchnorm(network.module, torch.from_numpy(images))
    return network
