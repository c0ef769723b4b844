"""Prepares photographs for the peers with Pillow, as a model's `quantc.preprocess` says."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from PIL import Image, ImageOps

Tensor = NDArray[np.float32]


def read_preprocess(model: Path) -> dict[str, Any]:
    metadata = {entry.key: entry.value for entry in onnx.load(model).metadata_props}
    if "quantc.preprocess" not in metadata:
        raise SystemExit(f"{model}: it has no quantc.preprocess metadata; see models/export.py")
    preprocess: dict[str, Any] = json.loads(metadata["quantc.preprocess"])
    return preprocess


def load_image(path: Path, preprocess: dict[str, Any]) -> Tensor:
    mean = np.array(preprocess["mean"])
    image = ImageOps.exif_transpose(Image.open(path)).convert("L" if mean.size == 1 else "RGB")
    resample = Image.Resampling[preprocess.get("interpolation", "bilinear").upper()]
    height, width = preprocess["crop"]
    fit = preprocess.get("fit", "crop")
    if fit == "stretch":
        image = image.resize((width, height), resample)
    elif fit == "crop":
        side = max(preprocess.get("resize", 0), height, width)
        size = (side * image.width // min(image.size), side * image.height // min(image.size))
        left, top = round((size[0] - width) / 2), round((size[1] - height) / 2)
        image = image.resize(size, resample).crop((left, top, left + width, top + height))
    elif fit == "letterbox":
        image = ImageOps.pad(image, (width, height), resample, (preprocess.get("pad", 114),) * 3)
    else:
        raise SystemExit(f"the peer scripts do not know the fit {fit!r}")
    pixels = np.asarray(image, np.float64).reshape(1, height, width, -1)
    if preprocess.get("channel_order") == "bgr":
        pixels = pixels[..., ::-1]
    values = (pixels * preprocess.get("scale", 1) - mean) / preprocess.get("std", 1)
    if preprocess.get("layout", "nchw") == "nchw":
        values = values.transpose(0, 3, 1, 2)
    return np.ascontiguousarray(values, np.float32)


def load_images(folder: Path, model: Path, count: int) -> Iterator[Tensor]:
    preprocess = read_preprocess(model)
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in {".jpg", ".jpeg", ".png"})
    if not paths:
        raise SystemExit(f"{folder}: it holds no images; give --calib")
    return (load_image(path, preprocess) for path in paths[:count])
