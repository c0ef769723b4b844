#include <array>
#include <numeric>

#include "data/preprocess/preprocess.h"
#include "support/choice.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::data {
namespace {

struct Preset {
  std::string_view name;
  const char* json;
  int open_side;         ///< The crop for an input of open size; 0 keeps each image's size.
  double crop_fraction;  ///< crop / resize
};

constexpr std::array<Preset, 7> kPresets{{
    {"imagenet",
     R"({"scale": 0.00392156862745098, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]})",
     224, 0.875},
    {"inception", R"({"scale": 0.00392156862745098, "mean": 0.5, "std": 0.5})", 224, 0.875},
    {"caffe", R"({"fit": "stretch", "channel_order": "bgr", "mean": [103.939, 116.779, 123.68]})",
     224, 1},
    {"unit", R"({"fit": "stretch", "scale": 0.00392156862745098})", 0, 1},
    {"raw", R"({"fit": "stretch"})", 0, 1},
    {"yolo", R"({"fit": "letterbox", "interpolation": "linear", "scale": 0.00392156862745098})",
     640, 1},
    {"yolox", R"({"fit": "corner", "interpolation": "linear", "channel_order": "bgr"})", 640, 1},
}};

void apply_flags(const PreprocessOptions& flags, Preprocess& steps) {
  const auto take = [](auto& setting, const auto& flag) {
    if (!flag.empty()) setting = flag;
  };
  take(steps.fit, flags.fit);
  take(steps.interpolation, flags.interpolation);
  take(steps.channel_order, flags.channel_order);
  take(steps.layout, flags.layout);
  take(steps.depth, flags.depth);
  take(steps.mean, flags.mean);
  take(steps.std, flags.std);
  steps.scale = flags.scale.value_or(steps.scale);
  steps.resize = flags.resize.value_or(steps.resize);
  if (flags.crop.size() > 2) fail_usage("--crop takes a side, or a height and a width");
  if (!flags.crop.empty()) steps.crop = ImageSize{flags.crop.front(), flags.crop.back()};
  steps.check();
}

/// How well an extent suits as the number of channels: 0 if not at all.
int channel_likeness(int64_t extent) {
  return extent == 1 || extent == 3 ? 2 : extent == 4 ? 1 : 0;
}

/// The input's channels, height and width.
std::array<int64_t, 3> image_dimensions(Preprocess& steps, const TensorType& input) {
  Shape shape = input.shape;
  if (shape.size() == 3 && shape[0] == 3)
    shape.insert(shape.begin(), 1);  // torchvision's detectors
  if (shape.size() != 4 ||
      (input.dtype != DType::kF32 && input.dtype != DType::kF16 && input.dtype != DType::kU8)) {
    fail_input("the model's input is {}, which is not a batch of images; feed it .npy tensors",
               to_string(input));
  }
  if (steps.layout.empty())
    steps.layout = channel_likeness(shape[3]) > channel_likeness(shape[1]) ? "nhwc" : "nchw";
  const auto dimensions = steps.layout == "nhwc" ? std::array{shape[3], shape[1], shape[2]}
                                                 : std::array{shape[1], shape[2], shape[3]};
  if (dimensions[0] != kUnknown && channel_likeness(dimensions[0]) == 0) {
    fail_input(
        "as {}, the model's input {} has {} channels, but images have 1, 3 or 4; check --layout, "
        "or "
        "feed it .npy tensors",
        steps.layout, to_string(shape), dimensions[0]);
  }
  return dimensions;
}

/// One value per channel. A grey input takes the average of three.
void fit_channels(std::vector<double>& values, int64_t channels, const char* flag) {
  if (std::ssize(values) == channels) return;
  const bool are_alike = std::ranges::count(values, values[0]) == std::ssize(values);
  if (!are_alike && (channels != 1 || values.size() != 3))
    fail_usage(
        "the preprocessing's {} has {} numbers, but the model takes {} channels; give one for each",
        flag, values.size(), channels);
  if (channels != 1) return values.assign(channels, double{values[0]});
  values.assign(static_cast<size_t>(channels), std::accumulate(values.begin(), values.end(), 0.0) /
                                                   static_cast<double>(values.size()));
}

/// Dimensions that the model fixes win; open ones come from `wanted`.
std::optional<ImageSize> fit_crop(std::optional<ImageSize> wanted, int64_t height, int64_t width) {
  if (!wanted && (height == kUnknown || width == kUnknown)) return std::nullopt;
  return ImageSize{height == kUnknown ? wanted->height : static_cast<int>(height),
                   width == kUnknown ? wanted->width : static_cast<int>(width)};
}

int shorter_side(ImageSize size) { return std::min(size.height, size.width); }

[[noreturn]] void refuse_to_guess() {
  fail_usage(
      "the model does not say how its images are prepared; give --preprocess with the one that it "
      "was "
      "trained with: {}. --mean, --std, --scale and --fit then refine it",
      preset_names());
}

void check_uint8_input(const Preprocess& steps) {
  const auto differs_from = [](double expected) {
    return [=](double value) { return value != expected; };
  };
  if (steps.scale != 1 || std::ranges::any_of(steps.mean, differs_from(0)) ||
      std::ranges::any_of(steps.std, differs_from(1))) {
    fail_usage("the model takes uint8 pixels, which cannot be normalized; give --preprocess raw");
  }
  if (steps.keeps_levels())
    fail_usage("the model takes uint8 pixels, which cannot hold deeper ones; give --depth scaled");
}

}  // namespace

