"""Writes Whisper's input for stretches of Python's manual, as espeak-ng's voices read them."""

import argparse
import io
import pydoc_data.topics
import subprocess
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np

RATE = 16000
VOICES = ["en-us", "en-gb+f3", "en-gb-scotland+m3", "en-us+f2", "en-029+m7"]


def spoken(text: str, voice: str) -> np.ndarray:
    command = ["espeak-ng", "-v", voice, "--stdout"]
    sound = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(sound)) as file:
        samples = np.frombuffer(file.readframes(30 * file.getframerate()), np.int16) / 2**15
        times = np.arange(0, len(samples), file.getframerate() / RATE)
    return np.interp(times, np.arange(len(samples)), samples)


def draw_clips(count: int, seed: int) -> Iterator[np.ndarray]:
    words = [word for word in " ".join(pydoc_data.topics.topics.values()).split() if word.isalpha()]
    random = np.random.default_rng(seed)
    for index in range(count):
        start = random.integers(len(words) - 100)
        text = " ".join(words[start : start + random.integers(15, 90)])
        yield spoken(text, VOICES[index % len(VOICES)])


def spectrogram(sound: np.ndarray) -> np.ndarray:
    from transformers import WhisperFeatureExtractor

    features = WhisperFeatureExtractor()(sound, sampling_rate=RATE, return_tensors="np")
    return features["input_features"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for index, sound in enumerate(draw_clips(args.count, args.seed)):
        np.save(args.folder / f"{index}.npy", spectrogram(sound))


if __name__ == "__main__":
    main()
