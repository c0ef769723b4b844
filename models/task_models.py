"""Builds detectors that end in their own tail, and recurrent, 3-D and segmenting networks."""

import os
from typing import Any

import torch
from torch import nn

from download import WeightsUnavailableError
from open_models import unit_pixels
from torch_export import BATCH, Network

CLASSES = 6


def never_trained(name: str, trained: bool) -> None:
    if trained:
        raise WeightsUnavailableError(f"{name} is here for its operators, with no trained weights")


class Lists(nn.Module):
    """A detector of torchvision on a batch of one."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        found = self.model(images)[0]
        return found["boxes"], found["scores"], found["labels"]


def from_torchvision_detector(source: str, trained: bool) -> Network:
    from torchvision.models import get_model

    never_trained(source, trained)
    sizes = {} if source.startswith("ssd") else {"min_size": 256, "max_size": 256}
    model = get_model(source, weights_backbone=None, num_classes=CLASSES, **sizes)
    return Network(
        Lists(model),
        {"images": torch.zeros(1, 3, 320, 320)},
        unit_pixels(320, "stretch"),
        input_axes={},
        outputs={name: {0: "count"} for name in ("boxes", "scores", "labels")},
    )


def from_torchvision_segmenter(
    source: str, trained: bool, classes: int = CLASSES, side: int = 256
) -> Network:
    from torchvision.models import get_model

    class Scores(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = get_model(source, weights_backbone=None, num_classes=classes)

        def forward(self, images: torch.Tensor) -> torch.Tensor:
            return self.model(images)["out"]

    never_trained(source, trained)
    images = {"images": torch.zeros(1, 3, side, side)}
    return Network(Scores(), images, unit_pixels(side, "stretch"))


def from_torchvision_classifier(source: str, trained: bool) -> Network:
    from torchvision.models import get_model

    never_trained(source, trained)
    images = {"input": torch.zeros(1, 3, 224, 224)}
    return Network(get_model(source), images, unit_pixels(224, "stretch"))


def from_ultralytics_with_tail(source: str, trained: bool) -> Network:
    """YOLOv10 chooses its boxes with TopK; the others get NonMaxSuppression, as with `nms=True`."""
    never_trained(source, trained)
    os.environ["YOLO_OFFLINE"] = "true"  # no usage reports
    from ultralytics.cfg import get_cfg
    from ultralytics.engine.exporter import NMSModel
    from ultralytics.nn.tasks import DetectionModel

    model: Any = DetectionModel(f"{source}.yaml", nc=CLASSES, verbose=False)
    head = model.model[-1]
    head.export, head.format = True, "onnx"
    if source.startswith("yolov10"):
        model.end2end = True
    else:
        model.task, head.xyxy = "detect", True
        model = NMSModel(model, get_cfg(overrides={"format": "onnx", "conf": 0.25, "batch": 1}))
    return Network(
        model,
        {"images": torch.zeros(1, 3, 320, 320)},
        unit_pixels(320, "letterbox"),
        input_axes={},
        outputs={"output0": {}},
    )


class LineReader(nn.Module):
    """A CRNN: convolutions down to one row, then recurrent layers along it, both ways."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for depth, width, pool in ((3, 32, 2), (32, 64, 2), (64, 128, (8, 1))):
            layers += [nn.Conv2d(depth, width, 3, padding=1), nn.ReLU(), nn.MaxPool2d(pool)]
        self.features = nn.Sequential(*layers)
        self.lstm = nn.LSTM(128, 256, num_layers=2, bidirectional=True)
        self.gru = nn.GRU(512, 128)
        self.letters = nn.Linear(128, 37)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        columns = self.features(images).squeeze(2).permute(2, 0, 1)
        return self.letters(self.gru(self.lstm(columns)[0])[0]).transpose(0, 1)


def crnn(source: str, trained: bool) -> Network:
    never_trained(source, trained)
    return Network(
        LineReader(),
        {"images": torch.zeros(1, 3, 32, 256)},
        unit_pixels(32, "stretch") | {"crop": [32, 256]},
        input_axes=BATCH | {3: "width"},
        outputs={"logits": BATCH | {1: "columns"}},
    )


class VolumeNet(nn.Module):
    """A 3-D U-Net of two levels, with a residual."""

    def __init__(self) -> None:
        super().__init__()

        def layer(depth: int, width: int) -> nn.Module:
            return nn.Sequential(nn.Conv3d(depth, width, 3, padding=1), nn.ReLU())

        self.encode = nn.Sequential(layer(1, 16), layer(16, 32))
        self.down = nn.Sequential(nn.MaxPool3d(2), layer(32, 64))
        self.middle = nn.Conv3d(64, 64, 3, padding=1)
        self.up = nn.ConvTranspose3d(64, 32, 2, stride=2)
        self.decode = nn.Sequential(layer(64, 32), nn.Conv3d(32, 3, 1))

    def forward(self, volumes: torch.Tensor) -> torch.Tensor:
        fine = self.encode(volumes)
        coarse = self.down(fine)
        return self.decode(torch.cat([fine, self.up((coarse + self.middle(coarse)).relu())], dim=1))


def unet3d(source: str, trained: bool) -> Network:
    never_trained(source, trained)
    axes = BATCH | {2: "depth", 3: "height", 4: "width"}
    volumes = {"volumes": torch.zeros(1, 1, 16, 16, 16)}
    return Network(VolumeNet(), volumes, None, input_axes=axes, outputs={"logits": axes})
