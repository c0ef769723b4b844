"""Each runtime as a function from one float input to the first output."""

import ctypes
import json
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import openvino

from images import Tensor

Runtime = Callable[[Tensor], Tensor]


def load_onnxruntime(model: Path, threads: int, *, precise: bool = False) -> Runtime:
    """`precise` asks for the slower int8 kernels that do not saturate on AVX2."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1" if precise else "0")
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda image: session.run(None, {name: image})[0]


def compile_openvino(model: Path, threads: int, shape: tuple[int, ...]) -> openvino.CompiledModel:
    core = openvino.Core()
    source = core.read_model(model)
    source.reshape(list(shape))
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # some processors would get bfloat16
    }
    return core.compile_model(source, "CPU", settings)


def load_openvino(model: Path, threads: int, shape: tuple[int, ...]) -> Runtime:
    request = compile_openvino(model, threads, shape).create_infer_request()
    return lambda image: request.infer(image, share_inputs=True)[0]


class QuantcLibrary:
    """A library from `quantc compile`, with the default --name."""

    def __init__(self, path: Path, threads: int) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.model_describe.restype = ctypes.c_char_p
        self.library.model_error.restype = ctypes.c_char_p
        self.outputs = json.loads(self.library.model_describe())["outputs"]
        self.context = ctypes.c_void_p()
        options = (ctypes.c_int32 * 3)(12, threads, 0)
        self.check(self.library.model_create(options, ctypes.byref(self.context)))
        weakref.finalize(self, self.library.model_destroy, self.context)

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.model_error(status).decode())

    def __call__(self, image: Tensor) -> Tensor:
        results = [np.empty(output["shape"], output["dtype"]) for output in self.outputs]
        sources = (ctypes.c_void_p * 1)(image.ctypes.data)
        targets = (ctypes.c_void_p * len(results))(*(result.ctypes.data for result in results))
        self.check(self.library.model_run(self.context, sources, targets))
        return results[0]
