"""Builds the models whose inputs have an open length, or an open height and width."""

import os
from typing import Any

import torch
from torch import nn

from download import WeightsUnavailableError, downloading_weights
from torch_export import BATCH, Network

TOKENS = BATCH | {1: "sequence"}
PICTURES = BATCH | {2: "height", 3: "width"}


class Fields(nn.Module):
    """Calls a model of transformers with named inputs, and returns some fields of its result."""

    def __init__(self, model: nn.Module, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.model(**dict(zip(self.inputs, tensors, strict=True)))
        return tuple(result[name] for name in self.outputs)


def pretrained(kind: str, source: str, trained: bool) -> nn.Module:
    """With random weights it still needs the model's config.json."""
    import transformers

    auto = getattr(transformers, kind)
    with downloading_weights():
        if trained:
            return auto.from_pretrained(source)
        return auto.from_config(transformers.AutoConfig.from_pretrained(source))


def with_fields(model: nn.Module, examples: dict[str, torch.Tensor], **rest: Any) -> Network:  # noqa: ANN401
    return Network(Fields(model, list(examples), list(rest["outputs"])), examples, **rest)


def from_transformers_bert(source: str, trained: bool) -> Network:
    from transformers import BertConfig, BertModel

    small = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    if trained:
        model = pretrained("AutoModel", source, trained)
    else:
        model = BertModel(BertConfig(**(small if "MiniLM" in source else {})))
    positions = torch.arange(16)[None]
    examples = {
        "input_ids": positions + 1000,
        # Without padding in the example, a trace may leave the mask out.
        "attention_mask": (positions < 12).long(),
        "token_type_ids": torch.zeros_like(positions),
    }
    outputs = {"last_hidden_state": TOKENS}
    return with_fields(model, examples, preprocess=None, input_axes=TOKENS, outputs=outputs)


def from_transformers_detr(source: str, trained: bool) -> Network:
    preprocess = {
        "version": 1,
        "fit": "stretch",
        "interpolation": "bilinear",
        "crop": [480, 480],
        "scale": 1 / 255,
        "mean": [0.485, 0.456, 0.406],
        "std": [0.229, 0.224, 0.225],
        "channel_order": "rgb",
        "layout": "nchw",
    }
    return with_fields(
        pretrained("AutoModelForObjectDetection", source, trained),
        {"pixel_values": torch.zeros(2, 3, 256, 320)},
        preprocess=preprocess,
        input_axes=PICTURES,
        outputs={"logits": BATCH, "pred_boxes": BATCH},
    )


def from_transformers_wav2vec2(source: str, trained: bool) -> Network:
    return with_fields(
        pretrained("AutoModelForCTC", source, trained),
        {"input_values": torch.zeros(1, 16000)},
        preprocess=None,
        input_axes=BATCH | {1: "length"},
        outputs={"logits": BATCH | {1: "frames"}},
    )


def from_transformers_whisper(source: str, trained: bool) -> Network:
    """Its encoder, on the mel spectrogram of 30 seconds."""
    return with_fields(
        pretrained("AutoModel", source, trained).get_encoder(),
        {"input_features": torch.zeros(1, 80, 3000)},
        preprocess=None,
        outputs={"last_hidden_state": BATCH},
    )


def unit_pixels(side: int, fit: str) -> dict[str, Any]:
    steps = {"fit": fit, "crop": [side, side], "scale": 1 / 255, "mean": [0] * 3, "std": [1] * 3}
    return {"version": 1, "channel_order": "rgb", "layout": "nchw", **steps}


def from_ultralytics(source: str, trained: bool) -> Network:
    if trained:
        raise WeightsUnavailableError("Ultralytics' weights are under the AGPL, and not fetched")
    os.environ["YOLO_OFFLINE"] = "true"  # no usage reports
    from ultralytics.nn.tasks import DetectionModel

    model = DetectionModel(f"{source}.yaml", verbose=False)
    # As Ultralytics' own exporter sets the head.
    head = model.model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    return Network(
        model,
        {"images": torch.zeros(1, 3, 256, 320)},
        unit_pixels(640, "letterbox"),
        input_axes=PICTURES,
        outputs={"output0": BATCH | {2: "anchors"}},
    )


class UNetLevel(nn.Module):
    """Two layers, and unless it is the deepest, the levels below and two more layers."""

    def __init__(self, channels: int, widths: list[int]) -> None:
        super().__init__()
        width, *deeper = widths
        self.encode = self.layers(channels, width)
        self.below = None
        if deeper:
            up = nn.ConvTranspose2d(deeper[0], width, 2, stride=2)
            self.below = nn.Sequential(nn.MaxPool2d(2), UNetLevel(width, deeper), up)
            self.decode = self.layers(2 * width, width)

    @staticmethod
    def layers(channels: int, width: int) -> nn.Module:
        def layer(depth: int) -> list[nn.Module]:
            norm = nn.InstanceNorm2d(width, affine=True)
            return [nn.Conv2d(depth, width, 3, padding=1), norm, nn.LeakyReLU()]

        return nn.Sequential(*layer(channels), *layer(width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.encode(x)
        return x if self.below is None else self.decode(torch.cat([x, self.below(x)], dim=1))


def unet(_source: str, trained: bool) -> Network:
    if trained:
        raise WeightsUnavailableError("this U-Net has never been trained")
    return Network(
        nn.Sequential(UNetLevel(3, [16, 32, 64, 128]), nn.Conv2d(16, 4, 1)),
        {"input": torch.zeros(1, 3, 64, 64)},
        unit_pixels(256, "stretch"),
        input_axes=PICTURES,
        outputs={"logits": PICTURES},
    )
