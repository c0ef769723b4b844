"""Measures with pycocotools, NumPy and OpenCV what quantc measures itself, and prints JSON."""

import argparse
import contextlib
import json
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def average_precision(truth_file: Path, run_file: Path) -> dict[str, float]:
    """From `quantc run --json`, whose classes are the file's categories in order."""
    truth = COCO(truth_file)
    categories = sorted(truth.getCatIds())
    ids = {image["file_name"]: image["id"] for image in truth.dataset["images"]}
    found = [
        {
            "image_id": ids[Path(result["image"]).name],
            "category_id": categories[box["index"]],
            "bbox": [box["x0"], box["y0"], box["x1"] - box["x0"], box["y1"] - box["y0"]],
            "score": box["score"],
        }
        for result in json.loads(run_file.read_text())["results"]
        for box in result["boxes"]
    ]
    evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {"map": 100 * evaluation.stats[0], "map50": 100 * evaluation.stats[1]}


def mean_iou(masks: Path, run_file: Path, ignored: int) -> dict[str, float]:
    """From `quantc run --json -o DIR`, for a model that gives scores for a stretched image."""
    truths, answers = [], []
    for result in json.loads(run_file.read_text())["results"]:
        path = masks / f"{Path(result['image']).stem}.png"
        if not path.exists():
            continue
        answer = np.load(result["outputs"][0]["file"])[0].argmax(0)
        mask = np.asarray(Image.open(path).resize(answer.shape[::-1], Image.Resampling.NEAREST))
        truths.append(mask[mask != ignored])
        answers.append(answer[mask != ignored])
    truth, answer = np.concatenate(truths), np.concatenate(answers)
    shares = [
        ((truth == c) & (answer == c)).sum() / ((truth == c) | (answer == c)).sum()
        for c in np.union1d(truth, answer)
    ]
    return {"miou": 100 * float(np.mean(shares))}


def save_resized(image: Path, height: int, width: int, output: Path) -> dict[str, float]:
    pixels = np.asarray(Image.open(image).convert("RGB"))
    np.save(output, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))
    return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, function in (
        ("map", average_precision),
        ("miou", mean_iou),
        ("resize", save_resized),
    ):
        command = commands.add_parser(name, help=function.__doc__)
        command.set_defaults(function=function)
        for argument, kind in function.__annotations__.items():
            if argument != "return":
                command.add_argument(argument, type=kind)
    arguments = vars(parser.parse_args())
    with contextlib.redirect_stdout(sys.stderr):
        figures = arguments.pop("function")(**arguments)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
