"""Writes a model of the zoo as an ONNX file that carries its `quantc.preprocess` metadata."""

import argparse
import sys
from pathlib import Path

from download import WeightsUnavailableError

# Name on our command line -> the library that builds the model, and the model's name there.
ZOO = {
    "resnet18": ("timm", "resnet18.a1_in1k"),
    "resnet50": ("timm", "resnet50.a1_in1k"),
    "resnet50_v2": ("timm", "resnetv2_50.a1h_in1k"),
    "mobilenet_v2": ("timm", "mobilenetv2_100.ra_in1k"),
    "mobilenet_v3_large": ("timm", "mobilenetv3_large_100.ra_in1k"),
    "efficientnet_b0": ("timm", "efficientnet_b0.ra_in1k"),
    "densenet161": ("timm", "densenet161.tv_in1k"),
    "inception_v3": ("timm", "inception_v3.tv_in1k"),
    "googlenet": ("torchvision", "googlenet"),
    "vit_b32": ("timm", "vit_base_patch32_224.augreg_in21k_ft_in1k"),
    "vit_b16": ("transformers_vit", "google/vit-base-patch16-224"),
    "keras_resnet50": ("keras", "ResNet50"),
}
OTHERS = {
    "densenet121": ("timm", "densenet121.ra_in1k"),
    "minilm": ("transformers_bert", "sentence-transformers/all-MiniLM-L6-v2"),
    "bert_base": ("transformers_bert", "google-bert/bert-base-uncased"),
    "detr": ("transformers_detr", "facebook/detr-resnet-50"),
    "wav2vec2": ("transformers_wav2vec2", "facebook/wav2vec2-base-960h"),
    "whisper_encoder": ("transformers_whisper", "openai/whisper-tiny"),
    "yolov8n": ("ultralytics", "yolov8n"),
    "unet": ("unet", "unet"),
    "yolo11n": ("ultralytics", "yolo11n"),
    "yolov10n": ("ultralytics_with_tail", "yolov10n"),
    "yolov8n_nms": ("ultralytics_with_tail", "yolov8n"),
    "ssdlite": ("torchvision_detector", "ssdlite320_mobilenet_v3_large"),
    "faster_rcnn": ("torchvision_detector", "fasterrcnn_mobilenet_v3_large_320_fpn"),
    "lraspp": ("torchvision_segmenter", "lraspp_mobilenet_v3_large"),
    "lraspp_512": ("torchvision_voc_segmenter", "lraspp_mobilenet_v3_large"),
    "deeplabv3_512": ("torchvision_voc_segmenter", "deeplabv3_mobilenet_v3_large"),
    "convnext_tiny": ("timm", "convnext_tiny.fb_in1k"),
    "swin_tiny": ("timm", "swin_tiny_patch4_window7_224.ms_in1k"),
    "mobilevit_xs": ("timm", "mobilevit_xs.cvnets_in1k"),
    "shufflenet_v2": ("torchvision_untrained", "shufflenet_v2_x1_0"),
    "crnn": ("crnn", "crnn"),
    "unet3d": ("unet3d", "unet3d"),
}
MODELS = ZOO | OTHERS
# tools/setup-python falls back to random weights on this status and no other.
EXIT_NO_WEIGHTS = 3


def export(args: argparse.Namespace, path: Path) -> None:
    library, source = MODELS[args.name]
    # TensorFlow and PyTorch live in separate environments, so only one of them can be imported.
    if library == "keras":
        from keras_export import write_keras_application

        write_keras_application(source, path, args.random_weights)
    else:
        from torch_export import write_onnx
        from torch_models import load_network

        network = load_network(library, source, args.random_weights)
        write_onnx(network, path, args.exporter or "torchscript", args.keep_batchnorm)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("name", nargs="?", choices=list(MODELS))
    choice.add_argument("--list", action="store_true", help="print the zoo's image models")
    parser.add_argument("-o", "--output", type=Path, help="default: NAME.onnx")
    parser.add_argument(
        "--random-weights",
        action="store_true",
        help="seeded weights and no download: good for speed and coverage, never for accuracy",
    )
    parser.add_argument(
        "--exporter",
        choices=["torchscript", "dynamo"],
        help="which of PyTorch's exporters to use (default: torchscript)",
    )
    parser.add_argument(
        "--keep-batchnorm", action="store_true", help="leave BatchNormalization nodes unfolded"
    )
    args = parser.parse_args()
    if args.list:
        print(*ZOO, sep="\n")
        return
    if (args.exporter or args.keep_batchnorm) and MODELS[args.name][0] == "keras":
        parser.error("--exporter and --keep-batchnorm are for PyTorch's models only")
    path = args.output or Path(f"{args.name}.onnx")
    if not path.parent.is_dir():
        parser.error(f"{path.parent} is not a folder")

    try:
        export(args, path)
    except WeightsUnavailableError as error:
        print(
            f"{args.name}: the trained weights could not be fetched ({error}).\n"
            "--random-weights gives a model that is good for speed and coverage, "
            "never for accuracy.",
            file=sys.stderr,
        )
        sys.exit(EXIT_NO_WEIGHTS)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
