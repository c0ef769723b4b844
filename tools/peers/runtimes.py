"""Each runtime as a function from one float input to the first output."""

import ctypes
import json
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import openvino

from images import Tensor

Runtime = Callable[[Tensor], Tensor]


def onnxruntime_session(
    model: Path, threads: int, *, precise: bool = False
) -> onnxruntime.InferenceSession:
    """`precise` asks for the slower int8 kernels that do not saturate on AVX2."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1" if precise else "0")
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def load_onnxruntime(model: Path, threads: int, *, precise: bool = False) -> Runtime:
    session = onnxruntime_session(model, threads, precise=precise)
    name = session.get_inputs()[0].name
    return lambda image: session.run(None, {name: image})[0]


def openvino_settings(threads: int) -> dict[str, object]:
    return {
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # some processors would get bfloat16
    }


def compile_openvino(model: Path, threads: int, shape: tuple[int, ...]) -> openvino.CompiledModel:
    core = openvino.Core()
    source = core.read_model(model)
    source.reshape(list(shape))
    return core.compile_model(source, "CPU", openvino_settings(threads))


def pointers(arrays: list[Any]) -> object:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def load_openvino(model: Path, threads: int, shape: tuple[int, ...]) -> Runtime:
    request = compile_openvino(model, threads, shape).create_infer_request()
    return lambda image: request.infer(image, share_inputs=True)[0]


class QuantcLibrary:
    """A library from `quantc compile`, with the default --name."""

    def __init__(self, path: Path, threads: int) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.model_describe.restype = ctypes.c_char_p
        self.library.model_error.restype = ctypes.c_char_p
        description = json.loads(self.library.model_describe())
        self.inputs, self.outputs = description["inputs"], description["outputs"]
        self.results: list[Tensor] = []
        self.context = ctypes.c_void_p()
        options = (ctypes.c_int32 * 3)(12, threads, 0)
        self.check(self.library.model_create(options, ctypes.byref(self.context)))
        weakref.finalize(self, self.library.model_destroy, self.context)

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.model_error(status).decode())

    def reshape(self, shape: list[int]) -> float:
        """Gives every input this shape, and returns the seconds that the library took."""
        extents = np.array(shape, np.int64)
        shapes = pointers([extents] * len(self.inputs))
        start = time.perf_counter()
        self.check(self.library.model_reshape(self.context, shapes))
        seconds = time.perf_counter() - start
        for index, output in enumerate(self.outputs):
            written = (ctypes.c_int64 * len(output["shape"]))()
            self.check(self.library.model_output_shape(self.context, index, written))
            output["shape"] = list(written)
        self.results = []
        return seconds

    def run(self, inputs: list[Any]) -> list[Tensor]:
        """The next run writes over the results."""
        self.results = self.results or [np.empty(x["shape"], x["dtype"]) for x in self.outputs]
        self.check(self.library.model_run(self.context, pointers(inputs), pointers(self.results)))
        return self.results

    def __call__(self, image: Tensor) -> Tensor:
        return self.run([image])[0]
