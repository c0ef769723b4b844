"""Saves an exported model with the metadata that says how to feed it and what it is good for."""

import json
import os
from pathlib import Path
from typing import Any

import onnx


def save_model(
    model: onnx.ModelProto, path: Path, preprocess: dict[str, Any] | None, random_weights: bool
) -> None:
    """`path` appears only once the file is whole and checked."""
    if preprocess:
        model.metadata_props.add(key="quantc.preprocess", value=json.dumps(preprocess))
    if random_weights:
        model.metadata_props.add(key="weights", value="random")
        model.doc_string = "Random weights: good for speed and coverage, never for accuracy."
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(model.SerializeToString())
        onnx.checker.check_model(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
