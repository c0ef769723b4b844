"""Trains the demo model on Fashion-MNIST (Zalando Research, MIT licence) and writes it as ONNX.

The images come from Debian's `dataset-fashion-mnist`. Only the training set is read.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
import torch
from torch import nn

from torch_export import Network, write_onnx

MEAN = 0.286
STD = 0.353
SIDE = 28
BATCH = 128


def conv_bn(inputs: int, outputs: int, window: int, stride: int = 1, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, window, stride, window // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_bn(channels, channels, 3), nn.ReLU(), conv_bn(channels, channels, 3)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(x) + x)


class DemoNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv_bn(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2))
        self.widen = nn.Sequential(conv_bn(32, 64, 1), nn.ReLU())
        self.residual = Residual(64)
        self.depthwise = nn.Sequential(conv_bn(64, 64, 3, stride=2, groups=64), nn.ReLU())
        self.pointwise = nn.Sequential(conv_bn(64, 128, 1), nn.ReLU())
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, 10))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for stage in self.children():
            x = stage(x)
        return x


def read_idx(path: Path, header_bytes: int) -> torch.Tensor:
    values = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)
    return torch.from_numpy(values.copy())


def train(model: nn.Module, images: torch.Tensor, labels: torch.Tensor, epochs: int) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    steps = epochs * (len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=steps)
    for epoch in range(epochs):
        order = torch.randperm(len(images))[: len(images) // BATCH * BATCH]
        correct = 0
        for batch in order.split(BATCH):
            inputs = (images[batch].float() / 255 - MEAN) / STD
            logits = model(inputs.contiguous(memory_format=torch.channels_last))
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, labels[batch]).backward()
            optimizer.step()
            schedule.step()
            correct += int((logits.argmax(1) == labels[batch]).sum())
        print(f"epoch {epoch + 1}: {100 * correct / len(order):.1f}% of the training images")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parent / "demo.onnx")
    args = parser.parse_args()

    torch.manual_seed(0)
    images = read_idx(args.data / "train-images-idx3-ubyte.gz", 16).reshape(-1, 1, SIDE, SIDE)
    labels = read_idx(args.data / "train-labels-idx1-ubyte.gz", 8).long()
    model = DemoNet()
    train(model, images, labels, args.epochs)

    preprocess = {
        "version": 1,
        "fit": "stretch",
        "interpolation": "bilinear",
        "crop": [SIDE, SIDE],
        "scale": 1 / 255,
        "mean": [MEAN],
        "std": [STD],
        "layout": "nchw",
    }
    network = Network(model, {"input": torch.zeros(1, 1, SIDE, SIDE)}, preprocess)
    # BatchNorm stays in the file so that the demo shows quantc's own folding.
    write_onnx(network, args.output, "torchscript", keep_batchnorm=True)


if __name__ == "__main__":
    main()
