#include "ops/resize.h"

#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

kernels::ResizeSettings resize_modes(const Node& node) {
  return {static_cast<kernels::ResizeMode>(choice_of(node, "mode", {"nearest", "linear", "cubic"})),
          static_cast<kernels::Coordinates>(
              choice_of(node, "coordinate_transformation_mode",
                        {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric",
                         "tf_crop_and_resize"})),
          static_cast<kernels::NearestRounding>(choice_of(
              node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
          node.attributes.real("cubic_coeff_a", -0.75F),
          node.attributes.flag("exclude_outside") ? 1 : 0,
          {}};
}

std::vector<float> known_floats(const Value* value) {
  if (value == nullptr) return {};
  const Tensor* known = known_tensor(value);
  if (known == nullptr) fail_input("its scales or its region depend on an open axis");
  return known->as_vector<float>();
}

}  // namespace

kernels::ResizeSettings resize_settings(const Node& node) {
  kernels::ResizeSettings settings = resize_modes(node);
  const std::vector<float> crop = known_floats(resize_extrapolates(node) ? node.input(1) : nullptr);
  const std::vector<float> scales = known_floats(node.input(2));
  const size_t rank = node.input(0)->shape().size();
  for (size_t i = 0; i < rank; ++i) {
    const float scale = scales.empty() ? 0 : scales[i];
    settings.axes[i] = {scale, crop.empty() ? 0 : crop[i], crop.empty() ? 1 : crop[rank + i]};
  }
  return settings;
}

kernels::ResizeSettings image_resize_settings(const Node& node) {
  kernels::ResizeSettings settings = resize_settings(node);
  const int rank = node.input(0)->rank();
  settings.axes[0] = settings.axes[rank == 4 ? 2 : 0];
  settings.axes[1] = settings.axes[rank - 1];
  return settings;
}

void resize_conditions(const Node& node, Conditions& /*conditions*/) { resize_settings(node); }

bool resizes_an_image(const Node& node) {
  const Dims from = dims_of(node.input(0));
  const Dims to = dims_of(node.output());
  if ((from.size() != 3 && from.size() != 4) || resize_extrapolates(node)) return false;
  const auto keeps = [&](size_t axis) {
    return from[axis] == to[axis] &&
           (node.input(2) == nullptr || sample_of(node.input(2)).values<float>()[axis] == 1);
  };
  return keeps(0) && keeps(1);
}

bool resize_extrapolates(const Node& node) {
  return resize_modes(node).coordinates == kernels::Coordinates::kCrop;
}

}  // namespace quantc::inline ops
