"""Times quantc and its peers on one model, in one interleaved run."""

import argparse
import json
import runpy
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import openvino

from feeds import Feed, draw_feeds, write_fixed
from harness import marked_name, peer_command, quantc_command, run_quietly
from quantize import has_attention
from runtimes import QuantcLibrary, onnxruntime_session, openvino_settings

PEERS = ["ORT fp32", "OpenVINO fp32", "ORT int8", "ORT dynamic", "OpenVINO int8"]
# The peer's method, and its file.
PEER_FILES = {
    "ORT int8": ("MinMax", "ort.onnx"),
    "ORT dynamic": ("dynamic", "ort-dynamic.onnx"),
    "OpenVINO int8": ("nncf", "nncf.xml"),
}
PEER_SAMPLES = 4  # a peer's ranges do not change its time
OWN_DYNAMIC = "quantc dynamic"
OWN_MINMAX = "quantc minmax"
OWN_CLANG = "quantc clang++"
OWN_TUNED = "quantc tuned"
OWN_VARIANTS = [OWN_MINMAX, OWN_DYNAMIC, OWN_CLANG, OWN_TUNED]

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
    limit: float | None = None  # the profile's sum of limits over its sum of times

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


def own_library(name: str, model: Path, work: Path, feed: Feed, args: argparse.Namespace) -> Path:
    method = {OWN_MINMAX: "minmax", OWN_DYNAMIC: "dynamic"}.get(name, args.calib_method)
    quantized = work / f"{method}.onnx"
    if not quantized.exists():
        run_quietly(
            ["quantc", "quantize", model, "--dynamic", "-o", quantized]
            if name == OWN_DYNAMIC
            else [*quantc_command(model, quantized, args), "--calib-method", method]
        )
    library = work / f"lib{name.replace(' ', '-')}.so"
    flags = {OWN_CLANG: ["--cxx", "clang++"], OWN_TUNED: ["--tune"]}.get(name, [])
    flags += [f"--shape={port}={'x'.join(map(str, x.shape))}" for port, x in feed.items()]
    run_quietly(["quantc", "compile", quantized, "-o", library, "--target", args.target, *flags])
    return library


def further_file(script: Path, model: Path, work: Path, feed: Feed) -> Path | None:
    """None for a model that the script cannot convert."""
    file = work / f"{script.stem}.model"
    try:
        if not file.exists():
            runpy.run_path(str(script))["convert"](model, file, list(feed.values()))
    except Exception:
        return None
    return file


def file_for(
    name: str, model: Path, work: Path, feed: Feed, args: argparse.Namespace
) -> Path | None:
    if name.startswith("quantc"):
        return own_library(name, model, work, feed, args)
    fixed = work / f"fixed-{args.batch}.onnx"
    if not fixed.exists():
        write_fixed(model, feed, fixed)
    if name in args.further:
        return further_file(args.further[name], fixed, work, feed) if args.batch == 1 else None
    if name.endswith("fp32"):
        return fixed
    if name == "ORT dynamic" and not has_attention(model):
        return None
    method, file = PEER_FILES[name]
    if not (work / file).exists():
        source = fixed if args.batch == 1 else model
        run_quietly(peer_command(method, source, work / file, args, PEER_SAMPLES))
    return work / file


def load(
    name: str, file: Path, threads: int, feed: Feed, args: argparse.Namespace
) -> Callable[[Feed], object]:
    """None of them copies its inputs or outputs for Python's sake."""
    if name.startswith("quantc"):
        library = QuantcLibrary(file, threads)
        return lambda given: library.run([given[port["name"]] for port in library.inputs])
    if name in args.further:
        run = runpy.run_path(str(args.further[name]))["runner"](file, threads)
        return lambda given: run(*given.values())
    if name.startswith("ORT"):
        session = onnxruntime_session(file, threads)
        return lambda given: session.run(None, given)
    core = openvino.Core()
    source = core.read_model(file)
    source.reshape({port: list(tensor.shape) for port, tensor in feed.items()})
    request = core.compile_model(source, "CPU", openvino_settings(threads)).create_infer_request()
    return lambda given: request.infer(given, share_inputs=True, share_outputs=True)


def batch_for(model: Path, args: argparse.Namespace) -> Feed:
    feeds = list(draw_feeds(model, args.calib, args.batch))
    if len(feeds) < args.batch:
        raise SystemExit(f"{args.calib}: it holds fewer images than --batch")
    return {port: np.concatenate([feed[port] for feed in feeds]) for port in feeds[0]}


def share_of_limit(library: Path, threads: int) -> float:
    command = ["quantc", "bench", library, "--profile", "--runs=9", "--warmup=1", "--json"]
    timing = json.loads(run_quietly([*command, "--threads", threads]).output)["models"][0]
    return float(timing["profile"]["share_of_limit"])


def race(model: Path, work: Path, args: argparse.Namespace) -> list[Race]:
    """Thread counts take turns too, so that their times compare."""
    feed = batch_for(model, args)
    found = {name: file_for(name, model, work, feed, args) for name in ["quantc", *args.peers]}
    files = {name: file for name, file in found.items() if file}
    runtimes = {
        (name, threads): load(name, file, threads, feed, args)
        for threads in args.threads
        for name, file in files.items()
    }
    medians = time_interleaved(runtimes, feed, args.rounds)
    return [
        Race(
            marked_name(model),
            n,
            medians["quantc", n],
            {peer: medians[peer, n] for peer in args.peers if peer in files},
            share_of_limit(files["quantc"], n),
        )
        for n in args.threads
    ]
