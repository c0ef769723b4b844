#include <array>
#include <numeric>

#include "data/preprocess.h"
#include "support/choice.h"
#include "support/log.h"

namespace quantc {
namespace {

struct Preset {
  std::string_view name;
  const char* json;
  int open_side;         ///< The crop for an input of open size; 0 keeps each image's size.
  double crop_fraction;  ///< crop / resize
};

constexpr std::array<Preset, 6> kPresets{{
    {"imagenet",
     R"({"scale": 0.00392156862745098, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]})",
     224, 0.875},
    {"inception", R"({"scale": 0.00392156862745098, "mean": 0.5, "std": 0.5})", 224, 0.875},
    {"caffe", R"({"fit": "stretch", "channel_order": "bgr", "mean": [103.939, 116.779, 123.68]})",
     224, 1},
    {"unit", R"({"fit": "stretch", "scale": 0.00392156862745098})", 0, 1},
    {"raw", R"({"fit": "stretch"})", 0, 1},
    {"yolo", R"({"fit": "letterbox", "scale": 0.00392156862745098})", 640, 1},
}};

void apply_flags(const PreprocessOptions& flags, Preprocess& steps) {
  const auto take = [](auto& setting, const auto& flag) {
    if (!flag.empty()) setting = flag;
  };
  take(steps.fit, flags.fit);
  take(steps.interpolation, flags.interpolation);
  take(steps.channel_order, flags.channel_order);
  take(steps.layout, flags.layout);
  take(steps.mean, flags.mean);
  take(steps.std, flags.std);
  steps.scale = flags.scale.value_or(steps.scale);
  steps.resize = flags.resize.value_or(steps.resize);
  if (flags.crop.size() > 2) fail_usage("--crop takes a side, or a height and a width");
  if (!flags.crop.empty()) steps.crop = ImageSize{flags.crop.front(), flags.crop.back()};
  steps.check();
}

bool is_channel_count(int64_t extent) { return extent == 1 || extent == 3; }

/// The input's channels, height and width.
std::array<int64_t, 3> image_dimensions(Preprocess& steps, const TensorType& input) {
  const Shape& shape = input.shape;
  if (shape.size() != 4 ||
      (input.dtype != DType::kF32 && input.dtype != DType::kF16 && input.dtype != DType::kU8)) {
    fail_input("the model's input is {}, which is not a batch of images; feed it .npy tensors",
               to_string(input));
  }
  if (steps.layout.empty())
    steps.layout = !is_channel_count(shape[1]) && is_channel_count(shape[3]) ? "nhwc" : "nchw";
  const auto dimensions = steps.layout == "nhwc" ? std::array{shape[3], shape[1], shape[2]}
                                                 : std::array{shape[1], shape[2], shape[3]};
  if (dimensions[0] != kUnknown && !is_channel_count(dimensions[0])) {
    fail_input(
        "as {}, the model's input {} has {} channels, but images have 1 or 3; check --layout, or "
        "feed it .npy tensors",
        steps.layout, to_string(shape), dimensions[0]);
  }
  return dimensions;
}

/// One value per channel. A grey input takes the average of three.
void fit_channels(std::vector<double>& values, int64_t channels) {
  if (std::ssize(values) == channels) return;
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

}  // namespace

Preprocess resolve_preprocess(const PreprocessOptions& options, const std::string& metadata,
                              const TensorType& input) {
  const bool from_model = options.preset.empty() && !metadata.empty();
  const char* fallback = input.dtype == DType::kU8 ? "raw" : "imagenet";
  const Preset& preset =
      choose(kPresets, "--preprocess", options.preset.empty() ? fallback : options.preset);
  Preprocess steps = Preprocess::from_json(from_model ? metadata : preset.json);
  if (!from_model && preset.open_side > 0)
    steps.crop = ImageSize{preset.open_side, preset.open_side};
  const std::optional<ImageSize> stored_crop = steps.crop;
  apply_flags(options, steps);

  const auto [channels, height, width] = image_dimensions(steps, input);
  fit_channels(steps.mean, channels == 1 ? 1 : 3);
  fit_channels(steps.std, channels == 1 ? 1 : 3);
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
  const auto differs_from = [](double expected) {
    return [=](double value) { return value != expected; };
  };
  if (input.dtype == DType::kU8 &&
      (steps.scale != 1 || std::ranges::any_of(steps.mean, differs_from(0)) ||
       std::ranges::any_of(steps.std, differs_from(1)))) {
    fail_usage("the model takes uint8 pixels, which cannot be normalized; give --preprocess raw");
  }
  if (options.preset.empty() && metadata.empty()) {
    log_warning(
        "the model has no {} metadata, so images are prepared as '{}'; give --preprocess to choose",
        kPreprocessKey, fallback);
  }
  return steps;
}

}  // namespace quantc
