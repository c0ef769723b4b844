#include "ops/resize.h"

#include <cmath>
#include <numeric>

#include "kernels/generic/resample.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

enum class ResizeMode { kNearest, kLinear, kCubic };
enum class Coordinates { kHalfPixel, kPytorchHalfPixel, kAlignCorners, kAsymmetric, kCrop };
enum class NearestRounding { kPreferFloor, kPreferCeil, kFloor, kCeil };

struct ResizeSettings {
  ResizeMode mode;
  Coordinates coordinates;
  NearestRounding rounding;
  float cubic_a;
  bool exclude_outside;
};

ResizeSettings resize_settings(const Node& node) {
  return {static_cast<ResizeMode>(choice_of(node, "mode", {"nearest", "linear", "cubic"})),
          static_cast<Coordinates>(choice_of(node, "coordinate_transformation_mode",
                                             {"half_pixel", "pytorch_half_pixel", "align_corners",
                                              "asymmetric", "tf_crop_and_resize"})),
          static_cast<NearestRounding>(choice_of(
              node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
          node.attributes.real("cubic_coeff_a", -0.75F), node.attributes.flag("exclude_outside")};
}

/// In float32, as other runtimes have it.
struct AxisMapping {
  float input;
  float output;
  float scale;
  float crop_begin = 0;
  float crop_end = 1;
  bool has_sizes = false;

  float source(Coordinates coordinates, float position) const {
    if (coordinates == Coordinates::kAsymmetric) return position / scale;
    if (coordinates == Coordinates::kAlignCorners)
      return output <= 1 ? 0 : position * (input - 1) / (output - 1);
    if (coordinates == Coordinates::kCrop) {
      if (output <= 1) return (crop_begin + crop_end) / 2 * (input - 1);
      return crop_begin * (input - 1) +
             position * (crop_end - crop_begin) * (input - 1) / (output - 1);
    }
    if (coordinates == Coordinates::kPytorchHalfPixel && output <= 1) return 0;
    return (position + 0.5F) / scale - 0.5F;
  }

  /// For nearest, where the last bit decides a tie. Sizes give exact ties. A scale stands for any
  /// ratio that rounds to it.
  double exact_source(Coordinates coordinates, double position) const {
    if (coordinates == Coordinates::kCrop ||
        (output <= 1 && coordinates == Coordinates::kPytorchHalfPixel))
      return source(coordinates, static_cast<float>(position));
    if (coordinates == Coordinates::kAlignCorners)
      return output <= 1 ? 0 : position * (input - 1) / (output - 1);
    const double shift = coordinates == Coordinates::kAsymmetric ? 0 : 0.5;
    if (has_sizes) return (position + shift) * input / output - shift;
    const double distance = (position + shift) / scale;
    const double tie = std::round(2 * distance) / 2;
    return (std::abs(distance - tie) <= 0x1p-24 * distance ? tie : distance) - shift;
  }
};

double nearest_position(NearestRounding rounding, double source) {
  if (rounding == NearestRounding::kPreferFloor) return std::ceil(source - 0.5);
  if (rounding == NearestRounding::kPreferCeil) return std::floor(source + 0.5);
  return rounding == NearestRounding::kFloor ? std::floor(source) : std::ceil(source);
}

void add_resize_taps(const ResizeSettings& settings, double source, int64_t extent,
                     ResizeAxis& axis) {
  const auto add = [&](int64_t position, float weight) {
    axis.sources.push_back(static_cast<int32_t>(std::clamp<int64_t>(position, 0, extent - 1)));
    axis.weights.push_back(weight);
  };
  if (settings.mode == ResizeMode::kNearest) {
    add(static_cast<int64_t>(nearest_position(settings.rounding, source)), 1);
    return;
  }
  const int64_t first = static_cast<int64_t>(std::floor(source)) + 1 - axis.taps / 2;
  float total = 0;
  for (int64_t position = first; position < first + axis.taps; ++position) {
    const float distance = std::abs(static_cast<float>(source) - static_cast<float>(position));
    const float weight = settings.mode == ResizeMode::kLinear
                             ? 1 - distance
                             : kernels::cubic_weight(distance, settings.cubic_a);
    const bool excluded = settings.exclude_outside && (position < 0 || position >= extent);
    add(position, excluded ? 0 : weight);
    total += axis.weights.back();
  }
  if (!settings.exclude_outside) return;
  for (float& weight : std::span(axis.weights).last(static_cast<size_t>(axis.taps)))
    weight /= total;
}

ResizeAxis resize_axis(ResizeSettings settings, const AxisMapping& mapping, int64_t input,
                       int64_t output) {
  ResizeAxis axis;
  axis.outside.resize(static_cast<size_t>(output));
  if (mapping.scale == 1 && input == output && mapping.crop_begin == 0 && mapping.crop_end == 1) {
    axis.sources.resize(static_cast<size_t>(output));
    std::iota(axis.sources.begin(), axis.sources.end(), 0);
    axis.weights.assign(axis.sources.size(), 1);
    return axis;
  }
  if (settings.mode != ResizeMode::kNearest)
    axis.taps = settings.mode == ResizeMode::kLinear ? 2 : 4;
  for (size_t i = 0; i < axis.outside.size(); ++i) {
    const double source = settings.mode == ResizeMode::kNearest
                              ? mapping.exact_source(settings.coordinates, static_cast<double>(i))
                              : mapping.source(settings.coordinates, static_cast<float>(i));
    axis.outside[i] =
        settings.coordinates == Coordinates::kCrop && !(source >= 0 && source <= mapping.input - 1);
    add_resize_taps(settings, axis.outside[i] ? 0 : source, input, axis);
  }
  return axis;
}

std::vector<float> known_floats(const Value* value) {
  if (value == nullptr) return {};
  const Tensor* known = known_tensor(value);
  if (known == nullptr) fail_internal("a Resize's settings are not yet known");
  return known->as_vector<float>();
}

}  // namespace

std::vector<ResizeAxis> resize_axes(const Node& node) {
  const ResizeSettings settings = resize_settings(node);
  const Shape& input = node.input(0)->shape();
  const Shape& output = node.output()->shape();
  const std::vector<float> crop = known_floats(resize_extrapolates(node) ? node.input(1) : nullptr);
  const std::vector<float> scales = known_floats(node.input(2));
  std::vector<ResizeAxis> axes;
  for (size_t i = 0; i < input.size(); ++i) {
    const auto from = static_cast<float>(input[i]);
    const auto to = static_cast<float>(output[i]);
    AxisMapping mapping{from, to, scales.empty() ? to / from : scales[i]};
    mapping.has_sizes = scales.empty();
    if (!crop.empty()) {
      mapping.crop_begin = crop[i];
      mapping.crop_end = crop[input.size() + i];
    }
    axes.push_back(resize_axis(settings, mapping, input[i], output[i]));
  }
  return axes;
}

std::optional<ResizedImage> resized_image_axes(const Node& node) {
  const Shape& shape = node.input(0)->shape();
  if ((shape.size() != 3 && shape.size() != 4) || resize_extrapolates(node)) return std::nullopt;
  const std::vector<ResizeAxis> axes = resize_axes(node);
  for (const size_t axis : {0, 1}) {
    std::vector<int32_t> unchanged(shape[axis]);
    std::iota(unchanged.begin(), unchanged.end(), 0);
    if (axes[axis].taps != 1 || axes[axis].sources != unchanged) return std::nullopt;
  }
  return ResizedImage{shape.size() == 4 ? axes[2] : ResizeAxis{1, {0}, {1}, {false}}, axes.back()};
}

bool resize_extrapolates(const Node& node) {
  return resize_settings(node).coordinates == Coordinates::kCrop;
}

void check_resize_settings(const Node& node) { resize_settings(node); }

}  // namespace quantc::inline ops
