"""Times an encoder on a stream of sentences of mixed lengths, each at its own length."""

import argparse
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import openvino

from feeds import Feed, draw_sentences, write_samples
from harness import marked_name, run_quietly
from latency import Race, time_interleaved
from runtimes import onnxruntime_session, openvino_settings

Encoder = Callable[[Feed], Any]

PEERS = [
    "ORT fp32",
    "ORT int8",
    "ORT dynamic",
    "ORT fused dynamic",
    "OpenVINO fp32",
    "OpenVINO int8",
]
STREAM = 40


def quantize_with_onnxruntime(name: str, model: Path, output: Path, feeds: list[Feed]) -> None:
    from onnxruntime import quantization
    from onnxruntime.transformers import optimizer

    if name == "ORT int8":
        reader = argparse.Namespace(get_next=lambda rest=iter(feeds): next(rest, None))  # noqa: B008
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            model, output, reader, op_types_to_quantize=["MatMul"], activation_type=unsigned
        )
        return
    if "fused" in name:
        optimizer.optimize_model(str(model), opt_level=1).save_model_to_file(str(output))
        model = output
    quantization.quantize_dynamic(model, output, extra_options={"DefaultTensorType": 1})


def quantize_with_nncf(model: Path, output: Path, feeds: list[Feed]) -> None:
    import nncf

    source = openvino.Core().read_model(model)
    quantized = nncf.quantize(
        source, nncf.Dataset(feeds), subset_size=len(feeds), model_type=nncf.ModelType.TRANSFORMER
    )
    openvino.save_model(quantized, output, compress_to_fp16=False)


def file_for(name: str, model: Path, work: Path, feeds: list[Feed]) -> Path:
    if name.endswith("fp32"):
        return model
    file = work / (name.replace(" ", "-") + (".xml" if name.startswith("OpenVINO") else ".onnx"))
    if file.exists():
        return file
    if name == "quantc":
        samples = write_samples(feeds, work / "sentences")
        run_quietly(["quantc", "quantize", model, "--calib", samples, "-o", file])
    elif name.startswith("ORT"):
        quantize_with_onnxruntime(name, model, file, feeds)
    else:
        quantize_with_nncf(model, file, feeds)
    return file


def load_wrapper(folder: Path) -> Any:  # noqa: ANN401
    spec = importlib.util.spec_from_file_location("model", folder / "model.py")
    assert spec and spec.loader
    wrapper = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(wrapper)
    return wrapper


def load(name: str, file: Path, threads: int) -> Encoder:
    if name == "quantc":
        model = load_wrapper(file.parent).Model(threads=threads)
        return lambda feed: model.run(**feed)[0]
    if name.startswith("ORT"):
        session = onnxruntime_session(file, threads)
        return lambda feed: session.run(None, feed)[0]
    compiled = openvino.Core().compile_model(file, "CPU", openvino_settings(threads))
    request = compiled.create_infer_request()
    return lambda feed: request.infer(feed, share_inputs=True)[0]


def streaming(encoder: Encoder) -> Callable[[list[Feed]], object]:
    return lambda stream: [encoder(feed) for feed in stream]


def race(model: Path, work: Path, args: argparse.Namespace) -> list[Race]:
    """The times are for one sentence."""
    onnxruntime.set_default_logger_severity(3)
    feeds = draw_sentences(args.samples, seed=0)
    files = {name: file_for(name, model, work, feeds) for name in ["quantc", *args.peers]}
    library = work / "libquantc.so"
    run_quietly(["quantc", "compile", files["quantc"], "-o", library, "--target", args.target])
    runtimes = {
        (name, threads): streaming(load(name, file, threads))
        for threads in args.threads
        for name, file in files.items()
    }
    medians = time_interleaved(runtimes, draw_sentences(STREAM, seed=1), args.rounds, least_runs=1)
    return [
        Race(
            marked_name(model),
            n,
            medians["quantc", n] / STREAM,
            {peer: medians[peer, n] / STREAM for peer in args.peers},
        )
        for n in args.threads
    ]
