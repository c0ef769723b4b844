"""Prints the milliseconds and megabytes that a fresh process spends from loading to a result."""

import re
import sys
import time
from pathlib import Path

import numpy as np

from runtimes import QuantcLibrary, load_onnxruntime


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def main() -> None:
    file, image = Path(sys.argv[1]), np.load(sys.argv[2])
    # Python and the peer's own code are loaded by now, and are not counted.
    before = megabytes("VmRSS")
    start = time.perf_counter()
    runtime = QuantcLibrary(file, 1) if file.suffix == ".so" else load_onnxruntime(file, 1)
    runtime(image)
    print(1e3 * (time.perf_counter() - start), megabytes("VmHWM") - before)


if __name__ == "__main__":
    main()
