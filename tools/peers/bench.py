"""Times quantc against ONNX Runtime and OpenVINO, int8 and fp32, in one interleaved run."""

import argparse
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

import accuracy
from harness import (
    find_model,
    peer_command,
    print_heading,
    print_row,
    quantc_command,
    run_quietly,
    zoo_names,
)
from images import Tensor, load_images
from runtimes import QuantcLibrary, Runtime, load_onnxruntime, load_openvino

PEERS = ["ORT fp32", "OpenVINO fp32", "ORT int8", "OpenVINO int8"]
OWN_MINMAX = "quantc minmax"
RUNS_PER_ROUND = 4
# The peers' threads spin for a while after a run, and would slow the next contestant.
PAUSE_SECONDS = 0.1


def time_interleaved(runtimes: dict[str, Runtime], image: Tensor, rounds: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in runtimes}
    for _ in range(rounds):
        for name, runtime in runtimes.items():
            time.sleep(PAUSE_SECONDS)
            runtime(image)
            for _ in range(RUNS_PER_ROUND):
                start = time.perf_counter()
                runtime(image)
                times[name].append(1e3 * (time.perf_counter() - start))
    return {name: statistics.median(values) for name, values in times.items()}


def peer_model(peer: str, model: Path, work: Path, args: argparse.Namespace) -> Path:
    if peer.endswith("fp32"):
        return model
    if peer == OWN_MINMAX:
        command = quantc_command(model, work / "minmax.onnx", args)
        library = work / "libminmax.so"
        run_quietly([*command, "--calib-method=minmax", "--lib", library, "--target", args.target])
        return library
    method, name = ("MinMax", "ort.onnx") if peer.startswith("ORT") else ("nncf", "nncf.xml")
    run_quietly(peer_command(method, model, work / name, args))
    return work / name


def compare_latency(model: Path, work: Path, args: argparse.Namespace) -> None:
    library = work / "libmodel.so"
    command = quantc_command(model, work / "int8.onnx", args)
    command += ["--lib", library, "--target", args.target]
    if args.calib_method:
        command += ["--calib-method", args.calib_method]
    run_quietly(command)
    files = {peer: peer_model(peer, model, work, args) for peer in args.peers}
    image = next(load_images(args.calib, model, 1))
    for threads in args.threads:
        runtimes: dict[str, Runtime] = {"quantc": QuantcLibrary(library, threads)}
        for peer, file in files.items():
            if peer.startswith("quantc"):
                runtimes[peer] = QuantcLibrary(file, threads)
            elif peer.startswith("ORT"):
                runtimes[peer] = load_onnxruntime(file, threads)
            else:
                runtimes[peer] = load_openvino(file, threads, image.shape)
        medians = time_interleaved(runtimes, image, args.rounds)
        ours = medians["quantc"]
        ratios = [f"{medians[peer] / ours:.2f}x" for peer in args.peers]
        print_row(model.stem, threads, f"{ours:.1f}", *ratios)


def compare_calibration(model: Path, work: Path, args: argparse.Namespace) -> None:
    ours = quantc_command(model, work / "int8.onnx", args)
    commands = {
        "quantc auto": ours,
        "quantc minmax": [*ours, "--calib-method", "minmax"],
        "ORT min-max": peer_command("MinMax", model, work / "ort.onnx", args),
        "quantc kl": [*ours, "--calib-method", "kl"],
        "ORT entropy": peer_command("Entropy", model, work / "ort.onnx", args),
        "NNCF": peer_command("nncf", model, work / "nncf.xml", args),
    }
    for name, command in commands.items():
        seconds, gigabytes, _ = run_quietly(command)
        print_row(model.stem, name, f"{seconds:.1f}", f"{gigabytes:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench-peers", description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        default=["resnet18", "resnet50"],
        help="names that models/export.py knows, `zoo` for all its image models, "
        "or ONNX files with quantc.preprocess metadata",
    )
    default_calib = Path(os.environ["QUANTC_IMAGES_DIR"]) / "calib"
    parser.add_argument("--calib", type=Path, default=default_calib, help="a folder of photographs")
    parser.add_argument("--samples", type=int, default=128)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--target", default="host")
    parser.add_argument("--calib-method", help="passed on to quantc quantize")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=[*PEERS, OWN_MINMAX],
        default=PEERS,
        metavar="PEER",
        help=f"any of {', '.join(map(repr, [*PEERS, OWN_MINMAX]))}; int8 ones are slow to prepare",
    )
    parser.add_argument(
        "--calibration",
        action="store_true",
        help="compare the cost of quantizing instead (ORT's entropy method may need 15 GB)",
    )
    parser.add_argument(
        "--accuracy",
        action="store_true",
        help="compare top-1 and agreement with the float model instead",
    )
    parser.add_argument(
        "--tools",
        nargs="+",
        choices=accuracy.TOOLS,
        default=accuracy.DEFAULT_TOOLS,
        metavar="TOOL",
        help=f"for --accuracy: any of {', '.join(map(repr, accuracy.TOOLS))}",
    )
    default_list = default_calib.parent / "val.txt"
    parser.add_argument("--data", type=Path, default=default_list, help="lines of `path label`")
    parser.add_argument("--limit", type=int, help="for --accuracy: only the first images of --data")
    args = parser.parse_args()
    if args.accuracy and args.calibration:
        parser.error("give --accuracy or --calibration, not both")
    if not args.calib.is_dir():
        parser.error(f"{args.calib} is not a folder; give --calib")
    if args.calibration and (args.calib_method or args.peers != PEERS):
        parser.error("--calibration has its own list of tools and methods")

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else 'unknown processor'}, {os.cpu_count()} cores\n")
    if args.accuracy:
        compare = accuracy.compare
        print_heading("model", "tool", "top-1 %", "agreement %", "seconds", "peak GB", "steps")
    elif args.calibration:
        compare = compare_calibration
        print_heading("model", "tool", "seconds", "peak GB")
    else:
        compare = compare_latency
        print_heading("model", "threads", "quantc ms", *(f"against {peer}" for peer in args.peers))
    names = [name for word in args.models for name in (zoo_names() if word == "zoo" else [word])]
    for name in names:
        with tempfile.TemporaryDirectory() as work:
            compare(find_model(name), Path(work), args)


if __name__ == "__main__":
    main()
