"""Times quantc and its peers on one model, in one interleaved run."""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from harness import marked_name, peer_command, quantc_command, run_quietly
from images import load_images
from runtimes import QuantcLibrary, Runtime, load_onnxruntime, load_openvino

PEERS = ["ORT fp32", "OpenVINO fp32", "ORT int8", "OpenVINO int8"]
OWN_MINMAX = "quantc minmax"
OWN_CLANG = "quantc clang++"
OWN_TUNED = "quantc tuned"
OWN_VARIANTS = [OWN_MINMAX, OWN_CLANG, OWN_TUNED]

LEAST_RUNS_PER_TURN = 3
TURN_SECONDS = 0.05
WARM_UP_SECONDS = 0.02
# The peers' threads spin for a while after a run, and would slow the next contestant.
PAUSE_SECONDS = 0.1

Input = TypeVar("Input")


class Race(NamedTuple):
    model: str
    threads: int
    ours: float
    peers: dict[str, float]  # all times are medians, in milliseconds

    @property
    def rival(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def lead(self) -> float:
        return self.peers[self.rival] / self.ours


def time_runs(
    runtime: Callable[[Input], object], given: Input, least_runs: int, seconds: float
) -> list[float]:
    times: list[float] = []
    while len(times) < least_runs or sum(times) < seconds:
        start = time.perf_counter()
        runtime(given)
        times.append(time.perf_counter() - start)
    return times


def time_interleaved(
    runtimes: Mapping[tuple[str, int], Callable[[Input], object]],
    given: Input,
    rounds: int,
    least_runs: int = LEAST_RUNS_PER_TURN,
) -> dict[tuple[str, int], float]:
    times: dict[tuple[str, int], list[float]] = {key: [] for key in runtimes}
    for _ in range(rounds):
        for key, runtime in runtimes.items():
            time.sleep(PAUSE_SECONDS)
            time_runs(runtime, given, 1, WARM_UP_SECONDS)
            times[key] += time_runs(runtime, given, least_runs, TURN_SECONDS)
    return {key: 1e3 * statistics.median(values) for key, values in times.items()}


def own_library(name: str, model: Path, work: Path, args: argparse.Namespace) -> Path:
    method = "minmax" if name == OWN_MINMAX else args.calib_method
    quantized = work / f"{method}.onnx"
    if not quantized.exists():
        run_quietly([*quantc_command(model, quantized, args), "--calib-method", method])
    library = work / f"lib{name.replace(' ', '-')}.so"
    flags = {OWN_CLANG: ["--cxx", "clang++"], OWN_TUNED: ["--tune"]}.get(name, [])
    flags += ["--target", args.target, "--batch", args.batch]
    run_quietly(["quantc", "compile", quantized, "-o", library, *flags])
    return library


def file_for(name: str, model: Path, work: Path, args: argparse.Namespace) -> Path:
    if name.startswith("quantc"):
        return own_library(name, model, work, args)
    if name.endswith("fp32"):
        return model
    method, file = ("MinMax", "ort.onnx") if name.startswith("ORT") else ("nncf", "nncf.xml")
    if not (work / file).exists():
        run_quietly(peer_command(method, model, work / file, args))
    return work / file


def load(name: str, file: Path, threads: int, shape: tuple[int, ...]) -> Runtime:
    if name.startswith("quantc"):
        return QuantcLibrary(file, threads)
    if name.startswith("ORT"):
        return load_onnxruntime(file, threads)
    return load_openvino(file, threads, shape)


def race(model: Path, work: Path, args: argparse.Namespace) -> list[Race]:
    """Thread counts take turns too, so that their times compare."""
    files = {name: file_for(name, model, work, args) for name in ["quantc", *args.peers]}
    images = np.concatenate(list(load_images(args.calib, model, args.batch)))
    if len(images) < args.batch:
        raise SystemExit(f"{args.calib}: it holds fewer images than --batch")
    runtimes = {
        (name, threads): load(name, file, threads, images.shape)
        for threads in args.threads
        for name, file in files.items()
    }
    medians = time_interleaved(runtimes, images, args.rounds)
    return [
        Race(
            marked_name(model),
            n,
            medians["quantc", n],
            {peer: medians[peer, n] for peer in args.peers},
        )
        for n in args.threads
    ]
