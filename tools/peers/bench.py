"""Times quantc against ONNX Runtime and OpenVINO, int8 and fp32, in one interleaved run."""

import argparse
import json
import os
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import accuracy
import footprint
import publish
import sentences
import shapes
from harness import (
    find_model,
    peer_command,
    print_heading,
    print_row,
    processor,
    quantc_command,
    run_quietly,
    zoo_names,
)
from latency import OWN_VARIANTS, PEERS, Race, race

MODEL_SETS = {
    "classifiers": [
        "resnet18",
        "resnet50",
        "resnet50_v2",
        "mobilenet_v2",
        "mobilenet_v3_large",
        "efficientnet_b0",
        "densenet161",
        "inception_v3",
        "googlenet",
        "vit_b32",
    ],
    "deployed": [
        "yolov8n",
        "yolo11n",
        "lraspp_512",
        "deeplabv3_512",
        "unet",
        "convnext_tiny",
        "swin_tiny",
        "mobilevit_xs",
        "shufflenet_v2",
        "detr",
        "minilm",
        "whisper_encoder",
        "wav2vec2",
    ],
}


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


def models_with_folders(args: argparse.Namespace) -> Iterator[tuple[Path, Path]]:
    for word in args.models:
        for name in zoo_names() if word == "zoo" else MODEL_SETS.get(word, [word]):
            model = find_model(name)
            with tempfile.TemporaryDirectory() as temporary:
                work = args.keep / model.stem if args.keep else Path(temporary)
                work.mkdir(parents=True, exist_ok=True)
                yield model, work


def compare_latency(args: argparse.Namespace) -> None:
    print_heading(*publish.full_heading(args.peers))
    races: list[Race] = []
    target = args.target
    for model, work in models_with_folders(args):
        for result in (sentences.race if args.sentences else race)(model, work, args):
            print_row(*publish.full_row(result, args.peers))
            races.append(result)
        probe = ["quantc", "bench", work / "libquantc.so", "--runs=1", "--warmup=0", "--json"]
        target = json.loads(run_quietly([*probe]).output)["models"][0]["target"]
    for row in publish.mean_rows(races, args.peers):
        print_row(*row)
    if args.publish:
        caption = f"{processor()}, {target}, batch {args.batch}."
        publish.publish(races, args.peers, args.publish, caption)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench-peers", description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        default=["classifiers"],
        help="names that models/export.py knows, ONNX files with quantc.preprocess metadata, "
        "the README's `classifiers` (the default) or `deployed` models, or the whole `zoo`",
    )
    default_calib = Path(os.environ["QUANTC_IMAGES_DIR"]) / "calib"
    parser.add_argument("--calib", type=Path, default=default_calib, help="a folder of photographs")
    parser.add_argument("--samples", type=int, default=128)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--target", default="host")
    parser.add_argument("--calib-method", default="auto", help="passed on to quantc quantize")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=[*PEERS, *OWN_VARIANTS],
        default=PEERS,
        metavar="PEER",
        help=f"any of {', '.join(map(repr, [*PEERS, *OWN_VARIANTS]))}",
    )
    parser.add_argument(
        "--further",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "SCRIPT"),
        help="a further peer: a Python file with convert(model, file, samples), which fails on a "
        "model that it cannot take, and runner(file, threads), which gives a function of the input",
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the quantized models here; those that are there already are timed as they are",
    )
    parser.add_argument(
        "--publish",
        metavar="BLOCK",
        help="write the times into this block of docs/results.md; "
        "`deployed` and `classifiers` also write the README's table and chart",
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--calibration",
        action="store_true",
        help="compare the cost of quantizing instead (ORT's entropy method may need 15 GB)",
    )
    instead.add_argument(
        "--footprint",
        action="store_true",
        help="compare start-up time, memory and size instead",
    )
    instead.add_argument(
        "--sentences",
        action="store_true",
        help="time an encoder, such as minilm, on a stream of 8 to 128 tokens a sentence",
    )
    instead.add_argument(
        "--shapes",
        action="store_true",
        help="compare a library with open axes to fixed ones instead",
    )
    instead.add_argument(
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
    if args.sentences and (args.peers != PEERS or args.batch != 1 or args.calib_method != "auto"):
        parser.error("--sentences has its own peers, and takes one sentence at a time")
    if args.sentences:
        args.peers = sentences.PEERS
    elif not args.calib.is_dir():
        parser.error(f"{args.calib} is not a folder; give --calib")
    if args.calibration and (args.calib_method != "auto" or args.peers != PEERS):
        parser.error("--calibration has its own list of tools and methods")
    if args.publish and (args.accuracy or args.calibration or args.footprint or args.shapes):
        parser.error("--publish writes only the tables of times")
    if args.footprint and args.batch != 1:
        parser.error("--footprint measures batch 1")
    args.further = {name: Path(script) for name, script in args.further}
    for script in args.further.values():
        runpy.run_path(str(script))  # so that a broken one does not pass for one that refuses
    args.peers = [*args.peers, *args.further]
    return args


def main() -> None:
    args = parse_arguments()
    print(f"{processor()}, {os.cpu_count()} cores\n")
    if args.accuracy:
        compare = accuracy.compare
        print_heading("model", "tool", "top-1 %", "agreement %", "seconds", "peak GB", "steps")
    elif args.calibration:
        compare = compare_calibration
        print_heading("model", "tool", "seconds", "peak GB")
    elif args.shapes:
        compare = shapes.compare
        print_heading(*shapes.HEADING)
    elif args.footprint:
        compare = footprint.compare
        print_heading(*footprint.HEADING)
    else:
        compare_latency(args)
        return
    for model, work in models_with_folders(args):
        compare(model, work, args)


if __name__ == "__main__":
    main()
