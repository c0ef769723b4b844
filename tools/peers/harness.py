"""What the benchmarks share: models, commands and Markdown tables."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import onnx

from feeds import samples_for

HERE = Path(__file__).resolve().parent


class Finished(NamedTuple):
    seconds: float
    peak_gigabytes: float
    output: str


def run_quietly(command: list[object]) -> Finished:
    # GNU time starts the command from a small process, so our own memory is not counted as its.
    with tempfile.NamedTemporaryFile("r") as report:
        words = ["/usr/bin/time", "-o", report.name, "-f", "%e %M", *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(words[5:])} failed:\n{done.stderr}")
        seconds, kibibytes = report.read().split()
    return Finished(float(seconds), int(kibibytes) * 1024 / 1e9, done.stdout)


def zoo_names() -> list[str]:
    command = [sys.executable, str(HERE.parent.parent / "models" / "export.py"), "--list"]
    return subprocess.check_output(command, text=True).split()


def find_model(name: str) -> Path:
    if name.endswith(".onnx"):
        return Path(name)
    run_quietly([HERE.parent / "setup-python", name])
    return Path(os.environ["QUANTC_MODELS_DIR"]) / f"{name}.onnx"


def marked_name(model: Path) -> str:
    """With a dagger if its weights are random, which changes the kernels that `auto` can use."""
    metadata = onnx.load(model, load_external_data=False).metadata_props
    is_random = any((entry.key, entry.value) == ("weights", "random") for entry in metadata)
    return model.stem + (" †" if is_random else "")


def peer_command(
    peer: str, model: Path, output: Path, args: argparse.Namespace, samples: int | None = None
) -> list[object]:
    count = samples or args.samples
    return [sys.executable, HERE / "quantize.py", peer, model, args.calib, count, output]


def quantc_command(model: Path, output: Path, args: argparse.Namespace) -> list[object]:
    samples = samples_for(model, args.calib, args.samples, output.parent)
    calibration = ["--calib", samples, "--calib-samples", args.samples]
    return ["quantc", "quantize", model, *calibration, "-o", output]


def processor() -> str:
    """Virtual machines hide the model's name, but not its family."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    if "model name" not in facts:
        return "an unknown processor"
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"


def row_text(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def print_row(*cells: object) -> None:
    print(row_text(*cells), flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