std::string preset_names() {
  std::vector<std::string> names;
  names.reserve(kPresets.size());
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return join(names, ", ");
}

Preprocess resolve_preprocess(const PreprocessOptions& options, const std::string& metadata,
                              const TensorType& input, std::string_view usual) {
  const bool from_model = options.preset.empty() && !metadata.empty();
  const bool is_stated = from_model || !options.preset.empty();
  if (input.dtype == DType::kU8) usual = "raw";
  const Preset& preset = choose(kPresets, "--preprocess",
                                !options.preset.empty() ? options.preset
                                : usual.empty()         ? "raw"
                                                        : usual);
  Preprocess steps = Preprocess::from_json(from_model ? metadata : preset.json);
  if (!from_model && preset.open_side > 0)
    steps.crop = ImageSize{preset.open_side, preset.open_side};
  if (!from_model && preset.name == "raw" && input.dtype != DType::kU8) steps.depth = "native";
  const std::optional<ImageSize> stored_crop = steps.crop;
  apply_flags(options, steps);

  const auto [channels, height, width] = image_dimensions(steps, input);
  if (!is_stated && usual.empty()) refuse_to_guess();
  const int64_t open_channels = steps.mean.size() == 4 ? 4 : 3;
  fit_channels(steps.mean, channels != kUnknown ? channels : open_channels, "--mean");
  fit_channels(steps.std, std::ssize(steps.mean), "--std");
  const std::optional<ImageSize> crop = fit_crop(steps.crop, height, width);
  if (!options.crop.empty() && crop != steps.crop) {
    fail_usage("--crop does not match the model's input {}; change the input too, with --shape",
               to_string(input.shape));
  }
  steps.crop = crop;
  if (crop && !options.resize) {
    if (!from_model) {
      steps.resize = static_cast<int>(shorter_side(*crop) / preset.crop_fraction);
    } else if (stored_crop) {  // another crop keeps the model's share of the picture
      steps.resize = static_cast<int>(int64_t{steps.resize} * shorter_side(*crop) /
                                      shorter_side(*stored_crop));
    }
  }
  if (input.dtype == DType::kU8) check_uint8_input(steps);
  const bool mixes_units = !options.scale && (!options.mean.empty() || !options.std.empty());
  if (const auto doubt = mixes_units ? steps.implausibility() : std::nullopt)
    fail_usage("{}; give --scale too", *doubt);
  if (!is_stated) {
    log_warning(
        "the model has no {} metadata, so images are prepared as '{}'; give --preprocess to choose",
        kPreprocessKey, usual);
  }
  return steps;
}

}  // namespace quantc::data
