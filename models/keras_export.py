"""Writes one of Keras's `caffe`-style applications through tf2onnx."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from download import downloading_weights
from onnx_file import save_model
from synthetic_images import synthetic_images

CAFFE_PREPROCESS = {
    "version": 1,
    "fit": "crop",
    "resize": 256,
    "interpolation": "bilinear",
    "crop": [224, 224],
    "channel_order": "bgr",
    "scale": 1,
    "mean": [103.939, 116.779, 123.68],
    "std": [1, 1, 1],
    "layout": "nhwc",
}
FITTING_IMAGES = 8


def randomize_weights(model: keras.Model) -> None:
    """The distributions of random_weights.py, for the same reasons."""
    random = np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, keras.layers.Conv2D | keras.layers.Dense):
            shape = layer.kernel.shape
            layer.kernel.assign(random.normal(0, np.prod(shape[:-1]) ** -0.5, shape))
            layer.bias.assign(random.normal(0, 0.1, shape[-1]))
        elif isinstance(layer, keras.layers.BatchNormalization):
            shape = layer.gamma.shape
            if layer.name.endswith("_3_bn"):  # the last of a residual branch
                layer.gamma.assign(random.uniform(0.2, 0.4, shape))
                layer.beta.assign(random.normal(0, 0.1, shape))
            else:
                layer.gamma.assign(random.uniform(0.6, 1.2, shape))
                layer.beta.assign(random.normal(0.8, 0.3, shape))


def fit_batchnorm(model: keras.Model) -> None:
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(synthetic_images(CAFFE_PREPROCESS, FITTING_IMAGES, seed=0), training=True)


def write_keras_application(source: str, path: Path, random_weights: bool) -> None:
    application = getattr(keras.applications, source)
    if random_weights:
        model = application(weights=None)
        randomize_weights(model)
        fit_batchnorm(model)
    else:
        with downloading_weights():
            model = application(weights="imagenet")
    signature = [tf.TensorSpec(model.input_shape, tf.float32, name="input")]
    exported, _ = tf2onnx.convert.from_keras(model, input_signature=signature)
    save_model(exported, path, CAFFE_PREPROCESS, random_weights)
