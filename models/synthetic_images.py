"""Seeded stand-ins for photographs, for fitting and calibrating without a data set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def synthetic_pixels(random: np.random.Generator, height: int, width: int) -> NDArray[np.float64]:
    """Coloured noise in 0..255 whose amplitude falls with frequency, as a photograph's does."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    frequency[0, 0] = np.inf
    spectrum = np.fft.rfft2(random.normal(size=(4, height, width)))
    fields = np.fft.irfft2(spectrum / frequency ** random.uniform(1, 1.6), (height, width))
    fields /= fields.std(axis=(1, 2), keepdims=True)
    brightness, colour = fields[0], fields[1:]
    tint = random.normal(115, 20) + random.normal(0, 15, (3, 1, 1))
    pixels = tint + random.uniform(35, 70) * (brightness + 0.4 * colour)
    return pixels.clip(0, 255).transpose(1, 2, 0)


def synthetic_images(preprocess: dict[str, Any], count: int, seed: int) -> NDArray[np.float32]:
    """A batch as the model takes it. The colours are alike, so their order does not matter."""
    random = np.random.default_rng(seed)
    pixels = np.stack([synthetic_pixels(random, *preprocess["crop"]) for _ in range(count)])
    values = (pixels * preprocess["scale"] - preprocess["mean"]) / preprocess["std"]
    if preprocess["layout"] == "nchw":
        values = values.transpose(0, 3, 1, 2)
    return np.ascontiguousarray(values, np.float32)
