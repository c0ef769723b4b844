"""A case is another tool's int8 file, an input, and the answer that its source gives."""

import json
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from images import Tensor

GRANULARITIES = ["per_tensor", "per_channel"]


@dataclass
class Case:
    model: onnx.ModelProto
    input: Tensor
    output: Tensor
    facts: dict[str, Any] = field(default_factory=dict)


def write_case(case: Case, folder: Path) -> None:
    """`folder` appears only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Outside the group, so that a listing of the group never shows it.
    partial = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder.parent.parent))
    try:
        onnx.save(case.model, partial / "model.onnx")
        np.save(partial / "input_0.npy", np.ascontiguousarray(case.input))
        np.save(partial / "output_0.npy", np.ascontiguousarray(case.output))
        (partial / "case.json").write_text(json.dumps(case.facts, indent=2) + "\n")
        partial.chmod(0o755)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    print(f"wrote {folder}", flush=True)
