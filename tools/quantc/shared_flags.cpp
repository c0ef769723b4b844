#include "shared_flags.h"

#include "quantc/error.h"
#include "support/error.h"
#include "support/text.h"
#include "target/target.h"

namespace quantc::cli {
namespace {

void declare_preprocess_flags(Flags& flags, PreprocessOptions& options) {
  flags.heading("Images");
  flags.text("--preprocess", "PRESET",
             "imagenet, inception, caffe, unit, raw, yolo or yolox (default: the model's metadata)",
             options.preset);
  flags.offer({"imagenet", "inception", "caffe", "unit", "raw", "yolo", "yolox"});
  flags.number<int>("--resize", "The shorter side, ahead of the centre crop", options.resize);
  flags.each_value("--crop", "H[xW]", "The size that the model gets",
                   [&](const std::string& value) {
                     options.crop = Flags::to_numbers<int>("--crop", value, "x,");
                   });
  flags.text("--fit", "HOW", "crop, stretch, letterbox or corner", options.fit);
  flags.offer({"crop", "stretch", "letterbox", "corner"});
  flags.text("--interpolation", "FILTER",
             "Pillow's nearest, box, bilinear, bicubic or lanczos, or OpenCV's linear",
             options.interpolation);
  flags.offer({"nearest", "box", "bilinear", "bicubic", "lanczos", "linear"});
  flags.number<double>("--scale", "Multiplies pixels of 0..255, as in 1/255", options.scale);
  flags.each_value("--mean", "X[,X,X]", "Subtracted after scaling", [&](const std::string& value) {
    options.mean = Flags::to_numbers<double>("--mean", value, ",");
  });
  flags.each_value("--std", "X[,X,X]", "Divides last", [&](const std::string& value) {
    options.std = Flags::to_numbers<double>("--std", value, ",");
  });
  flags.text("--channel-order", "ORDER", "rgb or bgr", options.channel_order);
  flags.offer({"rgb", "bgr"});
  flags.text("--layout", "LAYOUT", "nchw or nhwc (default: inferred)", options.layout);
  flags.offer({"nchw", "nhwc"});
  flags.text("--depth", "HOW", "16-bit and float images: scaled to 0..255 (default), or native",
             options.depth);
  flags.offer({"scaled", "native"});
}

void declare_task_flags(Flags& flags, InputOptions& input) {
  TaskOptions& options = input.task;
  flags.heading("Task");
  flags.text("--task", "TASK",
             "classify, detect, segment, embed or none (default: the model's metadata, or what its "
             "outputs show)",
             options.task);
  flags.offer({"classify", "detect", "segment", "embed", "none"});
  flags.text("--head", "HEAD",
             "A detector's: yolov5, yolov8 (also YOLO11), yolov10, yolox, detr or list",
             options.head);
  flags.offer({"yolov5", "yolov8", "yolov10", "yolox", "detr", "list"});
  flags.number<double>("--score", "Boxes need a higher one (default 0.25; for mAP, 0.001)",
                       options.score);
  flags.number<double>(
      "--iou", "A box that overlaps a better one by more is dropped (default 0.65)", options.iou);
  flags.number<int>("--max-boxes", "For each image (default 300)", options.max_boxes);
  flags.on_switch("--boxes", "End a detector in its decoding and suppression",
                  [&] { options.boxes = true; });
  flags.text("--pool", "HOW", "An encoder's tokens: mean (default) or cls", options.pool);
  flags.offer({"mean", "cls"});
  flags.each_value(
      "--outputs", "NAME[,NAME]", "End the graph at these tensors",
      [&](const std::string& value) {
        for (const std::string& name : split(value, ',')) input.outputs.emplace_back(trim(name));
      },
      Arity::kRepeated);
}

void add_dim(const std::string& value, InputOptions& options) {
  const auto refuse = [&] {
    fail_usage("--dim cannot be {}; write length=128, or with bounds length=8..512:128",
               quote(value));
  };
  const auto number = [&](std::string_view text) {
    const auto parsed = parse_number<int64_t>(trim(text));
    if (!parsed) refuse();
    return parsed;
  };
  const size_t equals = value.rfind('=');
  if (equals == std::string::npos) refuse();
  const std::string name(trim(std::string_view(value).substr(0, equals)));
  const std::vector<std::string> parts = split(value.substr(equals + 1), ':');
  const size_t dots = parts[0].find("..");
  if (parts.size() > (dots == std::string::npos ? 1 : 2)) refuse();
  DimOptions dim;
  if (dots == std::string::npos || parts.size() == 2) dim.usual = number(parts.back());
  if (dots != std::string::npos) {
    dim.least = number(parts[0].substr(0, dots));
    dim.most = number(parts[0].substr(dots + 2));
  }
  if (!options.dims.try_emplace(name, dim).second)
    fail_usage("--dim is given twice for {}; keep one", quote(name));
}

}  // namespace

void declare_input_flags(Flags& flags, InputOptions& options) {
  flags.config = &options.config;
  flags.heading("Shapes");
  flags.number<int64_t>("--batch", "The inputs' first dimension (an open one defaults to 1)",
                        options.batch);
  flags.each_value(
      "--shape", "[NAME=]1x3x224x224", "An input's shape; repeatable",
      [&](const std::string& value) {
        const size_t equals = value.rfind('=');
        const bool named = equals != std::string::npos;
        const std::string name = named ? value.substr(0, equals) : "";
        if (options.shapes.contains(name))
          throw Error(
              ErrorKind::kUsage,
              "--shape is given twice for one input; keep one, or name each input as NAME=1x3");
        options.shapes[name] =
            Flags::to_numbers<int64_t>("--shape", value.substr(named ? equals + 1 : 0), "x,");
      },
      Arity::kRepeated);
  flags.each_value(
      "--dim", "NAME=[LEAST..MOST:]USUAL", "An open axis's usual size, and its bounds; repeatable",
      [&](const std::string& value) { add_dim(value, options); }, Arity::kRepeated);
  declare_preprocess_flags(flags, options.preprocess);
  declare_task_flags(flags, options);
}

void declare_data_flags(Flags& flags, DataOptions& options, std::filesystem::path& labels) {
  flags.text("--images", "DIR", "The images of a COCO file, if they are in no usual place",
             options.images);
  flags.text("--masks", "DIR", "A grey or palette PNG of classes for each image of --data",
             options.masks);
  flags.number<int>("--ignore-class", "Marks the pixels of a mask that do not count (default 255)",
                    options.ignore_class);
  flags.text("--labels", "FILE", "The names of the model's classes, as `run` takes them", labels);
}

void declare_toolchain_flags(Flags& flags, ToolchainOptions& options) {
  flags.heading("Native code");
  flags.text("--target", "TARGET",
             join(target::target_names(), ", ") +
                 "; host is the default, and x86 and arm hold all their variants",
             options.target);
  flags.offer(target::target_names());
  flags.text("--os", "SYSTEM", "linux or windows, for a library (default: windows for a .dll)",
             options.os);
  flags.offer({"linux", "windows"});
  flags.text("--cxx", "PROGRAM",
             "The C++ compiler (default: $CXX, a g++ or clang++ for the target, or Zig)",
             options.cxx);
  flags.text("--sysroot", "DIR", "The headers and libraries of the system to build for",
             options.sysroot);
  flags.text("--cuda-arch", "NN[,NN]",
             "The GPU architectures, as in 87 (default: the common ones; to run, this GPU's)",
             options.cuda_arch);
  flags.number<int>("--device", "The GPU to run and tune on (default 0)", options.device);
  flags.on_switch("--tune", "Time each layer's candidate kernels here, and take the fastest",
                  [&] { options.tune = true; });
  flags.text("--tuning-log", "FILE.json", "Supplies the fastest kernels; --tune adds to it",
             options.tuning_log);
}

void declare_engine_flags(Flags& flags, EngineOptions& options) {
  flags.text("--engine", "ENGINE",
             "native, reference or float (default: native if quantized, else float)",
             options.engine);
  flags.offer({"native", "reference", "float"});
  declare_toolchain_flags(flags, options.toolchain);
}

void declare_library_flags(Flags& flags, std::string& name, std::string& image_input) {
  flags.text("--name", "NAME", "The prefix of the library's functions (default: model)", name);
  flags.text("--image-input", "ORDER",
             "rgb or bgr: the library takes uint8 NHWC pixels, and normalizes them itself",
             image_input);
  flags.offer({"rgb", "bgr"});
}

void declare_gate_flags(Flags& flags, std::optional<double>& max_drop,
                        std::optional<double>& min_sqnr, std::filesystem::path& record) {
  flags.number<double>(
      "--max-drop",
      "Exit 4 if top-1, mAP or mIoU (without labels, agreement or the cosine) falls by more points",
      max_drop);
  flags.number<double>(
      "--min-sqnr",
      "Exit 4 if any output, or slice of one, has a signal-to-noise ratio of fewer dB", min_sqnr);
  flags.text("--record", "FILE.csv|.md", "Add the result to this table as a row", record);
}

void declare_quantization_flags(Flags& flags, QuantizationOptions& options) {
  flags.heading("Calibration");
  flags.text("--calib", "DATA",
             "A folder of images or of .npy, .npz or .pb tensors, a list, .rec, COCO .json or "
             "Ultralytics .yaml file",
             options.calib);
  flags.text("--calib-method", "METHOD",
             "auto (default), kl, minmax, percentile, mse or global-scale", options.calib_method);
  flags.offer({"auto", "kl", "minmax", "percentile", "mse", "global-scale"});
  flags.number<double>("--global-scale",
                       "For global-scale: every activation's step is X/128 (default 8)",
                       options.global_scale);
  flags.number<int>("--calib-samples", "How many samples to draw (default 256)",
                    options.calib_samples);
  flags.number<uint64_t>("--seed", "Of the shuffle that draws them (default 0)", options.seed);
  flags.text("--calib-cache", "FILE.json", "Stores the ranges, or supplies them if it exists",
             options.calib_cache);

  flags.each_value(
      "--skip-recovery", "STEP[,STEP]",
      "Steps that auto must not take: fused-activations, rounding, pixel-grid, "
      "equalization, smoothing, range-search, widening, safe-weights, mixed-precision, "
      "bias-correction",
      [&](const std::string& value) { options.skip_recovery.push_back(value); }, Arity::kRepeated);

  flags.heading("Scheme");
  flags.text("--for", "RUNTIME",
             "Who runs the file: quantc (default), onnxruntime, openvino or tensorrt",
             options.for_runtime);
  flags.offer({"quantc", "onnxruntime", "openvino", "tensorrt"});
  flags.number<int>("--weight-bits", "8 (default) or 7", options.weight_bits);
  flags.text("--scheme", "relay", "The defaults of TVM's Relay quantizer; explicit flags win",
             options.scheme);
  flags.offer({"relay"});
  flags.text("--activations", "TYPE", "u8 (default), s8, which is symmetric, or u16",
             options.activations);
  flags.offer({"u8", "s8", "u16"});
  flags.number<double>(
      "--time-budget",
      "The percent of time that auto may add with 16-bit or float layers (default 10)",
      options.time_budget);
  flags.text("--weights", "HOW", "per-channel (default) or per-tensor", options.weights);
  flags.offer({"per-channel", "per-tensor"});
  flags.text("--weight-scale", "HOW", "max (default) or power2", options.weight_scale);
  flags.offer({"max", "power2"});
  flags.on_switch("--power-of-2", "Round every scale up to a power of two",
                  [&] { options.power_of_2 = true; });
  flags.on_switch("--dynamic",
                  "Quantize dense layers only, with scales found at run time; needs no data",
                  [&] { options.dynamic = true; });
  flags.on_switch("--float-outputs", "A layer that ends the graph is not rounded (default)",
                  [&] { options.float_outputs = true; });
  flags.on_switch("--no-float-outputs", "Round every layer's result to 8 bits",
                  [&] { options.float_outputs = false; });
  flags.each_value(
      "--keep-float", "PATTERN", "A node-name glob, an operator type, conv:N or none; repeatable",
      [&](const std::string& value) { options.keep_float.push_back(value); }, Arity::kRepeated);
}

}  // namespace quantc::cli
