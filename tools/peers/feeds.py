"""Inputs for a model of any kind: photographs, sentences or speech."""

import pydoc_data.topics
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import speech
from images import load_images

Feed = dict[str, Any]

TOKENS = 128
TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"  # BERT's, uncased
CLIP_SECONDS = 2


def draw_sentences(count: int, seed: int, shortest: int = 8) -> list[Feed]:
    """Stretches of Python's manual, with lengths that are spread evenly and shuffled."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    words = " ".join(pydoc_data.topics.topics.values()).split()
    random = np.random.default_rng(seed)
    feeds = []
    for length in random.permutation(np.linspace(shortest, TOKENS, count).astype(int)):
        start = random.integers(len(words) - TOKENS)
        text = " ".join(words[start : start + TOKENS])
        feeds.append(
            dict(tokenizer(text, truncation=True, max_length=int(length), return_tensors="np"))
        )
    return feeds


def waveform(sound: np.ndarray) -> np.ndarray:
    clip = np.resize(sound, (1, CLIP_SECONDS * speech.RATE))
    return ((clip - clip.mean()) / clip.std()).astype(np.float32)


def first_input(model: Path) -> onnx.ValueInfoProto:
    return onnx.load(model, load_external_data=False).graph.input[0]


def takes_images(port: onnx.ValueInfoProto) -> bool:
    return len(port.type.tensor_type.shape.dim) == 4


def draw_feeds(model: Path, photographs: Path, count: int) -> Iterator[Feed]:
    """All have one shape."""
    port = first_input(model)
    tensor = port.type.tensor_type
    if takes_images(port):
        return ({port.name: image} for image in load_images(photographs, model, count))
    if tensor.elem_type == onnx.TensorProto.INT64:
        return iter(draw_sentences(count, seed=0, shortest=TOKENS))
    prepare = waveform if len(tensor.shape.dim) == 2 else speech.spectrogram
    return ({port.name: prepare(sound)} for sound in speech.draw_clips(count, seed=0))


def write_samples(feeds: Iterable[Feed], folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for index, feed in enumerate(feeds):
        np.savez(folder / f"{index}.npz", **feed)
    return folder


def samples_for(model: Path, photographs: Path, count: int, work: Path) -> Path:
    """What `quantc quantize` takes as --calib."""
    if takes_images(first_input(model)):
        return photographs
    return write_samples(draw_feeds(model, photographs, count), work / "samples")


def write_fixed(model: Path, feed: Feed, path: Path) -> Path:
    """With the feed's shapes, so that a peer can fold all that follows from them."""
    fixed = onnx.load(model)
    for port in fixed.graph.input:
        for dim, size in zip(port.type.tensor_type.shape.dim, feed[port.name].shape, strict=True):
            dim.dim_value = size
    for node in fixed.graph.node:
        settings = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
        # Every peer has a fast kernel for the pool.
        if node.op_type == "ReduceMean" and settings == {"axes": [2, 3], "keepdims": 1}:
            node.op_type = "GlobalAveragePool"
            del node.attribute[:]
    onnx.save(fixed, path)
    return path
